// Defines each measure (trigger, pass, tokens and so on): its value in one run, in one case, and over cases.
import { AMOUNTS, PASS_K } from "../model/measure.ts";
import type { RunRecord, Verdict } from "../model/record.ts";
import { mean } from "../stats/distributions.ts";
import {
  averageAmounts,
  averageYields,
  compareAmounts,
  compareCostPerPass,
  comparePooledRates,
  type Effect,
  type Pair,
  type Yield,
} from "../stats/effect.ts";
import { allOfK, anyOfK, computeHitRate, estimateRate, type Rate, type Tally } from "../stats/rate.ts";
import type { Alternative } from "../stats/sign-flip.ts";
import { groupByValue, stableSum } from "../util/lists.ts";

const POSITIVE: Verdict[] = ["fired", "partial", "late", "missed", "loaded-no-moment", "missed-no-moment"];

/** The fields of a record that measures and comparisons read. */
export type MeasuredRun = Pick<
  RunRecord,
  | "case"
  | "batch"
  | "model"
  | "reused"
  | "blocked"
  | "unmatched"
  | "host_version"
  | "status"
  | "stopped_early"
  | "should_trigger"
  | "trigger"
  | "loaded"
  | "pass"
  | "hard_pass"
  | "false_claim"
  | "checks"
  | "observed"
  | "usage"
  | "usage_complete"
  | "cost_usd"
  | "seconds"
> & { id?: string; repeat?: number };

/** Makes up a run in which a rate measure has the value `hit`. It stands for a count in a CSV, or an unmeasured run. */
export function makeRun(measure: string, hit: boolean): MeasuredRun {
  return {
    ...{ case: "", batch: 0, host_version: "", status: "ok", stopped_early: false, should_trigger: null },
    ...{ pass: hit, hard_pass: hit, false_claim: hit, loaded: hit, observed: { [measure]: hit }, checks: [] },
    trigger: measure === "clean" ? (hit ? "clean" : "misfired") : hit ? "fired" : "missed",
    ...{ usage: null, usage_complete: false, cost_usd: null, seconds: 0, model: null },
  };
}

type Reader = (record: MeasuredRun) => boolean | number | null;

const readVerdict =
  (hits: Verdict[], measured: Verdict[]): Reader =>
  ({ trigger }) =>
    trigger && measured.includes(trigger) ? hits.includes(trigger) : null;

const loadedInTime = readVerdict(["fired", "partial"], POSITIVE);
/** A run that was stopped early may have been about to load the skill. */
const loadedAtAnyTime: Reader = ({ loaded, stopped_early }) => (stopped_early && !loaded ? null : loaded);
const isMetered = ({ stopped_early, usage_complete }: MeasuredRun): boolean => usage_complete && !stopped_early;
// An amount of zero is one that was not reported, and it has no logarithm.
const usd: Reader = (run) => (isMetered(run) && run.cost_usd) || null;

const BUILT_IN = new Map<string, Reader>([
  ["trigger", readVerdict(["fired"], POSITIVE)],
  ["loaded", (run) => (run.should_trigger === null ? loadedAtAnyTime(run) : loadedInTime(run))],
  ["clean", readVerdict(["clean"], ["clean", "misfired"])],
  ["pass", ({ pass }) => pass],
  ["hard_pass", ({ hard_pass }) => hard_pass],
  ["false_claim", ({ false_claim }) => false_claim],
  ["tokens", (run) => (isMetered(run) && run.usage && run.usage.input + run.usage.output) || null],
  ["seconds", (run) => (!run.stopped_early && run.seconds) || null],
  ["usd", usd],
  ["cost_per_pass", (run) => (run.pass === null ? null : usd(run))],
]);

/** The measure that is counted to get this one: `pass` for pass@k and pass^k, and otherwise the measure itself. */
export const findBaseMeasure = (measure: string): string => (PASS_K.test(measure) ? "pass" : measure);

/** A run's value of a measure, check or observation. Null if unmeasured, so errors and unknowns are in no rate. */
export function readMeasure(measure: string, run: MeasuredRun): boolean | number | null {
  if (run.status === "error") return null;
  const builtIn = BUILT_IN.get(measure);
  if (builtIn) return builtIn(run);
  if (Object.hasOwn(run.observed, measure)) return run.observed[measure] ?? null;
  return PASS_K.test(measure) ? run.pass : (run.checks.find(({ name }) => name === measure)?.pass ?? null);
}

/** The run was stopped at its moment with no load. So the skill was not loaded in time, but might have been later. */
export const wasStoppedUnloaded = ({ trigger, stopped_early }: MeasuredRun): boolean =>
  stopped_early && trigger === "missed";

/** The caveat that is shown beside a figure for `loaded` that counts such a run. */
export const LOADED_IN_TIME =
  "In a positive case, loaded means loaded in time: a run that was stopped at its moment may have been about to load.";

export function keepMeasured(measure: string, runs: readonly MeasuredRun[]): MeasuredRun[] {
  return runs.filter((run) => readMeasure(measure, run) !== null);
}

export function tallyRuns(measure: string, runs: readonly MeasuredRun[]): Tally {
  const tally = { hits: 0, runs: 0 };
  for (const run of runs) {
    const value = readMeasure(measure, run);
    if (value !== null) tally.runs++;
    if (value) tally.hits++;
  }
  return tally;
}

/** The measured runs that a case needs to have a value. */
export const countRunsNeeded = (measure: string): number => Number(PASS_K.exec(measure)?.[2] ?? 1);

function findStatistic(measure: string): ((tally: Tally) => number) | undefined {
  const [mark, k] = [PASS_K.exec(measure)?.[1], countRunsNeeded(measure)];
  return mark && k > 1 ? (tally) => (mark === "@" ? anyOfK : allOfK)(tally, k) : undefined;
}

const grouped = new WeakMap<readonly MeasuredRun[], MeasuredRun[][]>();

/** The groups are cached, since dozens of measures are computed from one row's runs. */
function groupByCase(runs: readonly MeasuredRun[]): readonly MeasuredRun[][] {
  const groups = grouped.get(runs) ?? [...groupByValue(runs, (run) => run.case).values()];
  grouped.set(runs, groups);
  return groups;
}

export function computeRate(measure: string, runs: readonly MeasuredRun[]): Rate {
  const [basis, needed] = [findBaseMeasure(measure), countRunsNeeded(measure)];
  const tallies = groupByCase(runs).map((own) => tallyRuns(basis, own));
  const usable = tallies.filter((tally) => tally.runs >= needed);
  return estimateRate(usable, findStatistic(measure));
}

const listAmounts = (measure: string, runs: readonly MeasuredRun[]): number[] =>
  runs.map((run) => Number(readMeasure(measure, run)));

const averageAmount = (measure: string, runs: readonly MeasuredRun[]): number => mean(listAmounts(measure, runs));

const averageYield = (runs: readonly MeasuredRun[]): Yield => ({
  cost: averageAmount("usd", runs),
  passes: averageAmount("pass", runs),
});

/** The mean over cases, each with the same weight however many runs it has. Null if no run was measured. */
export function averageOverCases(measure: string, runs: readonly MeasuredRun[]): number | null {
  if (!AMOUNTS.includes(measure)) return computeRate(measure, runs).rate;
  const cases = groupByCase(keepMeasured(measure, runs));
  if (cases.length === 0) return null;
  if (measure !== "cost_per_pass") return mean(cases.map((own) => averageAmount(measure, own)));
  const yields = cases.map(averageYield);
  const passes = stableSum(yields.map((own) => own.passes));
  return passes > 0 ? stableSum(yields.map(({ cost }) => cost)) / passes : null;
}

/** `cases` has, for each case, its measured runs: a pair for each host. */
export function estimateEffect(
  measure: string,
  cases: readonly Pair<MeasuredRun[]>[][],
  alternative: Alternative,
  level?: number,
  isPairwise = false,
): Effect {
  const mapSides = <T>(valueIn: (runs: MeasuredRun[]) => T): Pair<T>[][] =>
    cases.map((hosts) => hosts.map(({ arm, over }) => ({ arm: valueIn(arm), over: valueIn(over) })));
  if (measure === "cost_per_pass")
    return compareCostPerPass(
      mapSides((runs) => runs.map((run) => averageYield([run]))).map(averageYields),
      alternative,
      level,
    );
  if (AMOUNTS.includes(measure))
    return compareAmounts(mapSides((runs) => listAmounts(measure, runs)).map(averageAmounts), alternative, level);
  const tallies = mapSides((runs) => tallyRuns(measure, runs));
  // One arm's win is the other's loss, and the methods for a lone case would count that as two pieces of evidence.
  if (isPairwise && cases.length === 1)
    return { ...comparePooledRates(tallies, alternative, { statistic: computeHitRate }), interval: null };
  return comparePooledRates(tallies, alternative, { statistic: findStatistic(measure), level });
}
