// Tracks the workers that a coordinator has heard from. All times are the coordinator's, so workers' clocks do not
// matter.
import { sum } from "../../util/lists.ts";
import { clip } from "../../util/text.ts";
import type { Readiness, Timeouts, WorkerStatus } from "./protocol.ts";

export type Ready = Extract<Readiness, { state: "ready" }>;

export class WorkerRegistry {
  readonly #workers = new Map<string, WorkerStatus & { lastSeen: number }>();
  /** When each lane last had a worker. */
  readonly #served: number[];
  readonly #times: Timeouts;

  constructor(lanes: number, times: Timeouts) {
    this.#served = Array.from({ length: lanes }, () => performance.now());
    this.#times = times;
  }

  update(status: WorkerStatus): void {
    this.#workers.set(status.id, { ...status, lastSeen: performance.now() });
  }

  /** Counts the slots of the workers that serve any of these lanes. */
  countSlots(lanes: readonly number[] = [...this.#served.keys()]): number {
    const serving = this.#listLive().filter((worker) => lanes.some((lane) => serves(getReadiness(worker, lane))));
    return sum(serving.map(({ slots }) => slots));
  }

  /** Finds the report of a worker that has passed this lane's preflight. */
  findReady(lane: number): Ready | undefined {
    const readiness = this.#listLive().map((worker) => getReadiness(worker, lane));
    return readiness.find((one): one is Ready => one.state === "ready" && one.proof !== undefined);
  }

  /** Returns how many milliseconds the lane has been without a worker, and the reasons of those that refused it. */
  measureAbsence(lane: number): { ms: number; refusals: string[] } {
    const [now, workers] = [performance.now(), this.#listLive()];
    const isWorked = [...this.#workers.values()].some(({ working }) => working.includes(lane));
    if (isWorked || workers.some((worker) => serves(getReadiness(worker, lane)))) this.#served[lane] = now;
    const refusals = workers.flatMap((worker) => {
      const readiness = getReadiness(worker, lane);
      return readiness.state === "refused" ? `  ${worker.name}: ${clip(readiness.reason, 2000)}` : [];
    });
    return { ms: now - (this.#served[lane] ?? now), refusals };
  }

  #listLive(): WorkerStatus[] {
    for (const [id, { lastSeen }] of this.#workers)
      if (performance.now() - lastSeen > this.#times.silence) this.#workers.delete(id);
    return [...this.#workers.values()].filter(({ slots }) => slots > 0);
  }
}

const getReadiness = ({ lanes, otherwise }: WorkerStatus, lane: number): Readiness => lanes[lane] ?? otherwise;
const serves = ({ state }: Readiness): boolean => state === "ready" || state === "preparing";
