import { sum } from "../model/lists.ts";
import { convolve, hypergeometric } from "./distributions.ts";
import type { Tally } from "./rate.ts";
import type { Alternative, Test } from "./sign-flip.ts";

/** Fisher's exact test of the runs of one case in two arms. */
export function fisher(arm: Tally, over: Tally, alternative: Alternative): Test {
  return stratifiedFisher([{ arm, over }], alternative);
}

/** The same test over several hosts, where runs change arms only within their own host. */
export function stratifiedFisher(hosts: readonly { arm: Tally; over: Tally }[], alternative: Alternative): Test {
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
