// The search itself. It is pure: runs and proposals come from whoever calls it.

import { mean } from "../../stats/distributions.ts";
import { comparePooledRates, type Effect } from "../../stats/effect.ts";
import { rateIn, type Tally } from "../../stats/rate.ts";
import { ALPHA } from "../../stats/sign-flip.ts";
import { groupBy } from "../../util/lists.ts";
import type { Placed, Side } from "./split.ts";

// What runs say of wordings. A run that measured nothing is in no figure.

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
interface Rates {
  fired: number | null;
  misfired: number | null;
}

function tallyOf(runs: readonly Seen[]): Tally {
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

function ratesOf(wording: string, cases: readonly Placed[], runs: readonly Seen[]): Rates {
  const own = runs.filter((run) => run.wording === wording);
  const rate = (positive: boolean): number | null => {
    const rates = cellsByCase(cases, own, positive).map((cells) => mean(cells.map(tallyOf).map(rateIn)));
    return rates.length > 0 ? mean(rates) : null;
  };
  return { fired: rate(true), misfired: rate(false) };
}

/** The winner over the original, one-sided and paired by case. Null if no case was measured with both. */
function contrast(winner: string, cases: readonly Placed[], runs: readonly Seen[], positive: boolean): Effect | null {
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

export interface Stage {
  side: Side;
  wordings: readonly string[];
  /** In a race, the round, from 1. Null for a stage with the trial's own repeats. */
  round: number | null;
}

/** A training prompt on which the original went wrong in `wrong` of `runs` measured runs. */
export interface Lapse {
  prompt: string;
  positive: boolean;
  wrong: number;
  runs: number;
}

export interface Laboratory {
  /** Every run of the stage, those of earlier rounds too. */
  measure(stage: Stage): Promise<readonly Seen[]>;
  /** The names of the candidates that are fit to race, the preferred first. */
  propose(faults: readonly Lapse[]): Promise<readonly string[]>;
}

interface Raced extends Rates {
  wording: string;
  /** How many rounds it ran. */
  rounds: number;
}

export interface SearchResult {
  outcome: "better" | "not-better" | "no-miss" | "no-candidate" | "unmeasured";
  /** The original on the training cases. */
  baseline: Rates;
  race: Raced[];
  winner: string | null;
  /** The winner over the original, on the held-out positives and negatives. */
  trigger: Effect | null;
  misfires: Effect | null;
  misfires_rose: boolean;
  /** Held-out runs that measured nothing. */
  unknown: { original: number; winner: number };
  /** The original's positive training runs that measured nothing. */
  training_unknown?: number;
  /** What those held-out runs could change: the gain, or whether misfires rose. Until they are measured, nothing is applied. */
  undecided?: "gain" | "misfires" | null;
}

/** `thorough` goes through every stage even if the original never misses. */
export async function search(
  cases: readonly Placed[],
  laboratory: Laboratory,
  { thorough = false }: { thorough?: boolean } = {},
): Promise<SearchResult> {
  const training = cases.filter(({ side }) => side === "training");
  const first = await laboratory.measure({ side: "training", wordings: [ORIGINAL], round: null });
  const baseline = ratesOf(ORIGINAL, training, first);
  const positives = new Set(training.filter(({ positive }) => positive).map(({ id }) => id));
  const training_unknown = first.filter((run) => run.triggered === null && positives.has(run.case)).length;
  const untested = { baseline, race: [], winner: null, trigger: null, misfires: null, misfires_rose: false };
  const early = (outcome: SearchResult["outcome"]): SearchResult => ({
    outcome,
    ...untested,
    unknown: { original: 0, winner: 0 },
    training_unknown,
    undecided: null,
  });
  if (baseline.fired === null) return early("unmeasured");
  const faults = faultsIn(training, first);
  if (!thorough && !faults.some(({ positive }) => positive)) return early("no-miss");

  const { winner, race } = await runRace(await laboratory.propose(faults), training, laboratory);
  if (winner === undefined) return early("no-candidate");

  const heldOut = cases.filter(({ side }) => side === "held-out");
  const last = await laboratory.measure({ side: "held-out", wordings: [ORIGINAL, winner], round: null });
  const trigger = contrast(winner, heldOut, last, true);
  const misfires = contrast(winner, heldOut, last, false);
  const unknownIn = (name: string): number =>
    last.filter(({ wording, triggered }) => wording === name && triggered === null).length;
  // With every negative unknown, a wording that loads everywhere would pass.
  const isUnguarded = misfires === null && heldOut.some(({ positive }) => !positive);
  const outcome =
    trigger && trigger.p > ALPHA ? "not-better" : trigger === null || isUnguarded ? "unmeasured" : "better";
  /** The contrast had each unknown run of the winner triggered, or not, and each of the original's gone the other way. */
  const contrastIf = (hasTriggered: boolean, positive: boolean): Effect | null => {
    const assume = (run: Seen): Seen => ({
      ...run,
      triggered: run.triggered ?? (run.wording === winner) === hasTriggered,
    });
    return contrast(winner, heldOut, last.map(assume), positive);
  };
  const misfires_rose = hasRisen(misfires) && hasRisen(contrastIf(false, false));
  const couldRise = !misfires_rose && (hasRisen(misfires) || hasRisen(contrastIf(true, false)));
  const isGainSure = (contrastIf(false, true)?.p ?? 1) <= ALPHA;
  return {
    ...{ outcome, baseline, race, winner, trigger, misfires, misfires_rose, training_unknown },
    undecided: outcome !== "better" ? null : !isGainSure ? "gain" : couldRise ? "misfires" : null,
    unknown: { original: unknownIn(ORIGINAL), winner: unknownIn(winner) },
  };
}

/** Any rise counts. A few negatives could never make one significant. */
const hasRisen = (misfires: Effect | null): boolean => (misfires?.difference ?? 0) > 1e-9;

function faultsIn(training: readonly Placed[], seen: readonly Seen[]): Lapse[] {
  const byCase = groupBy(seen, (run) => run.case);
  return training.flatMap(({ id, prompt, positive }) => {
    const { hits, runs } = tallyOf(byCase.get(JSON.stringify(id)) ?? []);
    const wrong = positive ? runs - hits : hits;
    return wrong > 0 ? [{ prompt, positive, wrong, runs }] : [];
  });
}

/** How many run in each round. The worst third goes after each, so most runs are spent on the close contenders. */
export function fieldSizes(candidates: number): number[] {
  return candidates < 2 ? [] : [candidates, ...fieldSizes(candidates - Math.max(1, Math.floor(candidates / 3)))];
}

/** What each round adds to a cell that has so many `repeats` in the trial. */
export function repeatsInRound(repeats: number): number {
  return Math.max(1, Math.floor(repeats / 2));
}

async function runRace(
  candidates: readonly string[],
  training: readonly Placed[],
  laboratory: Laboratory,
): Promise<{ winner: string | undefined; race: Raced[] }> {
  // Rounded, so that a tie is not settled by the order of a sum.
  const scoreOf = ({ fired, misfired }: Rates): number => Math.round(((fired ?? -2) - (misfired ?? 0)) * 1e9);
  const sizes = fieldSizes(candidates.length);
  const race = new Map<string, Raced>();
  let field = candidates;
  for (let round = 1; round <= sizes.length; round++) {
    const seen = await laboratory.measure({ side: "training", wordings: field, round });
    const standings = field.map((wording) => ({ wording, rounds: round, ...ratesOf(wording, training, seen) }));
    for (const raced of standings) race.set(raced.wording, raced);
    const kept = standings.sort((a, b) => scoreOf(b) - scoreOf(a)).slice(0, sizes[round] ?? 1);
    field = field.filter((name) => kept.some(({ wording }) => wording === name));
  }
  return { winner: field[0], race: [...race.values()] };
}
