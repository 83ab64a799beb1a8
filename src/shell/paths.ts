import { posix } from "node:path";
import { isKnown } from "./reading.ts";

/** The home folder stays `~`, and a path stays relative while the working folder is. */
export function resolvePath(cwd: string, path: string): string {
  const joined = /^[/~]/.test(path) ? path : `${cwd}/${path}`;
  // Normalising would let `..` cancel a part that may stand for any number of folders.
  if (!isKnown(joined)) return joined;
  const home = /^~[^/]*/.exec(joined)?.[0];
  const normal = posix.normalize(home ? `.${joined.slice(home.length)}` : joined).replace(/(?<=.)\/$/, "");
  if (!home) return normal;
  return normal === "." ? home : `${home}/${normal}`;
}

export function baseName(path: string): string {
  return posix.basename(path);
}

/** A guess, for arguments that may as well be a folder or a git revision. */
export function looksLikeFile(path: string): boolean {
  const name = baseName(path);
  if (path.endsWith("/") || name.includes("..")) return false;
  return /.\.[A-Za-z]\w*$|^(\w+file|README|LICENSE|NOTICE|CHANGELOG|\.env|\.\w+(rc|ignore))$/.test(name);
}
