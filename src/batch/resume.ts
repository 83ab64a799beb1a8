// Finds the runs of a plan that its results folder still lacks, after scoring again any record that is out of date.
import { indexRunsByCell } from "../analysis/pairing.ts";
import { findStops, limitRepeats } from "../analysis/stopping.ts";
import { reportsReadableFileAsUnreadable } from "../checks/text/unreadable.ts";
import { isRetriedError, type RunRecord, runId } from "../model/record.ts";
import { collectResults, type Results } from "../results/read.ts";
import type { Cell } from "../trial/cells.ts";
import type { Plan } from "../trial/plan.ts";
import { inParallel } from "../util/lists.ts";
import type { MergedPlan } from "./merge.ts";
import { interleave, type PlannedRun } from "./order.ts";
import { listPossibleRuns, readStops } from "./rounds.ts";
import { hashScoring, type Scorer, scoreRun } from "./scorer.ts";

export interface WorkLeft {
  /** The plan's runs that are still to be made, in order. */
  pending: PlannedRun[];
  /** How many of the plan's runs are finished. A sequential trial may need neither those nor all of the others. */
  done: number;
  /** By host entry, the host versions that the finished runs used. */
  versions: Map<string, Set<string>>;
  /** How many finished runs must be made again, because their attempts had another `sandbox.network`. */
  withOtherNetwork: number;
  /** The folder's results, if no run is left and no record had to change, so that they need not be read again. */
  unchanged: Results | null;
}

interface ResumeOptions {
  jobs: number;
  retryCapped?: boolean | undefined;
  /** Judges the stored pairs, on which a sequential trial's stops may rest. Returns whether any record changed. */
  judgePairs(): Promise<boolean>;
}

export async function findWorkLeft(
  plan: Plan,
  { manifest, cells }: MergedPlan,
  scorer: Scorer,
  { jobs, retryCapped = false, judgePairs }: ResumeOptions,
): Promise<WorkLeft> {
  const { results } = scorer;
  const stored = collectResults(results.folder, manifest);
  const records = new Map(stored.records.map((record) => [record.id, record]));
  const [unfinished, stale] = [new Set<string>(), new Set<string>()];
  const versions = new Map<string, Set<string>>();
  const classify = (id: string, cell: Cell, record: RunRecord | null | undefined): void => {
    const isAskedFor = retryCapped && record?.error?.kind === "output-cap";
    if (!record || isAskedFor || mustRunAgain(record, cell)) unfinished.add(id);
    else versions.set(record.host, (versions.get(record.host) ?? new Set<string>()).add(record.host_version));
  };
  for (const cell of cells) {
    const scoring = records.size > 0 ? hashScoring(cell, scorer.trial) : null;
    for (let repeat = 1; repeat <= cell.repeats; repeat++) {
      const id = runId(cell.key, repeat);
      const record = records.get(id);
      const isStale = record
        ? record.scoring !== scoring ||
          record.pending === "grading" ||
          !results.isLastAttempt(id, record.attempts) ||
          lacksReadableFile(record)
        : results.listAttempts(id).length > 0;
      if (isStale) stale.add(id);
      else classify(id, cell, record);
    }
  }
  const orderRuns = (ids: ReadonlySet<string>, from: readonly Cell[]): PlannedRun[] =>
    ids.size === 0 ? [] : interleave(from, plan.trial.seed).filter(({ id }) => ids.has(id));
  // Stale runs are scored in a batch's order, so that a judge whose budget runs out has treated the arms alike.
  let withOtherNetwork = 0;
  await inParallel(orderRuns(stale, cells), jobs, async (run) => {
    const record = await renewRecord(run, scorer);
    // A run whose evidence was deleted loses its record too.
    if (!record && records.get(run.id)?.evidence && results.listAttempts(run.id).length > 0) withOtherNetwork++;
    classify(run.id, run.cell, record);
  });
  const hasNewPairs = await judgePairs();
  const missing = orderRuns(unfinished, plan.cells);
  const pending = listPossibleRuns(missing, readStops(results.folder, manifest));
  const done = plan.runs - missing.length;
  const isUnchanged = pending.length + stale.size === 0 && !hasNewPairs;
  return { pending, done, versions, withOtherNetwork, unchanged: isUnchanged ? stored : null };
}

function lacksReadableFile({ checks = [], observed_details = {} }: RunRecord): boolean {
  return (
    checks.some(({ detail }) => reportsReadableFileAsUnreadable(detail)) ||
    Object.values(observed_details).some(reportsReadableFileAsUnreadable)
  );
}

/** Whether every run that the plan needs has a finished record, and none is an error that the next batch would try again. */
export function isPlanComplete(plan: Plan, { manifest, records }: Results): boolean {
  const getRepeats = limitRepeats(findStops(manifest, records));
  const cells = plan.cells.map((cell) => ({ ...cell, repeats: getRepeats(cell) }));
  const getRuns = indexRunsByCell(records);
  const isMade = (run: RunRecord): boolean => !isRetriedError(run) && run.pending === null;
  return cells.every(
    (cell) => getRuns(cell).filter((run) => isMade(run) && run.repeat <= cell.repeats).length === cell.repeats,
  );
}

export function mustRunAgain(record: RunRecord, { job }: { job: { timeout: number } }): boolean {
  const { status, pending, seconds } = record;
  // A run that timed out is made again if the timeout has since been raised.
  if (pending === "run" || (status === "timeout" && seconds + 1 < job.timeout)) return true;
  // If it was a grader that failed, the run is graded again and not made again.
  return isRetriedError(record) && pending !== "grading";
}

/** Scores a run's evidence and stores the record, or removes the stored record if the evidence gives none. */
export async function renewRecord(run: PlannedRun, scorer: Scorer): Promise<RunRecord | null> {
  const record = (await scoreRun(run, scorer))?.record ?? null;
  if (record) scorer.results.saveRecord(record);
  else scorer.results.dropRecord(run.id);
  return record;
}
