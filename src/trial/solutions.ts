import { existsSync } from "node:fs";
import { patchIn } from "../snapshot/patch.ts";
import type { Tree } from "../snapshot/tree.ts";
import { isFile } from "../util/paths.ts";
import type { FilesInput } from "../util/schema-values.ts";
import { overlayTree, type Sources } from "./sources.ts";
import type { Report } from "./validate.ts";
import type { Path } from "./yaml.ts";

/** A known answer to a case's task. It is no part of the trial that runs and results get. */
export type Solution = { patch: string } | { overlay: Tree };

export interface GivenSolution {
  id: string;
  files: FilesInput;
  at: Path;
}

/** By case id. */
export function resolveSolutions(
  given: readonly GivenSolution[],
  sources: Sources,
  report: Report,
): Map<string, Solution> {
  // `defaults: { solution: "./solutions/{case}.patch" }` need not find one for every case, so long as it finds any.
  const shared = given.filter(({ at }) => at[0] === "defaults");
  const absent = new Set(
    shared.filter(({ files }) => typeof files === "string" && !existsSync(sources.resolve(files))),
  );
  const wanted = absent.size < shared.length ? given.filter((one) => !absent.has(one)) : given;
  return new Map(wanted.map(({ id, files, at }) => [id, solutionOf(files, at, sources, report)]));
}

function solutionOf(files: FilesInput, at: Path, sources: Sources, report: Report): Solution {
  const overlay = sources.withholding(() => overlayTree(files, at, sources, report));
  const [path, ...more] = [files].flat();
  const [file] = overlay.entries;
  if (typeof path !== "string" || more.length > 0 || file?.kind !== "file" || !isFile(sources.resolve(path)))
    return { overlay };
  const patch = patchIn(file.read());
  // A source file may quote a diff, but does not begin as one.
  const isNamedSo = /\.(patch|diff)$/i.test(path);
  if (patch && (isNamedSo || /^(diff |--- |From [0-9a-f]{40}|commit [0-9a-f]{40}|Index: )/.test(patch)))
    return { patch };
  if (isNamedSo)
    report(at, `${path} holds no unified diff. Make one with "git diff --binary --no-color" or "diff -ruN".`);
  return { overlay };
}
