// Recomputes comparisons and gates by the first rules of analysis, so that `verify` can check bundles exported under
// them. Those rules evened a case's repeats by a seeded draw, and decided a gate on its measured runs alone.
import { type Comparison, conclude, type Draft, draftOn } from "../../analysis/comparisons.ts";
import { judgeMeasuredRuns, worstOf } from "../../analysis/gates.ts";
import { measuredIn, type Run, runsNeeded } from "../../analysis/measures.ts";
import { type RunsIn, runsByCell } from "../../analysis/pairing.ts";
import { markPlanned } from "../../analysis/registration.ts";
import type { Summary } from "../../analysis/summary.ts";
import { AMOUNTS, type Hypothesis } from "../../model/measure.ts";
import type { Manifest, PlannedCell } from "../../results/manifest.ts";
import type { Results } from "../../results/read.ts";
import { compareRates, type Pair } from "../../stats/effect.ts";
import { seeded, shuffled } from "../../stats/random.ts";
import { rateIn } from "../../stats/rate.ts";
import { leastMultiple } from "../../stats/sign-flip.ts";
import { cellsFor, hypothesesOf, hypothesisOf, isAbout } from "../../trial/hypotheses.ts";
import { sum } from "../../util/lists.ts";

export function applyFirstAnalysis(summary: Summary, { manifest, records }: Results): Summary {
  const runsIn = runsByCell(records);
  const comparisons = compareEvenedRuns(hypothesesOf(manifest), manifest, runsIn);
  const gates = summary.gates.map((gate) => {
    const cells = cellsFor(gate, manifest).find(({ host }) => host === gate.host)?.cells;
    if (!cells) return gate;
    const own = comparisons.filter((one) => isAbout(one, gate));
    const tests =
      gate.over === null || own.length > 0 ? own : compareEvenedRuns([hypothesisOf(gate)], manifest, runsIn);
    const test = tests.find(({ host }) => host === gate.host);
    const { state, value } = judgeMeasuredRuns(gate, cells.flatMap(runsIn), test);
    return { ...gate, value, state: gate.state === "incomplete" ? gate.state : state };
  });
  return {
    ...summary,
    comparisons: markPlanned(comparisons, manifest.registration),
    gates,
    gated: summary.gated === "incomplete" ? summary.gated : worstOf(gates),
  };
}

function compareEvenedRuns(hypotheses: readonly Hypothesis[], manifest: Manifest, runsIn: RunsIn): Comparison[] {
  const drafts = hypotheses.flatMap((hypothesis) =>
    cellsFor(hypothesis, manifest).map(({ host, cells }) => {
      const pairs = findPairs(hypothesis, cells, runsIn);
      const byCell = new Map(pairs.map((pair) => [JSON.stringify([pair.case, pair.host]), pair]));
      const draftWith = (choose: (runs: Run[], pair: HostPair) => Run[]): Draft =>
        draftOn(hypothesis, host, cells, (cell) => {
          const pair = byCell.get(JSON.stringify([cell.case, cell.host]));
          return pair ? choose(cell.arm === hypothesis.arm ? pair.arm : pair.over, pair) : [];
        });
      const [lone, second] = pairs;
      if (lone && !second) return draftLoneCase(hypothesis, lone, draftWith);
      const draw = (runs: Run[], { arm, over, key }: HostPair): Run[] =>
        shuffled(runs, seeded("even", manifest.trial.seed, key)).slice(0, Math.min(arm.length, over.length));
      return { ...draftWith(draw), dropped: sum(pairs.map(({ arm, over }) => Math.abs(arm.length - over.length))) };
    }),
  );
  return conclude(drafts);
}

/** The measured runs of one case on one host. `key` is the key of the arm's cell, which seeds the draw. */
type HostPair = Pair<Run[]> & Pick<PlannedCell, "case" | "host" | "key">;

function findPairs({ arm, over, measure }: Hypothesis, cells: readonly PlannedCell[], runsIn: RunsIn): HostPair[] {
  const measured = (cell: PlannedCell, name: string): Run[] => measuredIn(measure, runsIn({ ...cell, arm: name }));
  return cells
    .filter((cell) => cell.arm === arm)
    .map((cell) => ({ ...cell, arm: measured(cell, arm), over: measured(cell, over) }))
    .filter((pair) => Math.min(pair.arm.length, pair.over.length) >= runsNeeded(measure));
}

/** Under the first rules a lone case keeps all its runs, and is tested as if its repeats were even. */
function draftLoneCase(
  { measure, alternative }: Hypothesis,
  { arm, over }: HostPair,
  draftWith: (choose: (runs: Run[]) => Run[]) => Draft,
): Draft {
  if (AMOUNTS.includes(measure)) {
    // Copies of the runs make the repeats even, and leave each arm's means as they are.
    const common = leastMultiple(arm.length, over.length);
    return draftWith((runs) => Array.from({ length: common }, (_, index) => runs[index % runs.length] as Run));
  }
  const draft = draftWith((runs) => runs);
  if (draft.test === "fisher") return draft;
  // Each arm's pass@k or pass^k stands in for the rate of one run.
  const pair = { arm: { hits: draft.values.arm ?? 0, runs: 1 }, over: { hits: draft.values.over ?? 0, runs: 1 } };
  const { p, p_floor, interval, standard_error } = compareRates([pair], alternative, rateIn);
  return { ...draft, p, p_floor, interval, standard_error, grain: 1 / arm.length };
}
