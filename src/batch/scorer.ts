// Scores the runs of a batch: reads their stored evidence, applies their checks, and has src/score build the records.
import { readEvidence } from "../attempt/evidence.ts";
import { type Failure, findFailure } from "../attempt/failure.ts";
import type { Machine } from "../attempt/machine.ts";
import { checkRun } from "../checks/check-run.ts";
import type { GradingContext } from "../checks/grading.ts";
import { getJudgeRefusal } from "../checks/judge/ask.ts";
import { listLeaves } from "../model/check.ts";
import { hasSameNetwork } from "../model/job.ts";
import type { RunRecord, Spend } from "../model/record.ts";
import type { Trial } from "../model/trial.ts";
import { listJudgeConditions } from "../results/calibration.ts";
import type { Manifest } from "../results/manifest.ts";
import { collectResults } from "../results/read.ts";
import type { ResultsWriter } from "../results/writer.ts";
import { buildRecord, inspectAttempt, sumAttemptSpend } from "../score/record.ts";
import { TextIndexes } from "../score/tracked-texts.ts";
import { LIST_PRICES, sumSpends } from "../trace/cost.ts";
import type { Trace } from "../trace/trace.ts";
import type { Cell } from "../trial/cells.ts";
import type { Plan } from "../trial/plan.ts";
import { hashJson } from "../util/json.ts";
import { VERSION } from "../util/package.ts";
import { Budget, type Caps } from "./budget.ts";
import { requirePinnedJudge } from "./judge.ts";
import type { PlannedRun } from "./order.ts";
import type { Stop } from "./progress.ts";

export interface Scorer extends GradingContext {
  results: ResultsWriter;
  budget: Budget;
  indexes: TextIndexes;
}

export async function createScorer(
  { trial, rehearsal }: Pick<Plan, "trial" | "rehearsal">,
  { signal = new AbortController().signal, budget, ...caps }: Caps & { signal?: AbortSignal; budget?: Budget },
  results: ResultsWriter,
  machine: Machine,
): Promise<Scorer> {
  const listPrices = rehearsal ? null : LIST_PRICES;
  if (!rehearsal && listJudgeConditions(trial).length > 0) requirePinnedJudge(trial, caps, listPrices);
  return {
    machine,
    results,
    indexes: new TextIndexes(machine.inputs),
    listPrices,
    store: results.grades,
    trial,
    budget: budget ?? new Budget(caps),
    signal,
  };
}

interface ScoredRun {
  /** The record is that of the last attempt that was not interrupted and had the trial's network, if any did. */
  record: RunRecord | null;
  /** The other fields are those of the very last attempt. */
  failure: Failure | null;
  trace: Trace;
  spent: Spend;
  wasInterrupted: boolean;
}

/** Derives a run's record from what is stored alone, or returns null if it has no attempt. */
export async function scoreRun(run: PlannedRun, scorer: Scorer): Promise<ScoredRun | null> {
  const { results, indexes, listPrices, trial } = scorer;
  const { id, repeat, cell } = run;
  const attempts = results.listAttempts(id).map((folder) => {
    const { batch, worker = null, rates, reused } = results.readProvenance(folder);
    return { folder, batch, worker, rates, reused, ...readEvidence(folder) };
  });
  const last = attempts.at(-1);
  if (!last) return null;
  const latest = {
    failure: findFailure(last.outcome, last.trace, last.stderr),
    trace: last.trace,
    spent: sumAttemptSpend(cell.job, [last], listPrices),
    wasInterrupted: last.outcome.ending === "interrupted",
  };
  const evidence = attempts.findLast(
    ({ outcome, job }) => outcome.ending !== "interrupted" && (!outcome.gateway || hasSameNetwork(job, cell.job)),
  );
  if (!evidence) return { ...latest, record: null };

  const inspection = inspectAttempt(cell.job, evidence, indexes, listPrices);
  const checks = inspection.fault ? { checked: null, grades: [] } : await checkRun(run, evidence, inspection, scorer);
  const { batch, worker } = evidence;
  const identity = { ...cell, id, repeat, batch, worker, scoring: hashScoring(cell, trial) };
  // A reused attempt was paid for in the folder that it came from.
  const paid = attempts.filter(({ reused }) => !reused);
  const spent = paid.length > 0 ? sumAttemptSpend(cell.job, paid, listPrices) : buildNoSpend(inspection.usd);
  const lost = results.listLostSpend(id, attempts.length);
  const userSpends = paid.flatMap(({ trace }) => trace.conversation?.spent ?? []);
  const capped = attempts
    .slice(0, attempts.indexOf(evidence))
    .filter(({ outcome, trace, stderr }) => findFailure(outcome, trace, stderr)?.kind === "output-cap");
  const record: RunRecord = {
    ...buildRecord(identity, evidence, inspection, checks),
    spent: lost.length > 0 ? sumSpends([spent, ...lost]) : spent,
    attempts: attempts.length,
    user_spent: userSpends.length > 0 ? sumSpends(userSpends) : undefined,
    ...(evidence.reused && {
      reused: { ...evidence.reused, spent: sumAttemptSpend(cell.job, [evidence], listPrices) },
    }),
    ...(lost.length > 0 && { lost_attempts: lost.length }),
    ...(capped.length > 0 && { capped_attempts: capped.length }),
  };
  return { ...latest, record };
}

/** A run that has no price gets no cost of zero, or its report would show a cost where none is known. */
const buildNoSpend = (usd: number | null): Spend => ({ tokens: 0, cost_usd: usd === null ? null : 0, partial: false });

/** Hashes all that could turn the same evidence into another record. A record with another hash is scored again. */
export function hashScoring(cell: Cell, { judge }: Trial): string {
  const { subject, expectation, checks, observe, host, sandbox, pairwise } = cell.job;
  const hasJudgeCheck = listLeaves([...checks, ...observe]).some(({ kind }) => kind === "judge");
  const judgeIdentity = (hasJudgeCheck || pairwise !== undefined) && [judge?.host, judge?.model, judge?.effort];
  const scoring = [VERSION, cell.case, cell.arm, subject, expectation, checks, observe, host.price, judgeIdentity];
  return hashJson([...scoring, ...(sandbox.network?.toSorted() ?? []), ...(pairwise ?? [])]);
}

/** Says why stored runs were left unjudged, for a batch that made no run of its own. */
export function findGradingStops(manifest: Manifest, { machine, budget, results }: Scorer): Stop[] {
  const refusal = getJudgeRefusal(machine);
  if (refusal) return [{ kind: "auth", message: refusal }];
  const { reached } = budget;
  const hasUnjudged =
    reached && collectResults(results.folder, manifest).records.some(({ pending }) => pending === "grading");
  return hasUnjudged ? [{ kind: "budget", message: reached }] : [];
}
