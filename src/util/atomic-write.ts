// Replaces a file in one step. The write-file-atomic package (7.0.1) does not serve: on a full disk it renames half a
// file into place, and it keeps its temporary file beside the target, where a kill would leave it among the results.
import { randomUUID } from "node:crypto";
import {
  chmodSync,
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";

/** Returns a new hidden name beside `path`, from which one rename can put a file in place. */
export const makePartialPath = (path: string): string => join(dirname(path), `.${basename(path)}.${randomUUID()}`);

interface WriteOptions {
  mode?: number;
  /** Waits until the content is on disk before the rename. */
  flush?: boolean;
  /** The path of the file while it is being written. It must be on the same file system. */
  partial?: string;
}

/**
 * Writes a file so that a reader finds either the old content or the new, even if this process is killed. A long text
 * may be given in parts.
 */
export function writeAtomically(
  path: string,
  content: string | Buffer | Iterable<string>,
  { mode, flush = false, partial = makePartialPath(path) }: WriteOptions = {},
): void {
  try {
    const descriptor = openSync(partial, "w", mode);
    try {
      for (const part of typeof content === "string" || Buffer.isBuffer(content) ? [content] : content)
        writeFileSync(descriptor, part);
      if (flush) fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
    renameSync(partial, path);
  } catch (error) {
    rmSync(partial, { force: true });
    throw error;
  }
}

/** Replaces a file of the user's, which keeps its mode whatever the umask. */
export function rewriteAtomically(path: string, content: Buffer): void {
  const mode = statSync(path).mode & 0o7777;
  writeAtomically(path, content, { mode, flush: true });
  chmodSync(path, mode);
}

/**
 * Renames `partial` to `folder`, which any process would fill with the same content. If another process has already
 * made the folder, `partial` stays where it is.
 */
export function renameUnlessThere(partial: string, folder: string): void {
  try {
    renameSync(partial, folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  }
}

/** Makes a folder that git ignores, with all that is in it. An existing .gitignore is left alone. */
export function makeIgnoredFolder(folder: string): void {
  const rules = join(folder, ".gitignore");
  mkdirSync(folder, { recursive: true });
  if (!existsSync(rules)) writeFileSync(rules, "*\n");
}
