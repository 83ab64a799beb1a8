// What runs say of wordings. A run that measured nothing is in no figure.
import { groupBy, sum } from "../model/lists.ts";
import { mean } from "../stats/distributions.ts";
import { compareRates, type Effect, type Pair } from "../stats/effect.ts";
import { seeded, shuffled } from "../stats/random.ts";
import { rateIn, type Tally } from "../stats/rate.ts";
import { leastMultiple } from "../stats/sign-flip.ts";
import type { Placed } from "./split.ts";

export const ORIGINAL = "original";

/** One run. */
export interface Seen {
  wording: string;
  case: string;
  host: string;
  /** A positive case fired, or a negative one misfired. Null for an error or an unknown. */
  triggered: boolean | null;
}

/** Means over cases. Null with no measured run. */
export interface Rates {
  fired: number | null;
  misfired: number | null;
}

export function tallyOf(runs: readonly Seen[]): Tally {
  const measured = runs.filter(({ triggered }) => triggered !== null);
  return { hits: measured.filter(({ triggered }) => triggered).length, runs: measured.length };
}

/** The measured runs of each case of one kind, cell by cell. Near-duplicates are one case. */
function cellsByCase(cases: readonly Placed[], runs: readonly Seen[], positive: boolean): Seen[][][] {
  const groups = new Map(cases.filter((one) => one.positive === positive).map(({ id, group }) => [id, group]));
  const measured = runs.filter((run) => run.triggered !== null && groups.has(run.case));
  return [...groupBy(measured, (run) => groups.get(run.case)).values()].map((own) => [
    ...groupBy(own, (run) => `${run.case} ${run.host}`).values(),
  ]);
}

export function ratesOf(wording: string, cases: readonly Placed[], runs: readonly Seen[]): Rates {
  const own = runs.filter((run) => run.wording === wording);
  const rate = (positive: boolean): number | null => {
    const rates = cellsByCase(cases, own, positive).map((cells) => mean(cells.map(tallyOf).map(rateIn)));
    return rates.length > 0 ? mean(rates) : null;
  };
  return { fired: rate(true), misfired: rate(false) };
}

/** The winner over the original, one-sided and paired by case. Null if no case was measured with both. */
export function contrast(
  winner: string,
  cases: readonly Placed[],
  runs: readonly Seen[],
  { positive, seed }: { positive: boolean; seed: number },
): Effect | null {
  const pairs = cellsByCase(cases, runs, positive)
    .map((cells) => cells.map((cell) => evened(cell, winner, seed)).filter(({ arm }) => arm.runs > 0))
    .filter((cells) => cells.length > 0)
    .map((cells) => ({ arm: averaged(cells.map(({ arm }) => arm)), over: averaged(cells.map(({ over }) => over)) }));
  if (pairs.length === 0) return null;
  // Left to its default, a lone case gets Fisher's test, which says nothing of other prompts.
  return compareRates(pairs, "greater", pairs.length === 1 ? rateIn : undefined);
}

/** With uneven repeats the test would not be exact. */
function evened(cell: readonly Seen[], winner: string, seed: number): Pair<Tally> {
  const [arm, over] = [cell.filter((run) => run.wording === winner), cell.filter((run) => run.wording === ORIGINAL)];
  const kept = Math.min(arm.length, over.length);
  const drawn = (own: Seen[]): Tally =>
    tallyOf(own.length === kept ? own : shuffled(own, seeded("even", seed, JSON.stringify(own[0]))).slice(0, kept));
  return { arm: drawn(arm), over: drawn(over) };
}

/** The mean of the rates, as an exact fraction: hosts count alike, however many runs they have. */
function averaged(tallies: readonly Tally[]): Tally {
  const common = tallies.reduce((least, { runs }) => leastMultiple(least, runs), 1);
  return { hits: sum(tallies.map(({ hits, runs }) => (hits * common) / runs)), runs: common * tallies.length };
}
