import type { Queue } from "bullmq";
import type { RunnerContext, Watch } from "../../batch/runner.ts";
import { HostStopError, isDiskFull, StopError } from "../../batch/stop-controller.ts";
import type { Job } from "../../model/job.ts";
import { errorMessage } from "../../util/errors.ts";
import { sum } from "../../util/lists.ts";
import { VERSION } from "../../util/package.ts";
import type { Offered } from "./batch-spec.ts";
import { atMost, type Connection, type Desk, ignore } from "./connection.ts";
import { Supply } from "./input-server.ts";
import { type Made, Ticket } from "./pending-attempt.ts";
import * as protocol from "./protocol.ts";
import { Roster, Vacancies } from "./worker-registry.ts";

/** After Ctrl-C, how long the evidence of a stopped agent is waited for. */
const PARTING_MS = 1200;
/** A worker that starts within this time clears up after a coordinator that was killed. */
const LISTED_MS = 86_400_000;
/** A run that kills its workers would else be paid for as long as something restarts them. */
const MOST_LOSSES = 3;

interface Open {
  ticket: Ticket;
  end(made: Made | Error): void;
}

/** The coordinator's side of one batch in Redis. Each beat puts back whatever Redis has lost. */
export class Dispatch {
  readonly roster: Roster;
  /** Workers send their preflight's findings while this holds. */
  proving = true;
  /** Why the batch cannot go on. */
  failure: Error | null = null;
  readonly #id = protocol.newId();
  readonly #desk: Desk;
  readonly #offered: Offered;
  readonly #context: RunnerContext;
  readonly #wait: number;
  readonly #queues: Queue[];
  readonly #supply: Supply;
  readonly #open = new Map<string, Open>();
  readonly #vacancies: Vacancies;
  readonly #timer: NodeJS.Timeout;
  #beating = false;
  #answered = performance.now();

  /** `lock` and `wait` are in milliseconds. */
  constructor(connection: Connection, offered: Offered, context: RunnerContext, lock: number, wait: number) {
    const [names, times, { machine, indexes }] = [protocol.namesOf(this.#id), protocol.timesOf(lock), context];
    this.#desk = { connection, names, times, machine, indexes };
    this.#offered = offered;
    this.#context = context;
    this.#wait = wait;
    this.roster = new Roster(offered.lanes.length, times);
    const note = (message: string): void => context.tell({ type: "note", message });
    this.#vacancies = new Vacancies(offered.lanes, this.roster, { wait, address: connection.address.shown, note });
    this.#supply = new Supply(offered.trees, machine.scratch.newFolder(), connection.redis, names, times.keep);
    const options = { connection: connection.redis, prefix: names.prefix, streams: { events: { maxLen: 10 } } };
    this.#queues = offered.lanes.map((_, lane) => new connection.bullmq.Queue(names.lane(lane), options));
    for (const queue of this.#queues) queue.on("error", ignore);
    this.#timer = setInterval(() => this.#beat(), times.beat);
    connection
      .listen(names.toCoordinator, (message) => this.#hear(message))
      .then(() => this.#renew())
      .then(() => connection.send(protocol.BATCHES, {}))
      .catch((error: unknown) => this.#fail(error));
  }

  /** How many tickets keep the workers busy, and those that wait for a host with no worker: at least one. */
  get room(): number {
    const unserved = [...this.#offered.lanes.keys()].filter((lane) => this.roster.slots([lane]) === 0);
    return this.roster.slots() + sum(unserved.map((lane) => Math.max(1, this.#openIn(lane).length)));
  }

  attempt(job: Job, watch: Watch): Promise<Made> {
    const place = this.#offered.placeOf(job);
    const ticket = new Ticket(job, place, this.#queues[place.lane] as Queue, watch, this.#desk);
    return new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined;
      const tend = (): void => this.#tend(ticket.id);
      const stop = (): void => {
        timer = setTimeout(() => end(null), this.#context.signal.aborted ? PARTING_MS : this.#desk.times.lock);
        tend();
      };
      const end = (made: Made | Error): void => {
        ticket.close();
        clearTimeout(timer);
        this.#open.delete(ticket.id);
        watch.starting.removeEventListener("abort", tend);
        watch.signal.removeEventListener("abort", stop);
        if (made instanceof Error) reject(made);
        else resolve(made);
      };
      this.#open.set(ticket.id, { ticket, end });
      watch.starting.addEventListener("abort", tend);
      watch.signal.addEventListener("abort", stop);
      if (this.failure) end(this.failure);
      else tend();
    });
  }

  async close(): Promise<void> {
    const { connection, names } = this.#desk;
    clearInterval(this.#timer);
    connection.unlisten(names.toCoordinator);
    connection.send(names.toWorkers, { type: "over" } satisfies protocol.ToWorkers);
    if (connection.isUp) await atMost(500, protocol.expireBatch(connection.redis, this.#id, 0));
  }

  #hear(message: unknown): void {
    const { data: heard } = protocol.toCoordinatorSchema.safeParse(message);
    if (heard?.type === "status") this.roster.hear(heard);
    else if (heard?.type === "done") this.#tend(heard.ticket);
    else if (heard?.type === "want") this.#supply.send(heard.hash, heard.chunk).catch((error) => this.#fail(error));
    else if (heard?.type === "reading") this.#hearReading(heard);
  }

  #hearReading({ ticket: id, token, reading }: Extract<protocol.ToCoordinator, { type: "reading" }>): void {
    const { connection, names } = this.#desk;
    const ticket = this.#open.get(id)?.ticket;
    ticket?.hear(token, reading);
    if (ticket && ticket.losses >= MOST_LOSSES) {
      const cause = `Workers keep losing one run of ${this.#offered.lanes[ticket.lane]?.name}.`;
      this.#giveUp(ticket.lane, `${cause} See whether they run out of memory, or raise --queue-lock.`);
    }
    if (!this.#open.has(id))
      connection.send(names.toWorkers, { type: "stop", ticket: id } satisfies protocol.ToWorkers);
  }

  #openIn(lane: number): Open[] {
    return [...this.#open.values()].filter(({ ticket }) => ticket.lane === lane);
  }

  #tend(id: string): void {
    const open = this.#open.get(id);
    open?.ticket.tend().then(
      (made) => made !== undefined && open.end(made),
      (error: unknown) => this.#fail(error),
    );
  }

  #beat(): void {
    const { connection, times } = this.#desk;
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
        for (const id of this.#open.keys()) this.#tend(id);
        // After an outage, workers need a moment to be heard again.
        if (performance.now() - this.#answered < times.beat) this.#checkLanes();
      })
      .catch((error: unknown) => this.#fail(error))
      .finally(() => (this.#beating = false));
  }

  async #renew(): Promise<void> {
    const { connection, names, times } = this.#desk;
    const { redis } = connection;
    const beacon: protocol.Beacon = {
      version: VERSION,
      offer: this.#offered.hash,
      lock: times.lock,
      proving: this.proving,
    };
    await Promise.all([
      redis.set(names.beacon, JSON.stringify(beacon), "PX", times.beacon),
      redis.sadd(protocol.BATCHES, this.#id),
      redis.pexpire(protocol.BATCHES, LISTED_MS),
      ...this.#queues.flatMap((queue) => protocol.QUEUE_KEYS.map((key) => redis.pexpire(queue.toKey(key), times.keep))),
    ]);
  }

  #checkLanes(): void {
    for (const lane of this.#offered.lanes.keys()) {
      const verdict = this.#vacancies.check(lane, this.proving || this.#openIn(lane).length > 0);
      if (verdict) this.#giveUp(lane, verdict);
    }
  }

  /** Before any spend this ends the batch, as a missing host does locally. Later, the other hosts go on. */
  #giveUp(lane: number, message: string): void {
    const error = new HostStopError({ kind: "queue", message });
    if (this.proving) this.#fail(error);
    for (const { end } of this.#openIn(lane)) end(error);
    // A worker that comes late must not begin them.
    const queue = this.#queues[lane] as Queue;
    this.#desk.connection.redis.unlink(queue.toKey("wait"), queue.toKey("active")).catch(ignore);
  }

  #fail(error: unknown): void {
    const message = `The queue failed: ${errorMessage(error)}. Finished runs are kept. Check Redis, and resume.`;
    const isTold = error instanceof StopError || (error instanceof Error && isDiskFull(error));
    this.failure ??= isTold ? error : new StopError({ kind: "queue", message });
    for (const { end } of [...this.#open.values()]) end(this.failure);
  }
}
