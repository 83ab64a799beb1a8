import { sum } from "../model/lists.ts";
import { clip } from "../model/text.ts";
import type { Standing, Status, Times } from "./protocol.ts";

export type Ready = Extract<Standing, { state: "ready" }>;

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

  get slots(): number {
    const serving = this.#live().filter((worker) => this.#served.some((_, lane) => serves(standingOf(worker, lane))));
    return sum(serving.map(({ slots }) => slots));
  }

  /** From a worker that has passed its preflight. */
  proved(lane: number): Ready | undefined {
    const standings = this.#live().map((worker) => standingOf(worker, lane));
    return standings.find((one): one is Ready => one.state === "ready" && one.proof !== undefined);
  }

  /** For how many milliseconds the lane has had no worker, and why those with its host refused. */
  lack(lane: number): { ms: number; refusals: string[] } {
    const [now, workers] = [performance.now(), this.#live()];
    const isWorked = [...this.#workers.values()].some(({ working }) => working.includes(lane));
    if (isWorked || workers.some((worker) => serves(standingOf(worker, lane)))) this.#served[lane] = now;
    const refusals = workers.flatMap((worker) => {
      const standing = standingOf(worker, lane);
      return standing.state === "refused" ? `  ${worker.name}: ${clip(standing.reason, 2000)}` : [];
    });
    return { ms: now - (this.#served[lane] ?? now), refusals };
  }

  #live(): Status[] {
    for (const [id, { heard }] of this.#workers)
      if (performance.now() - heard > this.#times.beacon) this.#workers.delete(id);
    return [...this.#workers.values()].filter(({ slots }) => slots > 0);
  }
}

const standingOf = ({ lanes, otherwise }: Status, lane: number): Standing => lanes[lane] ?? otherwise;
const serves = ({ state }: Standing): boolean => state === "ready" || state === "preparing";
