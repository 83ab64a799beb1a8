import { errorMessage } from "../../util/errors.ts";
import { parseJson } from "../../util/json.ts";
import { sum } from "../../util/lists.ts";
import { atMost } from "./connection.ts";
import { BATCHES, beaconSchema, expireBatch, idSchema, namesOf, timesOf } from "./protocol.ts";
import { Engagement, type Workshop } from "./worker-session.ts";

const STRAY_KEYS_MS = 60_000;

/** The batches that one worker takes part in. They take turns at its slots. */
export class Batches {
  readonly #shop: Workshop;
  /** The one that has waited longest first. */
  readonly #engaged = new Map<string, Engagement>();
  readonly #leaving = new Map<string, Promise<void>>();
  readonly survey = this.#coalesced(() => this.#survey());
  readonly fill = this.#coalesced(() => this.#fill());

  constructor(shop: Workshop) {
    this.#shop = shop;
  }

  get busy(): number {
    return sum([...this.#engaged.values()].map(({ shifts }) => shifts.size));
  }

  stopTaking(): void {
    this.#shop.slots = 0;
    for (const engagement of this.#engaged.values()) engagement.tell();
  }

  async close(): Promise<void> {
    this.stopTaking();
    await Promise.all([...[...this.#engaged.values()].map((one) => one.leave()), ...this.#leaving.values()]);
  }

  /** Joins each batch that has a coordinator, and leaves the others. */
  async #survey(): Promise<void> {
    const { redis } = this.#shop.connection;
    for (const id of new Set([...(await redis.smembers(BATCHES)), ...this.#engaged.keys()])) {
      if (!idSchema.safeParse(id).success || this.#leaving.has(id)) continue;
      const stored = await redis.get(namesOf(id).beacon);
      const { data: beacon } = beaconSchema.safeParse(parseJson(stored ?? ""));
      const engagement = this.#engaged.get(id);
      if (stored === null) this.#leaving.set(id, this.#leave(id, engagement));
      else if (beacon && engagement) engagement.beacon = beacon;
      else if (beacon && this.#shop.slots > 0) this.#engaged.set(id, new Engagement(id, beacon, this.#shop));
    }
    this.fill();
  }

  async #leave(id: string, engagement: Engagement | undefined): Promise<void> {
    const { connection, stock, note } = this.#shop;
    this.#engaged.delete(id);
    try {
      await engagement?.leave();
      const keep = engagement ? timesOf(engagement.beacon.lock).keep : STRAY_KEYS_MS;
      await atMost(5000, expireBatch(connection.redis, id, keep));
      stock.trim(new Set([...this.#engaged.values()].flatMap(({ hashes }) => [...hashes])));
    } catch (error) {
      note(errorMessage(error));
    }
    this.#leaving.delete(id);
  }

  async #fill(): Promise<void> {
    for (let took = true; took; ) {
      took = false;
      for (const [id, engagement] of [...this.#engaged]) {
        if (this.busy >= this.#shop.slots) return;
        if (!(await engagement.take())) continue;
        took = true;
        if (this.#engaged.delete(id)) this.#engaged.set(id, engagement);
      }
    }
  }

  /** Never runs `work` twice at once. Calls made meanwhile come to one more run. */
  #coalesced(work: () => Promise<void>): () => void {
    let [isRunning, isWanted] = [false, false];
    return async () => {
      isWanted = true;
      if (isRunning) return;
      isRunning = true;
      while (isWanted) {
        isWanted = false;
        await work().catch((error: unknown) => this.#shop.slots > 0 && this.#shop.note(errorMessage(error)));
      }
      isRunning = false;
    };
  }
}
