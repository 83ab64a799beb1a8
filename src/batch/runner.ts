// The Runner, which is where a batch's attempts are made: on this machine, or on the workers of a queue.

import { type AttemptOutput, attempt } from "../attempt/attempt.ts";
import { isRetryUseless } from "../attempt/failure.ts";
import type { Machine } from "../attempt/machine.ts";
import type { Exchange, UserAnswer } from "../model/conversation.ts";
import type { Job } from "../model/job.ts";
import { buildEarlyStop } from "../score/early-stop.ts";
import type { TextIndexes } from "../score/tracked-texts.ts";
import type { Metered } from "../trace/cost.ts";
import type { Trace } from "../trace/trace.ts";
import type { Cell } from "../trial/cells.ts";
import type { Plan } from "../trial/plan.ts";
import { distinct } from "../util/lists.ts";
import { loadForBatch } from "../util/on-demand.ts";
import { chooseJobs } from "./concurrency.ts";
import { type PreflightResult, runPreflight } from "./preflight/index.ts";
import type { Progress } from "./progress.ts";
import { requireHosts } from "./readiness.ts";

/** A runner only makes attempts. Their order, retries, budget, storing and scoring stay with the batch. */
export interface Runner {
  /** How many attempts may be under way. It can change while the batch runs. */
  readonly jobs: number;
  /** How many of them may be this host entry's. Absent where all hosts share one machine. */
  jobsOf?(host: string): number;
  /** Whether the attempts are made by other processes, which outlive this one for a while if it is killed. */
  readonly isRemote?: boolean;
  /** The name of the sandbox that confines the agents. It is known once `versions` has returned. */
  readonly sandbox: string | null;
  /** Returns the version of each host entry. Throws if one cannot be run. */
  versions(cells: readonly Cell[]): Promise<Record<string, string>>;
  preflight(cells: readonly Cell[]): Promise<PreflightResult>;
  /** Makes one attempt, and leaves its evidence in the scratch folder. Returns null if it was called off first. */
  attempt(job: Job, control: AttemptControl): Promise<(AttemptOutput & { worker: string | null }) | null>;
}

export interface RunnerContext {
  plan: Plan;
  machine: Machine;
  indexes: TextIndexes;
  /** The user's --jobs, if given. */
  jobs: number | undefined;
  signal: AbortSignal;
  tell(progress: Progress): void;
}

/** How the batch follows and stops one attempt. */
export interface AttemptControl {
  /** Ends the attempt, even if it is under way. */
  signal: AbortSignal;
  /** Calls the attempt off, unless it has begun. */
  starting: AbortSignal;
  /** Whether --max-cost or --max-tokens is set. If neither is, a remote runner may skip `maySpend`. */
  isCapped: boolean;
  /** Asked before each request to a model is forwarded. If the answer is no, the attempt ends as `interrupted`. */
  maySpend(): Promise<boolean>;
  /** Asks the simulated user, who is played by the batch even where the agent runs on a worker. */
  askUser(chat: Exchange[]): Promise<UserAnswer>;
  onUsage(usage: UsageUpdate): void;
  /** Called when a started agent's evidence will never come. Later usage belongs to a new start. */
  onLost(): void;
}

/** What the budget must know of an attempt under way. */
export interface UsageUpdate extends Metered {
  replied: boolean;
  ended: boolean;
  /** Whether its requests wait for `maySpend`. They do not if its host's traffic cannot be read. */
  gated: boolean;
  /** Whether it may have used more than `tokens`, as it has while a request awaits its response. */
  partial: boolean;
  /** Whether it is ending because the provider refused its login, or its quota is spent. */
  denied: boolean;
}

export function toUsageUpdate(job: Job, trace: Trace): UsageUpdate {
  const { tokens, tokensByModel, cost, model, turns, end, tokensComplete } = trace;
  const gated = trace.pendingRequests !== undefined;
  const fault = end?.fault ?? (isRetryUseless(job, trace) ? trace.unansweredNotice : null);
  return {
    ...{ tokens, tokensByModel, cost, model, replied: turns.length > 0, ended: end !== null, gated },
    // A host's own account does not show a request until it has been answered.
    partial: !tokensComplete || (!gated && end === null),
    denied: fault?.kind === "auth" || fault?.kind === "quota",
  };
}

/** Libraries are loaded this long after a run starts, when its sandbox is connected and its host is still starting. */
const HOST_START_MS = 100;

export function createLocalRunner(context: RunnerContext): Runner {
  const { plan, machine, indexes, jobs = chooseJobs(plan.trial), signal, tell } = context;
  return {
    jobs,
    sandbox: machine.sandbox?.name ?? null,
    versions: (cells) => requireHosts(plan, cells, machine, tell),
    async preflight(cells) {
      const { findProvingCell = (cell) => cell } = plan;
      const { listings, getFacts } = await runPreflight(distinct(cells.map(findProvingCell)), machine, {
        jobs,
        signal,
        onStart: (plays) => tell({ type: "preflight", plays }),
      });
      return { listings, getFacts: (cell) => getFacts(findProvingCell(cell)) };
    },
    attempt: async (job, control) => ({
      ...(await attempt(job, machine, {
        signal: control.signal,
        onStart: () => setTimeout(loadForBatch, HOST_START_MS).unref(),
        isSettled: buildEarlyStop(job, indexes),
        maySpend: control.maySpend,
        askUser: control.askUser,
        onTrace: (trace) => control.onUsage(toUsageUpdate(job, trace)),
      })),
      worker: null,
    }),
  };
}
