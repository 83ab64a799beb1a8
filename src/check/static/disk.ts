import { type Dirent, lstatSync, readdirSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";

/** Far above real use. Skills come from strangers, and no larger file is read. */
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
  const stats = statOf(path);
  return stats?.isFile() && stats.size <= FILE_LIMIT ? orNull(() => readFileSync(path)) : null;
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
