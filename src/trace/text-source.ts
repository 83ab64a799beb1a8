// Where a skill's lines came from, when another skill or a file of the workspace holds the same lines.
import { posix } from "node:path";
import { effectsOf } from "./shell/index.ts";
import type { Call, Turn } from "./trace.ts";

/**
 * `own`: the call showed this skill's SKILL.md and no other file. `mixed`: it showed that file among others.
 * `other`: it showed only other files. `unknown`: the call does not say what it showed.
 */
export type TextSource = "own" | "mixed" | "other" | "unknown";

/** Early stop asks again on every line of output, so each call is parsed once. */
const parsed = new WeakMap<Call, (string | null)[]>();

/** `skills` are the names of all the run's skills. A host installs each in a folder of its name. */
export function findTextSource(call: Call, turn: Turn, name: string, skills: readonly string[]): TextSource {
  // The output of a script is that of the calls which it made.
  const calls = call.action.kind === "script" ? turn.calls.filter(({ nested }) => nested) : [call];
  const sources = calls.flatMap(filesShownBy).map((path): TextSource => {
    if (path === null || /[*?[]/.test(path)) return "unknown";
    if (posix.basename(path) !== "SKILL.md") return "other";
    const folder = posix.basename(posix.dirname(path));
    return folder === name ? "own" : skills.includes(folder) ? "other" : "unknown";
  });
  if (sources.includes("own")) return sources.every((source) => source === "own") ? "own" : "mixed";
  return sources.length > 0 && sources.every((source) => source === "other") ? "other" : "unknown";
}

/** Null stands for files that the call does not name. */
function filesShownBy(call: Call): (string | null)[] {
  const { action } = call;
  if (action.kind !== "shell") return [action.kind === "read" ? action.path : null];
  const known = parsed.get(call);
  if (known) return known;
  const { reads, understood } = effectsOf(action.command, action.cwd);
  const files = understood ? reads : [...reads, null];
  parsed.set(call, files);
  return files;
}
