import type { Machine } from "../attempt/machine.ts";
import type { GradingContext } from "../checks/grading.ts";
import { getJudgeRefusal } from "../checks/judge/ask.ts";
import { leavesOf } from "../model/check.ts";
import type { Trial } from "../model/trial.ts";
import { judgeConditions } from "../results/calibration.ts";
import type { Manifest } from "../results/manifest.ts";
import { resultsOf } from "../results/read.ts";
import type { ResultsWriter } from "../results/writer.ts";
import { TextIndexes } from "../score/tracked-texts.ts";
import { LIST_PRICES } from "../trace/cost.ts";
import type { Cell } from "../trial/cells.ts";
import type { Plan } from "../trial/plan.ts";
import { hashOf } from "../util/json.ts";
import { VERSION } from "../util/package.ts";
import { Budget, type Caps } from "./budget.ts";
import { pinnedJudge } from "./judge.ts";
import type { Stop } from "./progress.ts";

/** What scoring needs besides the run. */
export interface Scorer extends GradingContext {
  results: ResultsWriter;
  budget: Budget;
  indexes: TextIndexes;
}

export async function scorerFor(
  { trial, rehearsal }: Pick<Plan, "trial" | "rehearsal">,
  { signal = new AbortController().signal, budget, ...caps }: Caps & { signal?: AbortSignal; budget?: Budget },
  results: ResultsWriter,
  machine: Machine,
): Promise<Scorer> {
  const listPrices = rehearsal ? null : LIST_PRICES;
  if (!rehearsal && judgeConditions(trial).length > 0) pinnedJudge(trial, caps, listPrices);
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

/** Changes whenever the same evidence might give another record. */
export function scoringOf(cell: Cell, { judge }: Trial): string {
  const { subject, expectation, checks, observe, host } = cell.job;
  const judged = leavesOf([...checks, ...observe]).some(({ kind }) => kind === "judge");
  const asked = judged && [judge?.host, judge?.model, judge?.effort];
  return hashOf([VERSION, cell.case, cell.arm, subject, expectation, checks, observe, host.price, asked]);
}

/** Why judgements were left, where no run was made. */
export function gradingStops(manifest: Manifest, { machine, budget, results }: Scorer): Stop[] {
  const refusal = getJudgeRefusal(machine);
  if (refusal) return [{ kind: "auth", message: refusal }];
  const { reached } = budget;
  const isLeft = reached && resultsOf(results.folder, manifest).records.some(({ pending }) => pending === "grading");
  return isLeft ? [{ kind: "budget", message: reached }] : [];
}
