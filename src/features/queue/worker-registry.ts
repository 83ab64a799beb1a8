import { sum } from "../../util/lists.ts";
import { clip } from "../../util/text.ts";
import type { Offered } from "./batch-spec.ts";
import type { Readiness, Status, Times } from "./protocol.ts";

export type Ready = Extract<Readiness, { state: "ready" }>;

/** The workers that a coordinator has heard from. Their clocks play no part. */
export class Roster {
  readonly #workers = new Map<string, Status & { heard: number }>();
  /** When each lane last had a worker. */
  readonly #served: number[];
  readonly #times: Times;

  constructor(lanes: number, times: Times) {
    this.#served = Array.from({ length: lanes }, () => performance.now());
    this.#times = times;
  }

  hear(status: Status): void {
    this.#workers.set(status.id, { ...status, heard: performance.now() });
  }

  /** Of the workers that serve one of these lanes. */
  slots(lanes: readonly number[] = [...this.#served.keys()]): number {
    const serving = this.#live().filter((worker) => lanes.some((lane) => serves(readinessOf(worker, lane))));
    return sum(serving.map(({ slots }) => slots));
  }

  /** From a worker that has passed its preflight. */
  proved(lane: number): Ready | undefined {
    const readiness = this.#live().map((worker) => readinessOf(worker, lane));
    return readiness.find((one): one is Ready => one.state === "ready" && one.proof !== undefined);
  }

  /** For how many milliseconds the lane has had no worker, and why those with its host refused. */
  lack(lane: number): { ms: number; refusals: string[] } {
    const [now, workers] = [performance.now(), this.#live()];
    const isWorked = [...this.#workers.values()].some(({ working }) => working.includes(lane));
    if (isWorked || workers.some((worker) => serves(readinessOf(worker, lane)))) this.#served[lane] = now;
    const refusals = workers.flatMap((worker) => {
      const readiness = readinessOf(worker, lane);
      return readiness.state === "refused" ? `  ${worker.name}: ${clip(readiness.reason, 2000)}` : [];
    });
    return { ms: now - (this.#served[lane] ?? now), refusals };
  }

  #live(): Status[] {
    for (const [id, { heard }] of this.#workers)
      if (performance.now() - heard > this.#times.beacon) this.#workers.delete(id);
    return [...this.#workers.values()].filter(({ slots }) => slots > 0);
  }
}

const readinessOf = ({ lanes, otherwise }: Status, lane: number): Readiness => lanes[lane] ?? otherwise;
const serves = ({ state }: Readiness): boolean => state === "ready" || state === "preparing";

/** Workers answer an offer at once. One that says nothing for this long is not there. */
const ANSWER_MS = 2000;

interface Patience {
  /** In milliseconds. */
  wait: number;
  /** The queue's, fit to print. */
  address: string;
  note(message: string): void;
}

/** Tells the user of host entries that have no worker, and decides when to stop waiting for one. */
export class Vacancies {
  readonly #lanes: Offered["lanes"];
  readonly #roster: Roster;
  readonly #patience: Patience;
  readonly #noted = new Set<number>();

  constructor(lanes: Offered["lanes"], roster: Roster, patience: Patience) {
    this.#lanes = lanes;
    this.#roster = roster;
    this.#patience = patience;
  }

  /** Why the lane is to be given up, if it is. */
  check(lane: number, isWanted: boolean): string | null {
    const { wait, address, note } = this.#patience;
    const { ms, refusals } = this.#roster.lack(lane);
    const entry = this.#lanes[lane];
    if (ms === 0) this.#noted.delete(lane);
    if (!entry || !isWanted || ms < Math.min(ANSWER_MS, wait)) return null;
    const { name, host, title } = entry;
    if (refusals.length > 0) return [`No worker takes the runs of ${name}.`, ...refusals].join("\n");
    const start = `Start one where ${title} is installed: skilltrial worker --queue ${address} --host ${host}`;
    if (ms >= wait) return `No worker for ${name} came in ${wait / 1000} s. ${start}`;
    if (!this.#noted.has(lane)) note(`No worker for ${name}. Waiting up to ${wait / 1000} s (--queue-wait). ${start}`);
    this.#noted.add(lane);
    return null;
  }
}
