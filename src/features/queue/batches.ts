// Tracks the batches that one worker takes part in, and gives them turns at its slots.
import { errorMessage } from "../../util/errors.ts";
import { parseJson } from "../../util/json.ts";
import { sum } from "../../util/lists.ts";
import { waitAtMost } from "./connection.ts";
import { BATCHES, buildKeys, deriveTimeouts, expireBatch, heartbeatSchema, idSchema } from "./protocol.ts";
import { type WorkerContext, WorkerSession } from "./worker-session.ts";

const STRAY_KEYS_MS = 60_000;

export class WorkerSessions {
  readonly #worker: WorkerContext;
  /** By batch id, in order of turn: the one that has waited longest is first. */
  readonly #sessions = new Map<string, WorkerSession>();
  readonly #leaving = new Map<string, Promise<void>>();
  readonly refresh = this.#coalesce(() => this.#refresh());
  readonly fillSlots = this.#coalesce(() => this.#fillSlots());

  constructor(worker: WorkerContext) {
    this.#worker = worker;
  }

  get busy(): number {
    return sum([...this.#sessions.values()].map(({ leases }) => leases.size));
  }

  stopTaking(): void {
    this.#worker.slots = 0;
    for (const session of this.#sessions.values()) session.sendStatus();
  }

  async close(): Promise<void> {
    this.stopTaking();
    await Promise.all([...[...this.#sessions.values()].map((one) => one.leave()), ...this.#leaving.values()]);
  }

  /** Joins each batch whose coordinator is alive, and leaves the others. */
  async #refresh(): Promise<void> {
    const { redis } = this.#worker.connection;
    for (const id of new Set([...(await redis.smembers(BATCHES)), ...this.#sessions.keys()])) {
      if (!idSchema.safeParse(id).success || this.#leaving.has(id)) continue;
      const stored = await redis.get(buildKeys(id).heartbeat);
      const { data: heartbeat } = heartbeatSchema.safeParse(parseJson(stored ?? ""));
      const session = this.#sessions.get(id);
      if (stored === null) this.#leaving.set(id, this.#leave(id, session));
      else if (heartbeat && session) session.heartbeat = heartbeat;
      else if (heartbeat && this.#worker.slots > 0)
        this.#sessions.set(id, new WorkerSession(id, heartbeat, this.#worker));
    }
    this.fillSlots();
  }

  async #leave(id: string, session: WorkerSession | undefined): Promise<void> {
    const { connection, cache, note } = this.#worker;
    this.#sessions.delete(id);
    try {
      await session?.leave();
      const keep = session ? deriveTimeouts(session.heartbeat.lock).keep : STRAY_KEYS_MS;
      await waitAtMost(5000, expireBatch(connection.redis, id, keep));
      cache.trim(new Set([...this.#sessions.values()].flatMap(({ hashes }) => [...hashes])));
    } catch (error) {
      note(errorMessage(error));
    }
    this.#leaving.delete(id);
  }

  async #fillSlots(): Promise<void> {
    for (let took = true; took; ) {
      took = false;
      for (const [id, session] of [...this.#sessions]) {
        if (this.busy >= this.#worker.slots) return;
        if (!(await session.takeJob())) continue;
        took = true;
        if (this.#sessions.delete(id)) this.#sessions.set(id, session);
      }
    }
  }

  /** Wraps `work` so that it never runs twice at once. Any calls made while it runs cause one more run. */
  #coalesce(work: () => Promise<void>): () => void {
    let [isRunning, isWanted] = [false, false];
    return async () => {
      isWanted = true;
      if (isRunning) return;
      isRunning = true;
      while (isWanted) {
        isWanted = false;
        await work().catch((error: unknown) => this.#worker.slots > 0 && this.#worker.note(errorMessage(error)));
      }
      isRunning = false;
    };
  }
}
