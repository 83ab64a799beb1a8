// One attempt that the coordinator waits for. It ends exactly once, whatever Redis and the workers repeat or lose.

import { rmSync } from "node:fs";
import type { Queue } from "bullmq";
import { parseOrThrow } from "../../attempt/evidence-schema.ts";
import type { AttemptControl, Runner, UsageUpdate } from "../../batch/runner.ts";
import { isDiskFull, StopError } from "../../batch/stop-controller.ts";
import type { Exchange, UserAnswer } from "../../model/conversation.ts";
import type { Job } from "../../model/job.ts";
import { errorMessage } from "../../util/errors.ts";
import { LIMITS } from "../../util/limits.ts";
import { cached } from "../../util/lists.ts";
import { clip } from "../../util/text.ts";
import type { JobPosition } from "./batch-spec.ts";
import type { QueueContext } from "./connection.ts";
import { writeReceivedEvidence } from "./evidence.ts";
import { downloadChunks, unpack } from "./pack.ts";
import { newId, QUEUE_KEYS, receiptSchema, type ToWorkers } from "./protocol.ts";

export type RunnerOutput = Awaited<ReturnType<Runner["attempt"]>>;

export class PendingAttempt {
  readonly id = newId();
  readonly lane: number;
  /** How often a worker started the agent and never delivered its evidence. */
  losses = 0;
  readonly #job: Job;
  readonly #cell: number;
  readonly #queue: Queue;
  readonly #control: AttemptControl;
  readonly #context: QueueContext;
  /** The lock tokens of the workers that have started the agent. */
  readonly #tokens = new Set<string>();
  /** The latest of those tokens, until its evidence arrives or is known to be lost. */
  #holder: string | null = null;
  /** By question, the simulated user's moves in the holder's conversation. */
  readonly #userAnswers = new Map<string, Promise<UserAnswer>>();
  #isNew = true;
  #isOver = false;
  #lastPoll: Promise<RunnerOutput | undefined> = Promise.resolve(undefined);

  constructor(job: Job, { lane, cell }: JobPosition, queue: Queue, control: AttemptControl, context: QueueContext) {
    this.lane = lane;
    this.#job = job;
    this.#cell = cell;
    this.#queue = queue;
    this.#control = control;
    this.#context = context;
  }

  receiveUsage(token: string, reading: UsageUpdate): void {
    this.#noteHolder(token);
    if (token === this.#holder) this.#control.onUsage(reading);
  }

  /** Whether the worker with this token may forward its next request. */
  async maySpend(token: string): Promise<boolean> {
    return (await this.#control.maySpend()) && token === this.#holder;
  }

  /** Asks the simulated user once for each question, however often the worker repeats it. Null if it is not to be asked. */
  async askUser(token: string, question: string, chat: Exchange[]): Promise<UserAnswer | null> {
    this.#noteHolder(token);
    if (!this.#job.conversation?.user || token !== this.#holder) return null;
    // Each move follows a request of the agent's, so a worker that asks more often is at fault.
    if (!this.#userAnswers.has(question) && this.#userAnswers.size >= (this.#job.max_requests ?? LIMITS.requests))
      return null;
    return cached(this.#userAnswers, question, () => this.#control.askUser(chat));
  }

  /** Queues, withdraws or collects the job, as its state in Redis requires. Returns undefined while it is pending. */
  poll(): Promise<RunnerOutput | undefined> {
    const step = async (): Promise<RunnerOutput | undefined> => (this.#isOver ? undefined : this.#step());
    this.#lastPoll = this.#lastPoll.then(step, step);
    return this.#lastPoll;
  }

  close(): void {
    this.#isOver = true;
    this.#loseHolder();
  }

  #noteHolder(token: string): void {
    if (this.#tokens.has(token)) return;
    this.#loseHolder();
    this.#tokens.add(token);
    this.#holder = token;
  }

  #loseHolder(): void {
    if (this.#holder === null) return;
    this.#holder = null;
    this.#userAnswers.clear();
    this.losses++;
    this.#control.onLost();
  }

  async #step(): Promise<RunnerOutput | undefined> {
    const { connection, names, times } = this.#context;
    const [queue, { redis }, { signal, starting }] = [this.#queue, connection, this.#control];
    const isUnwanted = signal.aborted || starting.aborted;
    if (signal.aborted) connection.send(names.toWorkers, { type: "stop", ticket: this.id } satisfies ToWorkers);
    // LREM finds and removes the job in one command, so that no worker can take it in between.
    const isWithdrawn = isUnwanted && (await redis.lrem(queue.toKey("wait"), 0, this.id)) > 0;
    const state = this.#isNew || isWithdrawn ? "unknown" : await queue.getJobState(this.id);
    if (state === "waiting" || state === "active") {
      await redis.pexpire(queue.toKey(this.id), times.keep);
      return undefined;
    }
    const result = state === "completed" ? await this.#collect() : null;
    if (!this.#isNew) await queue.remove(this.id);
    if (result || isUnwanted) return result;
    // Either the job is new, or Redis has lost it or its evidence.
    this.#isNew = false;
    await queue.add("attempt", { cell: this.#cell, asks: this.#control.isCapped }, { jobId: this.id });
    await Promise.all([this.id, ...QUEUE_KEYS].map((key) => redis.pexpire(queue.toKey(key), times.keep)));
    connection.send(names.toWorkers, { type: "work" } satisfies ToWorkers);
    return undefined;
  }

  /** Downloads and validates the evidence. Returns null if part of it is gone. */
  async #collect(): Promise<RunnerOutput> {
    const { connection, names, machine } = this.#context;
    const stored = await this.#queue.getJob(this.id);
    if (!stored || this.#isOver) return null;
    const { worker, token, hash } = parseOrThrow(receiptSchema, stored.returnvalue, "A worker's receipt");
    // This token may be new to us, since all of the worker's usage updates may have been lost.
    this.#noteHolder(token);
    const evidence = machine.scratch.newFolder();
    const file = `${evidence}.pack`;
    try {
      const next = (chunk: number): Promise<Buffer | null> =>
        connection.redis.getdelBuffer(names.evidence(token, chunk));
      if (!(await downloadChunks(file, LIMITS.queuedEvidenceBytes, next))) return null;
      writeReceivedEvidence(unpack(file, hash), this.#job, evidence);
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
