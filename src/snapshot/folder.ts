// Reads a folder on disk into a tree.
import {
  type Dirent,
  existsSync,
  lstatSync,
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
import { buildTree, climbsOut, type FileEntry, hashBytes, makeFileEntry, type Tree, type TreeEntry } from "./tree.ts";

/** Up to this size, a file takes longer to open than to read. */
const SMALL_FILE_BYTES = 64 * 1024;
const USUAL_MODES = new Set([0o644, 0o664, 0o755, 0o775]);

interface ScanOptions {
  /** Says whether to leave out an entry, given its path in the tree and its path on disk. */
  skip?(path: string, source: string, isFolder: boolean): boolean;
  /** How many more bytes of small files may be kept in memory, to spare reading them again. Scans can share it. */
  memory?: { bytes: number };
  /**
   * A link that leaves the folder would dangle in a run, so what it points at is copied, but only from within this
   * project: a stranger's skill must not pull in `~/.ssh`.
   */
  project?: string;
}

export function scanFolder(folder: string, { skip, memory, project }: ScanOptions = {}): Tree {
  const root = realpathSync(folder);
  const entries: TreeEntry[] = [];

  const visit = (source: string, path: string, found: Dirent | Stats, ancestors: readonly string[]): void => {
    if (skip?.(path, source, found.isDirectory())) return;
    if (entries.length >= LIMITS.snapshotFiles) {
      const message = `holds more than ${LIMITS.snapshotFiles} files. Name a smaller folder.`;
      throw new InputError({ place: folder, message });
    }
    if (found.isFile()) entries.push(scanFile(source, path, memory));
    else if (found.isDirectory()) {
      entries.push({ kind: "folder", path });
      visitFolder(source, `${path}/`, [...ancestors, source]);
    } else if (found.isSymbolicLink()) visitLink(source, path, ancestors);
  };

  const visitFolder = (source: string, prefix: string, ancestors: readonly string[]): void => {
    const inside = join(source, "/");
    for (const found of readdirSync(source, { withFileTypes: true }))
      visit(inside + found.name, prefix + found.name, found, ancestors);
  };

  const visitLink = (source: string, path: string, ancestors: readonly string[]): void => {
    const target = readlinkSync(source);
    const real = existsSync(source) ? realpathSync(source) : resolve(dirname(source), target);
    if (isWithin(real, root)) {
      // A link is rewritten unless it will still work once the tree is written to another folder.
      const isPortable = !isAbsolute(target) && source === join(root, path) && !climbsOut(join(dirname(path), target));
      entries.push({
        kind: "link",
        path,
        target: isPortable ? target : relative(join(root, dirname(path)), real) || ".",
      });
      return;
    }
    const loops = ancestors.some((ancestor) => isWithin(ancestor, real));
    if (project && isWithin(real, project) && existsSync(source) && !loops)
      visit(real, path, statSync(real), ancestors);
    else entries.push({ kind: "link", path, target });
  };

  visitFolder(root, "", [root]);
  return buildTree(entries);
}

export function scanFile(source: string, path: string, memory = { bytes: 0 }): FileEntry {
  const file = makeFileEntry(path, readFileSync(source), isExecutable(statSync(source)));
  if (file.size >= Math.min(memory.bytes, SMALL_FILE_BYTES)) return toLazyEntry(source, file);
  memory.bytes -= file.size;
  return file;
}

/** Reads every file of a tree into memory, for when the folder that it was scanned from is about to be removed. */
export function loadEntries({ entries }: Tree): TreeEntry[] {
  return entries.map((entry) =>
    entry.kind === "file" ? makeFileEntry(entry.path, entry.read(), entry.executable) : entry,
  );
}

/** Returns the same entry without its bytes, which are then read from `source` whenever they are wanted. */
export function toLazyEntry(source: string, { path, executable, size, digest }: FileEntry): FileEntry {
  const read = (): Buffer => {
    const now = readFileSync(source);
    if (hashBytes(now) === digest) return now;
    throw new InputError({ place: source, message: "changed while it was being read. Run the command again." });
  };
  return { kind: "file", path, executable, size, digest, read };
}

export function isExecutable(stats: Stats): boolean {
  return (stats.mode & 0o100) !== 0;
}

/** Returns the mode if a tree, which keeps only the executable bit, would lose it. An example is a key file's 600. */
export function findUnusualMode(stats: Stats): number | null {
  const mode = stats.mode & 0o777;
  return stats.isSymbolicLink() || USUAL_MODES.has(mode) ? null : mode;
}

/** Returns undefined if the path cannot be read, as when the agent has removed or locked it. */
export function tryLstat(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}
