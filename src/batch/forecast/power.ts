// Finds the smallest effect that each statistical test can show, as it is planned and with more cases or repeats.

import { tallyRuns } from "../../analysis/measures.ts";
import { AMOUNTS, type Hypothesis, isLowerBetter, PASS_K } from "../../model/measure.ts";
import type { Pair } from "../../stats/effect.ts";
import { type Assumption, findSmallestGains, findSmallestShift } from "../../stats/power.ts";
import { findLevel } from "../../stats/sequential.ts";
import { ALPHA } from "../../stats/sign-flip.ts";
import { canSimulate, countFewestCases, type PowerDesign } from "../../stats/simulate-power.ts";
import type { Cell } from "../../trial/cells.ts";
import { sum } from "../../util/lists.ts";
import type { EarlierRuns } from "./earlier.ts";
import { type PlannedTest, usesFisher } from "./tests.ts";

/** The smallest effect that one design shows 80% of the time. */
export interface Detectable {
  cases: number;
  /** The fewest repeats that any case has in an arm. */
  repeats: number;
  /** The effects come from the normal approximation, and not from a simulation of the test itself. */
  approximate: boolean;
  /** Each effect is a share, or for an amount a ratio less 1. It is null if no possible effect is large enough. */
  effects: { assumption: string; effect: number | null }[];
}

/** The power of one comparison on one host. */
export interface Reach extends Hypothesis {
  host: string | null;
  test: "sign-flip" | "fisher";
  scale: "points" | "ratio";
  /** The level that p must not exceed at the first step of Holm's correction. */
  level: number;
  /** Whether any result can be significant. */
  possible: boolean;
  basis: "assumed" | "earlier";
  /** How many earlier runs of the baseline the cases' rates come from. */
  source_runs: number;
  /** All three are null for a measure with no estimate: pass@k, pass^k, cost per pass and a pairwise question. */
  detectable: Detectable | null;
  more_cases: Detectable | null;
  more_repeats: Detectable | null;
}

/** Two assumed values for the standard deviation of an amount's logarithm between runs of one case. */
const NOISES = [0.2, 0.6];
/** How many cases one plan may simulate, counting ten more for each design. The rest are approximated, for speed. */
const MOST_SIMULATED = 160;

export function forecastPower(
  tests: readonly PlannedTest[],
  cells: readonly Cell[],
  earlier: EarlierRuns | null,
): Reach[] {
  const known = new Map<string, Detectable>();
  let simulated = 0;
  const findDetectable = (test: PlannedTest, runs: Pair<number>[], rates: number[] | null): Detectable | null => {
    const { sides, hypothesis } = test;
    const isAmount = AMOUNTS.includes(hypothesis.measure);
    if (hypothesis.pairwise) return null;
    if (runs.length === 0 || hypothesis.measure === "cost_per_pass" || PASS_K.test(hypothesis.measure)) return null;
    const level = findLastLevel(test, runs.length);
    const key = [isAmount, sides, level, runs.map(({ arm, over }) => `${arm}/${over}`), rates].join(" ");
    const stored = known.get(key);
    if (stored) return stored;
    const approximate = !canSimulate(runs) || simulated + runs.length > MOST_SIMULATED;
    if (!approximate) simulated += runs.length + 10;
    const layout = { runs, sides, level, approximate };
    const repeats = runs.reduce((least, { arm, over }) => Math.min(least, arm, over), Number.POSITIVE_INFINITY);
    const effects = isAmount ? findAmountEffects(layout, repeats) : findRateEffects(layout, rates);
    known.set(key, { cases: runs.length, repeats, approximate, effects });
    return known.get(key) ?? null;
  };

  const byKey = new Map(earlier ? cells.map((cell) => [cell.key, cell]) : []);
  // The designs as planned are worked out first, so that they are the ones that get simulated.
  const planned = tests.map((test) => {
    const baseline = earlier && findBaselineRates(test, byKey, earlier);
    return { test, baseline, own: findDetectable(test, test.runs, baseline?.rates ?? null) };
  });
  return planned.map(({ test, baseline, own }) => {
    const { hypothesis, host, runs, sides, possible } = test;
    const [level, rates] = [ALPHA / test.tests, baseline?.rates ?? null];
    const even = runs.map(({ arm, over }) => ({ arm: Math.min(arm, over), over: Math.min(arm, over) }));
    const count = runs.length > 0 ? Math.max(2 * runs.length, countFewestCases(level, sides) + 4) : 0;
    const moreCases = Array.from({ length: count }, (_, index) => even[index % even.length] as Pair<number>);
    const moreRepeats = runs.map(({ arm, over }) => ({ arm: 2 * arm, over: 2 * over }));
    return {
      ...hypothesis,
      host,
      test: usesFisher(test) ? "fisher" : "sign-flip",
      scale: AMOUNTS.includes(hypothesis.measure) ? "ratio" : "points",
      level,
      possible,
      basis: baseline ? "earlier" : "assumed",
      source_runs: baseline?.runs ?? 0,
      detectable: own,
      more_cases: findDetectable(test, moreCases, rates),
      more_repeats: findDetectable(test, moreRepeats, rates),
    };
  });
}

/** The significance level of a test after its last round. A trial that is not sequential has only one round. */
const findLastLevel = ({ rounds, sides, tests }: PlannedTest, cases: number): number =>
  findLevel({ round: rounds, rounds, cases }, sides, ALPHA / tests);

function findRateEffects(layout: PowerDesign, rates: number[] | null): Detectable["effects"] {
  const hasOneCase = layout.runs.length === 1;
  const assumptions = (rates ? [rates] : (["alike", "split"] as const)).flatMap((cases) =>
    (hasOneCase ? (["spread"] as const) : (["spread", "few"] as const)).map((gain): Assumption => ({ cases, gain })),
  );
  const effects = findSmallestGains(layout, assumptions);
  return assumptions.map(({ cases, gain }, index) => ({
    assumption: `cases ${rates ? "as earlier" : cases}, gain ${gain === "few" ? "in a few" : gain}`,
    effect: effects[index] ?? null,
  }));
}

function findAmountEffects(layout: PowerDesign, repeats: number): Detectable["effects"] {
  const shift = findSmallestShift(layout);
  return NOISES.map((noise) => ({
    assumption: `runs vary by ${noise * 100}%`,
    effect: shift && Math.expm1(shift * noise * Math.sqrt(2 / repeats)),
  }));
}

/**
 * Returns the baseline's rate in each case, if earlier results cover half of the cases. Where a fall is hoped for, the
 * rates are inverted, so that the effect is always a rise.
 */
function findBaselineRates(
  { hypothesis, cells, runs }: PlannedTest,
  byKey: ReadonlyMap<string, Cell>,
  earlier: EarlierRuns,
): { rates: number[]; runs: number } | null {
  const { measure, over, alternative } = hypothesis;
  if (AMOUNTS.includes(measure)) return null;
  const tallies = new Map<string, { hits: number; runs: number }>();
  for (const cell of cells.flatMap(({ arm, key }) => (arm === over && byKey.get(key)) || [])) {
    const [own, { hits = 0, runs: made = 0 } = {}] = [tallyRuns(measure, earlier.same(cell)), tallies.get(cell.case)];
    if (own.runs > 0) tallies.set(cell.case, { hits: hits + own.hits, runs: made + own.runs });
  }
  if (tallies.size === 0 || tallies.size < runs.length / 2) return null;
  const isFall = alternative === "less" || (alternative === "two-sided" && isLowerBetter(measure));
  // Half a hit and half a miss are added, since 0 of 3 does not mean never.
  const rates = [...tallies.values()].map((one) => ((isFall ? one.runs - one.hits : one.hits) + 0.5) / (one.runs + 1));
  rates.sort((a, b) => a - b);
  return { rates, runs: sum([...tallies.values()].map((one) => one.runs)) };
}
