import type { Failure } from "../attempt/failure.ts";
import type { Run } from "./order.ts";

export interface AttemptResult {
  failure: Failure | null;
  /** Seconds, if the provider said. */
  retryAfter: number | null;
  /** The provider pushed back, even if the host got through in the end. */
  throttled: boolean;
  /** Nowhere is left to make this host's runs. */
  closesLane?: true;
}

export interface SchedulerOptions {
  /** Read anew before each start. */
  jobs: number;
  /** Given where machines come and go: how many of them may be this host entry's. */
  jobsOf?: ((host: string) => number) | undefined;
  /** Nothing starts once this is aborted. Attempts under way are waited for. */
  signal: AbortSignal;
  attempt(run: Run): Promise<AttemptResult>;
  onRetry(run: Run, failure: Failure, seconds: number): void;
  /** The run has had its last attempt in this batch. */
  onDone(run: Run): void;
  /** Nothing more will be run on this host. */
  onGiveUp(host: string, failure: Failure): void;
}

const RETRIES = 5;
const FIRST_WAIT_SECONDS = 0.5;
/** A longer wait is a spent quota by another name. */
const LONGEST_WAIT_SECONDS = 600;
/** So many failed runs in a row mean that the host or provider is down, not unlucky. */
const FAILED_IN_A_ROW = 8;
/** How soon a machine that has joined is given work, if no attempt ends first. */
const LOOK_AGAIN_MS = 200;

interface Item {
  run: Run;
  position: number;
  retries: number;
  notBefore: number;
}

/** One host entry's queue. Each backs off alone, so that the others are not held up. */
interface Lane {
  host: string;
  /** Last first. */
  fresh: Item[];
  retrying: Item[];
  active: number;
  limit: number;
  pausedUntil: number;
  failedInARow: number;
  closed: boolean;
}

/** Makes the runs in their order, `jobs` at once, and tries again after faults that may pass. */
export async function schedule(runs: readonly Run[], options: SchedulerOptions): Promise<void> {
  const { signal } = options;
  const lanes = new Map<string, Lane>();
  for (const [position, run] of [...runs.entries()].reverse()) {
    const lane = lanes.get(run.cell.host) ?? {
      host: run.cell.host,
      fresh: [],
      retrying: [],
      active: 0,
      limit: Infinity,
      pausedUntil: 0,
      failedInARow: 0,
      closed: false,
    };
    lanes.set(run.cell.host, lane);
    lane.fresh.push({ run, position, retries: 0, notBefore: 0 });
  }
  const errors: unknown[] = [];
  let active = 0;
  let wake = (): void => {};
  signal.addEventListener("abort", () => wake());

  const openLanes = (): Lane[] =>
    signal.aborted || errors.length > 0 ? [] : [...lanes.values()].filter((lane) => !lane.closed);

  const start = async (lane: Lane, item: Item): Promise<void> => {
    if (item.retries > 0) lane.retrying.splice(lane.retrying.indexOf(item), 1);
    else lane.fresh.pop();
    lane.active++;
    active++;
    try {
      settle(lane, item, await options.attempt(item.run), options);
    } catch (error) {
      errors.push(error);
    }
    lane.active--;
    active--;
    wake();
  };

  const hasRoom = (lane: Lane): boolean =>
    lane.active < Math.min(Math.floor(lane.limit), options.jobsOf?.(lane.host) ?? Infinity);

  for (;;) {
    const now = performance.now();
    const free = active < options.jobs ? openLanes().filter(hasRoom) : [];
    const candidates = free.flatMap((lane) =>
      [...lane.retrying, ...lane.fresh.slice(-1)].map((item) => ({
        lane,
        item,
        at: Math.max(lane.pausedUntil, item.notBefore),
      })),
    );
    const [next] = candidates.filter(({ at }) => at <= now).sort((a, b) => a.item.position - b.item.position);
    if (next) {
      void start(next.lane, next.item);
      continue;
    }
    if (active === 0 && candidates.length === 0) break;
    const wait = Math.min(options.jobsOf ? LOOK_AGAIN_MS : Infinity, ...candidates.map(({ at }) => at - now + 1));
    const timer = wait < Infinity ? setTimeout(() => wake(), wait) : undefined;
    await new Promise<void>((resolve) => {
      wake = resolve;
    });
    clearTimeout(timer);
  }
  if (errors.length > 0) throw errors[0];
}

function settle(
  lane: Lane,
  item: Item,
  { failure, retryAfter, throttled, closesLane }: AttemptResult,
  options: SchedulerOptions,
): void {
  const mayPass = failure?.kind === "rate-limit" || failure?.kind === "provider";
  // Halved at once, and regained a little with each run that goes well.
  lane.limit = mayPass || throttled ? Math.max(1, Math.min(lane.limit, lane.active) / 2) : lane.limit + 0.25;
  const isSpent = failure?.kind === "quota" || (mayPass && (retryAfter ?? 0) > LONGEST_WAIT_SECONDS);
  if (failure && mayPass && !isSpent && item.retries < RETRIES && !options.signal.aborted) {
    const seconds = Math.max(retryAfter ?? 0, FIRST_WAIT_SECONDS * 2 ** item.retries);
    const notBefore = performance.now() + seconds * 1000;
    lane.retrying.push({ ...item, retries: item.retries + 1, notBefore });
    // A rate limit is the account's, so every run of this host waits.
    if (failure.kind === "rate-limit") lane.pausedUntil = Math.max(lane.pausedUntil, notBefore);
    options.onRetry(item.run, failure, seconds);
    return;
  }
  options.onDone(item.run);
  if (closesLane) lane.closed = true;
  lane.failedInARow = failure ? lane.failedInARow + 1 : 0;
  const isOutOfRetries = failure?.kind === "rate-limit" && lane.failedInARow >= 2;
  const hasMore = lane.fresh.length + lane.retrying.length > 0;
  if (!failure || lane.closed || options.signal.aborted) return;
  if (isSpent || (hasMore && (isOutOfRetries || lane.failedInARow >= FAILED_IN_A_ROW))) {
    lane.closed = true;
    options.onGiveUp(item.run.cell.host, isSpent ? { ...failure, kind: "quota" } : failure);
  }
}
