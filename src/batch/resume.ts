import { runsByCell } from "../analysis/pairing.ts";
import { type RunRecord, runId } from "../model/record.ts";
import { type Results, resultsOf } from "../results/read.ts";
import type { Cell } from "../trial/cells.ts";
import type { Plan } from "../trial/plan.ts";
import { inParallel } from "../util/lists.ts";
import type { Merged } from "./merge.ts";
import { interleave, type Run } from "./order.ts";
import { scoreRun } from "./record.ts";
import { type Scorer, scoringOf } from "./scorer.ts";

export interface Work {
  /** The plan's runs that are still to be made, in order. */
  pending: Run[];
  /** The host versions of those that are done, by host entry. */
  versions: Map<string, Set<string>>;
  /** The folder's results, if no run is left and no record had to change. They need not be read again. */
  unchanged: Results | null;
}

/** Brings every stored record up to date with its evidence and the present trial, and says what is left to run. */
export async function workLeft(plan: Plan, { manifest, cells }: Merged, scorer: Scorer, jobs: number): Promise<Work> {
  const { results } = scorer;
  const stored = resultsOf(results.folder, manifest);
  const records = new Map(stored.records.map((record) => [record.id, record]));
  const [open, stale] = [new Set<string>(), new Set<string>()];
  const versions = new Map<string, Set<string>>();
  const settle = (id: string, cell: Cell, record: RunRecord | null | undefined): void => {
    if (!record || mustRunAgain(record, cell)) open.add(id);
    else versions.set(record.host, (versions.get(record.host) ?? new Set<string>()).add(record.host_version));
  };
  for (const cell of cells) {
    const scoring = records.size > 0 ? scoringOf(cell, scorer.trial) : null;
    for (let repeat = 1; repeat <= cell.repeats; repeat++) {
      const id = runId(cell.key, repeat);
      const record = records.get(id);
      const isStale = record
        ? record.scoring !== scoring || record.pending === "grading" || !results.endsOn(id, record.attempts)
        : results.attempts(id).length > 0;
      if (isStale) stale.add(id);
      else settle(id, cell, record);
    }
  }
  const among = (ids: ReadonlySet<string>, from: readonly Cell[]): Run[] =>
    ids.size === 0 ? [] : interleave(from, plan.trial.seed).filter(({ id }) => ids.has(id));
  // In the order of a batch, so that a judge whose budget runs out has treated the arms alike.
  await inParallel(among(stale, cells), jobs, async (run) => settle(run.id, run.cell, await renewRecord(run, scorer)));
  const pending = among(open, plan.cells);
  return { pending, versions, unchanged: pending.length + stale.size === 0 ? stored : null };
}

/** Every run of the plan has a finished record that is no error. */
export function isAllMade({ cells }: Plan, records: readonly RunRecord[]): boolean {
  const runsIn = runsByCell(records);
  const isMade = ({ status, pending }: RunRecord): boolean => status !== "error" && pending === null;
  return cells.every(
    (cell) => runsIn(cell).filter((run) => isMade(run) && run.repeat <= cell.repeats).length === cell.repeats,
  );
}

export function mustRunAgain({ status, pending, seconds }: RunRecord, { job }: Cell): boolean {
  // A timeout says nothing about a run that has since been given longer.
  if (pending === "run" || (status === "timeout" && seconds + 1 < job.timeout)) return true;
  // Another run of the agent would not mend a grader.
  return status === "error" && pending !== "grading";
}

/** Scores a run's evidence, and stores what comes of it. */
export async function renewRecord(run: Run, scorer: Scorer): Promise<RunRecord | null> {
  const record = (await scoreRun(run, scorer))?.record ?? null;
  if (record) scorer.results.saveRecord(record);
  else scorer.results.dropRecord(run.id);
  return record;
}
