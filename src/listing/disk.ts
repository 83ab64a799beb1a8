import {
  closeSync,
  type Dirent,
  lstatSync,
  openSync,
  readdirSync,
  readSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";

/** Far above real use. Skills come from strangers, and no more of a file is read. */
export const FILE_LIMIT = 1024 * 1024;

function orNull<T>(look: () => T | undefined): T | null {
  try {
    return look() ?? null;
  } catch {
    return null;
  }
}

/** Through links. Null for whatever cannot be reached. */
export function statOf(path: string): Stats | null {
  return orNull(() => statSync(path, { throwIfNoEntry: false }));
}

export function isLink(path: string): boolean {
  return orNull(() => lstatSync(path, { throwIfNoEntry: false }))?.isSymbolicLink() ?? false;
}

export function realOf(path: string): string {
  return orNull(() => realpathSync.native(path)) ?? path;
}

export function entriesOf(folder: string): Dirent[] {
  return (orNull(() => readdirSync(folder, { withFileTypes: true })) ?? []).sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Null unless it is a regular file within the limit: a pipe would never end. */
export function bytesOf(path: string): Buffer | null {
  const bytes = startOf(path);
  return bytes && bytes.length <= FILE_LIMIT ? bytes : null;
}

/** As `bytesOf`, but of a larger file it gives one byte more than the limit. */
export function startOf(path: string): Buffer | null {
  const stats = statOf(path);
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

export function textOf(path: string): string | null {
  return bytesOf(path)?.toString("utf8") ?? null;
}

/** Why a link leads nowhere, if it does. */
export function linkFault(path: string): "link-loop" | "dangling-link" | null {
  if (!isLink(path)) return null;
  try {
    statSync(path);
    return null;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ELOOP" ? "link-loop" : "dangling-link";
  }
}
