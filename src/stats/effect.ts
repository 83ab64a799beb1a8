// Estimates and tests how two arms differ, paired by case. docs/reference/statistics.md gives the reasons for each
// method.
import { distinct, stableSum, sum } from "../util/lists.ts";
import { convolve, findT, findZ, hypergeometric, mean, sumSquares } from "./distributions.ts";
import { computeHitRate, type Interval, type Tally, wilson } from "./rate.ts";
import { ALPHA, type Alternative, leastCommonMultiple, type Significance, testSignFlip } from "./sign-flip.ts";
import {
  type CaseDifference,
  evenDifference,
  type HostSample,
  unevenDifference,
  type Variation,
  varyLogMean,
  varyMean,
  varyStatistic,
} from "./uneven.ts";

/** A value for each side of a comparison: `arm`, and the arm that it is compared with, `over`. */
export interface Pair<T> {
  arm: T;
  over: T;
}

export interface Effect extends Significance {
  /** `points` is a difference of rates. `ratio` is a ratio of amounts minus 1, so 0 means no effect on both scales. */
  scale: "points" | "ratio";
  /** `fisher` is the test of a single case, so its result holds for that prompt only. */
  test: "sign-flip" | "fisher";
  /** Cases in which the arm's value is higher, the same and lower. */
  higher: number;
  same: number;
  lower: number;
  values: Pair<number | null>;
  difference: number | null;
  /** The 95% interval. If `excludes_zero` is true, an end at zero is open. */
  interval: Interval | null;
  excludes_zero: boolean;
  /** The standard error of the difference, or of the ratio's logarithm. */
  standard_error: number | null;
  /** By how much one run of the smaller arm moves a case's rate. 0 for amounts. */
  grain: number;
}

/** The test needs whole numbers. Amounts, and rates with no small common denominator, get this many steps per 1. */
const STEPS_PER_UNIT = 10_000;

/** Uneven rates fall between the steps of the smaller arm's runs, so the test divides each of those into this many. */
const FINER = 60;

/** Compares rates on one host. If `statistic` is given, such as pass@k, it replaces each case's rate. */
export function compareRates(
  pairs: readonly Pair<Tally>[],
  alternative: Alternative,
  statistic?: (tally: Tally) => number,
): Effect {
  const cases = pairs.map((pair) => [pair]);
  return comparePooledRates(cases, alternative, { statistic });
}

export interface Pooling {
  /** Replaces each case's rate, as pass@k does. */
  statistic?: (tally: Tally) => number;
  /** Whether a case's hosts have equal weights. Otherwise a host's weight is its number of runs in the smaller arm. */
  hostsAlike?: boolean;
  /** The chance that the interval misses. A look of a sequential test has less than the usual 5%. */
  level?: number;
}

/** Each case has a pair per host. A host has the same weight in both arms, so it cannot be mistaken for an effect. */
export function comparePooledRates(
  cases: readonly (readonly Pair<Tally>[])[],
  alternative: Alternative,
  { statistic, hostsAlike = false, level = ALPHA }: Pooling = {},
): Effect {
  const [only] = cases;
  if (only && cases.length === 1 && !statistic) return compareLoneCase(only, alternative, level);
  const rated = cases.map((hosts) => rateCase(hosts, statistic, hostsAlike));
  const differences = rated.map(({ difference }) => difference);
  const common = distinct(rated.map(({ runs }) => runs))
    .sort((a, b) => a - b)
    .reduce((least, runs) => (least > STEPS_PER_UNIT ? least : leastCommonMultiple(least, runs)), 1);
  const finer = cases.every((hosts) => hosts.every(isEven)) ? 1 : Math.min(FINER, Math.ceil(STEPS_PER_UNIT / common));
  // Adding two made-up cases keeps the interval from having no width when a few cases all agree.
  const padded = [...differences, 1, -1];
  const [centre, error] = [mean(padded), Math.sqrt(sumSquares(padded) + sumVariances(rated)) / padded.length];
  const half = findZ(level) * error;
  const estimate = {
    values: { arm: mean(rated.map(({ arm }) => arm)), over: mean(rated.map(({ over }) => over)) },
    difference: mean(differences),
    interval: [Math.max(-1, centre - half), Math.min(1, centre + half)] satisfies Interval,
    standard_error: error,
    grain: mean(rated.map(({ runs }) => 1 / runs)),
  };
  return testEstimate(
    "points",
    { cases: rated, steps: statistic ? STEPS_PER_UNIT : common * finer, level },
    alternative,
    estimate,
  );
}

const sumVariances = (cases: readonly CaseDifference[]): number => stableSum(cases.map(({ variance }) => variance));

const isEven = ({ arm, over }: Pair<Tally>): boolean => arm.runs === over.runs;
const fewerRuns = ({ arm, over }: Pair<Tally>): number => Math.min(arm.runs, over.runs);

const mapPair = <T, U>({ arm, over }: Pair<T>, change: (side: T) => U): Pair<U> => ({
  arm: change(arm),
  over: change(over),
});

/** One case's value in each arm. `runs` is the denominator that those values have where the repeats are even. */
function rateCase(
  hosts: readonly Pair<Tally>[],
  statistic: Pooling["statistic"],
  hostsAlike: boolean,
): Pair<number> & CaseDifference & { runs: number } {
  const alike = hostsAlike ? hosts.map(fewerRuns).reduce(leastCommonMultiple) : null;
  const weights = hosts.map((host) => alike ?? fewerRuns(host));
  const runs = sum(weights);
  if (hosts.every(isEven)) {
    const valueIn = (side: keyof Pair<Tally>): number => {
      const hits = sum(hosts.map((host, index) => (host[side].hits * (weights[index] as number)) / host[side].runs));
      return (statistic ?? computeHitRate)({ hits, runs });
    };
    const [arm, over] = [valueIn("arm"), valueIn("over")];
    return { arm, over, runs, ...evenDifference(arm - over) };
  }
  const outcomes = hosts.map((host) =>
    mapPair(host, (own) => new Array<number>(own.runs).fill(0).fill(1, 0, own.hits)),
  );
  const vary = (samples: HostSample[]): Variation =>
    statistic && !hostsAlike ? varyStatistic(samples, statistic) : varyMean(samples);
  const { arm, over } = mapPair(buildSamples(outcomes, weights), vary);
  return { arm: arm.mean, over: over.mean, runs, ...unevenDifference(arm, over) };
}

/** One case's runs: a pair for each of its hosts. */
export type CaseRuns<T> = readonly Pair<readonly T[]>[];

const subsetSize = ({ arm, over }: Pair<readonly unknown[]>): number => Math.min(arm.length, over.length);

function buildSamples(hosts: CaseRuns<number>, weights: readonly number[] = hosts.map(subsetSize)): Pair<HostSample[]> {
  const buildSide = (side: keyof Pair<unknown>): HostSample[] =>
    hosts.map((host, index) => ({
      values: host[side],
      size: subsetSize(host),
      share: (weights[index] as number) / sum(weights),
    }));
  return { arm: buildSide("arm"), over: buildSide("over") };
}

/** A single case gives only one pair, so its runs are the units of the test. The interval is Newcombe's. */
function compareLoneCase(hosts: readonly Pair<Tally>[], alternative: Alternative, level: number): Effect {
  const addUp = (side: keyof Pair<Tally>): Tally => ({
    hits: sum(hosts.map((host) => host[side].hits)),
    runs: sum(hosts.map((host) => host[side].runs)),
  });
  // Where the arms' runs are spread differently over the hosts, adding them up would mistake a host for an effect.
  const canAddUp = hosts.length === 1 || hosts.every(isEven);
  const { arm, over } = canAddUp ? { arm: addUp("arm"), over: addUp("over") } : weighHosts(hosts);
  const strata = canAddUp ? [{ arm, over }] : hosts;
  const [a, b] = [computeHitRate(arm), computeHitRate(over)];
  const difference = Math.abs(a - b) < 1e-12 ? 0 : a - b;
  const [[aLow, aHigh], [bLow, bHigh]] = [wilson(arm, findZ(level)), wilson(over, findZ(level))];
  const interval: Interval = [a - b - Math.hypot(a - aLow, bHigh - b), a - b + Math.hypot(aHigh - a, b - bLow)];
  return {
    ...{ scale: "points", test: "fisher", values: { arm: a, over: b }, difference },
    ...countSigns([difference]),
    ...stratifiedFisher(strata, alternative),
    ...alignWithTest(interval, difference, stratifiedFisher(strata, "two-sided").p <= level),
    standard_error: Math.sqrt(1 / arm.runs + 1 / over.runs) / 2,
    grain: 1 / arm.runs,
  };
}

/** Each arm's rate under Mantel and Haenszel's weights, as a tally of the number of runs that would be as precise. */
function weighHosts(hosts: readonly Pair<Tally>[]): Pair<Tally> {
  const weighHost = ({ arm, over }: Pair<Tally>): number => (arm.runs * over.runs) / (arm.runs + over.runs);
  const total = stableSum(hosts.map(weighHost));
  const weigh = (side: keyof Pair<Tally>): Tally => {
    const rate = stableSum(hosts.map((host) => weighHost(host) * computeHitRate(host[side]))) / total;
    const runs = total ** 2 / stableSum(hosts.map((host) => weighHost(host) ** 2 / host[side].runs));
    return { hits: Math.min(1, rate) * runs, runs };
  };
  return { arm: weigh("arm"), over: weigh("over") };
}

/** A case's mean in each arm. Where its repeats are uneven the means are not enough, so it keeps its runs too. */
export type Means<T> = Pair<T> & { uneven?: CaseRuns<T> };

function averageRuns<T>(hosts: CaseRuns<T>, amountIn: (run: T) => number): Pair<number> {
  const samples = buildSamples(hosts.map((host) => mapPair(host, (runs) => runs.map(amountIn))));
  return mapPair(samples, (own) => stableSum(own.map(({ values, share }) => share * mean(values))));
}

const keepIfUneven = <T>(hosts: CaseRuns<T>): CaseRuns<T> | undefined =>
  hosts.some(({ arm, over }) => arm.length !== over.length) ? hosts : undefined;

export function averageAmounts(hosts: CaseRuns<number>): Means<number> {
  return { ...averageRuns(hosts, Number), uneven: keepIfUneven(hosts) };
}

/** Compares amounts by the logarithm of their ratio. Each pair is a case's mean amounts, which must be above zero. */
export function compareAmounts(pairs: readonly Means<number>[], alternative: Alternative, level = ALPHA): Effect {
  const cases = pairs.map((pair) => {
    if (!pair.uneven) return evenDifference(Math.log(pair.arm / pair.over));
    const { arm, over } = mapPair(buildSamples(pair.uneven), varyLogMean);
    return unevenDifference(arm, over);
  });
  const logs = cases.map(({ difference }) => difference);
  const variance = sumSquares(logs) / (logs.length - 1) + sumVariances(cases) / logs.length;
  const error = pairs.length > 1 ? Math.sqrt(variance / logs.length) : null;
  const values = { arm: mean(pairs.map(({ arm }) => arm)), over: mean(pairs.map(({ over }) => over)) };
  return testEstimate("ratio", { cases, steps: STEPS_PER_UNIT, level }, alternative, {
    values,
    ...estimateRatio(mean(logs), error, pairs.length, level),
  });
}

/** A case's mean cost and its pass rate, or one run's cost and whether it passed. */
export interface Yield {
  cost: number;
  passes: number;
}

export function averageYields(hosts: CaseRuns<Yield>): Means<Yield> {
  const [cost, passes] = [averageRuns(hosts, (run) => run.cost), averageRuns(hosts, (run) => run.passes)];
  return {
    arm: { cost: cost.arm, passes: passes.arm },
    over: { cost: cost.over, passes: passes.over },
    uneven: keepIfUneven(hosts),
  };
}

export function compareCostPerPass(pairs: readonly Means<Yield>[], alternative: Alternative, level = ALPHA): Effect {
  const addUp = (side: keyof Pair<Yield>): Yield => ({
    cost: stableSum(pairs.map((pair) => pair[side].cost)),
    passes: stableSum(pairs.map((pair) => pair[side].passes)),
  });
  const [arm, over] = [addUp("arm"), addUp("over")];
  const perPass = ({ cost, passes }: Yield, less: Yield = { cost: 0, passes: 0 }): number =>
    passes - less.passes > 1e-9 ? (cost - less.cost) / (passes - less.passes) : Number.NaN;
  // The standard error is the jackknife's: the ratio is worked out again with each case left out in turn.
  const leftOneOut = pairs.map((pair) => Math.log(perPass(arm, pair.arm) / perPass(over, pair.over)));
  const known = (value: number): number | null => (Number.isFinite(value) ? value : null);
  // Each case is scored as its cost minus its passes times the overall cost per pass.
  // That figure is taken over both arms, so swapping the arms only flips the sign.
  const costPerPass = known((arm.cost + over.cost) / (arm.passes + over.passes)) ?? 0;
  const cases = pairs.map((pair) => {
    if (!pair.uneven)
      return evenDifference(pair.arm.cost - pair.over.cost - costPerPass * (pair.arm.passes - pair.over.passes));
    const excess = pair.uneven.map((host) =>
      mapPair(host, (runs) => runs.map((run) => run.cost - costPerPass * run.passes)),
    );
    const varied = mapPair(buildSamples(excess), varyMean);
    return unevenDifference(varied.arm, varied.over);
  });
  // A change in a case's score moves the ratio's logarithm by that change's share of an arm's cost.
  const ofSubsets = sumVariances(cases) / (arm.cost * over.cost);
  const error = Math.sqrt((sumSquares(leftOneOut) * (pairs.length - 1)) / pairs.length + ofSubsets);
  const values = { arm: known(perPass(arm)), over: known(perPass(over)) };
  const estimate = estimateRatio(known(Math.log(perPass(arm) / perPass(over))), known(error), pairs.length, level);
  return testEstimate(
    "ratio",
    { cases, steps: costPerPass > 0 ? STEPS_PER_UNIT / costPerPass : 0, level },
    alternative,
    {
      values,
      ...estimate,
    },
  );
}

type Estimate = Pick<Effect, "values" | "difference" | "interval" | "standard_error" | "grain">;

function estimateRatio(
  log: number | null,
  error: number | null,
  cases: number,
  level: number,
): Omit<Estimate, "values"> {
  if (log === null || error === null)
    return { difference: log === null ? null : Math.expm1(log), interval: null, standard_error: null, grain: 0 };
  const half = findT(cases - 1, level) * error;
  return {
    difference: Math.expm1(log),
    interval: [Math.expm1(log - half), Math.expm1(log + half)],
    grain: 0,
    standard_error: error,
  };
}

/** Adds the sign-flip test to an estimate. `steps` is the number of whole steps in a difference of 1. */
function testEstimate(
  scale: Effect["scale"],
  { cases, steps, level }: { cases: readonly CaseDifference[]; steps: number; level: number },
  alternative: Alternative,
  estimate: Estimate,
): Effect {
  const sizes = cases.map(
    ({ difference, opposite }) => Math.sign(difference) * Math.round(((Math.abs(difference) + opposite) / 2) * steps),
  );
  // The chance that each case falls the other way is set so that its difference is zero on average.
  const flips = cases.map(({ difference, opposite }) => Math.abs(difference) / (Math.abs(difference) + opposite));
  const test = testSignFlip(sizes, alternative, flips);
  const { interval, difference } = estimate;
  const twoSided = alternative === "two-sided" ? test : testSignFlip(sizes, "two-sided", flips);
  const agreed =
    interval && difference !== null
      ? alignWithTest(interval, difference, twoSided.p <= level)
      : { excludes_zero: false };
  return { scale, test: "sign-flip", ...countSigns(sizes), ...estimate, ...test, ...agreed };
}

function countSigns(differences: readonly number[]): Pick<Effect, "higher" | "same" | "lower"> {
  const having = (sign: number): number => differences.filter((one) => Math.sign(one) === sign).length;
  return { higher: having(1), same: having(0), lower: having(-1) };
}

/** Adjusts an interval so that it holds the observed difference, and excludes zero only if the test does. */
function alignWithTest(
  [from, to]: Interval,
  difference: number,
  isSignificant: boolean,
): Pick<Effect, "interval" | "excludes_zero"> {
  const [low, high] = [Math.min(from, difference), Math.max(to, difference)];
  if (!isSignificant) return { interval: [Math.min(low, 0), Math.max(high, 0)], excludes_zero: false };
  return { interval: difference > 0 ? [Math.max(low, 0), high] : [low, Math.min(high, 0)], excludes_zero: true };
}

/** Fisher's exact test of the runs of one case in two arms. */
export function testFisher(arm: Tally, over: Tally, alternative: Alternative): Significance {
  return stratifiedFisher([{ arm, over }], alternative);
}

/** Fisher's test over several hosts, in which runs are shuffled between the arms only within their own host. */
function stratifiedFisher(hosts: readonly Pair<Tally>[], alternative: Alternative): Significance {
  const { least, chances: weights } = convolve(
    hosts.map(({ arm, over }) => hypergeometric({ hits: arm.hits + over.hits, runs: arm.runs + over.runs }, arm.runs)),
  );
  const pAt = (seen: number): number => {
    const isAsExtreme = (weight: number, step: number): boolean =>
      alternative === "two-sided"
        ? weight <= (weights[seen] ?? 0) * (1 + 1e-7)
        : alternative === "greater"
          ? step >= seen
          : step <= seen;
    return Math.max(Number.MIN_VALUE, sum(weights.filter(isAsExtreme)) / sum(weights));
  };
  const hits = sum(hosts.map(({ arm }) => arm.hits));
  return { p: pAt(hits - least), p_floor: Math.min(pAt(0), pAt(weights.length - 1)) };
}
