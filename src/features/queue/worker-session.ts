import type { Worker } from "bullmq";
import type { Machine } from "../../attempt/machine.ts";
import type { Job } from "../../model/job.ts";
import { TextIndexes } from "../../score/tracked-texts.ts";
import type { Inputs } from "../../snapshot/inputs.ts";
import { type Tree, textAt } from "../../snapshot/tree.ts";
import { BlockedError, errorMessage } from "../../util/errors.ts";
import { count, fields, parseJson } from "../../util/json.ts";
import { LIMITS } from "../../util/limits.ts";
import { distinct } from "../../util/lists.ts";
import { VERSION } from "../../util/package.ts";
import { type Allowed, admitPaths } from "./admit.ts";
import { atMost, type Connection, type Desk, ignore } from "./connection.ts";
import type { Stock } from "./input-cache.ts";
import { Shift } from "./leased-job.ts";
import { prepareLane } from "./prepare.ts";
import * as protocol from "./protocol.ts";
import { shaped } from "./protocol.ts";

/** What a worker brings to each of its batches. */
export interface Workshop {
  id: string;
  name: string;
  /** None once it drains. */
  slots: number;
  hosts: readonly string[];
  allowed: Allowed;
  connection: Connection;
  stock: Stock;
  newMachine(inputs: Inputs): Machine;
  scrub(message: string): string;
  note(message: string): void;
  /** There may be a ticket to take, or a batch may be over. */
  wake(): void;
}

/** A worker's part in one batch. */
export class Engagement {
  readonly shifts = new Map<Shift, Promise<void>>();
  /** The inputs that it uses. */
  readonly hashes = new Set<string>();
  beacon: protocol.Beacon;
  readonly #label: string;
  readonly #shop: Workshop;
  readonly #desk: Desk;
  readonly #trees = new Map<string, Tree>();
  readonly #leaving = new AbortController();
  readonly #readiness: protocol.Readiness[] = [];
  /** Those that it serves, the one that has waited longest first. */
  readonly #lanes = new Map<number, { queue: Worker; jobs: Job[] }>();
  readonly #queues: Worker[] = [];
  readonly #prepared: Promise<void>;
  readonly #timer: NodeJS.Timeout;
  #otherwise: protocol.Readiness = { state: "preparing" };

  constructor(batch: string, beacon: protocol.Beacon, shop: Workshop) {
    const [names, times] = [protocol.namesOf(batch), protocol.timesOf(beacon.lock)];
    const get = (name: string): Tree => {
      const tree = this.#trees.get(name);
      if (!tree) throw new BlockedError(`The offer lacks the input ${name}.`);
      return tree;
    };
    this.beacon = beacon;
    this.#label = `Batch ${batch.slice(0, 6)}`;
    this.#shop = shop;
    this.#desk = {
      connection: shop.connection,
      names,
      times,
      machine: shop.newMachine({ get }),
      indexes: new TextIndexes({ get }),
    };
    this.#timer = setInterval(() => this.tell(), times.beat);
    this.#prepared = this.#prepare().catch((error: unknown) => {
      this.#otherwise = this.#refusal(error);
      this.tell();
    });
  }

  tell(): void {
    const { id, name, slots, connection } = this.#shop;
    const lanes = this.#readiness.map((one) => (this.beacon.proving ? one : { ...one, proof: undefined }));
    const working = distinct([...this.shifts.keys()].map(({ lane }) => lane));
    const status: protocol.Status = { type: "status", id, name, slots, lanes, working, otherwise: this.#otherwise };
    connection.send(this.#desk.names.toCoordinator, status);
  }

  /** Begins one waiting run, if there is one. */
  async take(): Promise<boolean> {
    for (const [index, lane] of [...this.#lanes]) {
      const token = protocol.newId();
      const queued = await lane.queue.getNextJob(token, { block: false });
      if (!queued) continue;
      const shift = new Shift(queued, index, token, this.#desk);
      if (this.#shop.slots === 0 || !this.#lanes.delete(index)) {
        await shift.giveBack();
        return false;
      }
      this.#lanes.set(index, lane);
      const work = this.#work(shift, lane.jobs[count(fields(queued.data).cell) ?? -1]).finally(() => {
        this.shifts.delete(shift);
        this.#shop.wake();
      });
      this.shifts.set(shift, work);
      return true;
    }
    return false;
  }

  async leave(): Promise<void> {
    const { connection, names, machine } = this.#desk;
    this.#quit();
    clearInterval(this.#timer);
    connection.unlisten(names.toWorkers);
    await atMost(5000, Promise.all([this.#prepared, ...this.shifts.values()]));
    await atMost(1000, Promise.all(this.#queues.map((queue) => queue.close(true))));
    machine.close();
  }

  #quit(): void {
    this.#leaving.abort();
    this.#lanes.clear();
    for (const shift of this.shifts.keys()) shift.drop();
  }

  async #work(shift: Shift, job: Job | undefined): Promise<void> {
    const { allowed, name, note } = this.#shop;
    try {
      if (!job) throw new BlockedError("A ticket names no job of the offer.");
      admitPaths(job, allowed, this.#desk.machine.user);
      if (await shift.work(job, name)) return;
      note(`${this.#label}: a run is no longer ours. Its agent is ended, and its result dropped.`);
    } catch (error) {
      // Such as a full disk, or a login that has run out. Other workers may do better.
      this.#lanes.delete(shift.lane);
      this.#readiness[shift.lane] = this.#refusal(error);
      this.tell();
    }
    await shift.giveBack();
  }

  #hear(message: unknown): void {
    const { data: heard } = protocol.toWorkersSchema.safeParse(message);
    if (heard?.type === "work") this.#shop.wake();
    else if (heard?.type === "over") this.#quit();
    else if (heard?.type === "stop")
      for (const shift of this.shifts.keys()) if (shift.ticket === heard.ticket) shift.stop();
  }

  async #prepare(): Promise<void> {
    const { connection, names, machine } = this.#desk;
    const { stock, hosts, allowed, slots, note } = this.#shop;
    const { signal } = this.#leaving;
    await connection.listen(names.toWorkers, (message) => this.#hear(message));
    this.tell();
    if (this.beacon.version !== VERSION)
      throw new BlockedError(`It has skilltrial ${VERSION}, and the coordinator ${this.beacon.version}. Use the same.`);
    const file = await stock.get(this.beacon.offer, LIMITS.queuedEvidenceBytes, names, signal);
    const offer = shaped(protocol.offerSchema, parseJson(textAt(file, protocol.OFFER_FILE) ?? ""), "The offer");
    const fetch = async (name: string): Promise<void> => {
      const hash = shaped(protocol.idSchema, offer.inputs[name], `The input ${name}`);
      this.hashes.add(hash);
      this.#trees.set(name, await stock.get(hash, LIMITS.queuedInputBytes, names, signal));
    };
    for (const { host } of offer.lanes) this.#readiness.push({ state: hosts.includes(host) ? "preparing" : "absent" });
    this.tell();
    for (const [index, lane] of offer.lanes.entries()) {
      if (!hosts.includes(lane.host)) continue;
      try {
        const { readiness, jobs } = await prepareLane(lane, {
          machine,
          allowed,
          jobs: Math.max(1, slots),
          signal,
          fetch,
        });
        this.#lanes.set(index, { jobs, queue: this.#openQueue(index) });
        this.#readiness[index] = readiness;
        note(`${this.#label}: taking the runs of ${lane.name}.`);
      } catch (error) {
        this.#readiness[index] = this.#refusal(error);
      }
      this.tell();
      this.#shop.wake();
    }
  }

  /** With no processor: tickets are taken by hand, since all batches and hosts share the worker's slots. */
  #openQueue(lane: number): Worker {
    const { connection, names, times } = this.#desk;
    const queue = new connection.bullmq.Worker(names.lane(lane), null, {
      connection: connection.redis,
      prefix: names.prefix,
      lockDuration: times.lock,
      stalledInterval: times.stalled,
      maxStalledCount: Number.MAX_SAFE_INTEGER,
    });
    this.#queues.push(queue.on("error", ignore));
    queue.startStalledCheckTimer().catch(ignore);
    return queue;
  }

  #refusal(error: unknown): protocol.Readiness {
    const reason = this.#shop.scrub(errorMessage(error));
    if (!this.#leaving.signal.aborted) this.#shop.note(`${this.#label}: refused. ${reason}`);
    return { state: "refused", reason };
  }
}
