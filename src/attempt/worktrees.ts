// Finds the git worktrees that an agent has added to its workspace's repository, and the branches that they leave.
import { readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { inflateSync } from "node:zlib";
import { tryLstat } from "../snapshot/folder.ts";
import { REPOSITORY } from "../snapshot/ignored.ts";
import { readTreeText, type Tree } from "../snapshot/tree.ts";
import { isWithin, listEntries, realPath } from "../util/paths.ts";
import type { RunDirs } from "./run-dirs.ts";

const LONGEST_POINTER = 4096;
const LARGEST_COMMIT = 1024 * 1024;

/**
 * Finds the real folders of the worktrees that are checked out now. The agent can write anything into its repository,
 * so a folder counts only if its own .git file points back, which proves that the agent could write there.
 */
export function findWorktrees(dirs: RunDirs): string[] {
  const registry = join(REPOSITORY, "worktrees");
  return listEntries(join(dirs.real.workspace, registry)).flatMap(({ name }) => {
    const seenEntry = join(dirs.seen.workspace, registry, name);
    const realEntry = join(dirs.real.workspace, registry, name);
    const pointer = readPointer(join(realEntry, "gitdir"));
    // A worktree has no index until its files are checked out.
    if (pointer === null || !tryLstat(join(realEntry, "index"))) return [];
    const seen = dirname(resolve(seenEntry, pointer));
    const real = realPath(toRealPath(seen, dirs));
    const back = readPointer(join(real, REPOSITORY))?.replace(/^gitdir: /, "");
    return back && resolve(seen, back) === seenEntry && real !== dirs.real.workspace ? [real] : [];
  });
}

/**
 * Finds the branches, except the current one, whose files differ from the first commit's. `start` holds the repository
 * as it began. We do not run git, because outside the sandbox it would obey settings that the agent wrote.
 */
export function findEditedBranches(workspace: string, start: Tree): string[] {
  const inRepository = (path: string): string => join(workspace, REPOSITORY, path);
  const objectPath = (id: string): string => `objects/${id.slice(0, 2)}/${id.slice(2)}`;
  const first = readTreeText(start, `${REPOSITORY}/refs/heads/main`)?.trim() ?? "";
  const current = readPointer(inRepository("HEAD"));
  return listBranches(inRepository("refs/heads")).filter((name) => {
    const id = readPointer(inRepository(`refs/heads/${name}`)) ?? "";
    if (id === first || !/^[0-9a-f]{40}$/.test(id) || current === `ref: refs/heads/${name}`) return false;
    const [before, now] = [first, id].map((commit) => readTreeId(inRepository(objectPath(commit))));
    return Boolean(before && now && before !== now);
  });
}

/** Reads the tree id of a loose commit. Returns null if the object has been packed, or is not a commit. */
function readTreeId(path: string): string | null {
  const stats = tryLstat(path);
  if (!stats?.isFile() || stats.size > LARGEST_COMMIT) return null;
  try {
    const commit = inflateSync(readFileSync(path), { maxOutputLength: LARGEST_COMMIT }).toString();
    return /^commit \d+\0tree (\w+)/.exec(commit)?.[1] ?? null;
  } catch {
    return null;
  }
}

function toRealPath(path: string, { seen, real }: RunDirs): string {
  const place = (["workspace", "home", "tmp"] as const).find((name) => isWithin(path, seen[name]));
  return place ? join(real[place], relative(seen[place], path)) : path;
}

/** Reads a small file of git's. Returns null for anything but a regular file, since reading a pipe would never end. */
function readPointer(path: string): string | null {
  const stats = tryLstat(path);
  try {
    return stats?.isFile() && stats.size <= LONGEST_POINTER ? readFileSync(path, "utf8").trim() : null;
  } catch {
    return null;
  }
}

/** A branch such as `fix/sum` is a file in a folder. Links are not followed. */
function listBranches(folder: string): string[] {
  return listEntries(folder).flatMap((entry) =>
    entry.isDirectory() ? listBranches(join(folder, entry.name)).map((rest) => `${entry.name}/${rest}`) : entry.name,
  );
}
