// The largest and the smallest difference of rates that a paired comparison leaves open.
import type { Effect } from "./effect.ts";

/**
 * Each bound is one-sided, at 99%. The 95% interval will not do: where a skill decides one case in ten and leaves the
 * others alone, its end falls under 10 points in up to 7% of trials.
 */
const Z = 2.3263478740408408;

type Estimate = Pick<Effect, "difference" | "interval" | "standard_error" | "test">;

/** Null if no case was measured, or only one, which says nothing of other prompts. */
export function boundDifference(effect: Estimate, cases: number): { low: number; high: number } | null {
  const { difference, interval, standard_error: error, test } = effect;
  if (difference === null || !interval || error === null || test === "fisher") return null;
  // The centre is the mean with the two made-up cases, +1 and -1, that the standard error includes.
  const centre = (difference * cases) / (cases + 2);
  return {
    low: Math.max(-1, Math.min(interval[0], centre - Z * error)),
    high: Math.min(1, Math.max(interval[1], centre + Z * error)),
  };
}

/** The fewest cases with which the upper bound is under `margin`, if every one of them is tied. */
export const countTiedCasesNeeded = (margin: number): number => Math.floor((Z * Math.SQRT2) / margin) - 1;
