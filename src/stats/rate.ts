// A rate over cases with its 95% interval, and the pass@k and pass^k of one case.
import { sum } from "../util/lists.ts";
import { mean, sumSquares, t95, Z } from "./distributions.ts";

/** One case's measured runs. */
export interface Tally {
  hits: number;
  runs: number;
}

export const computeHitRate = ({ hits, runs }: Tally): number => hits / runs;

export type Interval = [low: number, high: number];

export interface Rate {
  hits: number;
  runs: number;
  cases: number;
  /** The mean of the cases' rates; null with no measured run. */
  rate: number | null;
  /** The 95% interval. With one case, it holds for that prompt only. */
  interval: Interval | null;
}

/** The case is the unit: repeats of one prompt are not independent evidence about other prompts. */
export function estimateRate(tallies: readonly Tally[], statistic?: (tally: Tally) => number): Rate {
  const measured = tallies.filter(({ runs }) => runs > 0);
  const hits = sum(measured.map((tally) => tally.hits));
  const runs = sum(measured.map((tally) => tally.runs));
  const counts = { hits, runs, cases: measured.length };
  if (measured.length === 0) return { ...counts, rate: null, interval: null };
  const rates = measured.map(statistic ?? computeHitRate);
  const rate = mean(rates);
  const [low, high] = measured.length === 1 && !statistic ? wilson({ hits, runs }) : paddedT(rates);
  return { ...counts, rate, interval: [Math.max(0, Math.min(low, rate)), Math.min(1, Math.max(high, rate))] };
}

export function wilson({ hits, runs }: Tally, z = Z): Interval {
  const centre = hits + z ** 2 / 2;
  const half = z * Math.sqrt((hits * (runs - hits)) / runs + z ** 2 / 4);
  return [(centre - half) / (runs + z ** 2), (centre + half) / (runs + z ** 2)];
}

/** A t interval. Two made-up cases, 0 and 1, keep it from having no width when a few cases all agree. */
function paddedT(rates: readonly number[]): Interval {
  const padded = [...rates, 0, 1];
  const centre = mean(padded);
  const half = t95(padded.length - 1) * Math.sqrt(sumSquares(padded) / (padded.length - 1) / padded.length);
  return [centre - half, centre + half];
}

/** pass^k: the chance that all of `k` runs are hits, when they are drawn from a case's runs without replacement. */
export function allOfK({ hits, runs }: Tally, k: number): number {
  let chance = 1;
  for (let drawn = 0; drawn < k; drawn++) chance *= Math.max(0, hits - drawn) / (runs - drawn);
  return chance;
}

/** pass@k: the chance that at least one of those `k` runs is a hit. */
export function anyOfK({ hits, runs }: Tally, k: number): number {
  return 1 - allOfK({ hits: runs - hits, runs }, k);
}
