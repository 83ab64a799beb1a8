// Rewrites the absolute paths that virtualenvs and their like hold, for a workspace that is used in another folder.
import { LIMITS } from "../util/limits.ts";
import { isWithin } from "../util/paths.ts";
import { matchByProducts } from "./ignored.ts";
import { makeFileEntry, type Tree, type TreeEntry } from "./tree.ts";

/** By entry, a folder that it is known not to name. This spares reading the same entries for every run. */
const notNamed = new WeakMap<TreeEntry, string>();

/**
 * Returns the links and text files that name the folder `from`, rewritten to name `to`. Only by-products are rewritten,
 * so that moving a workspace never counts as an edit.
 */
export function relocateEntries(tree: Tree, from: string, to: string): TreeEntry[] {
  const isByProduct = matchByProducts(tree);
  const folders = new Set<string>();
  return tree.entries.flatMap((entry): TreeEntry[] => {
    const { path } = entry;
    if (!folders.has(path.slice(0, path.lastIndexOf("/") + 1)) && !isByProduct(path, entry.kind === "folder"))
      return [];
    if (entry.kind === "folder") folders.add(`${path}/`);
    if (entry.kind === "link" && isWithin(entry.target, from))
      return [{ ...entry, target: to + entry.target.slice(from.length) }];
    if (entry.kind !== "file" || entry.size > LIMITS.documentBytes || notNamed.get(entry) === from) return [];
    const bytes = entry.read();
    if (bytes.includes(from) && !bytes.includes(0)) {
      const [old, now] = [Buffer.from(from).toString("latin1"), Buffer.from(to).toString("latin1")];
      return [
        makeFileEntry(path, Buffer.from(bytes.toString("latin1").split(old).join(now), "latin1"), entry.executable),
      ];
    }
    notNamed.set(entry, from);
    return [];
  });
}
