// Runs one queued job on a worker, renews its lock, and uploads the evidence.

import { once } from "node:events";
import { rmSync } from "node:fs";
import type { Job as QueuedJob } from "bullmq";
import { type AttemptOutput, attempt } from "../../attempt/attempt.ts";
import { toUsageUpdate, type UsageUpdate } from "../../batch/runner.ts";
import type { Exchange, UserAnswer } from "../../model/conversation.ts";
import type { Job } from "../../model/job.ts";
import { buildEarlyStop } from "../../score/early-stop.ts";
import { removeFolder } from "../../snapshot/tree.ts";
import { BlockedError } from "../../util/errors.ts";
import { fields } from "../../util/json.ts";
import { ignore, type QueueContext, waitAtMost } from "./connection.ts";
import { readScrubbedEvidence } from "./evidence.ts";
import { countChunks, pack, readChunk } from "./pack.ts";
import { CALLED_OFF, newId, type Receipt, type ToCoordinator, type ToWorkers } from "./protocol.ts";

type Answer = Extract<ToWorkers, { question: string }>;

const NO_USAGE: UsageUpdate = {
  ...{ tokens: null, cost: null, model: null },
  ...{ replied: false, ended: false, gated: false, partial: false, denied: false },
};
/** A question or its answer may be lost, so it is asked again this often. */
const ASK_AGAIN_MS = 500;

export class LeasedJob {
  readonly id: string;
  readonly lane: number;
  readonly #queued: QueuedJob;
  readonly #token: string;
  readonly #context: QueueContext;
  readonly #ending = new AbortController();
  readonly #loss = new AbortController();
  /** By id, the questions that the coordinator has yet to answer. */
  readonly #questions = new Map<string, (answer: Answer | null) => void>();
  #usage: UsageUpdate | null = null;

  constructor(queued: QueuedJob, lane: number, token: string, context: QueueContext) {
    this.id = queued.id ?? "";
    this.lane = lane;
    this.#queued = queued;
    this.#token = token;
    this.#context = context;
  }

  /** Stops the agent. Its evidence is still uploaded. */
  stop(): void {
    this.#ending.abort();
    for (const answer of this.#questions.values()) answer(null);
  }

  receiveAnswer(answer: Answer): void {
    this.#questions.get(answer.question)?.(answer);
  }

  /** Stops the agent and uploads nothing, because the job has gone to another worker or has been cancelled. */
  drop(): void {
    this.#loss.abort();
    this.stop();
  }

  /** Returns the job to the queue. */
  release(): Promise<void> {
    return waitAtMost(1000, this.#queued.moveToWait(this.#token));
  }

  /** Makes the attempt and uploads it. Returns false if the lock was lost. Throws if this machine cannot run it. */
  async run(job: Job, worker: string): Promise<boolean> {
    const { connection, names, times, machine } = this.#context;
    let renewed = performance.now();
    const renewal = setInterval(() => {
      // After this long without a renewal, another worker may have the job, and Redis could not tell us.
      if (performance.now() - renewed > times.silence) this.drop();
      if (!connection.isUp) return;
      this.#queued.extendLock(this.#token, times.lock).then((isHeld) => {
        if (isHeld) renewed = performance.now();
        else this.drop();
      }, ignore);
    }, times.beat);
    try {
      const attempted = await attempt(job, machine, {
        signal: this.#ending.signal,
        // From here on the agent may spend, so the coordinator must know of it in case the attempt is lost.
        onStart: () => this.#updateUsage(this.#usage ?? NO_USAGE),
        isSettled: buildEarlyStop(job, this.#context.indexes),
        maySpend: fields(this.#queued.data).asks === true ? () => this.#maySpend() : undefined,
        askUser: (chat) => this.#askUser(chat),
        onTrace: (trace) => this.#updateUsage(toUsageUpdate(job, trace)),
      });
      // The upload waits for Redis, but only while this worker holds the lock.
      const lost = once(this.#loss.signal, "abort").then(() => false);
      const isTaken = await Promise.race([this.#deliver(attempted, worker), lost]);
      if (isTaken) connection.send(names.toCoordinator, { type: "done", ticket: this.id } satisfies ToCoordinator);
      return isTaken;
    } finally {
      clearInterval(renewal);
      this.stop();
    }
  }

  #updateUsage(usage: UsageUpdate): void {
    if (JSON.stringify(usage) === JSON.stringify(this.#usage)) return;
    this.#usage = usage;
    this.#sendUsage();
  }

  #sendUsage(question?: string): void {
    const { connection, names } = this.#context;
    const reading = this.#usage ?? NO_USAGE;
    const message: ToCoordinator = { type: "reading", ticket: this.id, token: this.#token, reading, question };
    if (!this.#loss.signal.aborted) connection.send(names.toCoordinator, message);
  }

  /** Asks whether a request may be forwarded. The usage goes with the question, so the answer allows for all of it. */
  async #maySpend(): Promise<boolean> {
    const answer = await this.#ask((question) => this.#sendUsage(question));
    return answer?.type === "answer" && answer.allowed;
  }

  async #askUser(chat: Exchange[]): Promise<UserAnswer> {
    const { connection, names } = this.#context;
    const answer = await this.#ask((question) => {
      const message: ToCoordinator = { type: "chat", ticket: this.id, token: this.#token, question, chat };
      connection.send(names.toCoordinator, message);
    });
    return answer?.type === "user" ? answer.answer : CALLED_OFF;
  }

  /** Sends a question until the coordinator answers it. Resolves to null if the attempt is ended first. */
  #ask(send: (question: string) => void): Promise<Answer | null> {
    if (this.#ending.signal.aborted) return Promise.resolve(null);
    const question = newId();
    return new Promise((resolve) => {
      const timer = setInterval(() => send(question), ASK_AGAIN_MS);
      this.#questions.set(question, (answer) => {
        clearInterval(timer);
        this.#questions.delete(question);
        resolve(answer);
      });
      send(question);
    });
  }

  async #deliver({ evidence, secrets }: AttemptOutput, worker: string): Promise<boolean> {
    const { connection, names, times } = this.#context;
    const { redis, address } = connection;
    const file = `${evidence}.pack`;
    try {
      if (this.#loss.signal.aborted) return false;
      const tree = readScrubbedEvidence(evidence, [...secrets, ...address.secrets]);
      pack(tree, file);
      const keys = Array.from({ length: countChunks(file) }, (_, chunk) => names.evidence(this.#token, chunk));
      // The first chunk must outlast the upload of the rest and their download, even on a slow network.
      const keep = times.keep + (keys.length - 1) * 2000;
      for (const [chunk, key] of keys.entries()) {
        await redis.set(key, readChunk(file, chunk), "PX", keep).catch((error: Error) => {
          throw new BlockedError(`Redis did not take the evidence: ${error.message}`);
        });
      }
      const receipt: Receipt = { worker, token: this.#token, hash: tree.hash };
      try {
        await this.#queued.moveToCompleted(receipt, this.#token, false);
        return true;
      } catch {
        // The chunks are left to expire: after an outage, Redis may have taken this command and refused a resend.
        return false;
      }
    } finally {
      removeFolder(evidence);
      rmSync(file, { force: true });
    }
  }
}
