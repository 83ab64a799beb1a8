// Helpers for paths on this machine.
import { type Dirent, existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";

export const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();
export const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

/** Whether `path` is `folder` or lies under it. Both are absolute, or both relative. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

/** Resolves the links in a path, as far as the path exists. */
export function realPath(path: string): string {
  const absolute = resolve(path);
  try {
    return realpathSync(absolute);
  } catch {
    return join(realPath(dirname(absolute)), basename(absolute));
  }
}

/** Returns nothing for a folder that is missing or cannot be read. */
export function listEntries(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Finds the root of the git checkout that holds `path`. */
export function findCheckout(path: string): string | null {
  // In a worktree or a submodule, .git is a file. To git, a .git folder with no HEAD in it is not a repository.
  const git = join(path, ".git");
  if (existsSync(join(git, "HEAD")) || isFile(git)) return path;
  return dirname(path) === path ? null : findCheckout(dirname(path));
}

/** Returns a folder itself, or the folder that a file is in. */
export function toFolder(path: string): string {
  return isFolder(path) ? path : dirname(path);
}

export function expandHome(path: string, home: string): string {
  return path === "~" || path.startsWith("~/") ? join(home, path.slice(1)) : path;
}

/** A path as people would type it: relative if it is under the working folder. */
export function shortPath(path: string): string {
  return isWithin(path, process.cwd()) ? relative(process.cwd(), path) || "." : path;
}

/** Folds a name as macOS and Windows do when they compare file names. */
export function foldName(name: string): string {
  return name.normalize("NFC").toLowerCase();
}
