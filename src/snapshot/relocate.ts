// Virtualenvs and their like hold the absolute path at which they were made.
import { LIMITS } from "../util/limits.ts";
import { isWithin } from "../util/paths.ts";
import { byProducts } from "./ignored.ts";
import { type Entry, fileEntry, type Tree } from "./tree.ts";

/** By entry, the path that it was found not to name. Every run asks about the same entries. */
const lacking = new WeakMap<Entry, string>();

/**
 * The links and text files that name the folder `from`, as they would be at `to`. Only by-products are touched, so a
 * move is never an edit.
 */
export function moved(tree: Tree, from: string, to: string): Entry[] {
  const isByProduct = byProducts(tree);
  const folders = new Set<string>();
  return tree.entries.flatMap((entry): Entry[] => {
    const { path } = entry;
    if (!folders.has(path.slice(0, path.lastIndexOf("/") + 1)) && !isByProduct(path, entry.kind === "folder"))
      return [];
    if (entry.kind === "folder") folders.add(`${path}/`);
    if (entry.kind === "link" && isWithin(entry.target, from))
      return [{ ...entry, target: to + entry.target.slice(from.length) }];
    if (entry.kind !== "file" || entry.size > LIMITS.documentBytes || lacking.get(entry) === from) return [];
    const bytes = entry.read();
    if (bytes.includes(from) && !bytes.includes(0)) {
      const [old, now] = [Buffer.from(from).toString("latin1"), Buffer.from(to).toString("latin1")];
      return [fileEntry(path, Buffer.from(bytes.toString("latin1").split(old).join(now), "latin1"), entry.executable)];
    }
    lacking.set(entry, from);
    return [];
  });
}
