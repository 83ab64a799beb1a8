// Lists the pairs of runs that a trial puts to the pairwise judge, and turns their outcomes into a measure that the
// paired test can read.

import type { Gate, Hypothesis } from "../model/measure.ts";
import type { PairQuestion } from "../model/pairwise.ts";
import type { PairResult, RunRecord } from "../model/record.ts";
import type { PlannedCell } from "../results/manifest.ts";
import type { Pair } from "../stats/effect.ts";
import { type Design, listHypotheses, selectCells } from "../trial/hypotheses.ts";
import { groupBy } from "../util/lists.ts";
import type { MeasuredRun } from "./measures.ts";
import type { PairedCell, RunsIn } from "./pairing.ts";

/** Two arms' runs of one case, host and repeat, and the question about them. */
export interface PlannedPair extends Pair<PlannedCell> {
  question: PairQuestion;
  repeat: number;
}

/** Lists each pair once, however many comparisons and gates need it. */
export function listPlannedPairs(design: Design): PlannedPair[] {
  const { cases, gates } = design.trial;
  if (!cases.some(({ pairwise }) => pairwise)) return [];
  const questions = new Map(cases.map(({ id, pairwise = [] }) => [id, pairwise]));
  const asked = [...listHypotheses(design), ...gates].filter(({ pairwise }) => pairwise);
  const all = asked.flatMap((test) =>
    matchCells(
      test,
      selectCells(test, design).flatMap(({ cells }) => cells),
    ).flatMap(({ arm, over }) => {
      const question = questions.get(arm.case)?.find(({ name }) => name === test.measure);
      return question ? { arm, over, question } : [];
    }),
  );
  return [...groupBy(all, ({ arm, over, question }) => [arm.key, over.key, question.name]).values()].flatMap(([one]) =>
    Array.from({ length: one.arm.repeats }, (_, index) => ({ ...one, repeat: index + 1 })),
  );
}

/** Matches the two arms' cells by case and host. Repeats that only one arm has are in no pair. */
function matchCells<T extends PairedCell>(test: Hypothesis | Gate, cells: readonly T[]): Pair<T>[] {
  return [...groupBy(cells, (cell) => [cell.case, cell.host]).values()].flatMap((own) => {
    const [arm, over] = [test.arm, test.over].map((name) => own.find((cell) => cell.arm === name));
    if (!arm || !over) return [];
    const most = arm.most_repeats && over.most_repeats && Math.min(arm.most_repeats, over.most_repeats);
    const shared = { repeats: Math.min(arm.repeats, over.repeats), ...(most && { most_repeats: most }) };
    return { arm: { ...arm, ...shared }, over: { ...over, ...shared } };
  });
}

/** Whether a run has whole work to show. One that timed out has, and is judged on what it had done. */
export function canBeJudged(run: RunRecord | null | undefined): run is RunRecord {
  return !!run && run.status !== "error" && !run.stopped_early && run.conversation_end !== "cannot-tell";
}

/** Finds the judgement of a run against another, as that one now stands. */
export function findPairResult(name: string, { arm, over }: Pair<RunRecord>): PairResult | undefined {
  return arm.pairs?.find(
    ({ name: own, against }) => own === name && against.id === over.id && against.attempts === over.attempts,
  );
}

const isRecord = (run: MeasuredRun): run is RunRecord => "repeat" in run;

/**
 * Gives each run of a pairwise comparison an observation, named after the question, that says whether it won its pair.
 * The difference between the arms' rates of that is the mean preference, with a tie as zero. Both runs of a pair that
 * was not judged are unmeasured. Any other comparison's cells and runs are returned as they are.
 */
export function observeWins<T extends MeasuredRun>(
  test: Hypothesis,
  cells: readonly PairedCell[],
  runsIn: RunsIn<T>,
): { cells: readonly PairedCell[]; runsIn: RunsIn<T> } {
  if (!test.pairwise) return { cells, runsIn };
  const { measure } = test;
  const matched = matchCells(test, cells);
  const repeats = new Map(matched.map(({ arm }) => [JSON.stringify([arm.case, arm.host]), arm.repeats]));
  const observe: RunsIn<T> = (cell) => {
    const isArm = cell.arm === test.arm;
    const most = repeats.get(JSON.stringify([cell.case, cell.host])) ?? 0;
    const others: readonly MeasuredRun[] = runsIn({ ...cell, arm: isArm ? test.over : test.arm });
    const byRepeat = new Map(others.filter(isRecord).map((run) => [run.repeat, run]));
    return runsIn(cell).flatMap((run) => {
      // The runs of a comparison at an extreme, where unmeasured pairs are taken as won or lost, have their values already.
      if (!isRecord(run) || Object.hasOwn(run.observed, measure)) return run;
      if (run.repeat > most) return [];
      const other = byRepeat.get(run.repeat);
      const pair =
        canBeJudged(run) && canBeJudged(other) && (isArm ? { arm: run, over: other } : { arm: other, over: run });
      const outcome = pair && findPairResult(measure, pair)?.outcome;
      const hasWon = outcome ? outcome === (isArm ? "win" : "loss") : null;
      return { ...run, observed: { ...run.observed, [measure]: hasWon } };
    });
  };
  const unmatched = cells.filter((cell) => !repeats.has(JSON.stringify([cell.case, cell.host])));
  return { cells: [...matched.flatMap(({ arm, over }) => [arm, over]), ...unmatched], runsIn: observe };
}
