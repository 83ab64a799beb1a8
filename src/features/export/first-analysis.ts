// Recomputes comparisons and gates by the first rules of analysis, so that `verify` can check bundles exported under
// them. Those rules evened a case's repeats by a seeded draw, and decided a gate on its measured runs alone.
import {
  type Comparison,
  concludeComparisons,
  type DraftComparison,
  draftComparison,
} from "../../analysis/comparisons.ts";
import { evaluateMeasuredRuns, findWorstState } from "../../analysis/gates.ts";
import { countRunsNeeded, keepMeasured, type MeasuredRun } from "../../analysis/measures.ts";
import { indexRunsByCell, type RunsIn } from "../../analysis/pairing.ts";
import { markPlanned } from "../../analysis/registration.ts";
import { type Summary, summarize } from "../../analysis/summary.ts";
import { AMOUNTS, type Hypothesis } from "../../model/measure.ts";
import type { Manifest, PlannedCell } from "../../results/manifest.ts";
import type { Results } from "../../results/read.ts";
import { compareRates, type Pair } from "../../stats/effect.ts";
import { makeRandom, shuffle } from "../../stats/random.ts";
import { computeHitRate } from "../../stats/rate.ts";
import { leastCommonMultiple } from "../../stats/sign-flip.ts";
import { isGateHypothesis, listHypotheses, selectCells, toHypothesis } from "../../trial/hypotheses.ts";
import { sum } from "../../util/lists.ts";

export function applyFirstAnalysis(summary: Summary, results: Results): Summary {
  const { manifest, records } = results;
  const runsIn = indexRunsByCell(records);
  const comparisons = compareEvenedRuns(listHypotheses(manifest), manifest, runsIn);
  const gates = summary.gates.map((gate) => {
    const cells = selectCells(gate, manifest).find(({ host }) => host === gate.host)?.cells;
    if (!cells) return gate;
    const own = comparisons.filter((one) => isGateHypothesis(one, gate));
    const tests =
      gate.over === null || own.length > 0 ? own : compareEvenedRuns([toHypothesis(gate)], manifest, runsIn);
    const test = tests.find(({ host }) => host === gate.host);
    const { state, value } = evaluateMeasuredRuns(gate, cells.flatMap(runsIn), test);
    return { ...gate, value, state: gate.state === "incomplete" ? gate.state : state };
  });
  return {
    ...summary,
    rows: countPromptLoads(summary.rows, results),
    comparisons: markPlanned(comparisons, manifest.registration),
    gates,
    gated: summary.gated === "incomplete" ? summary.gated : findWorstState(gates),
  };
}

/** The first rules counted any skill that came with the prompt as loaded first. Today only a load in a turn counts. */
function countPromptLoads(rows: Summary["rows"], results: Results): Summary["rows"] {
  const records = results.records.map((run) => ({
    ...run,
    moment_turn: run.moment_turn === null ? null : run.moment_turn + 1,
    skills: run.skills.map((load) => ({ ...load, turn: load.turn + 1 })),
  }));
  const shifted = summarize({ ...results, records }).rows;
  return rows.map((row, index) => ({ ...row, confusion: shifted[index]?.confusion ?? row.confusion }));
}

function compareEvenedRuns(hypotheses: readonly Hypothesis[], manifest: Manifest, runsIn: RunsIn): Comparison[] {
  const drafts = hypotheses.flatMap((hypothesis) =>
    selectCells(hypothesis, manifest).map(({ host, cells }) => {
      const pairs = findPairs(hypothesis, cells, runsIn);
      const byCell = new Map(pairs.map((pair) => [JSON.stringify([pair.case, pair.host]), pair]));
      const draftWith = (choose: (runs: MeasuredRun[], pair: HostPair) => MeasuredRun[]): DraftComparison =>
        draftComparison(hypothesis, host, cells, (cell) => {
          const pair = byCell.get(JSON.stringify([cell.case, cell.host]));
          return pair ? choose(cell.arm === hypothesis.arm ? pair.arm : pair.over, pair) : [];
        });
      const [lone, second] = pairs;
      if (lone && !second) return draftLoneCase(hypothesis, lone, draftWith);
      const draw = (runs: MeasuredRun[], { arm, over, key }: HostPair): MeasuredRun[] =>
        shuffle(runs, makeRandom("even", manifest.trial.seed, key)).slice(0, Math.min(arm.length, over.length));
      return { ...draftWith(draw), dropped: sum(pairs.map(({ arm, over }) => Math.abs(arm.length - over.length))) };
    }),
  );
  return concludeComparisons(drafts);
}

/** The measured runs of one case on one host. `key` is the key of the arm's cell, which seeds the draw. */
type HostPair = Pair<MeasuredRun[]> & Pick<PlannedCell, "case" | "host" | "key">;

function findPairs({ arm, over, measure }: Hypothesis, cells: readonly PlannedCell[], runsIn: RunsIn): HostPair[] {
  const measured = (cell: PlannedCell, name: string): MeasuredRun[] =>
    keepMeasured(measure, runsIn({ ...cell, arm: name }));
  return cells
    .filter((cell) => cell.arm === arm)
    .map((cell) => ({ ...cell, arm: measured(cell, arm), over: measured(cell, over) }))
    .filter((pair) => Math.min(pair.arm.length, pair.over.length) >= countRunsNeeded(measure));
}

/** Under the first rules a lone case keeps all its runs, and is tested as if its repeats were even. */
function draftLoneCase(
  { measure, alternative }: Hypothesis,
  { arm, over }: HostPair,
  draftWith: (choose: (runs: MeasuredRun[]) => MeasuredRun[]) => DraftComparison,
): DraftComparison {
  if (AMOUNTS.includes(measure)) {
    // Copies of the runs make the repeats even, and leave each arm's means as they are.
    const common = leastCommonMultiple(arm.length, over.length);
    return draftWith((runs) => Array.from({ length: common }, (_, index) => runs[index % runs.length] as MeasuredRun));
  }
  const draft = draftWith((runs) => runs);
  if (draft.test === "fisher") return draft;
  // Each arm's pass@k or pass^k stands in for the rate of one run.
  const pair = { arm: { hits: draft.values.arm ?? 0, runs: 1 }, over: { hits: draft.values.over ?? 0, runs: 1 } };
  const { p, p_floor, interval, standard_error } = compareRates([pair], alternative, computeHitRate);
  return { ...draft, p, p_floor, interval, standard_error, grain: 1 / arm.length };
}
