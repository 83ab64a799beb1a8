// Finds how a workspace differs from the tree that it began as. It reads the file system itself, so the agent's
// repository and ignore files cannot hide an edit.

import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { cached, cachedFor } from "../util/lists.ts";
import { listEntries } from "../util/paths.ts";
import { findUnusualMode, isExecutable, tryLstat } from "./folder.ts";
import { isCache, matchByProducts } from "./ignored.ts";
import { findTreeEntry, hashBytes, listParents, type Tree, type TreeEntry } from "./tree.ts";

export interface Difference {
  path: string;
  change: "added" | "modified" | "deleted";
}

/** A difference that is about to be stored. */
export interface StoredDifference extends Difference {
  /** The folder that `path` is relative to, which may be a worktree. The default is the workspace. */
  root?: string;
  /** Its path on disk, if that is outside the workspace. */
  source?: string;
  /** Set if it comes from preparation, such as an install: the file or folder that is kept or left out as a whole. */
  preparedIn?: string | undefined;
}

/** The watched entries in each folder of a tree, by the folder's path with its trailing slash. */
type Index = ReadonlyMap<string, readonly TreeEntry[]>;

interface Item {
  path: string;
  isFolder: boolean;
  /** The entry that was at this path at the start. */
  entry: TreeEntry | undefined;
}

const toItem = (entry: TreeEntry): Item => ({ path: entry.path, isFolder: entry.kind === "folder", entry });

/** The indexes of each tree, which all the runs that begin with that tree share. */
const indexes = new WeakMap<Tree, Map<string, Index>>();

export class WorkspaceDiffer {
  readonly #root: string;
  readonly #start: Tree;
  readonly #index: Index;
  readonly #isByProduct: (path: string, isFolder: boolean) => boolean;
  readonly #whole: boolean;
  readonly #hostFiles: ReadonlySet<string>;
  /** When the workspace was ready. No program can set a ctime, so whatever has no later ctime is untouched. */
  readonly #readyAt: number;
  /**
   * The inode that each folder had at the start. Renaming a folder keeps its files' ctimes, so those are trusted only
   * while the folder has the same inode.
   */
  readonly #inodes = new Map<string, number | undefined>();

  /**
   * `stamp` is a file that was made after the workspace, and `hostFiles` are paths that the host writes by itself. By
   * default only edits are seen. A `whole` differ also sees folders, unusual modes, and by-products other than caches.
   */
  constructor(root: string, start: Tree, stamp: string, hostFiles: readonly string[] = [], whole = false) {
    this.#root = root;
    this.#start = start;
    this.#whole = whole;
    this.#isByProduct = whole ? (path) => isCache(path.slice(path.lastIndexOf("/") + 1)) : matchByProducts(start);
    this.#hostFiles = new Set(hostFiles);
    const known = cachedFor(indexes, start, () => new Map<string, Index>());
    this.#index = cached(known, JSON.stringify([whole, hostFiles]), () => this.#buildIndex());
    for (const folder of this.#index.keys()) this.#inodes.set(folder, tryLstat(`${root}/${folder}`)?.ino);
    const { ctimeMs } = lstatSync(stamp);
    // On a file system that keeps whole seconds, times prove nothing and every file is read.
    this.#readyAt = ctimeMs % 1000 === 0 ? 0 : ctimeMs;
  }

  /** Lists up to `most` differences. `setAside` can leave out any of them, or a new folder with all that it holds. */
  compare(
    most = Number.POSITIVE_INFINITY,
    setAside: (difference: Difference, isFolder: boolean) => boolean = () => false,
  ): Difference[] {
    const differences: Difference[] = [];
    const missing: TreeEntry[] = [];
    const folders = [""];
    for (let folder = folders.pop(); folder !== undefined; folder = folders.pop()) {
      const stats = tryLstat(`${this.#root}/${folder}`);
      const untouchedUntil = stats?.ino === this.#inodes.get(folder) ? this.#readyAt : 0;
      const began = this.#index.get(folder) ?? [];
      const isUntouched = stats !== undefined && stats.ctimeMs <= untouchedUntil && untouchedUntil > 0;
      for (const { path, isFolder, entry } of isUntouched
        ? began.map(toItem)
        : this.#listItems(folder, began, missing)) {
        if (isFolder && entry?.kind !== "folder" && setAside({ path, change: "added" }, true)) continue;
        if (isFolder) folders.push(`${path}/`);
        if ((isFolder && !this.#whole) || (entry && this.#isSame(entry, untouchedUntil))) continue;
        const change = entry && this.#isReported(entry) ? "modified" : "added";
        if (!isFolder && setAside({ path, change }, false)) continue;
        if (differences.push({ path, change }) >= most) return differences;
      }
    }
    for (const { path } of missing) {
      const difference: Difference = { path, change: "deleted" };
      if (!setAside(difference, false) && differences.push(difference) >= most) break;
    }
    return differences;
  }

  /** Returns what `compare` would, by picking from the differences that a `whole` differ has just found. */
  pickFrom(all: readonly Difference[]): Difference[] {
    return all.flatMap(({ path, change }): Difference[] => {
      if (listParents(path).some((parent) => this.#isSkipped(parent, true)) || this.#isSkipped(path, false)) return [];
      const entry = findTreeEntry(this.#start, path);
      const isGone = change === "deleted" || tryLstat(`${this.#root}/${path}`)?.isDirectory();
      if (!entry || entry.kind === "folder") return isGone ? [] : [{ path, change: "added" }];
      if (isGone) return [{ path, change: "deleted" }];
      return this.#isSame(entry, 0) ? [] : [{ path, change: "modified" }];
    });
  }

  #buildIndex(): Index {
    const index = new Map<string, TreeEntry[]>([["", []]]);
    for (const entry of this.#start.entries) {
      const { path, kind } = entry;
      const siblings = index.get(path.slice(0, path.lastIndexOf("/") + 1));
      if (!siblings || this.#isSkipped(path, kind === "folder")) continue;
      siblings.push(entry);
      if (kind === "folder") index.set(`${path}/`, []);
    }
    return index;
  }

  /**
   * Lists what a folder holds now. Entries that it `began` with and has lost go into `missing`, with their contents.
   */
  #listItems(folder: string, began: readonly TreeEntry[], missing: TreeEntry[]): Item[] {
    const entries = new Map(began.map((entry) => [entry.path, entry]));
    const items = listEntries(`${this.#root}/${folder}`).flatMap((found): Item[] => {
      const [path, isFolder] = [folder + found.name, found.isDirectory()];
      const isWatched = (isFolder || found.isFile() || found.isSymbolicLink()) && !this.#isSkipped(path, isFolder);
      return isWatched ? [{ path, isFolder, entry: entries.get(path) }] : [];
    });
    const now = new Map(items.map((item) => [item.path, item]));
    const noteIfMissing = (entry: TreeEntry, item?: Item): void => {
      if (this.#isReported(entry) && (!item || (item.isFolder && !this.#whole))) missing.push(entry);
      if (entry.kind === "folder" && !item?.isFolder)
        for (const one of this.#index.get(`${entry.path}/`) ?? []) noteIfMissing(one);
    };
    for (const entry of began) noteIfMissing(entry, now.get(entry.path));
    return items;
  }

  #isReported({ kind }: TreeEntry): boolean {
    return this.#whole || kind !== "folder";
  }

  #isSkipped(path: string, isFolder: boolean): boolean {
    return this.#hostFiles.has(path) || this.#isByProduct(path, isFolder);
  }

  // The agent may remove or lock anything during a comparison. What cannot be read counts as changed.
  #isSame(entry: TreeEntry, untouchedUntil: number): boolean {
    const path = `${this.#root}/${entry.path}`;
    try {
      const stats = lstatSync(path);
      if (entry.kind === "link") return stats.isSymbolicLink() && readlinkSync(path) === entry.target;
      if (this.#whole && stats.ctimeMs > untouchedUntil && findUnusualMode(stats) !== null) return false;
      if (entry.kind === "folder") return stats.isDirectory();
      if (!stats.isFile() || stats.size !== entry.size) return false;
      if (isExecutable(stats) !== entry.executable) return false;
      return stats.ctimeMs <= untouchedUntil || hashBytes(readFileSync(path)) === entry.digest;
    } catch {
      return false;
    }
  }
}
