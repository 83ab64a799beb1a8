// How two arms differ, paired by case. docs/statistics.md gives the reasons for each method.
import { sum } from "../model/lists.ts";
import { mean, spread, t95, Z } from "./distributions.ts";
import { fisher } from "./fisher.ts";
import { type Interval, rateIn, type Tally, wilson } from "./rate.ts";
import { ALPHA, type Alternative, leastMultiple, signFlip, type Test } from "./sign-flip.ts";

/** One case in both arms. */
export interface Pair<T> {
  arm: T;
  over: T;
}

export interface Effect extends Test {
  /** `points`: a difference of rates. `ratio`: of amounts, less 1, so that 0 is no effect in both. */
  scale: "points" | "ratio";
  /** `fisher` speaks for one prompt only. */
  test: "sign-flip" | "fisher";
  /** Cases in which the arm's value is higher, the same and lower. */
  higher: number;
  same: number;
  lower: number;
  values: Pair<number | null>;
  difference: number | null;
  /** 95%. An end at zero is open if `excludes_zero`. */
  interval: Interval | null;
  excludes_zero: boolean;
  /** Of the difference, or of the ratio's logarithm. */
  standard_error: number | null;
  /** By how much one run moves a case's rate. 0 for amounts. */
  grain: number;
}

/** Amounts, and rates with no small common denominator, are tested in these steps. */
const GRID = 10_000;

/** Each case must have as many runs in one arm as in the other. `statistic` takes the place of its rate. */
export function compareRates(
  pairs: readonly Pair<Tally>[],
  alternative: Alternative,
  statistic?: (tally: Tally) => number,
): Effect {
  const [only] = pairs;
  if (only && pairs.length === 1 && !statistic) return compareLoneCase(only, alternative);
  const valueIn = statistic ?? rateIn;
  const differences = pairs.map(({ arm, over }) => valueIn(arm) - valueIn(over));
  const common = pairs.reduce((least, { arm: { runs } }) => (least > GRID ? least : leastMultiple(least, runs)), 1);
  // Two made-up cases keep a few that all agree from giving an interval of no width.
  const padded = [...differences, 1, -1];
  const [centre, error] = [mean(padded), Math.sqrt(spread(padded)) / padded.length];
  const estimate = {
    values: { arm: mean(pairs.map(({ arm }) => valueIn(arm))), over: mean(pairs.map(({ over }) => valueIn(over))) },
    difference: mean(differences),
    interval: [Math.max(-1, centre - Z * error), Math.min(1, centre + Z * error)] satisfies Interval,
    standard_error: error,
    grain: mean(pairs.map(({ arm }) => 1 / arm.runs)),
  };
  return tested("points", inSteps(differences, statistic ? GRID : common), alternative, estimate);
}

/** One case cannot be paired, so its runs are the units. The interval is Newcombe's. */
function compareLoneCase({ arm, over }: Pair<Tally>, alternative: Alternative): Effect {
  const [a, b] = [rateIn(arm), rateIn(over)];
  const [[aLow, aHigh], [bLow, bHigh]] = [wilson(arm), wilson(over)];
  const interval: Interval = [a - b - Math.hypot(a - aLow, bHigh - b), a - b + Math.hypot(aHigh - a, b - bLow)];
  return {
    ...{ scale: "points", test: "fisher", values: { arm: a, over: b }, difference: a - b },
    ...signsOf([a - b]),
    ...fisher(arm, over, alternative),
    ...agreeing(interval, a - b, fisher(arm, over, "two-sided").p),
    standard_error: Math.sqrt(1 / arm.runs + 1 / over.runs) / 2,
    grain: 1 / arm.runs,
  };
}

/** Each case's mean amount in each arm, above zero. */
export function compareAmounts(pairs: readonly Pair<number>[], alternative: Alternative): Effect {
  const logs = pairs.map(({ arm, over }) => Math.log(arm / over));
  const error = pairs.length > 1 ? Math.sqrt(spread(logs) / (logs.length - 1) / logs.length) : null;
  const values = { arm: mean(pairs.map(({ arm }) => arm)), over: mean(pairs.map(({ over }) => over)) };
  return tested("ratio", inSteps(logs, GRID), alternative, {
    values,
    ...ratioEstimate(mean(logs), error, pairs.length),
  });
}

/** A case's mean cost and its pass rate. */
export interface Yield {
  cost: number;
  passes: number;
}

export function compareCostPerPass(pairs: readonly Pair<Yield>[], alternative: Alternative): Effect {
  const totalOf = (side: keyof Pair<Yield>): Yield => ({
    cost: sum(pairs.map((pair) => pair[side].cost)),
    passes: sum(pairs.map((pair) => pair[side].passes)),
  });
  const [arm, over] = [totalOf("arm"), totalOf("over")];
  const perPass = ({ cost, passes }: Yield, less: Yield = { cost: 0, passes: 0 }): number =>
    passes - less.passes > 1e-9 ? (cost - less.cost) / (passes - less.passes) : Number.NaN;
  const without = pairs.map((pair) => Math.log(perPass(arm, pair.arm) / perPass(over, pair.over)));
  const error = Math.sqrt((spread(without) * (pairs.length - 1)) / pairs.length);
  const known = (value: number): number | null => (Number.isFinite(value) ? value : null);
  // What a case cost beyond the worth of its passes. That worth is both arms', so swapping them only flips the sign.
  const worth = known((arm.cost + over.cost) / (arm.passes + over.passes)) ?? 0;
  const excess = pairs.map((pair) => pair.arm.cost - pair.over.cost - worth * (pair.arm.passes - pair.over.passes));
  const steps = worth > 0 ? inSteps(excess, GRID / worth) : pairs.map(() => 0);
  const values = { arm: known(perPass(arm)), over: known(perPass(over)) };
  const estimate = ratioEstimate(known(Math.log(perPass(arm) / perPass(over))), known(error), pairs.length);
  return tested("ratio", steps, alternative, { values, ...estimate });
}

type Estimate = Pick<Effect, "values" | "difference" | "interval" | "standard_error" | "grain">;

function ratioEstimate(log: number | null, error: number | null, cases: number): Omit<Estimate, "values"> {
  if (log === null || error === null)
    return { difference: log === null ? null : Math.expm1(log), interval: null, standard_error: null, grain: 0 };
  const half = t95(cases - 1) * error;
  return {
    difference: Math.expm1(log),
    interval: [Math.expm1(log - half), Math.expm1(log + half)],
    grain: 0,
    standard_error: error,
  };
}

const inSteps = (values: readonly number[], steps: number): number[] =>
  values.map((value) => Math.sign(value) * Math.round(Math.abs(value) * steps));

function tested(
  scale: Effect["scale"],
  steps: readonly number[],
  alternative: Alternative,
  estimate: Estimate,
): Effect {
  const test = signFlip(steps, alternative);
  const { interval, difference } = estimate;
  const twoSided = alternative === "two-sided" ? test : signFlip(steps, "two-sided");
  const agreed =
    interval && difference !== null ? agreeing(interval, difference, twoSided.p) : { excludes_zero: false };
  return { scale, test: "sign-flip", ...signsOf(steps), ...estimate, ...test, ...agreed };
}

function signsOf(differences: readonly number[]): Pick<Effect, "higher" | "same" | "lower"> {
  const having = (sign: number): number => differences.filter((one) => Math.sign(one) === sign).length;
  return { higher: having(1), same: having(0), lower: having(-1) };
}

/** The interval holds the difference that was seen, and says of zero what the test says. */
function agreeing([from, to]: Interval, difference: number, p: number): Pick<Effect, "interval" | "excludes_zero"> {
  const [low, high] = [Math.min(from, difference), Math.max(to, difference)];
  if (p > ALPHA) return { interval: [Math.min(low, 0), Math.max(high, 0)], excludes_zero: false };
  return { interval: difference > 0 ? [Math.max(low, 0), high] : [low, Math.min(high, 0)], excludes_zero: true };
}
