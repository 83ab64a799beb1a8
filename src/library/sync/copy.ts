// One installed skill: how it is written, and how it is known again.
import { existsSync, lstatSync, lutimesSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { SKILL_FILE } from "../../skill/skill-file.ts";
import { scanFolder } from "../../snapshot/folder.ts";
import { readLfsPointer } from "../../snapshot/lfs-pointer.ts";
import { type Tree, writeTree } from "../../snapshot/tree.ts";

export interface Copy {
  /** Which folder it is. An edit keeps this; a folder that was put in its place has another. */
  identity: string;
  /** What it holds. */
  hash: string;
  /** The paths in it, and their sizes and times: while that holds, nothing needs to be read. */
  paths: string[];
  stamp: string;
}

/** Using a skill leaves these behind. */
const BY_PRODUCTS = new Set(["__pycache__", ".DS_Store"]);

/** Where Node cannot ask Linux for a birth time it gives the last change, which /proc, having none, gives away. */
const HAS_BIRTH_TIMES = !statSync("/proc/self", { throwIfNoEntry: false })?.birthtimeMs;

/** Null for anything but a real folder. An inode's number is soon used again, so its birth time counts too. */
export function identityOf(folder: string): string | null {
  const stats = lstatSync(folder, { bigint: true, throwIfNoEntry: false });
  return stats?.isDirectory() ? `${stats.ino}-${HAS_BIRTH_TIMES ? stats.birthtimeNs : 0}` : null;
}

export const isComplete = ({ entries }: Tree): boolean => !entries.some(readLfsPointer);

export function writeCopy(tree: Tree, folder: string): Copy {
  writeTree(tree, folder);
  // File times are coarse. With these in the past, even an edit in the same instant changes the stamp.
  const past = new Date(Date.now() - 3000);
  for (const { path } of [...tree.entries, { path: "" }]) lutimesSync(join(folder, path), past, past);
  return readCopy(folder);
}

export function readCopy(folder: string): Copy {
  const paths = pathsIn(folder);
  // Stamped first, so that an edit during the scan shows the next time.
  const stamp = stampOf(folder, paths);
  const { hash } = scanFolder(folder, { skip: (path) => BY_PRODUCTS.has(basename(path)) });
  return { identity: identityOf(folder) ?? "", hash, paths, stamp };
}

export function isUntouched(folder: string, { paths, stamp }: Copy): boolean {
  try {
    return stampOf(folder, paths) === stamp;
  } catch {
    return false;
  }
}

/** In a container, the first write to an image's folder gives it a new identity. Its untouched files still prove it. */
export function hasOwnSkillFile(folder: string, { paths, stamp }: Copy): boolean {
  const path = join(folder, SKILL_FILE);
  return (
    paths.includes(SKILL_FILE) &&
    existsSync(path) &&
    fileStamp(path) === stamp.split(" ")[paths.indexOf(SKILL_FILE) + 1]
  );
}

function pathsIn(folder: string, prefix = ""): string[] {
  return readdirSync(join(folder, prefix), { withFileTypes: true }).flatMap((entry) => {
    const path = prefix + entry.name;
    return entry.isDirectory() ? [path, ...pathsIn(folder, `${path}/`)] : [path];
  });
}

/**
 * Any change to a file moves one of its times, and a new file moves its folder's. The top folder's change time is left
 * out, since a rename moves it.
 */
function stampOf(folder: string, paths: readonly string[]): string {
  return [lstatSync(folder).mtimeMs, ...paths.map((path) => fileStamp(`${folder}/${path}`))].join(" ");
}

function fileStamp(path: string): string {
  const { size, mode, mtimeMs, ctimeMs } = lstatSync(path);
  return `${size + mode}:${mtimeMs + ctimeMs}`;
}
