import { type Dirent, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { byProducts, isCache } from "./by-products.ts";
import { digestOf, type Entry, type Tree } from "./tree.ts";

export interface Difference {
  path: string;
  change: "added" | "modified" | "deleted";
}

/**
 * Tells how a workspace differs from the tree that it began as. It reads the file system itself, so neither the
 * agent's repository nor its ignore files have a say. An empty folder is no difference.
 */
export class Witness {
  readonly #root: string;
  readonly #start = new Map<string, Entry>();
  readonly #isByProduct: (path: string, isFolder: boolean) => boolean;
  readonly #whole: boolean;
  readonly #hostFiles: ReadonlySet<string>;
  /** No program can set a file's ctime, so a file whose ctime is no later than this is untouched. */
  readonly #readyAt: number;
  /** Renaming a folder leaves its files' ctimes alone, so those count only in the folder that they began in. */
  readonly #inodes = new Map<string, number | null>();

  /**
   * `stamp` is a file made after the workspace was; `hostFiles` are paths that the host writes unasked. A `whole`
   * witness sees more than edits: folders, unusual modes, and every by-product that is no mere cache.
   */
  constructor(root: string, start: Tree, stamp: string, hostFiles: readonly string[] = [], whole = false) {
    this.#root = root;
    this.#whole = whole;
    this.#isByProduct = whole ? (path) => isCache(path.slice(path.lastIndexOf("/") + 1)) : byProducts(start);
    this.#hostFiles = new Set(hostFiles);
    this.#inodes.set("", this.#inodeOf(""));
    for (const entry of start.entries) {
      const { path, kind } = entry;
      if (!this.#inodes.has(path.slice(0, path.lastIndexOf("/") + 1)) || this.#isSkipped(path, kind === "folder"))
        continue;
      if (kind === "folder") this.#inodes.set(`${path}/`, this.#inodeOf(`${path}/`));
      if (kind !== "folder" || whole) this.#start.set(path, entry);
    }
    const { ctimeMs } = lstatSync(stamp);
    // On a file system that keeps whole seconds, times prove nothing and every file is read.
    this.#readyAt = ctimeMs % 1000 === 0 ? 0 : ctimeMs;
  }

  /** At most `most` differences. */
  compare(most = Number.POSITIVE_INFINITY): Difference[] {
    const differences: Difference[] = [];
    const present = new Set<string>();
    const folders = [""];
    for (let folder = folders.pop(); folder !== undefined; folder = folders.pop()) {
      const untouchedUntil = this.#inodeOf(folder) === this.#inodes.get(folder) ? this.#readyAt : 0;
      for (const item of this.#list(folder)) {
        const path = folder + item.name;
        if (this.#isSkipped(path, item.isDirectory())) continue;
        if (item.isDirectory()) folders.push(`${path}/`);
        if (item.isDirectory() ? this.#whole : item.isFile() || item.isSymbolicLink()) {
          present.add(path);
          const entry = this.#start.get(path);
          if (entry && this.#isSame(entry, untouchedUntil)) continue;
          if (differences.push({ path, change: entry ? "modified" : "added" }) >= most) return differences;
        }
      }
    }
    for (const path of this.#start.keys()) {
      if (!present.has(path) && differences.push({ path, change: "deleted" }) >= most) break;
    }
    return differences;
  }

  #isSkipped(path: string, isFolder: boolean): boolean {
    return this.#hostFiles.has(path) || this.#isByProduct(path, isFolder);
  }

  #inodeOf(folder: string): number | null {
    try {
      return lstatSync(`${this.#root}/${folder}`).ino;
    } catch {
      return null;
    }
  }

  // The agent may remove or lock anything while we look. What cannot be read is not as it was.
  #list(folder: string): Dirent[] {
    try {
      return readdirSync(`${this.#root}/${folder}`, { withFileTypes: true });
    } catch {
      return [];
    }
  }

  #isSame(entry: Entry, untouchedUntil: number): boolean {
    const path = `${this.#root}/${entry.path}`;
    try {
      const stats = lstatSync(path);
      if (entry.kind === "link") return stats.isSymbolicLink() && readlinkSync(path) === entry.target;
      if (this.#whole && stats.ctimeMs > untouchedUntil && unusualMode(stats) !== null) return false;
      if (entry.kind === "folder") return stats.isDirectory();
      if (!stats.isFile() || stats.size !== entry.size) return false;
      if (isExecutable(stats) !== entry.executable) return false;
      return stats.ctimeMs <= untouchedUntil || digestOf(readFileSync(path)) === entry.digest;
    } catch {
      return false;
    }
  }
}

export function isExecutable(stats: Stats): boolean {
  return (stats.mode & 0o100) !== 0;
}

const USUAL_MODES = new Set([0o644, 0o664, 0o755, 0o775]);

/** A mode that a tree's run bit does not give back, such as a key file's 600. */
export function unusualMode(stats: Stats): number | null {
  const mode = stats.mode & 0o777;
  return stats.isSymbolicLink() || USUAL_MODES.has(mode) ? null : mode;
}

/** Undefined if the agent has removed or locked it. */
export function look(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}
