// Reads skill files and folders without throwing. Skills come from strangers, so any path may be broken or hostile.
import { closeSync, type Dirent, lstatSync, openSync, readSync, realpathSync, type Stats, statSync } from "node:fs";
import { errorCode } from "../util/errors.ts";
import { listEntries } from "../util/paths.ts";

/** No more of a file is read than this, which is far above any real skill's size. */
export const FILE_LIMIT = 1024 * 1024;

function orNull<T>(read: () => T | undefined): T | null {
  try {
    return read() ?? null;
  } catch {
    return null;
  }
}

/** Follows links. Returns null if the path cannot be reached. */
export function tryStat(path: string): Stats | null {
  return orNull(() => statSync(path, { throwIfNoEntry: false }));
}

export function isLink(path: string): boolean {
  return orNull(() => lstatSync(path, { throwIfNoEntry: false }))?.isSymbolicLink() ?? false;
}

export function tryRealPath(path: string): string {
  return orNull(() => realpathSync.native(path)) ?? path;
}

export function tryReadFolder(folder: string): Dirent[] {
  return listEntries(folder).sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Returns null unless the path is a regular file within the limit. Reading a pipe would never end. */
export function readSmallFile(path: string): Buffer | null {
  const bytes = readFileStart(path);
  return bytes && bytes.length <= FILE_LIMIT ? bytes : null;
}

/** Like `readSmallFile`, but for a larger file it returns the start, up to one byte past the limit. */
export function readFileStart(path: string): Buffer | null {
  const stats = tryStat(path);
  if (!stats?.isFile()) return null;
  return orNull(() => {
    const bytes = Buffer.allocUnsafe(Math.min(stats.size, FILE_LIMIT + 1));
    const file = openSync(path, "r");
    try {
      return bytes.subarray(0, readSync(file, bytes));
    } finally {
      closeSync(file);
    }
  });
}

export function readSmallText(path: string): string | null {
  return readSmallFile(path)?.toString("utf8") ?? null;
}

/** Why a link leads nowhere, if it does. */
export function findLinkFault(path: string): "link-loop" | "dangling-link" | null {
  if (!isLink(path)) return null;
  try {
    statSync(path);
    return null;
  } catch (error) {
    return errorCode(error) === "ELOOP" ? "link-loop" : "dangling-link";
  }
}
