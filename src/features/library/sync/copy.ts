// Writes one skill's copy in a home, and records what lets a later sync recognise it and notice edits.
import { existsSync, lstatSync, lutimesSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { SKILL_FILE } from "../../../skill/skill-file.ts";
import { scanFolder } from "../../../snapshot/folder.ts";
import { readLfsPointer } from "../../../snapshot/git.ts";
import { type Tree, writeTree } from "../../../snapshot/tree.ts";

export interface InstalledCopy {
  /** Identifies the folder itself. An edit keeps this, and a folder that was put in its place has another. */
  identity: string;
  /** The hash of the folder's content. */
  hash: string;
  /** The paths in the folder. While their sizes and times still give `stamp`, no file needs to be read. */
  paths: string[];
  stamp: string;
}

/** Using a skill leaves these behind. */
const BY_PRODUCTS = new Set(["__pycache__", ".DS_Store"]);

/**
 * Where Node cannot ask Linux for a birth time, it gives the time of the last change. /proc has no birth times, so one
 * that it reports shows that Node is doing so.
 */
const HAS_BIRTH_TIMES = !statSync("/proc/self", { throwIfNoEntry: false })?.birthtimeMs;

/** Returns null for anything but a real folder. An inode's number is soon used again, so its birth time counts too. */
export function readIdentity(folder: string): string | null {
  const stats = lstatSync(folder, { bigint: true, throwIfNoEntry: false });
  return stats?.isDirectory() ? `${stats.ino}-${HAS_BIRTH_TIMES ? stats.birthtimeNs : 0}` : null;
}

export const isComplete = ({ entries }: Tree): boolean => !entries.some(readLfsPointer);

export function writeCopy(tree: Tree, folder: string): InstalledCopy {
  writeTree(tree, folder);
  // File times are coarse. With these in the past, even an edit in the same instant changes the stamp.
  const past = new Date(Date.now() - 3000);
  for (const { path } of [...tree.entries, { path: "" }]) lutimesSync(join(folder, path), past, past);
  return readCopy(folder);
}

export function readCopy(folder: string): InstalledCopy {
  const paths = listPaths(folder);
  // The stamp is taken first, so that the next sync notices an edit made during the scan.
  const stamp = stampFolder(folder, paths);
  const { hash } = scanFolder(folder, { skip: (path) => BY_PRODUCTS.has(basename(path)) });
  return { identity: readIdentity(folder) ?? "", hash, paths, stamp };
}

export function isUntouched(folder: string, { paths, stamp }: InstalledCopy): boolean {
  try {
    return stampFolder(folder, paths) === stamp;
  } catch {
    return false;
  }
}

/**
 * Whether SKILL.md is the very file that sync wrote. This proves ownership in a container, where the first write to a
 * folder from the image gives that folder a new identity.
 */
export function hasOwnSkillFile(folder: string, { paths, stamp }: InstalledCopy): boolean {
  const path = join(folder, SKILL_FILE);
  return (
    paths.includes(SKILL_FILE) &&
    existsSync(path) &&
    stampFile(path) === stamp.split(" ")[paths.indexOf(SKILL_FILE) + 1]
  );
}

function listPaths(folder: string, prefix = ""): string[] {
  return readdirSync(join(folder, prefix), { withFileTypes: true }).flatMap((entry) => {
    const path = prefix + entry.name;
    return entry.isDirectory() ? [path, ...listPaths(folder, `${path}/`)] : [path];
  });
}

/**
 * Any change to a file moves one of its times, and a new file moves its folder's. The top folder's change time is left
 * out, since a rename moves it.
 */
function stampFolder(folder: string, paths: readonly string[]): string {
  return [lstatSync(folder).mtimeMs, ...paths.map((path) => stampFile(`${folder}/${path}`))].join(" ");
}

function stampFile(path: string): string {
  const { size, mode, mtimeMs, ctimeMs } = lstatSync(path);
  return `${size + mode}:${mtimeMs + ctimeMs}`;
}
