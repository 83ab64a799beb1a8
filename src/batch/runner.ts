import { type Attempted, attempt } from "../attempt/attempt.ts";
import type { Machine } from "../attempt/machine.ts";
import type { Job } from "../model/job.ts";
import { earlyStopFor } from "../score/early-stop.ts";
import type { TextIndexes } from "../score/tracked-texts.ts";
import type { Trace } from "../trace/trace.ts";
import type { Cell } from "../trial/cells.ts";
import type { Plan } from "../trial/plan.ts";
import { defaultJobs } from "./concurrency.ts";
import { type Preflight, preflight } from "./preflight/index.ts";
import type { Progress } from "./progress.ts";
import { checkHosts } from "./readiness.ts";

/** Where a batch's attempts are made. Order, retries, budget, commit and scoring stay with the batch. */
export interface Runner {
  /** How many attempts may be under way. It can change while the batch runs. */
  readonly jobs: number;
  /** How many of them may be this host entry's. Absent where all hosts share one machine. */
  jobsOf?(host: string): number;
  /** What confines the agents, once `versions` has answered. */
  readonly sandbox: string | null;
  /** The version of each host entry. Throws if one cannot be run. */
  versions(cells: readonly Cell[]): Promise<Record<string, string>>;
  preflight(cells: readonly Cell[]): Promise<Preflight>;
  /** One attempt of this job, as evidence in the site's scratch space. Null if it was called off and left none. */
  attempt(job: Job, watch: Watch): Promise<(Attempted & { worker: string | null }) | null>;
}

export interface RunnerContext {
  plan: Plan;
  machine: Machine;
  indexes: TextIndexes;
  /** As the user gave it. */
  jobs: number | undefined;
  signal: AbortSignal;
  tell(progress: Progress): void;
}

export interface Watch {
  /** Ends the attempt. */
  signal: AbortSignal;
  /** Calls the attempt off, unless it has begun. */
  starting: AbortSignal;
  onReading(reading: UsageUpdate): void;
  /** An agent was started, and its evidence will never come. Later readings are of another start. */
  onLost(): void;
}

/** What the budget must know of an attempt under way. */
export interface UsageUpdate extends Pick<Trace, "tokens" | "cost" | "model"> {
  replied: boolean;
  ended: boolean;
}

export function readingOf({ tokens, cost, model, turns, end }: Trace): UsageUpdate {
  return { tokens, cost, model, replied: turns.length > 0, ended: end !== null };
}

export function localRunner({
  plan,
  machine,
  indexes,
  jobs = defaultJobs(plan.trial),
  signal,
  tell,
}: RunnerContext): Runner {
  return {
    jobs,
    sandbox: machine.sandbox?.name ?? null,
    versions: (cells) => checkHosts(plan, cells, machine, tell),
    preflight: (cells) =>
      preflight(cells, machine, { jobs, signal, onStart: (plays) => tell({ type: "preflight", plays }) }),
    attempt: async (job, { signal, onReading }) => ({
      ...(await attempt(job, machine, {
        signal,
        isSettled: earlyStopFor(job, indexes),
        onTrace: (trace) => onReading(readingOf(trace)),
      })),
      worker: null,
    }),
  };
}
