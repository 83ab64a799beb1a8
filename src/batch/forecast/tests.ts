// Lists the statistical tests that a design will make, and warns of the tests and gates that no result could pass.

import { quoteNames } from "../../analysis/format.ts";
import { formatGateTitle, listAbsentHosts } from "../../analysis/gates.ts";
import { canStopEarly, countRounds } from "../../analysis/looks.ts";
import { countRunsNeeded } from "../../analysis/measures.ts";
import { AMOUNTS, type Gate, type Hypothesis, PASS_K } from "../../model/measure.ts";
import type { PlannedCell } from "../../results/manifest.ts";
import { compareRates, type Pair, testFisher } from "../../stats/effect.ts";
import { ALPHA, adjustByHolm } from "../../stats/sign-flip.ts";
import { bisect, countFewestCases } from "../../stats/simulate-power.ts";
import { type Design, isGateHypothesis, listHypotheses, selectCells } from "../../trial/hypotheses.ts";
import type { Plan } from "../../trial/plan.ts";
import { distinct, groupBy, sum } from "../../util/lists.ts";
import { clip, joinSome, plural } from "../../util/text.ts";

/** The test of one hypothesis on one host, assuming that every run gives a measurement. */
export interface PlannedTest {
  hypothesis: Hypothesis;
  host: string | null;
  cells: PlannedCell[];
  runs: Pair<number>[];
  sides: 1 | 2;
  /** How many tests its family has. */
  tests: number;
  /** The most rounds after which a sequential trial makes this test. It is 1 in any other trial. */
  rounds: number;
  /** Whether the best possible result would be significant. */
  possible: boolean;
}

export function planTests(design: Design): PlannedTest[] {
  const all = listHypotheses(design).flatMap((hypothesis) =>
    selectCells(hypothesis, design).map(({ host, cells }): PlannedTest => {
      const sides = hypothesis.alternative === "two-sided" ? 2 : 1;
      const hasLooks = design.trial.sequential && canStopEarly(hypothesis.measure, cells);
      const rounds = hasLooks ? countRounds(cells) : 1;
      return {
        hypothesis,
        host,
        cells,
        runs: countPairedRuns(hypothesis, cells),
        sides,
        tests: 1,
        rounds,
        possible: false,
      };
    }),
  );
  for (const family of groupBy(all, ({ hypothesis }) => hypothesis.family).values()) {
    const best = adjustByHolm(family.map(findSmallestP));
    for (const [index, test] of family.entries())
      Object.assign(test, { tests: family.length, possible: (best[index] ?? 1) <= ALPHA });
  }
  return all;
}

/**
 * Counts each case's runs, fewest first, so that the order of the cases changes no forecast. With several cases, both
 * arms are taken to have the smaller arm's repeats, since a forecast does not count on the other's extra runs.
 */
function countPairedRuns({ arm, over, measure }: Hypothesis | Gate, cells: readonly PlannedCell[]): Pair<number>[] {
  const name = (cell: PlannedCell): string => `${cell.host}\0${cell.case}`;
  const base = new Map(cells.filter((cell) => cell.arm === over).map((cell) => [name(cell), cell.repeats]));
  const needed = countRunsNeeded(measure);
  const pairs = cells
    .filter((cell) => cell.arm === arm)
    .map((cell) => ({ id: cell.case, arm: cell.repeats, over: base.get(name(cell)) ?? 0 }))
    .filter((pair) => Math.min(pair.arm, pair.over) >= needed);
  if (pairs.length === 1) return pairs;
  return [...groupBy(pairs, ({ id }) => id).values()]
    .map((own) => sum(own.map((pair) => Math.min(pair.arm, pair.over))))
    .sort((a, b) => a - b)
    .map((runs) => ({ arm: runs, over: runs }));
}

export const usesFisher = ({ runs, hypothesis: { measure, pairwise } }: PlannedTest): boolean =>
  runs.length === 1 && !pairwise && !AMOUNTS.includes(measure) && !PASS_K.test(measure);

function findSmallestP(test: PlannedTest): number {
  const [only] = test.runs;
  if (!only || !usesFisher(test)) return Math.min(1, test.sides * 0.5 ** test.runs.length);
  const alternative = test.sides === 2 ? "two-sided" : "greater";
  return testFisher({ hits: only.arm, runs: only.arm }, { hits: 0, runs: only.over }, alternative).p;
}

function describeShortfall(test: PlannedTest): string {
  const { runs, sides, tests, hypothesis } = test;
  const [only] = runs;
  const shared = tests > 1 ? `, since ${tests} comparisons are tested together` : "";
  if (!only) return `no case has ${plural(countRunsNeeded(hypothesis.measure), "run")} in both arms. Raise "repeats"`;
  const lack = `it has ${plural(runs.length, "case")} and needs ${countFewestCases(ALPHA / tests, sides)}${shared}`;
  if (!usesFisher(test)) return `${lack}. Add cases: repeats do not help`;
  const needed = bisect(64, (n) => findSmallestP({ ...test, runs: [{ arm: n, over: n }] }) <= ALPHA / tests);
  return `${lack}. Add cases. With ${needed} repeats it could show a difference, but for that one prompt only`;
}

/** Warns of comparisons that cannot be significant and gates that cannot pass, whatever the agents do. */
export function warnOfHopelessTests(design: Design, tests: readonly PlannedTest[]): string[] {
  const impossible = tests.filter(({ possible }) => !possible);
  const formatHosts = (own: readonly { host: string | null }[]): string => {
    const hosts = joinSome(distinct(own.map(({ host }) => host)));
    return hosts && ` on ${hosts}`;
  };
  const perTest = [...groupBy(impossible, (test) => [test.hypothesis, describeShortfall(test)]).values()].map(
    (own) => ({
      ...own[0].hypothesis,
      rest: `${formatHosts(own)}: ${describeShortfall(own[0])}`,
    }),
  );
  const hopeless = [...groupBy(perTest, ({ measure, rest }) => [measure, rest]).values()].map(
    (own) => `No result can be significant for ${formatJointTitle(own)}${own[0].rest}.`,
  );
  const gates = design.trial.gates.flatMap((gate) => {
    const [what, groups] = [`The gate "${formatGateTitle(gate)}" cannot pass`, selectCells(gate, design)];
    const absent = listAbsentHosts(gate, groups, design);
    if (absent.length > 0) return absent.map((host) => ({ what, host, why: "none of its runs is in this plan" }));
    return groups.flatMap(({ host, cells }) => {
      const test = tests.find((one) => one.host === host && isGateHypothesis(one.hypothesis, gate));
      const why =
        gate.rule === "better" ? test && !test.possible && describeShortfall(test) : findGateObstacle(gate, cells);
      return why ? [{ what, host, why }] : [];
    });
  });
  const gateGroups = [...groupBy(gates, ({ what, why }) => [what, why]).values()];
  return [...hopeless, ...gateGroups.map((own) => `${own[0].what}${formatHosts(own)}: ${own[0].why}.`)];
}

/** A run that is stopped early measures no amount, and a gate cannot pass while an amount has no bound. */
export function warnOfEarlyStops(plan: Plan): string[] {
  const stopping = new Set(plan.cells.filter(({ job }) => job.early_stop).map(({ key }) => key));
  return plan.trial.gates.flatMap((gate) => {
    if (!AMOUNTS.includes(gate.measure) || gate.rule === "at_least") return [];
    const cells = selectCells(gate, plan).flatMap((group) => group.cells);
    const cases = distinct(
      cells.filter(({ arm, key }) => arm === gate.arm && stopping.has(key)).map((cell) => cell.case),
    );
    if (cases.length === 0) return [];
    return `The gate "${formatGateTitle(gate)}" needs whole runs, and cannot pass once a run is stopped early (${joinSome(cases, 3)}). Use --no-early-stop, or leave those cases out of it with "cases" or "tags".`;
  });
}

const MEASURE_NAMES = new Map([
  ["pass", "the pass rate"],
  ["trigger", "the trigger rate"],
]);

/** Names comparisons on one measure in one phrase, such as `the pass rate of "a", "b" against "none"`. */
export function formatJointTitle(hypotheses: readonly [Hypothesis, ...Hypothesis[]]): string {
  const [{ measure }] = hypotheses;
  const pairs = [...groupBy(hypotheses, ({ over, cases, tags }) => [over, cases, tags]).values()].map((own) => {
    const [{ over, cases, tags }] = own;
    const scope = joinSome([...(cases ?? []), ...(tags ?? []).map((tag) => `tag ${tag}`)], 3);
    return `${quoteNames(own.map(({ arm }) => arm))} against "${over}"${scope && ` (${clip(scope, 40)})`}`;
  });
  return `${MEASURE_NAMES.get(measure) ?? `the measure "${measure}"`} of ${pairs.join(", and of ")}`;
}

/** With this many tied cases, any margin that a report can print can be shown, so the search ends there. */
const MOST_TIES = 4096;

function findGateObstacle(gate: Gate, cells: readonly PlannedCell[]): string | null {
  const needed = countRunsNeeded(gate.measure);
  if (cells.every(({ repeats }) => repeats < needed)) return `no case has ${plural(needed, "run")}. Raise "repeats"`;
  if (gate.rule !== "no_worse_than") return null;
  const runs = countPairedRuns(gate, cells);
  const has = `it has ${plural(runs.length, "case")}`;
  if (runs.length === 0) return "no case is in both arms";
  if (AMOUNTS.includes(gate.measure)) return runs.length < 2 ? `${has}, and an interval needs 2. Add cases` : null;
  const passes = (all: readonly Pair<number>[], base: 0 | 1): boolean => {
    const pairs = all.map(({ arm, over }) => ({
      arm: { hits: arm, runs: arm },
      over: { hits: base * over, runs: over },
    }));
    const { interval, excludes_zero } = compareRates(pairs, "two-sided");
    return excludes_zero || (interval?.[0] ?? -1) > -gate.bound;
  };
  if (passes(runs.slice(0, MOST_TIES), 1)) return null;
  const ties = bisect(MOST_TIES, (cases) => cases > 1 && passes(new Array(cases).fill({ arm: 1, over: 1 }), 1));
  const otherwise = passes(runs.slice(0, 64), 0) ? ` It could pass only if "${gate.arm}" does better.` : "";
  const need = ties
    ? `needs ${ties} to show this margin if the arms do equally well`
    : "no number of cases shows so small a margin if the arms do equally well";
  return `${has}, and ${need}.${otherwise} Add cases, or widen the margin`;
}
