import { once } from "node:events";
import { rmSync } from "node:fs";
import type { Job as QueuedTicket } from "bullmq";
import { type Attempted, attempt } from "../../attempt/attempt.ts";
import { readingOf, type UsageUpdate } from "../../batch/runner.ts";
import type { Job } from "../../model/job.ts";
import { earlyStopFor } from "../../score/early-stop.ts";
import { removeFolder } from "../../snapshot/tree.ts";
import { BlockedError } from "../../util/errors.ts";
import { atMost, type Desk, ignore } from "./connection.ts";
import { scrubbedEvidence } from "./evidence.ts";
import { chunkOf, chunksIn, pack } from "./pack.ts";
import type { Receipt, ToCoordinator } from "./protocol.ts";

const NOTHING_YET: UsageUpdate = { tokens: null, cost: null, model: null, replied: false, ended: false };

/** A ticket, while one worker holds its lock. */
export class Shift {
  readonly ticket: string;
  readonly lane: number;
  readonly #queued: QueuedTicket;
  readonly #token: string;
  readonly #desk: Desk;
  readonly #ending = new AbortController();
  readonly #loss = new AbortController();

  constructor(queued: QueuedTicket, lane: number, token: string, desk: Desk) {
    this.ticket = queued.id ?? "";
    this.lane = lane;
    this.#queued = queued;
    this.#token = token;
    this.#desk = desk;
  }

  /** Ends the agent. Its evidence still goes back. */
  stop(): void {
    this.#ending.abort();
  }

  /** Ends the agent, and sends nothing: the ticket is another worker's now, or nobody's. */
  drop(): void {
    this.#loss.abort();
    this.stop();
  }

  giveBack(): Promise<void> {
    return atMost(1000, this.#queued.moveToWait(this.#token));
  }

  /** False if the ticket was lost. Throws if this machine could not make the attempt. */
  async work(job: Job, worker: string): Promise<boolean> {
    const { connection, names, times, machine } = this.#desk;
    const send = (message: ToCoordinator): void => connection.send(names.toCoordinator, message);
    let [told, renewed] = ["", performance.now()];
    const tell = (reading: UsageUpdate): void => {
      if (told === JSON.stringify(reading) || this.#loss.signal.aborted) return;
      told = JSON.stringify(reading);
      send({ type: "reading", ticket: this.ticket, token: this.#token, reading });
    };
    const renewal = setInterval(() => {
      // Out of Redis's reach, we cannot be told that the run has moved on.
      if (performance.now() - renewed > times.beacon) this.drop();
      if (!connection.isUp) return;
      this.#queued.extendLock(this.#token, times.lock).then((isHeld) => {
        if (isHeld) renewed = performance.now();
        else this.drop();
      }, ignore);
    }, times.beat);
    try {
      const attempted = await attempt(job, machine, {
        signal: this.#ending.signal,
        // From here on it may spend, so the coordinator must know if it is lost.
        onStart: () => told === "" && tell(NOTHING_YET),
        isSettled: earlyStopFor(job, this.#desk.indexes),
        onTrace: (trace) => tell(readingOf(trace)),
      });
      // A delivery waits for Redis, but no longer than the ticket is ours.
      const lost = once(this.#loss.signal, "abort").then(() => false);
      const isTaken = await Promise.race([this.#deliver(attempted, worker), lost]);
      if (isTaken) send({ type: "done", ticket: this.ticket });
      return isTaken;
    } finally {
      clearInterval(renewal);
    }
  }

  async #deliver({ evidence, secrets }: Attempted, worker: string): Promise<boolean> {
    const { connection, names, times } = this.#desk;
    const { redis, address } = connection;
    const file = `${evidence}.pack`;
    try {
      if (this.#loss.signal.aborted) return false;
      const tree = scrubbedEvidence(evidence, [...secrets, ...address.secrets]);
      pack(tree, file);
      const keys = Array.from({ length: chunksIn(file) }, (_, chunk) => names.evidence(this.#token, chunk));
      // The first chunk must outlast the upload of the rest, and their download, on a slow line too.
      const keep = times.keep + (keys.length - 1) * 2000;
      for (const [chunk, key] of keys.entries()) {
        await redis.set(key, chunkOf(file, chunk), "PX", keep).catch((error: Error) => {
          throw new BlockedError(`Redis did not take the evidence: ${error.message}`);
        });
      }
      const receipt: Receipt = { worker, token: this.#token, hash: tree.hash };
      try {
        await this.#queued.moveToCompleted(receipt, this.#token, false);
        return true;
      } catch {
        // The chunks are left to expire: after an outage, the refusal may be of a second copy of this command.
        return false;
      }
    } finally {
      removeFolder(evidence);
      rmSync(file, { force: true });
    }
  }
}
