import { randomUUID } from "node:crypto";
import { chmodSync, renameSync, rmSync, statSync, type WriteFileOptions, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** A hidden name in the same folder, from which one rename reaches `path`. */
export const partialBeside = (path: string): string => join(dirname(path), `.${basename(path)}.${randomUUID()}`);

/** In one step: a reader, or a process that is killed, finds the old content or the new. */
export function writeWhole(path: string, content: string | Buffer, options?: WriteFileOptions): void {
  const partial = partialBeside(path);
  try {
    writeFileSync(partial, content, options);
    renameSync(partial, path);
  } catch (error) {
    rmSync(partial, { force: true });
    throw error;
  }
}

/** For a file of the user's, which keeps its mode whatever the umask. */
export function rewriteWhole(path: string, content: Buffer): void {
  const mode = statSync(path).mode & 0o7777;
  writeWhole(path, content, { mode, flush: true });
  chmodSync(path, mode);
}
