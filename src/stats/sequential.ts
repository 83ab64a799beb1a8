// A group sequential test: the data are tested after each round, and the chance of a false finding at any of those
// looks is 5% in all. Its p and its level hold wherever the looking ends, and for whatever reason.
import { normalQuantile, normalTail } from "./distributions.ts";
import { ALPHA } from "./sign-flip.ts";

/** A look at the data after `round` of at most `rounds` equal rounds, which were fixed before the first. */
export interface Look {
  round: number;
  rounds: number;
  /** How many cases can have differed at any look so far. With few, no early look could have given a finding. */
  cases?: number | undefined;
}

export type Sides = 1 | 2;

/** `futile`: a finding is now unlikely, or this was the last look. `open`: another round is needed. */
export type Decision = "found" | "futile" | "open";

/** An early look's level as a share of the last one's. It is small, so that the last look keeps most of the 5%. */
const getEarlyShare = (rounds: number): number => 1 / (rounds + 1);

/** Raises the p of one look for all the looks. The result is used like any other p, in Holm's adjustment too. */
export function adjustForLooks(p: number, { round, rounds, cases = Infinity }: Look, sides: Sides): number {
  if (rounds < 2) return p;
  const share = getEarlyShare(rounds);
  const [early, last] = round < rounds ? [p, p / share] : [p * share, p];
  // A look at which the sign-flip test could not have reached its level has used none of the 5%.
  if (round >= rounds && early < sides * 0.5 ** cases) return p;
  if (last >= 1) return 1;
  const bonferroni = last + (rounds - 1) * early;
  const crossing = last < 1e-6 ? bonferroni : sides * computeCrossingChance(early / sides, last / sides, rounds);
  return Math.min(1, bonferroni, Math.max(last, crossing));
}

const levels = new Map<string, number>();

/** The boundary: the largest unadjusted p that is a finding at this look. An interval's confidence is 1 less this. */
export function findLevel(look: Look, sides: Sides, alpha = ALPHA): number {
  if (look.rounds < 2) return alpha;
  const key = [look.rounds, look.round < look.rounds || look.cases, sides, alpha].join();
  const known = levels.get(key);
  if (known !== undefined) return known;
  let [low, high] = [0, alpha];
  for (let step = 0; step < 32; step++) {
    const middle = (low + high) / 2;
    if (adjustForLooks(middle, look, sides) <= alpha) low = middle;
    else high = middle;
  }
  levels.set(key, low);
  return low;
}

/** The boundary for futility is a z that rises in a line, from 0 at this share of the rounds to `last` at the end. */
const FUTILITY = { from: 0.35, last: 1.5 };

/**
 * Decides a test from its unadjusted p at this look. In a family of `tests`, a finding needs Bonferroni's level, so
 * that it stands whatever the other tests go on to show.
 */
export function decide(p: number, look: Look, sides: Sides, tests = 1): Decision {
  if (p <= findLevel(look, sides, ALPHA / tests)) return "found";
  if (look.round >= look.rounds) return "futile";
  const progress = (look.round / look.rounds - FUTILITY.from) / (1 - FUTILITY.from);
  const least = progress * FUTILITY.last * (normalQuantile(1 - ALPHA / sides) / normalQuantile(1 - ALPHA / 2));
  return progress > 0 && p / sides > normalTail(least) ? "futile" : "open";
}

/** The integral below has steps of this size, and reaches this far, both in standard deviations. */
const GRID = { step: 0.2, reach: 7 };

/**
 * The chance that a sum of normal rounds passes a one-sided level at any look, by Armitage's recursion. Cases with
 * effects of their own make the looks more alike than this assumes, which lowers the chance.
 */
function computeCrossingChance(early: number, last: number, rounds: number): number {
  const { step, reach } = GRID;
  const [zEarly, zLast, span] = [-normalQuantile(early), -normalQuantile(last), Math.round(reach / step)];
  // `chances[at]` is the chance that no level has been passed, and that the sum is `at` steps below `top`.
  let [chances, top, crossed] = [Float64Array.of(1), 0, 0];
  for (let round = 1; ; round++) {
    const boundary = (round < rounds ? zEarly : zLast) * Math.sqrt(round);
    for (let at = 0; at < chances.length && boundary - top + at * step < reach; at++)
      crossed += (chances[at] as number) * normalTail(boundary - top + at * step);
    if (round === rounds) return crossed;
    const rise = boundary - step / 2 - top;
    const centre = Math.round(rise / step);
    const moves = Float64Array.from(
      { length: 2 * span + 1 },
      (_, move) => (step * Math.exp(-((rise - (centre + move - span) * step) ** 2) / 2)) / Math.sqrt(2 * Math.PI),
    );
    const next = new Float64Array(Math.max(1, Math.ceil((boundary + 5 * Math.sqrt(round)) / step)));
    for (let at = 0; at < chances.length; at++) {
      const first = at + centre - span;
      for (let to = Math.max(0, first); to < Math.min(next.length, first + moves.length); to++)
        next[to] = (next[to] as number) + (chances[at] as number) * (moves[to - first] as number);
    }
    [chances, top] = [next, top + rise];
  }
}
