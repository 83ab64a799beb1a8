// What runs say of wordings. A run that measured nothing is in no figure.
import { groupBy } from "../model/lists.ts";
import { mean } from "../stats/distributions.ts";
import { comparePooledRates, type Effect } from "../stats/effect.ts";
import { rateIn, type Tally } from "../stats/rate.ts";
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
    ...groupBy(own, (run) => [run.case, run.host]).values(),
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
  positive: boolean,
): Effect | null {
  const tallyFor = (wording: string, cell: readonly Seen[]): Tally =>
    tallyOf(cell.filter((run) => run.wording === wording));
  const pairs = cellsByCase(cases, runs, positive)
    .map((cells) => cells.map((cell) => ({ arm: tallyFor(winner, cell), over: tallyFor(ORIGINAL, cell) })))
    .map((cells) => cells.filter(({ arm, over }) => arm.runs > 0 && over.runs > 0))
    .filter((cells) => cells.length > 0);
  if (pairs.length === 0) return null;
  // Left to its default, a lone case gets Fisher's test, which says nothing of other prompts.
  return comparePooledRates(pairs, "greater", { hostsAlike: true, statistic: pairs.length === 1 ? rateIn : undefined });
}
