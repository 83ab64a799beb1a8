import {
  closeSync,
  type Dirent,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { InputError } from "../util/errors.ts";
import { LIMITS } from "../util/limits.ts";
import { isWithin } from "../util/paths.ts";
import {
  climbsOut,
  digestOf,
  type Entry,
  type FileEntry,
  fileEntry,
  SMALL_FILE_BYTES,
  type Tree,
  treeOf,
} from "./tree.ts";

export interface ScanOptions {
  /** Given the path in the tree and the path on disk. */
  skip?(path: string, source: string, isFolder: boolean): boolean;
  /** The bytes of small files that may still be held in memory, where each later pass finds them. Scans can share it. */
  memory?: { bytes: number };
  /**
   * A link that leaves the folder would dangle in a run, so what it points at is copied, but only from within this
   * project: a stranger's skill must not pull in `~/.ssh`.
   */
  project?: string;
}

export function scanFolder(folder: string, { skip, memory, project }: ScanOptions = {}): Tree {
  const root = realpathSync(folder);
  const entries: Entry[] = [];

  const visit = (source: string, path: string, found: Dirent | Stats, open: readonly string[]): void => {
    if (skip?.(path, source, found.isDirectory())) return;
    if (entries.length >= LIMITS.snapshotFiles) {
      const message = `holds more than ${LIMITS.snapshotFiles} files. Name a smaller folder.`;
      throw new InputError({ place: folder, message });
    }
    if (found.isFile()) entries.push(scanFile(source, path, memory));
    else if (found.isDirectory()) {
      entries.push({ kind: "folder", path });
      visitFolder(source, `${path}/`, [...open, source]);
    } else if (found.isSymbolicLink()) visitLink(source, path, open);
  };

  const visitFolder = (source: string, prefix: string, open: readonly string[]): void => {
    const inside = join(source, "/");
    for (const found of readdirSync(source, { withFileTypes: true }))
      visit(inside + found.name, prefix + found.name, found, open);
  };

  const visitLink = (source: string, path: string, open: readonly string[]): void => {
    const target = readlinkSync(source);
    const real = existsSync(source) ? realpathSync(source) : resolve(dirname(source), target);
    if (isWithin(real, root)) {
      // The snapshot is laid out under another name, and a link in a folder that was copied in has moved.
      const stays = !isAbsolute(target) && source === join(root, path) && !climbsOut(join(dirname(path), target));
      entries.push({ kind: "link", path, target: stays ? target : relative(join(root, dirname(path)), real) || "." });
      return;
    }
    const loops = open.some((ancestor) => isWithin(ancestor, real));
    if (project && isWithin(real, project) && existsSync(source) && !loops) visit(real, path, statSync(real), open);
    else entries.push({ kind: "link", path, target });
  };

  visitFolder(root, "", [root]);
  return treeOf(entries);
}

export function scanFile(source: string, path: string, memory = { bytes: 0 }): FileEntry {
  const descriptor = openSync(source, "r");
  try {
    const file = fileEntry(path, readFileSync(descriptor), isExecutable(fstatSync(descriptor)));
    if (file.size >= Math.min(memory.bytes, SMALL_FILE_BYTES)) return storedAt(source, file);
    memory.bytes -= file.size;
    return file;
  } finally {
    closeSync(descriptor);
  }
}

/** The same file, read from `source` whenever it is wanted. */
export function storedAt(source: string, { path, executable, size, digest }: FileEntry): FileEntry {
  const read = (): Buffer => {
    const now = readFileSync(source);
    if (digestOf(now) === digest) return now;
    throw new InputError({ place: source, message: "changed while it was being read. Run the command again." });
  };
  return { kind: "file", path, executable, size, digest, read };
}

// What the file system says of one path.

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
export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}
