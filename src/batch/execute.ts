import { setMaxListeners } from "node:events";
import { adviseOnRefusedLogin } from "../attempt/login.ts";
import { judgeRefusal } from "../checks/judge/judgement.ts";
import type { User } from "../hosts/host.ts";
import { hostNamed } from "../hosts/registry.ts";
import { BlockedError } from "../model/errors.ts";
import type { RunRecord } from "../model/record.ts";
import { clip } from "../model/text.ts";
import type { BatchEntry } from "../results/manifest.ts";
import type { Failure } from "../score/status.ts";
import type { Budget } from "./budget.ts";
import type { Guard } from "./guard.ts";
import { type Run, runName } from "./order.ts";
import type { Progress, Stop } from "./progress.ts";
import { runCost, scoreRun } from "./record.ts";
import { type Reading, type Runner, readingOf } from "./runner.ts";
import { type AttemptResult, schedule } from "./scheduler.ts";
import type { Scorer } from "./scorer.ts";
import { diskFull, HostStopError, INTERRUPTED, isDiskFull, StopError, wasInterrupted } from "./stops.ts";

export interface Execution {
  /** Its lost attempts are counted here. */
  batch: BatchEntry;
  runner: Runner;
  scorer: Scorer;
  budget: Budget;
  guard: Guard | null;
  signal: AbortSignal;
  tell(progress: Progress): void;
}

const NOT_MADE: AttemptResult = { failure: null, retryAfter: null, throttled: false };

/** Makes and records the runs. Returns every reason for which some were left. */
export async function execute(
  runs: readonly Run[],
  { batch, runner, scorer, budget, guard, signal, tell }: Execution,
): Promise<Stop[]> {
  const stops: Stop[] = [];
  const records = new Map<string, RunRecord | null>();
  const starting = new AbortController();
  const running = new Set<AbortController>();
  // Attempts that wait for a worker are called off with the batch, or with their host.
  const lanes = new Map<string, AbortController>();
  const spent = new Set<string>();
  const laneOf = (host: string): AbortController => {
    const lane = lanes.get(host) ?? new AbortController();
    if (!lanes.has(host)) setMaxListeners(0, lane.signal);
    lanes.set(host, lane);
    return lane;
  };
  starting.signal.addEventListener("abort", () => {
    for (const lane of lanes.values()) lane.abort();
  });
  const halt = (stop: Stop, when: "now" | "after these"): void => {
    if (!stops.some(({ kind }) => kind === stop.kind)) stops.push(stop);
    starting.abort();
    if (when === "now") for (const controller of running) controller.abort();
  };
  const haltHost = (host: string, { kind, message }: Stop): void => {
    if (stops.some((stop) => stop.message === message)) return;
    stops.push({ kind, message });
    laneOf(host).abort();
    tell({ type: "note", message: `${host} gets no more runs in this batch.` });
  };
  const haltOn = (change: string | null | undefined): void => {
    const cause = "If that was not you, an agent wrote outside its folders.";
    if (change) halt({ kind: "guard", message: `Guard: ${change} while the batch ran. ${cause}` }, "now");
  };
  const interrupt = (): void => halt(INTERRUPTED, "now");
  signal.addEventListener("abort", interrupt);
  if (signal.aborted) interrupt();
  // The judge may have spent it, or been refused, on the runs of an earlier batch.
  const haltOnJudge = (): void => {
    const refusal = judgeRefusal(scorer.site);
    if (refusal) halt({ kind: "auth", message: refusal }, "after these");
    if (budget.reached) halt({ kind: "budget", message: budget.reached }, "after these");
  };
  haltOnJudge();

  const attemptRun = async (run: Run, upcoming: () => Run[]): Promise<AttemptResult> => {
    const letOthersGo = await scorer.site.renewals.turnOf(run.cell.job);
    try {
      if (starting.signal.aborted) return NOT_MADE;
      return await attemptAndRecord(run, upcoming, letOthersGo);
    } catch (error) {
      if (error instanceof HostStopError) {
        haltHost(run.cell.host, error);
        return { ...NOT_MADE, closesLane: true };
      }
      starting.abort();
      for (const controller of running) controller.abort();
      throw error;
    } finally {
      letOthersGo();
    }
  };

  const attemptAndRecord = async (run: Run, upcoming: () => Run[], onReply: () => void): Promise<AttemptResult> => {
    const { job, case: id, arm, host } = run.cell;
    const controller = new AbortController();
    let meter = budget.meter();
    const onLost = (): void => {
      // What it had reported still counts towards the caps.
      meter = budget.meter();
      batch.lost_attempts = (batch.lost_attempts ?? 0) + 1;
      tell({ type: "note", message: `${runName(run)}: an attempt was lost with its worker.` });
    };
    const onReading = (reading: Reading): void => {
      if (reading.replied) onReply();
      const wasReached = budget.reached || spent.has(host);
      // The reply that passes the cap may be the run's last. A run that asks for another is ended.
      if (meter(reading, runCost(run, reading, scorer.listPrices)) && wasReached && !reading.ended) controller.abort();
      if (budget.reached) halt({ kind: "budget", message: budget.reached }, "after these");
    };
    running.add(controller);
    tell({ type: "attempt", run: runName(run) });
    const attempted = await runner
      .attempt(job, { signal: controller.signal, starting: laneOf(host).signal, onReading, onLost, upcoming })
      .finally(() => running.delete(controller));
    if (!attempted) return NOT_MADE;
    const { evidence, secrets, worker } = attempted;
    const provenance = { id: run.id, case: id, arm, host, repeat: run.repeat, batch: batch.number, worker };
    await scorer.results.commit(provenance, evidence, secrets);
    scorer.site.scratch.discard(evidence);

    const scored = await scoreRun(run, scorer);
    if (!scored) throw new Error(`The evidence of ${runName(run)} has gone from the results folder.`);
    const { record, failure, trace } = scored;
    if (record) scorer.results.saveRecord(record);
    records.set(run.id, controller.signal.aborted && failure?.kind === "harness" ? null : record);
    onReading(readingOf(trace));
    const blind = budget.blindSpot(trace, runCost(run, trace, scorer.listPrices), job.script === null);
    if (blind) halt({ kind: "budget", message: blind }, "after these");
    if (failure?.kind === "auth")
      halt(
        {
          kind: "auth",
          message: describeRefusedLogin(run, failure, scorer.site.user),
        },
        "now",
      );
    haltOnJudge();
    haltOn(guard?.changeIfDue());
    const throttled = trace.notices.some(({ kind }) => kind === "rate-limit" || kind === "provider");
    return { failure: record && record.status !== "error" ? null : failure, retryAfter: trace.retryAfter, throttled };
  };

  let done = 0;
  try {
    await schedule(runs, {
      get jobs() {
        return runner.jobs;
      },
      jobsOf: runner.jobsOf?.bind(runner),
      signal: starting.signal,
      attempt: attemptRun,
      onRetry: (run, failure, seconds) =>
        tell({ type: "retry", run: runName(run), reason: clip(failure.message, 120), seconds }),
      onDone(run) {
        const record = records.get(run.id) ?? null;
        records.delete(run.id);
        if (record && record.pending !== "grading") done++;
        tell({ type: "run", run: runName(run), record });
      },
      onGiveUp(host, { kind, message }) {
        if (kind === "quota") spent.add(host);
        const cause = kind === "quota" ? "its quota is spent" : "its runs keep failing";
        haltHost(host, {
          kind: kind === "quota" ? kind : "down",
          message: `${host} was stopped, since ${cause}: ${clip(message, 300)}`,
        });
      },
    });
  } catch (error) {
    if (isDiskFull(error)) stops.push(diskFull(error));
    else if (error instanceof StopError) stops.push({ kind: error.kind, message: error.message });
    // Such as a lent login that has run out since the batch began.
    else if (error instanceof BlockedError) stops.push({ kind: "auth", message: error.message });
    else if (!(await wasInterrupted(signal))) throw error;
  } finally {
    signal.removeEventListener("abort", interrupt);
  }
  if (!signal.aborted) haltOn(guard?.change());
  // A cap that the last run reached has stopped nothing.
  return done === runs.length ? stops.filter(({ kind }) => kind !== "budget") : stops;
}

function describeRefusedLogin({ cell }: Run, { message }: Failure, user: User): string {
  const { host: entry, home } = cell.job;
  const cause = `${cell.host}: the provider refused ${hostNamed(entry.host).title}'s login (${clip(message, 200)}).`;
  return `${cause}\n${adviseOnRefusedLogin(entry, home, user)}`;
}
