// Serves the coordinator's input snapshots through Redis, in chunks. It uploads only what a worker asks for and Redis
// lacks.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Redis } from "ioredis";
import type { Tree } from "../../snapshot/tree.ts";
import { CHUNK_BYTES, countChunks, pack, readChunk } from "./pack.ts";
import type { BatchKeys } from "./protocol.ts";

/** The most that Redis holds of one batch's inputs. Workers that ask while a chunk is there share it. */
const HELD_BYTES = 64 * 1024 * 1024;
const CHUNKS_AHEAD = 8;

export class InputServer {
  readonly #trees: ReadonlyMap<string, Tree>;
  readonly #folder: string;
  readonly #redis: Redis;
  readonly #names: BatchKeys;
  readonly #keep: number;
  /** The size of each chunk that was sent, the oldest first. */
  readonly #held = new Map<string, number>();
  #bytes = 0;
  #last: Promise<unknown> = Promise.resolve();

  constructor(trees: readonly Tree[], folder: string, redis: Redis, names: BatchKeys, keep: number) {
    this.#trees = new Map(trees.map((tree) => [tree.hash, tree]));
    this.#folder = folder;
    this.#redis = redis;
    this.#names = names;
    this.#keep = keep;
  }

  /** Uploads chunks from `first` on. Requests take turns, so that two workers do not have one chunk sent twice. */
  send(hash: string, first: number): Promise<unknown> {
    const work = (): Promise<void> => this.#send(hash, first);
    this.#last = this.#last.then(work, work);
    return this.#last;
  }

  async #send(hash: string, first: number): Promise<void> {
    const tree = this.#trees.get(hash);
    if (!tree) return;
    const file = join(this.#folder, hash);
    if (!existsSync(file)) pack(tree, file);
    for (let index = first; index < Math.min(first + CHUNKS_AHEAD, countChunks(file)); index++) {
      const key = this.#names.input(hash, index);
      if (await this.#redis.pexpire(key, this.#keep)) continue;
      this.#forget(key);
      for (const oldest of this.#held.keys()) {
        if (this.#bytes + CHUNK_BYTES <= HELD_BYTES) break;
        this.#forget(oldest);
        await this.#redis.unlink(oldest);
      }
      const chunk = readChunk(file, index);
      this.#held.set(key, chunk.length);
      this.#bytes += chunk.length;
      await this.#redis.set(key, chunk, "PX", this.#keep);
    }
  }

  #forget(key: string): void {
    this.#bytes -= this.#held.get(key) ?? 0;
    this.#held.delete(key);
  }
}
