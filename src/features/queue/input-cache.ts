// A worker's cache of input snapshots, by hash. They outlast a batch, and are removed when the worker ends.
import { renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Tree } from "../../snapshot/tree.ts";
import type { Connection } from "./connection.ts";
import { downloadChunks, unpack } from "./pack.ts";
import { type BatchKeys, newId, type ToCoordinator } from "./protocol.ts";

/** The most that a worker keeps of inputs that no batch is using. */
const KEPT_BYTES = 2 * 1024 ** 3;
const POLL_MS = 20;
const POLLS_PER_REQUEST = 25;

type CachedInput = { tree: Tree; size: number };

export class InputCache {
  readonly #folder: string;
  readonly #connection: Connection;
  /** The least recently used first. */
  readonly #kept = new Map<string, CachedInput>();

  constructor(folder: string, connection: Connection) {
    this.#folder = folder;
    this.#connection = connection;
  }

  /** Returns the cached input, or else downloads it from the batch's coordinator. */
  async get(hash: string, limit: number, names: BatchKeys, signal: AbortSignal): Promise<Tree> {
    const kept = this.#kept.get(hash) ?? (await this.#fetch(hash, limit, names, signal));
    this.#kept.delete(hash);
    this.#kept.set(hash, kept);
    return kept.tree;
  }

  /** Removes the least recently used inputs that are not in use, until the rest fit in `KEPT_BYTES`. */
  trim(inUse: ReadonlySet<string>): void {
    let bytes = 0;
    for (const [hash, { size }] of [...this.#kept].reverse()) {
      if (inUse.has(hash)) continue;
      bytes += size;
      if (bytes <= KEPT_BYTES) continue;
      this.#kept.delete(hash);
      rmSync(join(this.#folder, hash));
    }
  }

  async #fetch(hash: string, limit: number, names: BatchKeys, signal: AbortSignal): Promise<CachedInput> {
    const [partial, file] = [join(this.#folder, `${newId()}.partial`), join(this.#folder, hash)];
    try {
      await downloadChunks(partial, limit, async (chunk) => {
        for (let polls = 0; ; polls++) {
          const bytes = await this.#connection.redis.getBuffer(names.input(hash, chunk));
          if (bytes) return bytes;
          if (polls % POLLS_PER_REQUEST === 0)
            this.#connection.send(names.toCoordinator, { type: "want", hash, chunk } satisfies ToCoordinator);
          await sleep(POLL_MS, null, { signal });
        }
      });
      // Another batch may have downloaded the same input meanwhile, and its runs read that copy.
      const other = this.#kept.get(hash);
      if (other) return other;
      renameSync(partial, file);
      const kept = { tree: unpack(file, hash), size: statSync(file).size };
      this.#kept.set(hash, kept);
      return kept;
    } finally {
      rmSync(partial, { force: true });
      if (!this.#kept.has(hash)) rmSync(file, { force: true });
    }
  }
}
