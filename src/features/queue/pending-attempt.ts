import { rmSync } from "node:fs";
import type { Queue } from "bullmq";
import type { Runner, UsageUpdate, Watch } from "../../batch/runner.ts";
import { isDiskFull, StopError } from "../../batch/stop-controller.ts";
import type { Job } from "../../model/job.ts";
import { errorMessage } from "../../util/errors.ts";
import { LIMITS } from "../../util/limits.ts";
import { clip } from "../../util/text.ts";
import type { Desk } from "./connection.ts";
import { layOutEvidence } from "./evidence.ts";
import { gather, unpack } from "./pack.ts";
import { newId, QUEUE_KEYS, receiptSchema, shaped, type ToWorkers } from "./protocol.ts";

export type Made = Awaited<ReturnType<Runner["attempt"]>>;

/** One attempt that a coordinator waits for. It ends once, whatever Redis and the workers repeat or lose. */
export class Ticket {
  readonly id = newId();
  readonly lane: number;
  /** How many of its attempts were lost. */
  losses = 0;
  readonly #job: Job;
  readonly #cell: number;
  readonly #queue: Queue;
  readonly #watch: Watch;
  readonly #desk: Desk;
  /** The tokens of the workers that have started its agent. */
  readonly #tokens = new Set<string>();
  /** The last of them, until its evidence comes or is known to be lost. */
  #holder: string | null = null;
  #isNew = true;
  #isOver = false;
  #last: Promise<Made | undefined> = Promise.resolve(undefined);

  constructor(job: Job, { lane, cell }: { lane: number; cell: number }, queue: Queue, watch: Watch, desk: Desk) {
    this.lane = lane;
    this.#job = job;
    this.#cell = cell;
    this.#queue = queue;
    this.#watch = watch;
    this.#desk = desk;
  }

  hear(token: string, reading: UsageUpdate): void {
    this.#meet(token);
    if (token === this.#holder) this.#watch.onReading(reading);
  }

  /** Brings Redis in line with what is wanted of this ticket. Undefined while it is still to be waited for. */
  tend(): Promise<Made | undefined> {
    const step = async (): Promise<Made | undefined> => (this.#isOver ? undefined : this.#step());
    this.#last = this.#last.then(step, step);
    return this.#last;
  }

  close(): void {
    this.#isOver = true;
    this.#loseHolder();
  }

  #meet(token: string): void {
    if (this.#tokens.has(token)) return;
    this.#loseHolder();
    this.#tokens.add(token);
    this.#holder = token;
  }

  #loseHolder(): void {
    if (this.#holder === null) return;
    this.#holder = null;
    this.losses++;
    this.#watch.onLost();
  }

  async #step(): Promise<Made | undefined> {
    const { connection, names, times } = this.#desk;
    const [queue, { redis }, { signal, starting }] = [this.#queue, connection, this.#watch];
    const isUnwanted = signal.aborted || starting.aborted;
    if (signal.aborted) connection.send(names.toWorkers, { type: "stop", ticket: this.id } satisfies ToWorkers);
    // One command, so that no worker can take it in between.
    const isWithdrawn = isUnwanted && (await redis.lrem(queue.toKey("wait"), 0, this.id)) > 0;
    const state = this.#isNew || isWithdrawn ? "unknown" : await queue.getJobState(this.id);
    if (state === "waiting" || state === "active") {
      await redis.pexpire(queue.toKey(this.id), times.keep);
      return undefined;
    }
    const made = state === "completed" ? await this.#collect() : null;
    if (!this.#isNew) await queue.remove(this.id);
    if (made || isUnwanted) return made;
    // It is new, or Redis has lost it or its evidence.
    this.#isNew = false;
    await queue.add("attempt", { cell: this.#cell }, { jobId: this.id });
    await Promise.all([this.id, ...QUEUE_KEYS].map((key) => redis.pexpire(queue.toKey(key), times.keep)));
    connection.send(names.toWorkers, { type: "work" } satisfies ToWorkers);
    return undefined;
  }

  /** Null if part of the evidence is gone. */
  async #collect(): Promise<Made> {
    const { connection, names, machine } = this.#desk;
    const stored = await this.#queue.getJob(this.id);
    if (!stored || this.#isOver) return null;
    const { worker, token, hash } = shaped(receiptSchema, stored.returnvalue, "A worker's receipt");
    // Its readings may all have been lost.
    this.#meet(token);
    const evidence = machine.scratch.newFolder();
    const file = `${evidence}.pack`;
    try {
      const next = (chunk: number): Promise<Buffer | null> =>
        connection.redis.getdelBuffer(names.evidence(token, chunk));
      if (!(await gather(file, LIMITS.queuedEvidenceBytes, next))) return null;
      layOutEvidence(unpack(file, hash), this.#job, evidence);
    } catch (error) {
      if (isDiskFull(error)) throw error;
      const message = `Evidence from the worker ${worker} was refused. ${clip(errorMessage(error), 300)}\nStop that worker, and look at its machine.`;
      throw new StopError({ kind: "queue", message });
    } finally {
      rmSync(file, { force: true });
    }
    this.#holder = null;
    return { evidence, secrets: [], worker };
  }
}
