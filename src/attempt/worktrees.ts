// Finds the git worktrees that an agent has added to its workspace's repository.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { isWithin, realPath } from "../model/paths.ts";
import { REPOSITORY } from "../snapshot/by-products.ts";
import { statOf } from "../snapshot/stat.ts";
import type { Room } from "./room.ts";

const LONGEST_POINTER = 4096;

/**
 * The real folders of the worktrees that are checked out now. The agent can write anything into its repository, so a
 * folder counts only if its own .git file points back. That proves that the agent could write there.
 */
export function findWorktrees(room: Room): string[] {
  const registry = join(REPOSITORY, "worktrees");
  return listFolder(join(room.real.workspace, registry)).flatMap((name) => {
    const [seenEntry, realEntry] = [
      join(room.seen.workspace, registry, name),
      join(room.real.workspace, registry, name),
    ];
    const pointer = readPointer(join(realEntry, "gitdir"));
    // A worktree has no index until its files are checked out.
    if (pointer === null || !statOf(join(realEntry, "index"))) return [];
    const seen = dirname(resolve(seenEntry, pointer));
    const real = realPath(toRealPath(seen, room));
    const back = readPointer(join(real, REPOSITORY))?.replace(/^gitdir: /, "");
    return back && resolve(seen, back) === seenEntry && real !== room.real.workspace ? [real] : [];
  });
}

function toRealPath(path: string, { seen, real }: Room): string {
  const place = (["workspace", "home", "tmp"] as const).find((name) => isWithin(path, seen[name]));
  return place ? join(real[place], relative(seen[place], path)) : path;
}

/** Null for anything but a small plain file: reading a pipe would never end. */
function readPointer(path: string): string | null {
  const stats = statOf(path);
  try {
    return stats?.isFile() && stats.size <= LONGEST_POINTER ? readFileSync(path, "utf8").trim() : null;
  } catch {
    return null;
  }
}

function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
