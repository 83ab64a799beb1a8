// The coordinator's side of one batch in Redis: it queues attempts, handles the workers' messages and keeps a
// heartbeat. Each beat also restores whatever Redis has lost.

import type { Queue } from "bullmq";
import type { AttemptControl, RunnerContext } from "../../batch/runner.ts";
import { HostStopError, isDiskFull, StopError } from "../../batch/stop-controller.ts";
import type { Job } from "../../model/job.ts";
import { errorMessage } from "../../util/errors.ts";
import { sum } from "../../util/lists.ts";
import { VERSION } from "../../util/package.ts";
import type { PreparedBatch } from "./batch-spec.ts";
import { type Connection, ignore, type QueueContext, waitAtMost } from "./connection.ts";
import { InputServer } from "./input-server.ts";
import { PendingAttempt, type RunnerOutput } from "./pending-attempt.ts";
import * as protocol from "./protocol.ts";
import { WorkerRegistry } from "./worker-registry.ts";

/** How long to wait for a stopped agent's evidence after Ctrl-C. */
const STOP_WAIT_MS = 1200;
/** How long a batch stays listed. If its coordinator is killed, a worker that starts in this time cleans up. */
const LISTED_MS = 86_400_000;
/** Without this limit, a run that kills its workers would be paid for again each time that they are restarted. */
const MOST_LOSSES = 3;
/** Workers answer a new batch at once, so a lane with no answer after this long has no worker. */
const ANSWER_MS = 2000;

interface OpenAttempt {
  pending: PendingAttempt;
  end(result: RunnerOutput | Error): void;
}

export class Dispatcher {
  readonly batch: PreparedBatch;
  readonly workers: WorkerRegistry;
  /** While this is true, workers include their preflight's results in each status message. */
  proving = true;
  /** Why the batch cannot go on. */
  failure: Error | null = null;
  readonly #id = protocol.newId();
  readonly #context: QueueContext;
  readonly #runner: RunnerContext;
  readonly #wait: number;
  readonly #queues: Queue[];
  readonly #inputs: InputServer;
  readonly #open = new Map<string, OpenAttempt>();
  /** The lanes for which the user has been told that there is no worker. */
  readonly #noted = new Set<number>();
  readonly #timer: NodeJS.Timeout;
  #beating = false;
  #answered = performance.now();

  /** `lock` and `wait` are in milliseconds. */
  constructor(connection: Connection, batch: PreparedBatch, runner: RunnerContext, lock: number, wait: number) {
    const [names, times, { machine, indexes }] = [protocol.buildKeys(this.#id), protocol.deriveTimeouts(lock), runner];
    this.#context = { connection, names, times, machine, indexes };
    this.batch = batch;
    this.#runner = runner;
    this.#wait = wait;
    this.workers = new WorkerRegistry(batch.lanes.length, times);
    this.#inputs = new InputServer(batch.trees, machine.scratch.newFolder(), connection.redis, names, times.keep);
    const options = { connection: connection.redis, prefix: names.prefix, streams: { events: { maxLen: 10 } } };
    this.#queues = batch.lanes.map((_, lane) => new connection.bullmq.Queue(names.lane(lane), options));
    for (const queue of this.#queues) queue.on("error", ignore);
    this.#timer = setInterval(() => this.#beat(), times.beat);
    connection
      .listen(names.toCoordinator, (message) => this.#receive(message))
      .then(() => this.#renew())
      .then(() => connection.send(protocol.BATCHES, {}))
      .catch((error: unknown) => this.#fail(error));
  }

  /** How many attempts may be open: the workers' slots, plus those that wait (at least one) in each unserved lane. */
  get capacity(): number {
    const unserved = [...this.batch.lanes.keys()].filter((lane) => this.workers.countSlots([lane]) === 0);
    return this.workers.countSlots() + sum(unserved.map((lane) => Math.max(1, this.#listOpen(lane).length)));
  }

  attempt(job: Job, control: AttemptControl): Promise<RunnerOutput> {
    const place = this.batch.locate(job);
    const pending = new PendingAttempt(job, place, this.#queues[place.lane] as Queue, control, this.#context);
    return new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined;
      const poll = (): void => this.#poll(pending.id);
      const stop = (): void => {
        timer = setTimeout(() => end(null), this.#runner.signal.aborted ? STOP_WAIT_MS : this.#context.times.lock);
        poll();
      };
      const end = (result: RunnerOutput | Error): void => {
        pending.close();
        clearTimeout(timer);
        this.#open.delete(pending.id);
        control.starting.removeEventListener("abort", poll);
        control.signal.removeEventListener("abort", stop);
        if (result instanceof Error) reject(result);
        else resolve(result);
      };
      this.#open.set(pending.id, { pending, end });
      control.starting.addEventListener("abort", poll);
      control.signal.addEventListener("abort", stop);
      if (this.failure) end(this.failure);
      else poll();
    });
  }

  async close(): Promise<void> {
    const { connection, names } = this.#context;
    clearInterval(this.#timer);
    connection.unlisten(names.toCoordinator);
    connection.send(names.toWorkers, { type: "over" } satisfies protocol.ToWorkers);
    if (connection.isUp) await waitAtMost(500, protocol.expireBatch(connection.redis, this.#id, 0));
  }

  #receive(message: unknown): void {
    const { data: received } = protocol.toCoordinatorSchema.safeParse(message);
    if (received?.type === "status") this.workers.update(received);
    else if (received?.type === "done") this.#poll(received.ticket);
    else if (received?.type === "want")
      this.#inputs.send(received.hash, received.chunk).catch((error) => this.#fail(error));
    else if (received?.type === "chat") this.#receiveChat(received).catch((error) => this.#fail(error));
    else if (received?.type === "reading") this.#receiveUsage(received).catch((error) => this.#fail(error));
  }

  async #receiveUsage(message: Extract<protocol.ToCoordinator, { type: "reading" }>): Promise<void> {
    const { ticket: id, token, reading, question } = message;
    const { connection, names } = this.#context;
    const pending = this.#open.get(id)?.pending;
    pending?.receiveUsage(token, reading);
    if (pending && pending.losses >= MOST_LOSSES) {
      const cause = `Workers keep losing one run of ${this.batch.lanes[pending.lane]?.name}.`;
      this.#giveUp(pending.lane, `${cause} See whether they run out of memory, or raise --queue-lock.`);
    }
    const send = (answer: protocol.ToWorkers): void => connection.send(names.toWorkers, answer);
    if (!pending || !this.#open.has(id)) send({ type: "stop", ticket: id });
    else if (question) send({ type: "answer", question, allowed: await pending.maySpend(token) });
  }

  async #receiveChat(message: Extract<protocol.ToCoordinator, { type: "chat" }>): Promise<void> {
    const { ticket, token, question, chat } = message;
    const { connection, names } = this.#context;
    const answer = await this.#open.get(ticket)?.pending.askUser(token, question, chat);
    connection.send(names.toWorkers, {
      type: "user",
      question,
      answer: answer ?? protocol.CALLED_OFF,
    } satisfies protocol.ToWorkers);
  }

  #listOpen(lane: number): OpenAttempt[] {
    return [...this.#open.values()].filter(({ pending }) => pending.lane === lane);
  }

  #poll(id: string): void {
    const open = this.#open.get(id);
    open?.pending.poll().then(
      (result) => result !== undefined && open.end(result),
      (error: unknown) => this.#fail(error),
    );
  }

  /** Renews the heartbeat and polls each open attempt. Fails the batch if Redis has been silent for too long. */
  #beat(): void {
    const { connection, times } = this.#context;
    const silence = performance.now() - this.#answered;
    if (this.#beating && silence > Math.max(this.#wait, times.lock))
      this.#fail(
        new Error(`Redis at ${connection.address.shown} has not answered for ${Math.round(silence / 1000)} s`),
      );
    if (this.#beating) return;
    this.#beating = true;
    this.#answered = performance.now();
    this.#renew()
      .then(() => {
        for (const id of this.#open.keys()) this.#poll(id);
        // After an outage, workers need a moment to be heard again.
        if (performance.now() - this.#answered < times.beat) this.#checkLanes();
      })
      .catch((error: unknown) => this.#fail(error))
      .finally(() => (this.#beating = false));
  }

  async #renew(): Promise<void> {
    const { connection, names, times } = this.#context;
    const { redis } = connection;
    const heartbeat: protocol.Heartbeat = {
      version: VERSION,
      offer: this.batch.hash,
      lock: times.lock,
      proving: this.proving,
    };
    await Promise.all([
      redis.set(names.heartbeat, JSON.stringify(heartbeat), "PX", times.silence),
      redis.sadd(protocol.BATCHES, this.#id),
      redis.pexpire(protocol.BATCHES, LISTED_MS),
      ...this.#queues.flatMap((queue) => protocol.QUEUE_KEYS.map((key) => redis.pexpire(queue.toKey(key), times.keep))),
    ]);
  }

  #checkLanes(): void {
    for (const lane of this.batch.lanes.keys()) {
      const reason = this.#checkNoWorkerTimeout(lane);
      if (reason) this.#giveUp(lane, reason);
    }
  }

  /** Tells the user when a lane has no worker. Returns the reason to give the lane up, or null to keep waiting. */
  #checkNoWorkerTimeout(lane: number): string | null {
    const [wait, address, entry] = [this.#wait, this.#context.connection.address.shown, this.batch.lanes[lane]];
    const { ms, refusals } = this.workers.measureAbsence(lane);
    if (ms === 0) this.#noted.delete(lane);
    const isWanted = this.proving || this.#listOpen(lane).length > 0;
    if (!entry || !isWanted || ms < Math.min(ANSWER_MS, wait)) return null;
    const { name, host, title } = entry;
    if (refusals.length > 0) return [`No worker takes the runs of ${name}.`, ...refusals].join("\n");
    const start = `Start one where ${title} is installed: skilltrial worker --queue ${address} --host ${host}`;
    if (ms >= wait) return `No worker for ${name} came in ${wait / 1000} s. ${start}`;
    const message = `No worker for ${name}. Waiting up to ${wait / 1000} s (--queue-wait). ${start}`;
    if (!this.#noted.has(lane)) this.#runner.tell({ type: "note", message });
    this.#noted.add(lane);
    return null;
  }

  /** Fails a lane's attempts; other lanes go on. Before any spend it ends the batch, as a missing host does locally. */
  #giveUp(lane: number, message: string): void {
    const error = new HostStopError({ kind: "queue", message });
    if (this.proving) this.#fail(error);
    for (const { end } of this.#listOpen(lane)) end(error);
    // Empty the lane's queue, so that a worker that arrives late does not start these attempts.
    const queue = this.#queues[lane] as Queue;
    this.#context.connection.redis.unlink(queue.toKey("wait"), queue.toKey("active")).catch(ignore);
  }

  #fail(error: unknown): void {
    const message = `The queue failed: ${errorMessage(error)}. Finished runs are kept. Check Redis, and resume.`;
    const isTold = error instanceof StopError || (error instanceof Error && isDiskFull(error));
    this.failure ??= isTold ? error : new StopError({ kind: "queue", message });
    for (const { end } of [...this.#open.values()]) end(this.failure);
  }
}
