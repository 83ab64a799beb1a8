import {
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
import { InputError } from "../model/errors.ts";
import { LIMITS } from "../model/limits.ts";
import { isWithin } from "../model/paths.ts";
import { climbsOut, digestOf, type Entry, type FileEntry, fileEntry, type Tree, treeOf } from "./tree.ts";

export interface ScanOptions {
  /** Given the path in the tree and the path on disk. */
  skip?(path: string, source: string): boolean;
  /**
   * A link that leaves the folder would dangle in a run, so what it points at is copied, but only from within this
   * project: a stranger's skill must not pull in `~/.ssh`.
   */
  project?: string;
}

export function scanFolder(folder: string, { skip, project }: ScanOptions = {}): Tree {
  const root = realpathSync(folder);
  const entries: Entry[] = [];

  const visit = (source: string, path: string, open: readonly string[]): void => {
    if (skip?.(path, source)) return;
    if (entries.length >= LIMITS.snapshotFiles) {
      const message = `holds more than ${LIMITS.snapshotFiles} files. Name a smaller folder.`;
      throw new InputError({ place: folder, message });
    }
    const stats = lstatSync(source);
    if (stats.isFile()) entries.push(scanFile(source, path, stats));
    else if (stats.isDirectory()) {
      entries.push({ kind: "folder", path });
      for (const name of readdirSync(source)) visit(join(source, name), `${path}/${name}`, [...open, source]);
    } else if (stats.isSymbolicLink()) visitLink(source, path, open);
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
    if (project && isWithin(real, project) && existsSync(source) && !loops) visit(real, path, open);
    else entries.push({ kind: "link", path, target });
  };

  for (const name of readdirSync(root)) visit(join(root, name), name, [root]);
  return treeOf(entries);
}

export function scanFile(source: string, path: string, { mode }: Stats = statSync(source)): FileEntry {
  return storedAt(source, fileEntry(path, readFileSync(source), (mode & 0o100) !== 0));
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
