// Reads each case's `solution`, which is a patch, a set of files, a script or a command.

import { existsSync } from "node:fs";
import { listLeaves } from "../model/check.ts";
import type { Case } from "../model/trial.ts";
import { decodePatch } from "../snapshot/patch.ts";
import { decodeEntry, findTreeEntry, listTreeFiles, type Tree } from "../snapshot/tree.ts";
import { decodeText } from "../util/encoding.ts";
import { isFields } from "../util/json.ts";
import { formatMegabytes, LIMITS } from "../util/limits.ts";
import { isFile } from "../util/paths.ts";
import { escapeRegExp } from "../util/text.ts";
import { readOverlay } from "./overlays.ts";
import type { SolutionCommand, SolutionInput } from "./schema/case.ts";
import type { Sources } from "./sources.ts";
import type { Path } from "./yaml.ts";

/** A known answer to a case's task. It is kept outside the `Trial`, so neither runs nor results get it. */
export type Solution = { patch: string } | { overlay: Tree } | RunnableSolution;

/** The text of a script, or a command with the files that are in the workspace while it runs. */
export type RunnableSolution = { script: string } | { run: string; files: Tree };

export const isRunnable = (solution: Solution | undefined): solution is RunnableSolution =>
  solution !== undefined && ("script" in solution || "run" in solution);

export interface GivenSolution {
  id: string;
  files: SolutionInput;
  at: Path;
}

/** Returns the solutions by case id. */
export function resolveSolutions(
  given: readonly GivenSolution[],
  cases: readonly Case[],
  sources: Sources,
): Map<string, Solution> {
  // `defaults: { solution: "./solutions/{case}.patch" }` may match no file for some cases, if it matches for one.
  const shared = given.filter(({ at }) => at[0] === "defaults");
  const absent = new Set(
    shared.filter(({ files }) => typeof files === "string" && !existsSync(sources.resolve(files))),
  );
  const wanted = absent.size < shared.length ? given.filter((one) => !absent.has(one)) : given;
  const byId = new Map(cases.map((one) => [one.id, one]));
  return new Map(wanted.map(({ id, files, at }) => [id, readSolution(files, byId.get(id), at, sources)]));
}

const isCommand = (given: SolutionInput): given is SolutionCommand =>
  isFields(given) && typeof given.run === "string" && Object.keys(given).every((key) => /^(run|files)$/.test(key));

function readSolution(files: SolutionInput, one: Case | undefined, at: Path, sources: Sources): Solution {
  if (isCommand(files)) {
    const helpers = sources.runWithheld(() => readOverlay(files.files ?? [], [...at, "files"], sources));
    return { run: files.run, files: helpers };
  }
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
  const script = file.size <= LIMITS.documentBytes ? decodeText(file.read()).replaceAll("\r\n", "\n") : "";
  const isScript = path.endsWith(".sh") || script.startsWith("#!");
  if (!isScript || hasPatchName || (one && asksForFile(one, file.path, sources))) return { overlay };
  if (script.trim() === "")
    sources.report(at, `${path} must be a script of up to ${formatMegabytes(LIMITS.documentBytes)}, and not empty.`);
  return { script: script.startsWith("#!") ? script : `#!/usr/bin/env bash\n${script}` };
}

/** Whether the task is to write or change this very file. A program may be named without its ending, as a module is. */
function asksForFile({ prompt, checks, workspace }: Case, name: string, sources: Sources): boolean {
  const wanted = name.endsWith(".sh") ? name : name.replace(/(?<=.)\.\w+$/, "");
  const named = new RegExp(`(?<![\\w-])${escapeRegExp(wanted)}(?![\\w-])`);
  const hidden = listLeaves(checks).flatMap((leaf) => (leaf.kind === "command" && leaf.hidden) || []);
  const tests = hidden.flatMap((hash) => listTreeFiles(sources.get(hash)).map((file) => decodeEntry(file) ?? ""));
  return (
    [prompt, JSON.stringify(checks), ...tests].some((text) => named.test(text)) ||
    workspace.some((hash) => findTreeEntry(sources.get(hash), name))
  );
}
