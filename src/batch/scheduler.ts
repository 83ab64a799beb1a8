// Decides when each run starts. It keeps `jobs` attempts under way, retries after transient faults, and slows down or
// gives up on a host entry whose provider keeps failing.
import type { Failure } from "../attempt/failure.ts";
import { groupByValue } from "../util/lists.ts";
import type { PlannedRun } from "./order.ts";

export interface AttemptResult {
  failure: Failure | null;
  /** How many seconds the provider asked us to wait, if it said. */
  retryAfter: number | null;
  /** The provider gave a rate limit or an error, even if the host's own retry then succeeded. */
  throttled: boolean;
  /** This host entry gets no more runs: its quota is spent, or no machine is left that could make them. */
  closesLane?: true;
}

interface SchedulerOptions {
  /** How many attempts may be under way. It is read again before each start, since workers come and go. */
  jobs: number;
  /** How many of those attempts may be this host entry's. Only a queue gives this. */
  jobsOf?: ((host: string) => number) | undefined;
  /** Carries what has been learnt of each host entry from one round of a batch to the next. */
  lanes?: Lanes;
  /** Nothing starts once this is aborted. Attempts under way are waited for. */
  signal: AbortSignal;
  /**
   * Chooses which of the runs that are ready, given in their order, to start now. With `isLastChance`, nothing is under
   * way or waiting, so choosing none ends the schedule. The default is the first.
   */
  choose?(ready: readonly PlannedRun[], isLastChance: boolean): PlannedRun | undefined;
  attempt(run: PlannedRun): Promise<AttemptResult>;
  onRetry(run: PlannedRun, failure: Failure, seconds: number): void;
  /** Called once a run has had its last attempt in this batch. */
  onDone(run: PlannedRun): void;
  /** Called when a host entry has failed so badly that it gets no more runs. */
  onGiveUp(host: string, failure: Failure): void;
}

const RETRIES = 5;
const FIRST_WAIT_SECONDS = 0.5;
/** A provider that asks for a longer wait is treated as being out of quota. */
const LONGEST_WAIT_SECONDS = 600;
/** This many failed runs in a row mean that the host or its provider is down. */
const FAILED_IN_A_ROW = 8;
/** These failures are caused by what one run did. They would repeat, and say nothing about the host or provider. */
const CAUSED_BY_RUN: readonly Failure["kind"][] = ["refusal", "output-cap", "limit"];
/** How often to look for a worker that has joined, while no attempt ends. */
const POLL_MS = 200;

interface QueuedRun {
  run: PlannedRun;
  position: number;
  retries: number;
  notBefore: number;
}

/** The queue of one host entry. Each lane backs off alone, so that the others are not held up. */
interface Lane {
  host: string;
  /** The runs that have had no attempt, in reverse order, so that `pop` takes the next. */
  fresh: QueuedRun[];
  retrying: QueuedRun[];
  active: number;
  /** How many attempts the provider is thought to bear at once. */
  limit: number;
  pausedUntil: number;
  failedInARow: number;
  closed: boolean;
}

export type Lanes = Map<string, Lane>;

export async function schedule(runs: readonly PlannedRun[], options: SchedulerOptions): Promise<void> {
  const { signal } = options;
  const items = runs.map((run, position): QueuedRun => ({ run, position, retries: 0, notBefore: 0 })).reverse();
  const lanes = [...groupByValue(items, ({ run }) => run.cell.host)].map(([host, fresh]) => {
    const lane = { ...(options.lanes?.get(host) ?? createLane(host, fresh)), fresh };
    options.lanes?.set(host, lane);
    return lane;
  });
  const errors: unknown[] = [];
  let active = 0;
  let wake = (): void => {};
  signal.addEventListener("abort", () => wake());

  const start = async (lane: Lane, item: QueuedRun): Promise<void> => {
    if (item.retries > 0) lane.retrying.splice(lane.retrying.indexOf(item), 1);
    else lane.fresh.pop();
    lane.active++;
    active++;
    try {
      handleResult(lane, item, await options.attempt(item.run), options);
    } catch (error) {
      errors.push(error);
    }
    lane.active--;
    active--;
    wake();
  };

  const canStart = (lane: Lane): boolean =>
    !lane.closed && lane.active < Math.min(Math.floor(lane.limit), options.jobsOf?.(lane.host) ?? Infinity);

  for (;;) {
    const now = performance.now();
    const free = active < options.jobs && !signal.aborted && errors.length === 0 ? lanes.filter(canStart) : [];
    const candidates = free.flatMap((lane) =>
      [...lane.retrying, ...lane.fresh.slice(-1)].map((item) => ({
        lane,
        item,
        at: Math.max(lane.pausedUntil, item.notBefore),
      })),
    );
    const ready = candidates.filter(({ at }) => at <= now).sort((a, b) => a.item.position - b.item.position);
    const waits = candidates.filter(({ at }) => at > now).map(({ at }) => at - now + 1);
    const isLastChance = active === 0 && waits.length === 0;
    const offered = ready.map(({ item }) => item.run);
    const chosen = options.choose ? options.choose(offered, isLastChance) : offered[0];
    const next = ready.find(({ item }) => item.run === chosen);
    if (next) {
      void start(next.lane, next.item);
      continue;
    }
    if (isLastChance) break;
    const wait = Math.min(options.jobsOf ? POLL_MS : Infinity, ...waits);
    const timer = wait < Infinity ? setTimeout(() => wake(), wait) : undefined;
    await new Promise<void>((resolve) => {
      wake = resolve;
    });
    clearTimeout(timer);
  }
  if (errors.length > 0) throw errors[0];
}

function createLane(host: string, fresh: QueuedRun[]): Lane {
  return { host, fresh, retrying: [], active: 0, limit: Infinity, pausedUntil: 0, failedInARow: 0, closed: false };
}

/** After an attempt, either queues its run for a retry or reports it done, and adjusts or closes the lane. */
function handleResult(lane: Lane, item: QueuedRun, result: AttemptResult, options: SchedulerOptions): void {
  const { retryAfter, throttled, closesLane } = result;
  const failure = result.failure && CAUSED_BY_RUN.includes(result.failure.kind) ? null : result.failure;
  const isTransient = failure?.kind === "rate-limit" || failure?.kind === "provider";
  // The limit is halved when the provider pushes back, and grows by a quarter of a run otherwise.
  lane.limit = isTransient || throttled ? Math.max(1, Math.min(lane.limit, lane.active) / 2) : lane.limit + 0.25;
  const isOutOfQuota = failure?.kind === "quota" || (isTransient && (retryAfter ?? 0) > LONGEST_WAIT_SECONDS);
  if (failure && isTransient && !isOutOfQuota && item.retries < RETRIES && !options.signal.aborted) {
    const seconds = Math.max(retryAfter ?? 0, FIRST_WAIT_SECONDS * 2 ** item.retries);
    const notBefore = performance.now() + seconds * 1000;
    lane.retrying.push({ ...item, retries: item.retries + 1, notBefore });
    // A rate limit applies to the whole account, so every run of this host entry waits.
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
  if (isOutOfQuota || (hasMore && (isOutOfRetries || lane.failedInARow >= FAILED_IN_A_ROW))) {
    lane.closed = true;
    options.onGiveUp(item.run.cell.host, isOutOfQuota ? { ...failure, kind: "quota" } : failure);
  }
}
