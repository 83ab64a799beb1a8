// The largest and the smallest difference of rates that a paired comparison leaves open.
import { findZ } from "./distributions.ts";
import type { Effect } from "./effect.ts";
import { ALPHA } from "./sign-flip.ts";

/**
 * The normal bounds are one-sided, at 99%. The 95% interval will not do: where a skill decides one case in ten and
 * leaves the others alone, its end falls under 10 points in up to 7% of trials.
 */
const Z_99 = 2.3263478740408408;

/** With fewer cases, no two-sided test can be significant, and a bound misses in up to 6% of trials. */
export const FEWEST_CASES = 6;

type Estimate = Pick<Effect, "difference" | "interval" | "standard_error"> &
  Record<"better" | "same" | "worse", number>;

/** Null if too few cases were measured. */
export function boundDifference(effect: Estimate): { low: number; high: number } | null {
  const { difference, interval, standard_error: error, better, same, worse } = effect;
  const cases = better + same + worse;
  if (difference === null || !interval || error === null || cases < FEWEST_CASES) return null;
  // The centre is the mean with the two made-up cases, +1 and -1, that the standard error includes.
  const centre = (difference * cases) / (cases + 2);
  // A case gains at most 1, so under a mean gain of d, no case is better with a chance of at most (1 - d)^cases.
  const exact = 1 - ALPHA ** (1 / cases);
  const gain = Math.min(centre + Z_99 * error, better === 0 ? exact : 1);
  const loss = Math.min(Z_99 * error - centre, worse === 0 ? exact : 1);
  return { low: Math.min(interval[0], -loss), high: Math.max(interval[1], gain) };
}

/** The fewest tied cases with which the upper bound is under `margin`. `level` is that of the comparison's interval. */
export function countTiedCasesNeeded(margin: number, level = ALPHA): number {
  const forExactBound = Math.floor(Math.log(ALPHA) / Math.log(1 - margin)) + 1;
  return Math.max(forExactBound, Math.floor((findZ(level) * Math.SQRT2) / margin) - 1);
}
