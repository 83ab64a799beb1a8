// A worker's part in one batch: it prepares the lanes that it can serve, takes their jobs, and reports its status.
import type { Worker } from "bullmq";
import { parseOrThrow } from "../../attempt/evidence-schema.ts";
import type { Machine } from "../../attempt/machine.ts";
import type { Job } from "../../model/job.ts";
import { TextIndexes } from "../../score/tracked-texts.ts";
import type { Inputs } from "../../snapshot/inputs.ts";
import { readTreeText, type Tree } from "../../snapshot/tree.ts";
import { BlockedError, errorMessage } from "../../util/errors.ts";
import { count, fields, parseJson } from "../../util/json.ts";
import { LIMITS } from "../../util/limits.ts";
import { distinct } from "../../util/lists.ts";
import { VERSION } from "../../util/package.ts";
import { type Allowances, admitPaths } from "./admit.ts";
import { type Connection, ignore, type QueueContext, waitAtMost } from "./connection.ts";
import type { InputCache } from "./input-cache.ts";
import { LeasedJob } from "./leased-job.ts";
import { prepareLane } from "./prepare.ts";
import * as protocol from "./protocol.ts";

/** What all of a worker's sessions share. */
export interface WorkerContext {
  id: string;
  name: string;
  /** How many runs it may have under way. Zero once it is draining. */
  slots: number;
  hosts: readonly string[];
  allowed: Allowances;
  connection: Connection;
  cache: InputCache;
  newMachine(inputs: Inputs): Machine;
  scrub(message: string): string;
  note(message: string): void;
  /** Tells the worker that there may be a job to take, or that a batch may be over. */
  wake(): void;
}

export class WorkerSession {
  readonly leases = new Map<LeasedJob, Promise<void>>();
  /** The hashes of the inputs that this batch uses. */
  readonly hashes = new Set<string>();
  heartbeat: protocol.Heartbeat;
  readonly #label: string;
  readonly #worker: WorkerContext;
  readonly #context: QueueContext;
  readonly #trees = new Map<string, Tree>();
  readonly #leaving = new AbortController();
  readonly #readiness: protocol.Readiness[] = [];
  /** The lanes that this worker serves, in order of turn: the one that has waited longest is first. */
  readonly #lanes = new Map<number, { queue: Worker; jobs: Job[] }>();
  readonly #queues: Worker[] = [];
  readonly #prepared: Promise<void>;
  readonly #timer: NodeJS.Timeout;
  #otherwise: protocol.Readiness = { state: "preparing" };

  constructor(batch: string, heartbeat: protocol.Heartbeat, worker: WorkerContext) {
    const [names, times] = [protocol.buildKeys(batch), protocol.deriveTimeouts(heartbeat.lock)];
    const get = (name: string): Tree => {
      const tree = this.#trees.get(name);
      if (!tree) throw new BlockedError(`The batch's list of jobs lacks the input ${name}.`);
      return tree;
    };
    this.heartbeat = heartbeat;
    this.#label = `Batch ${batch.slice(0, 6)}`;
    this.#worker = worker;
    this.#context = {
      connection: worker.connection,
      names,
      times,
      machine: worker.newMachine({ get }),
      indexes: new TextIndexes({ get }),
    };
    this.#timer = setInterval(() => this.sendStatus(), times.beat);
    this.#prepared = this.#prepare().catch((error: unknown) => {
      this.#otherwise = this.#refuse(error);
      this.sendStatus();
    });
  }

  sendStatus(): void {
    const { id, name, slots, connection } = this.#worker;
    const lanes = this.#readiness.map((one) => (this.heartbeat.proving ? one : { ...one, proof: undefined }));
    const working = distinct([...this.leases.keys()].map(({ lane }) => lane));
    const status = { type: "status", id, name, slots, lanes, working, otherwise: this.#otherwise } as const;
    connection.send(this.#context.names.toCoordinator, status satisfies protocol.WorkerStatus);
  }

  /** Starts one waiting job. Returns false if there is none. */
  async takeJob(): Promise<boolean> {
    for (const [index, lane] of [...this.#lanes]) {
      const token = protocol.newId();
      const queued = await lane.queue.getNextJob(token, { block: false });
      if (!queued) continue;
      const lease = new LeasedJob(queued, index, token, this.#context);
      if (this.#worker.slots === 0 || !this.#lanes.delete(index)) {
        await lease.release();
        return false;
      }
      this.#lanes.set(index, lane);
      const work = this.#work(lease, lane.jobs[count(fields(queued.data).cell) ?? -1]).finally(() => {
        this.leases.delete(lease);
        this.#worker.wake();
      });
      this.leases.set(lease, work);
      return true;
    }
    return false;
  }

  async leave(): Promise<void> {
    const { connection, names, machine } = this.#context;
    this.#abort();
    clearInterval(this.#timer);
    connection.unlisten(names.toWorkers);
    await waitAtMost(5000, Promise.all([this.#prepared, ...this.leases.values()]));
    await waitAtMost(1000, Promise.all(this.#queues.map((queue) => queue.close(true))));
    machine.close();
  }

  #abort(): void {
    this.#leaving.abort();
    this.#lanes.clear();
    for (const lease of this.leases.keys()) lease.drop();
  }

  async #work(lease: LeasedJob, job: Job | undefined): Promise<void> {
    const { allowed, name, note } = this.#worker;
    try {
      if (!job) throw new BlockedError("A queued attempt is for a job that the batch does not list.");
      admitPaths(job, allowed, this.#context.machine.user);
      if (await lease.run(job, name)) return;
      note(
        `${this.#label}: this worker does not hold a run that it began. Its agent is ended, and its result dropped.`,
      );
    } catch (error) {
      // The cause may be a full disk or an expired login, so the lane is left to other workers.
      this.#lanes.delete(lease.lane);
      this.#readiness[lease.lane] = this.#refuse(error);
      this.sendStatus();
    }
    await lease.release();
  }

  #receive(message: unknown): void {
    const { data: received } = protocol.toWorkersSchema.safeParse(message);
    if (received?.type === "work") this.#worker.wake();
    else if (received?.type === "over") this.#abort();
    else if (received?.type === "stop")
      for (const lease of this.leases.keys()) {
        if (lease.id === received.ticket) lease.stop();
      }
    else if (received && "question" in received) for (const lease of this.leases.keys()) lease.receiveAnswer(received);
  }

  async #prepare(): Promise<void> {
    const { connection, names, machine } = this.#context;
    const { cache, hosts, allowed, slots, note } = this.#worker;
    const { signal } = this.#leaving;
    await connection.listen(names.toWorkers, (message) => this.#receive(message));
    this.sendStatus();
    const { version, offer } = this.heartbeat;
    if (version !== VERSION)
      throw new BlockedError(`It has skilltrial ${VERSION}, and the coordinator ${version}. Use the same.`);
    const file = await cache.get(offer, LIMITS.queuedEvidenceBytes, names, signal);
    const json = parseJson(readTreeText(file, protocol.SPEC_FILE) ?? "");
    const spec = parseOrThrow(protocol.batchSpecSchema, json, "The batch's list of jobs");
    const fetch = async (name: string): Promise<void> => {
      const hash = parseOrThrow(protocol.idSchema, spec.inputs[name], `The input ${name}`);
      this.hashes.add(hash);
      this.#trees.set(name, await cache.get(hash, LIMITS.queuedInputBytes, names, signal));
    };
    const preparation = { machine, allowed, jobs: Math.max(1, slots), signal, fetch };
    for (const { host } of spec.lanes) this.#readiness.push({ state: hosts.includes(host) ? "preparing" : "absent" });
    this.sendStatus();
    for (const [index, lane] of spec.lanes.entries()) {
      if (!hosts.includes(lane.host)) continue;
      try {
        const { readiness, jobs } = await prepareLane(lane, preparation);
        this.#lanes.set(index, { jobs, queue: this.#openQueue(index) });
        this.#readiness[index] = readiness;
        note(`${this.#label}: taking the runs of ${lane.name}.`);
      } catch (error) {
        this.#readiness[index] = this.#refuse(error);
      }
      this.sendStatus();
      this.#worker.wake();
    }
  }

  /** The BullMQ worker has no processor. `takeJob` fetches jobs, since all batches and lanes share the same slots. */
  #openQueue(lane: number): Worker {
    const { connection, names, times } = this.#context;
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

  #refuse(error: unknown): protocol.Readiness {
    const reason = this.#worker.scrub(errorMessage(error));
    if (!this.#leaving.signal.aborted) this.#worker.note(`${this.#label}: refused. ${reason}`);
    return { state: "refused", reason };
  }
}
