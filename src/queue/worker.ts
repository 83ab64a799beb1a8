import { setTimeout as sleep } from "node:timers/promises";
import { Site } from "../attempt/site.ts";
import { userOf } from "../attempt/user.ts";
import { hiddenOf } from "../batch/hidden.ts";
import { defaultJobs } from "../batch/jobs.ts";
import { errorMessage } from "../model/errors.ts";
import { parseJson } from "../model/json.ts";
import { sum } from "../model/lists.ts";
import { scrubber } from "../results/scrub.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { treeOf } from "../snapshot/tree.ts";
import { addressOf } from "./address.ts";
import { atMost, Connection, ignore } from "./connection.ts";
import { Engagement, type Workshop } from "./engagement.ts";
import { BATCHES, beaconSchema, expireBatch, idSchema, namesOf, newId, timesOf } from "./protocol.ts";
import { Stock } from "./stock.ts";
import { allowedBy, insistOnSandbox, servedHosts, type WorkerOptions, workerName } from "./workshop.ts";

const ROUND_MS = 500;
const STRAY_KEYS_MS = 60_000;

/** Serves a queue's batches, until `drain` or `signal` ends it. */
export async function serveQueue(options: WorkerOptions): Promise<void> {
  const { env = process.env, jobs = defaultJobs(), onNote: note = ignore, drain, signal } = options;
  const [address, user, name] = [addressOf(options.queue), userOf(env), workerName(options)];
  const [allowed, hosts, sandbox] = [
    allowedBy(options, user, address),
    servedHosts(options, user),
    insistOnSandbox(user),
  ];
  const newSite = (inputs: Inputs): Site => new Site({ env, inputs, sandbox, hidden: hiddenOf(user) });
  const scrub = scrubber([...address.secrets, ...allowed.env.map((variable) => env[variable] ?? "")]);
  const connection = await Connection.open(address, note);
  // Its scratch space is hidden from agents, and goes even if we are killed.
  const store = newSite({ get: () => treeOf([]) });
  const batches: Batches = new Batches({
    ...{ id: newId(), name, slots: jobs, hosts, allowed, connection, newSite, note },
    stock: new Stock(store.scratch.folder, connection),
    scrub: (message) => scrub(Buffer.from(message)).toString(),
    wake: () => batches.fill(),
  });
  const stopTaking = (): void => batches.stopTaking();
  drain?.addEventListener("abort", stopTaking);
  try {
    await connection.listen(BATCHES, () => batches.survey());
    note(`Worker ${name} serves ${hosts.join(", ")} from ${address.shown}, ${jobs} at a time.`);
    let wasUp = true;
    while (!signal?.aborted && !(drain?.aborted && batches.busy === 0)) {
      if (wasUp !== connection.isUp) note(wasUp ? "Redis is away. Waiting for it." : "Redis is back.");
      wasUp = connection.isUp;
      batches.survey();
      await sleep(ROUND_MS, null, { signal }).catch(ignore);
    }
  } finally {
    drain?.removeEventListener("abort", stopTaking);
    await batches.close();
    if (connection.isUp) await atMost(1000, connection.redis.ping());
    connection.close();
    store.close();
  }
}

/** The batches that one worker takes part in. They take turns at its slots. */
class Batches {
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
