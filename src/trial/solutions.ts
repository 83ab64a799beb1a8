// Reads each case's `solution`, which is a patch or a set of files.
import { existsSync } from "node:fs";
import { decodePatch } from "../snapshot/patch.ts";
import type { Tree } from "../snapshot/tree.ts";
import { isFile } from "../util/paths.ts";
import type { FilesInput } from "../util/schema-values.ts";
import { readOverlay, type Sources } from "./sources.ts";
import type { Path } from "./yaml.ts";

/** A known answer to a case's task. It is kept outside the `Trial`, so neither runs nor results get it. */
export type Solution = { patch: string } | { overlay: Tree };

export interface GivenSolution {
  id: string;
  files: FilesInput;
  at: Path;
}

/** Returns the solutions by case id. */
export function resolveSolutions(given: readonly GivenSolution[], sources: Sources): Map<string, Solution> {
  // `defaults: { solution: "./solutions/{case}.patch" }` may match no file for some cases, if it matches for one.
  const shared = given.filter(({ at }) => at[0] === "defaults");
  const absent = new Set(
    shared.filter(({ files }) => typeof files === "string" && !existsSync(sources.resolve(files))),
  );
  const wanted = absent.size < shared.length ? given.filter((one) => !absent.has(one)) : given;
  return new Map(wanted.map(({ id, files, at }) => [id, readSolution(files, at, sources)]));
}

function readSolution(files: FilesInput, at: Path, sources: Sources): Solution {
  const overlay = sources.runWithheld(() => readOverlay(files, at, sources));
  const [path, ...more] = [files].flat();
  const [file] = overlay.entries;
  if (typeof path !== "string" || more.length > 0 || file?.kind !== "file" || !isFile(sources.resolve(path)))
    return { overlay };
  const patch = decodePatch(file.read());
  // A source file may quote a diff, so a patch must be named as one or begin as one.
  const hasPatchName = /\.(patch|diff)$/i.test(path);
  if (patch && (hasPatchName || /^(diff |--- |From [0-9a-f]{40}|commit [0-9a-f]{40}|Index: )/.test(patch)))
    return { patch };
  if (hasPatchName)
    sources.report(at, `${path} holds no unified diff. Make one with "git diff --binary --no-color" or "diff -ruN".`);
  return { overlay };
}
