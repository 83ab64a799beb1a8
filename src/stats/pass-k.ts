import type { Tally } from "./rate.ts";

/** The chance that all of `k` runs are hits, when they are drawn from a case's runs with none twice: pass^k. */
export function allOfK({ hits, runs }: Tally, k: number): number {
  let chance = 1;
  for (let drawn = 0; drawn < k; drawn++) chance *= Math.max(0, hits - drawn) / (runs - drawn);
  return chance;
}

/** The chance that one of them is: pass@k. */
export function anyOfK({ hits, runs }: Tally, k: number): number {
  return 1 - allOfK({ hits: runs - hits, runs }, k);
}
