// Commits to a library that has a working folder, without disturbing the work of someone who also edits there.
import { cpSync, existsSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type LibrarySource, runGit } from "../../library/source.ts";
import { BlockedError, errorCode, RefusedError } from "../../util/errors.ts";
import { distinct } from "../../util/lists.ts";
import { joinSome } from "../../util/text.ts";
import { applyChanges, findObstacles, isByProduct, isSameEntry, type PathChange } from "./files.ts";

const LOCK_TEXT = "skilltrial\n";
const WAIT_MS = 20_000;
const ABANDONED_MS = 120_000;

/** Holds git's own lock on the index, which keeps out `git commit` as well as a writer in another sandbox. */
export async function withIndexLock<T>(source: LibrarySource, work: (index: string) => T): Promise<T> {
  const index = resolve(source.repository ?? "", runGit(source, ["rev-parse", "--git-path", "index"]).trim());
  const lock = `${index}.lock`;
  for (const start = Date.now(); !tryLock(lock); await sleep(10 + Math.random() * 40)) {
    const held = statSync(lock, { throwIfNoEntry: false });
    // The wait starts again with each new holder, so a long queue of writers does not time out.
    if (!held || Date.now() - Math.max(start, held.mtimeMs) < WAIT_MS) continue;
    if (held.size === LOCK_TEXT.length && Date.now() - held.mtimeMs > ABANDONED_MS) rmSync(lock, { force: true });
    else
      throw new BlockedError(
        `Another git command is using the library. Wait for it; if there is none, remove ${lock}.`,
      );
  }
  try {
    return work(index);
  } finally {
    rmSync(lock, { force: true });
  }
}

function tryLock(lock: string): boolean {
  try {
    writeFileSync(lock, LOCK_TEXT, { flag: "wx" });
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
}

/** Makes a commit and moves the branch to it. In the index and the working folder, only the changed paths are updated. */
export function commitInCheckout(
  source: LibrarySource,
  index: string,
  changes: readonly PathChange[],
  make: () => string,
): string {
  const isBusy = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"].some((name) =>
    existsSync(join(dirname(index), name)),
  );
  if (!source.branch || isBusy) {
    const state = isBusy ? "in the middle of a merge. Finish or abort that" : "on no branch. Switch to one";
    throw new BlockedError(`The library ${source.location} is ${state}, and run this again.`);
  }
  const endangered = findUnsavedEdits(source, changes);
  if (endangered.length > 0) {
    const next = "Commit or stash them there, or publish them with `skilltrial skill update`; then run this again.";
    throw new RefusedError(
      `This would overwrite uncommitted edits in ${source.location}: ${joinSome(endangered)}.\n${next}`,
    );
  }
  const commit = make();
  const next = `${index}.skilltrial`;
  const staging = { ...source, env: { ...source.env, GIT_INDEX_FILE: next } };
  for (const path of [next, `${next}.lock`]) rmSync(path, { force: true });
  // The copy keeps the index's time, by which git knows which files may have changed just as it was written.
  if (existsSync(index)) cpSync(index, next, { preserveTimestamps: true });
  runGit(staging, ["update-index", "-z", "--index-info"], formatIndexInfo(source, commit, changes));
  runGit(source, ["update-ref", "-m", "skilltrial", source.branch, commit, source.commit ?? ""]);
  renameSync(next, index);
  applyChanges(source.folder, changes);
  return commit;
}

function formatIndexInfo(source: LibrarySource, commit: string, changes: readonly PathChange[]): string {
  const paths = new Set(changes.map(({ path }) => source.prefix + path));
  const removed = [...paths].map((path) => `0 ${"0".repeat(commit.length)}\t${path}`);
  const listed = runGit(source, ["ls-tree", "-r", "-z", commit, "--", source.prefix || "."]).split("\0");
  const written = listed.filter((line) => paths.has(line.slice(line.indexOf("\t") + 1)));
  return [...removed, ...written].map((line) => `${line}\0`).join("");
}

/** Finds the paths at which the working folder or the index holds something that is in neither version. */
function findUnsavedEdits(source: LibrarySource, changes: readonly PathChange[]): string[] {
  const args = [
    "--no-optional-locks",
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "-uno",
    "--",
    source.prefix || ".",
  ];
  const lines = runGit(source, args).split("\0");
  const states = new Map(lines.map((line) => [line.slice(3 + source.prefix.length), line.slice(0, 2)]));
  const byPath = new Map(changes.map((change) => [change.path, change]));
  const staged = changes.filter(({ path }) => /^\S\S$/.test(states.get(path) ?? ""));
  const working = changes
    .flatMap(({ path, after }) => findObstacles(source.folder, path).filter((entry) => after || entry.path === path))
    .filter((entry) => {
      const { before, after } = byPath.get(entry.path) ?? {};
      // A file that git calls clean may still differ, by its line ends.
      const isClean = before !== undefined && !states.has(entry.path);
      return !isClean && !isSameEntry(entry, before) && !isSameEntry(entry, after) && !isByProduct(entry.path);
    });
  return distinct([...staged, ...working].map(({ path }) => path));
}
