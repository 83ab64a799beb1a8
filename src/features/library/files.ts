// Compares trees as git would, and applies the differences to a folder.
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import type { Difference } from "../../snapshot/differ.ts";
import { scanFile } from "../../snapshot/folder.ts";
import { buildTree, getContentKey, listParents, type Tree, type TreeEntry } from "../../snapshot/tree.ts";
import { distinct } from "../../util/lists.ts";

export interface PathChange {
  path: string;
  before: TreeEntry | undefined;
  after: TreeEntry | undefined;
}

/** Whether a path is one that merely opening, running or trying a skill creates. */
export const isByProduct = (path: string): boolean => /(^|\/)(\.DS_Store|__pycache__|\.skilltrial)(\/|$)/.test(path);

/** Trees that would make the same version get the same hash. Empty folders do not count, since git keeps none. */
export function hashContent({ entries }: Tree): string {
  return buildTree(entries.filter(({ kind, path }) => kind !== "folder" && !isByProduct(path))).hash;
}

export function isSameEntry(a: TreeEntry | undefined, b: TreeEntry | undefined): boolean {
  return a && b ? a.kind === b.kind && getContentKey(a) === getContentKey(b) : a === b;
}

export function diffEntries(from: readonly TreeEntry[], to: readonly TreeEntry[]): PathChange[] {
  const byPath = (entries: readonly TreeEntry[]): Map<string, TreeEntry> =>
    new Map(entries.filter(({ kind }) => kind !== "folder").map((entry) => [entry.path, entry]));
  const [old, now] = [byPath(from), byPath(to)];
  return distinct([...old.keys(), ...now.keys()])
    .sort()
    .map((path) => ({ path, before: old.get(path), after: now.get(path) }))
    .filter(({ before, after }) => !isSameEntry(before, after));
}

export function listDifferences(from: Tree | undefined, to: Tree): Difference[] {
  return diffEntries(from?.entries ?? [], to.entries)
    .filter(({ path }) => !isByProduct(path))
    .map(({ path, before, after }) => ({ path, change: before ? (after ? "modified" : "deleted") : "added" }));
}

/** Finds the files and links that writing `path` would replace: at it, above it, or in a folder of that name. */
export function findObstacles(root: string, path: string): TreeEntry[] {
  for (const part of [...listParents(path), path]) {
    const source = join(root, part);
    const stats = lstatSync(source, { throwIfNoEntry: false });
    if (!stats) return [];
    if (stats.isSymbolicLink()) return [{ kind: "link", path: part, target: readlinkSync(source) }];
    if (stats.isFile()) return [scanFile(source, part)];
    if (!stats.isDirectory()) return [];
  }
  return readdirSync(join(root, path)).flatMap((name) => findObstacles(root, `${path}/${name}`));
}

/** Touches only the changed paths, and never writes through a link. */
export function applyChanges(root: string, changes: readonly PathChange[]): void {
  for (const { path } of changes.filter(({ after }) => !after)) {
    if (findObstacles(root, path)[0]?.path !== path) continue;
    rmSync(join(root, path));
    for (const parent of listParents(path).reverse())
      if (readdirSync(join(root, parent)).length === 0) rmdirSync(join(root, parent));
  }
  for (const { path, after } of changes) {
    if (!after || after.kind === "folder") continue;
    const [present] = findObstacles(root, path);
    if (present?.path === path && isSameEntry(present, after)) continue;
    if (present) rmSync(join(root, present.path));
    const target = join(root, path);
    rmSync(target, { recursive: true, force: true });
    mkdirSync(dirname(target), { recursive: true });
    if (after.kind === "link") symlinkSync(after.target, target);
    else {
      writeFileSync(target, after.read());
      if (after.executable) chmodSync(target, 0o755);
    }
  }
}
