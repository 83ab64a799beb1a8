// Prepares for the sign-flip test a case whose arms have different numbers of runs. Any subset of the larger arm with
// the smaller arm's size makes a fair pair. Figures are taken over all such subsets, so every run counts, in any order.
import { stableSum, sum } from "../util/lists.ts";
import { convolve, hypergeometric, mean, sumSquares } from "./distributions.ts";
import type { Tally } from "./rate.ts";

/** One arm's runs of one case on one host. */
export interface HostSample {
  values: readonly number[];
  /** The size of a subset: the number of runs in the smaller arm. */
  size: number;
  /** This host's share of the case's value. The shares of a case's hosts add up to 1. */
  share: number;
}

/** How a figure varies over all the subsets. */
export interface Variation {
  mean: number;
  variance: number;
  low: number;
  high: number;
}

const ascending = (values: readonly number[]): number[] => values.toSorted((a, b) => a - b);

/** The variation of a subset's mean, with the hosts weighted by their shares. */
export function varyMean(samples: readonly HostSample[]): Variation {
  const total = (partOf: (sample: HostSample) => number): number => stableSum(samples.map(partOf));
  return {
    mean: total(({ values, share }) => share * mean(values)),
    variance: total(({ values, size, share }) =>
      size === values.length
        ? 0
        : (share ** 2 * (1 / size - 1 / values.length) * sumSquares(values)) / (values.length - 1),
    ),
    low: total(({ values, size, share }) => share * mean(ascending(values).slice(0, size))),
    high: total(({ values, size, share }) => share * mean(ascending(values).slice(-size))),
  };
}

/** The variation of a statistic, such as pass@k, of the hosts' subsets taken together. The values are 0 and 1. */
export function varyStatistic(samples: readonly HostSample[], statistic: (tally: Tally) => number): Variation {
  const runs = sum(samples.map(({ size }) => size));
  const hosts = samples.map(({ values, size }) => hypergeometric({ hits: sum(values), runs: values.length }, size));
  const { least, chances } = convolve(hosts);
  const values = chances.map((_, step) => statistic({ hits: least + step, runs }));
  const average = (valueAt: (value: number) => number): number =>
    sum(values.map((value, step) => valueAt(value) * (chances[step] as number))) / sum(chances);
  const centre = average((value) => value);
  const variance = average((value) => (value - centre) ** 2);
  return { mean: centre, variance, low: values[0] as number, high: values.at(-1) as number };
}

/**
 * The variation of the logarithm of a subset's mean. The logarithm of the whole arm's mean would not do as its centre:
 * it is higher the more runs an arm has, by 14% for five runs against one where runs vary by 60%. The variance and the
 * bounds are those of the mean of the logarithms, which is the same figure for subsets of one run.
 */
export function varyLogMean(samples: readonly HostSample[]): Variation {
  const logs = varyMean(samples.map((sample) => ({ ...sample, values: sample.values.map(Math.log) })));
  const centre = averageLogMean(samples);
  return {
    mean: centre,
    variance: logs.variance,
    low: centre + logs.low - logs.mean,
    high: centre + logs.high - logs.mean,
  };
}

/** The integral below is summed in these steps of log t, from this start. That is accurate to about ten digits. */
const INTEGRAL = { step: 0.4, from: -25 };

/**
 * There may be too many subsets to list. But log S is the integral of (exp(−t) − exp(−tS)) / t over all positive t, and
 * exp(−tS) is a product with a factor for each run, whose average over the subsets is quick to compute.
 */
function averageLogMean(samples: readonly HostSample[]): number {
  const { mean: centre, low, high } = varyMean(samples);
  if (low === high) return Math.log(centre);
  const hosts = samples.map(({ values, size, share }) => ({
    size,
    parts: ascending(values).map((value) => (share * value) / size / centre),
  }));
  let total = 0;
  for (let t = Math.exp(INTEGRAL.from); (t * low) / centre < 40; t *= Math.exp(INTEGRAL.step)) {
    const averages = hosts.map(({ parts, size }) =>
      averageProduct(
        parts.map((part) => Math.exp(-t * part)),
        size,
      ),
    );
    total += Math.exp(-t) - ascending(averages).reduce((product, average) => product * average, 1);
  }
  return Math.log(centre) + total * INTEGRAL.step;
}

/** The average, over all the subsets of `size` factors, of their product. */
function averageProduct(factors: readonly number[], size: number): number {
  // After each factor, `averages[count]` is the answer for subsets of `count` among the factors so far.
  const averages = new Float64Array(size + 1);
  averages[0] = 1;
  for (const [index, factor] of factors.entries()) {
    const seen = index + 1;
    const fewest = Math.max(1, size - (factors.length - seen));
    for (let count = Math.min(seen, size); count >= fewest; count--) {
      const [without, including] = [averages[count] as number, factor * (averages[count - 1] as number)];
      averages[count] = ((seen - count) * without + count * including) / seen;
    }
  }
  return averages[size] as number;
}

/** One case's difference between the arms, and how large it would have been had it fallen the other way. */
export interface CaseDifference {
  difference: number;
  /** Never less than the absolute value of `difference`, and equal to it where the repeats are even. */
  opposite: number;
  /** The variance over the subsets. Intervals add it, since the larger arm shows noise that the smaller may not. */
  variance: number;
}

export const evenDifference = (difference: number): CaseDifference => ({
  difference,
  opposite: Math.abs(difference),
  variance: 0,
});

/**
 * With one run against five, a lone failure is a difference of 0.2 five times in six, and otherwise a difference of 1
 * the other way. So a difference is paired with a larger and rarer opposite. The pair has a mean of zero and the
 * variance of the subsets' differences about zero, unless the opposite would then exceed every subset's difference.
 */
export function unevenDifference(arm: Variation, over: Variation): CaseDifference {
  const [difference, variance] = [arm.mean - over.mean, arm.variance + over.variance];
  const size = Math.abs(difference);
  // Equal rates, such as 1/3 and 2/6, can differ in their last digit.
  if (size < 1e-9) return { difference: 0, opposite: 0, variance };
  const largest = Math.max(size, arm.high - over.low, over.high - arm.low);
  return { difference, opposite: Math.min(largest, size + variance / size), variance };
}
