// The run loop of a batch. For each run it makes an attempt, stores and scores the evidence, and decides how to go on.

import type { Failure } from "../attempt/failure.ts";
import { adviseOnRefusedLogin } from "../attempt/login.ts";
import { getJudgeRefusal } from "../checks/judge/ask.ts";
import type { User } from "../hosts/host.ts";
import { getHost } from "../hosts/registry.ts";
import type { RunRecord, Spend } from "../model/record.ts";
import type { HostRates } from "../model/trial.ts";
import type { BatchEntry } from "../results/manifest.ts";
import type { SpendLog } from "../results/spend-log.ts";
import { getRunCost } from "../score/record.ts";
import type { Trace } from "../trace/trace.ts";
import type { Cell } from "../trial/cells.ts";
import { BlockedError } from "../util/errors.ts";
import { clip } from "../util/text.ts";
import type { BlockGate } from "./block-gate.ts";
import { Denials } from "./denials.ts";
import type { Guard } from "./guard.ts";
import { formatPlannedRun, type PlannedRun } from "./order.ts";
import type { PairJudge } from "./pairs.ts";
import type { Progress, Stop } from "./progress.ts";
import { type AttemptControl, type Runner, toUsageUpdate } from "./runner.ts";
import { type AttemptResult, type Lanes, schedule } from "./scheduler.ts";
import { type Scorer, scoreRun } from "./scorer.ts";
import { askUser } from "./simulated-user.ts";
import {
  HostStopError,
  INTERRUPTED,
  isDiskFull,
  StopController,
  StopError,
  toDiskFullStop,
  wasInterrupted,
} from "./stop-controller.ts";

interface RunLoopContext {
  /** The batch's entry in the manifest, where attempts that were lost with a worker are counted. */
  batch: BatchEntry;
  runner: Runner;
  scorer: Scorer;
  pairs: PairJudge;
  guard: Guard | null;
  /** Null if the batch has no cap. */
  gate: BlockGate | null;
  getRates(cell: Cell): HostRates | null;
  signal: AbortSignal;
  tell(progress: Progress): void;
}

const NOT_MADE: AttemptResult = { failure: null, retryAfter: null, throttled: false };

/**
 * Makes and records the runs. A round is asked for once the one before it has ended. Returns every reason for which the
 * batch stopped before it had made them all.
 */
export function executeRuns(rounds: Iterable<readonly PlannedRun[]>, context: RunLoopContext): Promise<Stop[]> {
  return new RunLoop(context).run(rounds);
}

class RunLoop {
  readonly #context: RunLoopContext;
  readonly #stopper = new StopController();
  /** By run id: the record of the latest attempt, until the scheduler says that the run is done. */
  readonly #records = new Map<string, RunRecord | null>();
  readonly #denials = new Denials();
  readonly #hostsOutOfQuota = new Set<string>();
  #finished = 0;

  constructor(context: RunLoopContext) {
    this.#context = context;
  }

  async run(rounds: Iterable<readonly PlannedRun[]>): Promise<Stop[]> {
    const { guard, gate, signal } = this.#context;
    const { stops } = this.#stopper;
    const interrupt = (): void => this.#stopper.stopNow(INTERRUPTED);
    signal.addEventListener("abort", interrupt);
    if (signal.aborted) interrupt();
    // Judging the runs of an earlier batch may have reached a cap already, or been refused.
    this.#stopIfUnableToPay();
    let needed = 0;
    try {
      const lanes: Lanes = new Map();
      for (const runs of rounds) {
        needed += runs.length;
        if (this.#stopper.signal.aborted || gate?.shortfall) break;
        await this.#schedule(runs, lanes);
      }
    } catch (error) {
      const stop = toStop(error);
      if (stop) stops.push(stop);
      else if (!(await wasInterrupted(signal))) throw error;
    } finally {
      signal.removeEventListener("abort", interrupt);
    }
    if (gate?.shortfall) this.#stopper.stopAfterRunning({ kind: "budget", message: gate.shortfall });
    if (!signal.aborted) this.#stopOnGuard(guard?.findChange());
    // If the very last run reached a cap, the cap has stopped nothing and is not reported.
    return this.#finished === needed ? stops.filter(({ kind }) => kind !== "budget") : stops;
  }

  #schedule(runs: readonly PlannedRun[], lanes: Lanes): Promise<void> {
    const { runner, gate, tell } = this.#context;
    gate?.beginRound(runs);
    return schedule(runs, {
      get jobs() {
        return runner.jobs;
      },
      jobsOf: runner.jobsOf?.bind(runner),
      lanes,
      signal: this.#stopper.signal,
      choose: gate?.choose.bind(gate),
      attempt: (run) => this.#tryRun(run),
      onRetry: (run, failure, seconds) =>
        tell({ type: "retry", run: formatPlannedRun(run), reason: clip(failure.message, 120), seconds }),
      onDone: (run) => this.#finishRun(run),
      onGiveUp: (host, failure) => this.#giveUpOn(host, failure),
    });
  }

  async #tryRun(run: PlannedRun): Promise<AttemptResult> {
    const { host, job } = run.cell;
    const letOthersStart = await this.#context.scorer.machine.renewals.waitToStart(job);
    try {
      if (this.#hostsOutOfQuota.has(host)) return { ...NOT_MADE, closesLane: true };
      return this.#stopper.signal.aborted ? NOT_MADE : await this.#attemptAndRecord(run, letOthersStart);
    } catch (error) {
      if (error instanceof HostStopError) {
        this.#stopHost(host, error);
        return { ...NOT_MADE, closesLane: true };
      }
      this.#stopper.stopNow();
      throw error;
    } finally {
      letOthersStart();
      this.#denials.settle(run);
    }
  }

  async #attemptAndRecord(run: PlannedRun, onFirstReply: () => void): Promise<AttemptResult> {
    const { batch, runner, scorer, getRates, tell } = this.#context;
    const { job, case: id, arm, host } = run.cell;
    const attempt = new AbortController();
    const log = scorer.results.openSpendLog(run.id);
    const control = this.#watchSpend(run, attempt, log, onFirstReply);
    tell({ type: "attempt", run: formatPlannedRun(run) });
    const attempted = await this.#stopper.track(host, attempt, () => runner.attempt(job, control));
    if (!attempted) return NOT_MADE;

    const { evidence, secrets, worker } = attempted;
    const provenance = { id: run.id, case: id, arm, host, repeat: run.repeat, batch: batch.number, worker };
    log.claimAttempt();
    await scorer.results.commit({ ...provenance, rates: getRates(run.cell) ?? undefined }, evidence, secrets);
    scorer.machine.scratch.discard(evidence);

    const scored = await scoreRun(run, scorer);
    if (!scored) throw new Error(`The evidence of ${formatPlannedRun(run)} has gone from the results folder.`);
    const { record, failure, trace, spent, wasInterrupted } = scored;
    control.onUsage(toUsageUpdate(job, trace));
    if (record) scorer.results.saveRecord(record);
    else logSpend(log, spent);
    const judging = await this.#context.pairs.judgeAfter(run.id);
    this.#context.gate?.noteJudging(run, judging);
    // If the attempt failed because we ended it, the run is reported as interrupted and not as an error.
    const wasEnded = wasInterrupted || (attempt.signal.aborted && failure?.kind === "harness");
    this.#records.set(run.id, wasEnded ? null : record);
    const counted = record && record.status !== "error" ? null : failure;
    if (counted?.kind === "quota") this.#giveUpOn(host, counted);
    this.#stopIfNeededAfter(run, trace, failure);
    const throttled = trace.notices.some(({ kind }) => kind === "rate-limit" || kind === "provider");
    return { failure: counted, retryAfter: trace.retryAfter, throttled };
  }

  /** Counts and logs an attempt's spend as it grows, and says whether its next request may be forwarded. */
  #watchSpend(run: PlannedRun, attempt: AbortController, log: SpendLog, onFirstReply: () => void): AttemptControl {
    const { batch, runner, scorer, gate, getRates, tell } = this.#context;
    const { budget, listPrices } = scorer;
    const { host, job } = run.cell;
    // If we are killed, a worker that does not ask before each request goes on spending for a while.
    const maySpendUnreported = runner.isRemote === true && !budget.isCapped;
    const getsCostAtEnd = getHost(job.host.host).reportsCost && !job.early_stop;
    let meter = budget.startMeter();
    let spent: Spend | null = null;
    return {
      signal: attempt.signal,
      starting: this.#stopper.getHostSignal(host),
      isCapped: budget.isCapped,
      maySpend: async () => {
        await this.#denials.waitForOthers(run);
        return !attempt.signal.aborted && budget.reached === null;
      },
      askUser: (chat) => askUser(run.cell, chat, { ...scorer, signal: attempt.signal }),
      onUsage: (usage) => {
        if (usage.replied) onFirstReply();
        if (usage.denied) this.#denials.note(run);
        const [cost, wasOverLimit] = [getRunCost(job, usage, listPrices, getRates(run.cell)), budget.reached !== null];
        const hasSpentMore = meter(usage, cost);
        if (usage.gated && usage.tokens && !cost && !job.script && !getsCostAtEnd) budget.noteUnpriced(usage.model);
        // Where requests cannot be held, the reply that passes the cap may be the run's last, and the next one ends it.
        if (!usage.gated && hasSpentMore && wasOverLimit && !usage.ended) attempt.abort();
        if (budget.reached) this.#stopper.stopAfterRunning({ kind: "budget", message: budget.reached });
        const { tokens, partial, ended } = usage;
        spent = { tokens: tokens && tokens.input + tokens.output, cost_usd: cost?.usd ?? null, partial };
        gate?.noteSpend(run, spent);
        logSpend(log, { ...spent, partial: partial || (maySpendUnreported && !ended) });
      },
      onLost: () => {
        if (spent) logSpend(log, spent);
        // The next start counts from zero, and what the lost one reported still counts towards the caps.
        [meter, spent] = [budget.startMeter(), null];
        log.restart();
        this.#denials.settle(run);
        batch.lost_attempts = (batch.lost_attempts ?? 0) + 1;
        tell({ type: "note", message: `${formatPlannedRun(run)}: an attempt was lost with its worker.` });
      },
    };
  }

  #stopIfNeededAfter(run: PlannedRun, trace: Trace, failure: Failure | null): void {
    const { budget, listPrices, machine } = this.#context.scorer;
    const { job } = run.cell;
    const cost = getRunCost(job, trace, listPrices, this.#context.getRates(run.cell));
    const unmeasurable = budget.explainUnmeasurable(trace, cost, job.script === null);
    if (unmeasurable) this.#stopper.stopAfterRunning({ kind: "budget", message: unmeasurable });
    if (failure?.kind === "auth")
      this.#stopper.stopNow({ kind: "auth", message: describeRefusedLogin(run, failure, machine.user) });
    this.#stopIfUnableToPay();
    this.#stopOnGuard(this.#context.guard?.findChangeIfDue());
  }

  #stopIfUnableToPay(): void {
    const { budget, machine } = this.#context.scorer;
    const refusal = getJudgeRefusal(machine);
    if (refusal) this.#stopper.stopAfterRunning({ kind: "auth", message: refusal });
    if (budget.reached) this.#stopper.stopAfterRunning({ kind: "budget", message: budget.reached });
  }

  #stopOnGuard(change: string | null | undefined): void {
    const cause = "If that was not you, an agent wrote outside its folders.";
    if (change) this.#stopper.stopNow({ kind: "guard", message: `Guard: ${change} while the batch ran. ${cause}` });
  }

  #stopHost(host: string, stop: Stop): void {
    if (this.#stopper.stopHost(host, stop))
      this.#context.tell({ type: "note", message: `${host} gets no more runs in this batch.` });
  }

  #giveUpOn(host: string, { kind, message }: Failure): void {
    const isOutOfQuota = kind === "quota";
    if (this.#hostsOutOfQuota.has(host)) return;
    if (isOutOfQuota) {
      this.#hostsOutOfQuota.add(host);
      this.#stopper.abortHost(host);
    }
    const cause = isOutOfQuota ? "its quota is spent" : "its runs keep failing";
    this.#stopHost(host, {
      kind: isOutOfQuota ? "quota" : "down",
      message: `${host} was stopped, since ${cause}: ${clip(message, 300)}`,
    });
  }

  #finishRun(run: PlannedRun): void {
    const record = this.#records.get(run.id) ?? null;
    this.#records.delete(run.id);
    this.#context.gate?.finish(run, record);
    if (record && record.pending !== "grading") this.#finished++;
    this.#context.tell({ type: "run", run: formatPlannedRun(run), record });
  }
}

/** A full disk is not reported from here. It ends the batch when the attempt's evidence cannot be stored. */
function logSpend(log: SpendLog, spend: Spend): void {
  try {
    log.write(spend);
  } catch (error) {
    if (!isDiskFull(error)) throw error;
  }
}

/** Converts an error to the stop that it stands for. Returns null for a bug, or for the effect of an interruption. */
function toStop(error: unknown): Stop | null {
  if (isDiskFull(error)) return toDiskFullStop(error);
  if (error instanceof StopError) return { kind: error.kind, message: error.message };
  // Such an error is, for example, a login that the runs share and that has expired since the batch began.
  return error instanceof BlockedError ? { kind: "auth", message: error.message } : null;
}

function describeRefusedLogin({ cell }: PlannedRun, { message }: Failure, user: User): string {
  const { host: entry, home } = cell.job;
  const cause = `${cell.host}: the provider refused ${getHost(entry.host).title}'s login (${clip(message, 200)}).`;
  return `${cause}\n${adviseOnRefusedLogin(entry, home, user)}`;
}
