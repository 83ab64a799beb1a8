// Proof that there is nothing to do. A sync runs before every agent, and starting git and loading the rest of this
// folder take several times as long as looking at the times of all the files that its answer depends on.
import { existsSync, lstatSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { checkoutOf, isWithin, realPath } from "../../model/paths.ts";
import { VERSION } from "../../model/shipped.ts";
import { writeWhole } from "../../model/write-whole.ts";
import { type Home, manifestPath } from "./home.ts";
import type { SyncResult } from "./result.ts";

/** File times are coarse: a change this soon after another may leave them as they were. */
export const TICK_MS = 20;
const WHOLE_SECONDS_TICK_MS = 2000;

const GIT_STATE = ["HEAD", "index", "packed-refs", "refs", "reftable"];

/** All else that the answer depends on. `library` is a real path. */
export interface Question {
  home: Home;
  library: string;
  role: string | undefined;
  prune: boolean;
}

/** Paths, and what each looked like. */
export type Marks = [string, number][];

/** The last sync's result, if none of the files that it depended on has changed. */
export function readReceipt(question: Question): SyncResult | null {
  try {
    const stored: { key: string; marks: Marks; result: SyncResult } = JSON.parse(
      readFileSync(fileOf(question), "utf8"),
    );
    const holds = stored.key === keyOf(question) && stored.marks.every((mark) => markOf(mark[0]) === mark[1]);
    return holds && stored.marks.length > 0 ? stored.result : null;
  } catch {
    return null;
  }
}

/** `marks` were taken before `result` was worked out. */
export function writeReceipt(question: Question, marks: Marks, result: SyncResult): void {
  try {
    writeWhole(fileOf(question), JSON.stringify({ key: keyOf(question), marks, result }));
  } catch {
    // The next sync only takes longer.
  }
}

/** Marks the library, the home's folders and the copies with these names. Null if marks would not show every change. */
export function takeMarks({ home, library }: Question, names: Iterable<string>): Marks | null {
  const checkout = checkoutOf(library);
  const gitFolders = checkout ? [library, join(checkout, ".git")] : [library];
  const trees = [
    ...["skills", "roles"].map((name) => join(library, name)),
    ...gitFolders.flatMap((folder) => GIT_STATE.map((name) => join(folder, name))),
    ...[...names].map((name) => join(home.skills, name)),
  ];
  const began = Date.now();
  const marks: Marks = [];
  const visit = (path: string, root?: string): boolean => {
    marks.push([path, markOf(path)]);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return true;
    if (began - stats.ctimeMs < (stats.ctimeMs % 1000 ? TICK_MS : WHOLE_SECONDS_TICK_MS)) return false;
    if (stats.isSymbolicLink()) return path !== root && isWithin(realPath(path), root ?? path) && existsSync(path);
    return !root || !stats.isDirectory() || readdirSync(path).every((name) => visit(`${path}/${name}`, root));
  };
  try {
    // A worktree keeps its refs elsewhere.
    if (!gitFolders.every((folder) => statSync(folder).isDirectory())) return null;
    const singles = [manifestPath(home), home.skills, ...home.linkFolders.values(), join(home.work, "staging")];
    return singles.every((path) => visit(path)) && trees.every((path) => visit(path, path)) ? marks : null;
  } catch {
    return null;
  }
}

/** Every change to a file moves its change time, which no program can set. A new file moves its folder's. */
function markOf(path: string): number {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats ? stats.ctimeMs + stats.size + stats.ino : 0;
}

function keyOf({ home, library, role, prune }: Question): string {
  return JSON.stringify([VERSION, home.skills, [...home.linkFolders], library, checkoutOf(library), role, prune]);
}

function fileOf({ home }: Question): string {
  return join(home.work, "receipt.json");
}
