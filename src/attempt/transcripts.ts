import { closeSync, constants, type Dirent, fstatSync, lstatSync, openSync, readdirSync, readSync } from "node:fs";
import { join } from "node:path";
import type { Transcripts } from "../hosts/host.ts";
import { Lines } from "./lines.ts";

interface Followed {
  descriptor: number;
  inode: bigint;
  lines: Lines;
}

export interface Sink {
  line(line: string, source: string): void;
  tooLong(): void;
  /** Nothing more is wanted. */
  readonly full: boolean;
}

const CHUNK = 64 * 1024;

/** Follows a host's transcripts as they appear and grow. */
export class TranscriptFollower {
  readonly #spec: Transcripts;
  readonly #sink: Sink;
  /** Null for a file that is not this run's. */
  readonly #files = new Map<string, Followed | null>();
  #searchAt = 0;

  /** `spec.folder` is where the folder really is. Files that it already holds are other sessions'. */
  constructor(spec: Transcripts, sink: Sink) {
    this.#spec = spec;
    this.#sink = sink;
    for (const path of this.#search("")) this.#files.set(path, null);
  }

  poll(thorough = false): void {
    const began = performance.now();
    if (thorough || began >= this.#searchAt) {
      for (const path of this.#search("")) if (!this.#files.has(path)) this.#follow(path);
      // A user's own folder may hold thousands of sessions.
      this.#searchAt = began + 20 * (performance.now() - began);
    }
    for (const [path, file] of [...this.#files]) {
      if (!file) continue;
      // Asked first, so that the old file's last lines are read before it is let go.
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

  #drain({ descriptor, lines }: Followed): void {
    while (!this.#sink.full) {
      const chunk = Buffer.allocUnsafe(CHUNK);
      const size = readSync(descriptor, chunk);
      if (size === 0) break;
      lines.push(chunk.subarray(0, size));
    }
  }

  #isReplaced(path: string, { inode }: Followed): boolean {
    try {
      const stats = lstatSync(join(this.#spec.folder, path), { bigint: true });
      return stats.isFile() && stats.ino !== inode;
    } catch {
      return false;
    }
  }

  #follow(path: string): Followed | null {
    let descriptor: number;
    try {
      // The agent can write here, and must not make us read a file outside its sandbox.
      descriptor = openSync(
        join(this.#spec.folder, path),
        constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK,
      );
    } catch {
      return null;
    }
    let ours: boolean | undefined;
    const onLine = (line: string): void => {
      ours ??= this.#spec.isOurs?.(line) ?? true;
      if (ours) this.#sink.line(line, path);
    };
    const lines = new Lines(onLine, () => ours !== false && this.#sink.tooLong());
    const file = { descriptor, inode: fstatSync(descriptor, { bigint: true }).ino, lines };
    this.#files.set(path, file);
    return file;
  }

  #search(folder: string): string[] {
    let items: Dirent[];
    try {
      items = readdirSync(join(this.#spec.folder, folder), { withFileTypes: true });
    } catch {
      return [];
    }
    return items.flatMap((item) => {
      const path = join(folder, item.name);
      if (item.isDirectory()) return this.#search(path);
      return item.isFile() && this.#spec.pattern.test(path) ? [path] : [];
    });
  }
}
