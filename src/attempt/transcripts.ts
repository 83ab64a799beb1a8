// Reads a host's transcript files as far as they have been written, and passes their new lines to the recorder.

import { closeSync, constants, fstatSync, lstatSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import type { Transcripts } from "../hosts/host.ts";
import { listEntries } from "../util/paths.ts";
import { LineSplitter } from "./lines.ts";
import type { Recorder } from "./recorder.ts";

interface FollowedFile {
  descriptor: number;
  inode: bigint;
  lines: LineSplitter;
}

const CHUNK_BYTES = 64 * 1024;

export class TranscriptFollower {
  readonly #spec: Transcripts;
  readonly #recorder: Recorder;
  /** The files by path. Null marks a file that belongs to another session. */
  readonly #files = new Map<string, FollowedFile | null>();

  /** `spec.folder` is a real path. The files that it already holds belong to other sessions. */
  constructor(spec: Transcripts, recorder: Recorder) {
    this.#spec = spec;
    this.#recorder = recorder;
    for (const path of this.#search("")) this.#files.set(path, null);
  }

  readNew(): void {
    for (const path of this.#search("")) if (!this.#files.has(path)) this.#follow(path);
    for (const [path, file] of [...this.#files]) {
      if (!file) continue;
      // This is asked before draining, so that the old file's last lines are read before it is closed.
      const isReplaced = this.#isReplaced(path, file);
      this.#drain(file);
      const next = isReplaced && this.#follow(path);
      if (!next) continue;
      closeSync(file.descriptor);
      this.#drain(next);
    }
  }

  close(): void {
    for (const file of this.#files.values()) if (file) closeSync(file.descriptor);
    this.#files.clear();
  }

  #drain({ descriptor, lines }: FollowedFile): void {
    while (!this.#recorder.full) {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      const size = readSync(descriptor, chunk);
      if (size === 0) break;
      lines.push(chunk.subarray(0, size));
    }
  }

  #isReplaced(path: string, { inode }: FollowedFile): boolean {
    try {
      const stats = lstatSync(join(this.#spec.folder, path), { bigint: true });
      return stats.isFile() && stats.ino !== inode;
    } catch {
      return false;
    }
  }

  #follow(path: string): FollowedFile | null {
    let descriptor: number;
    try {
      // The agent can write here, and must not make us read a file outside its sandbox.
      const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
      descriptor = openSync(join(this.#spec.folder, path), flags);
    } catch {
      return null;
    }
    let ours: boolean | undefined;
    const onLine = (line: string): void => {
      ours ??= this.#spec.isOurs?.(line) ?? true;
      if (ours) this.#recorder.line(line, path);
    };
    const lines = new LineSplitter(onLine, () => ours !== false && this.#recorder.noteLineTooLong());
    const file = { descriptor, inode: fstatSync(descriptor, { bigint: true }).ino, lines };
    this.#files.set(path, file);
    return file;
  }

  #search(folder: string): string[] {
    return listEntries(join(this.#spec.folder, folder)).flatMap((item) => {
      const path = join(folder, item.name);
      if (item.isDirectory()) return this.#search(path);
      return item.isFile() && this.#spec.pattern.test(path) ? [path] : [];
    });
  }
}
