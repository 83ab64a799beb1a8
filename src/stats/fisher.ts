import { sum } from "../model/lists.ts";
import { logChoose } from "./distributions.ts";
import type { Tally } from "./rate.ts";
import type { Alternative, Test } from "./sign-flip.ts";

/** Fisher's exact test of the runs of one case in two arms. */
export function fisher(arm: Tally, over: Tally, alternative: Alternative): Test {
  const hits = arm.hits + over.hits;
  const [least, most] = [Math.max(0, hits - over.runs), Math.min(hits, arm.runs)];
  const weights = Array.from({ length: most - least + 1 }, (_, step) =>
    Math.exp(
      logChoose(arm.runs, least + step) +
        logChoose(over.runs, hits - least - step) -
        logChoose(arm.runs + over.runs, hits),
    ),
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
  return { p: pAt(arm.hits - least), p_floor: Math.min(pAt(0), pAt(most - least)) };
}
