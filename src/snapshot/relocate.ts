// Rewrites the absolute paths in virtual environments and other installs, when a workspace and a home are used at other
// paths.
import { LIMITS } from "../util/limits.ts";
import { isWithin } from "../util/paths.ts";
import { matchByProducts } from "./ignored.ts";
import { makeFileEntry, type Tree, type TreeEntry } from "./tree.ts";

type Folders = Record<"home" | "workspace", string>;
const ROOTS = ["home", "workspace"] as const;

/**
 * For each entry, the workspace path that it is known not to contain, along with that run's home. This saves reading it
 * again for every run.
 */
const notNamed = new WeakMap<TreeEntry, string>();

/**
 * Returns the links and text files that name the folders `from`, rewritten to name `to`. By default only by-products
 * are rewritten, so that moving a workspace never counts as an edit.
 */
export function relocateEntries(tree: Tree, from: Folders, to: Folders, isMoved = matchByProducts(tree)): TreeEntry[] {
  const folders = new Set<string>();
  const toLatin1 = (path: string): string => Buffer.from(path).toString("latin1");
  return tree.entries.flatMap((entry): TreeEntry[] => {
    const { path } = entry;
    if (!folders.has(path.slice(0, path.lastIndexOf("/") + 1)) && !isMoved(path, entry.kind === "folder")) return [];
    if (entry.kind === "folder") folders.add(`${path}/`);
    if (entry.kind === "link") {
      const root = ROOTS.find((one) => isWithin(entry.target, from[one]));
      return root ? [{ ...entry, target: to[root] + entry.target.slice(from[root].length) }] : [];
    }
    if (entry.kind !== "file" || entry.size > LIMITS.documentBytes || notNamed.get(entry) === from.workspace) return [];
    const bytes = entry.read();
    if (ROOTS.some((root) => bytes.includes(from[root])) && !bytes.includes(0)) {
      const move = (text: string, root: keyof Folders): string =>
        text.split(toLatin1(from[root])).join(toLatin1(to[root]));
      const moved = ROOTS.reduce(move, bytes.toString("latin1"));
      return [makeFileEntry(path, Buffer.from(moved, "latin1"), entry.executable)];
    }
    notNamed.set(entry, from.workspace);
    return [];
  });
}
