// Decides which of a skill's paths and links are safe to write to disk, since they come from other people.

import { buildTree, type Tree, type TreeEntry } from "../snapshot/tree.ts";
import { foldName } from "../util/paths.ts";

/** In a copy that `get` wrote, this says which version it is a copy of. It is no part of the skill. */
export const BASE_FILE = ".skilltrial-base";

/** Whether a path is never part of a skill: it leaves the folder, is git's own on some file system, or is ours. */
export function isForbidden(path: string): boolean {
  const plain = path.replace(/\p{Cf}/gu, "");
  return path === BASE_FILE || /(^|\/)(\.git[. ]*|git~1|\.{0,2})(\/|$)/i.test(plain);
}

/** Returns the entries that are safe to write, and calls `onUnsafe` for each link that is left out. */
export function keepSafeEntries(entries: readonly TreeEntry[], onUnsafe: (path: string, why: string) => void): Tree {
  const tree = buildTree(entries.filter(({ path }) => !isForbidden(path)));
  const links = tree.entries.filter((entry) => entry.kind === "link");
  if (links.length === 0) return tree;
  const targets = new Map(links.map(({ path, target }) => [foldName(path), target]));
  const unsafe = new Set<TreeEntry>();
  for (const link of links) {
    const clashes = tree.entries.some((other) => other !== link && foldName(other.path) === foldName(link.path));
    if (!clashes && staysInside(link.path, targets)) continue;
    onUnsafe(link.path, clashes ? "differs from another name only in case" : "is a link that leaves the skill");
    unsafe.add(link);
  }
  return buildTree(tree.entries.filter((entry) => !unsafe.has(entry)));
}

/** Follows a path as the system would: `a/..` is not `.` when `a` is a link. */
function staysInside(path: string, targets: ReadonlyMap<string, string>): boolean {
  const reached: string[] = [];
  const ahead = path.split("/");
  let hops = 0;
  for (let part = ahead.shift(); part !== undefined; part = ahead.shift()) {
    if (part === "" || part === ".") continue;
    if (part === "..") {
      if (reached.pop() === undefined) return false;
      continue;
    }
    const target = targets.get(foldName([...reached, part].join("/")));
    if (target === undefined) reached.push(part);
    else if (++hops > 40 || /^\/|^$|\0/.test(target)) return false;
    else ahead.unshift(...target.split("/"));
  }
  return true;
}
