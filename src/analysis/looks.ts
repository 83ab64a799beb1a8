// Says which look of a sequential trial a comparison is at, and tests it in a way that allows for all the looks.
import type { Hypothesis } from "../model/measure.ts";
import type { Effect, Pair } from "../stats/effect.ts";
import { adjustForLooks, findLevel, type Look, type Sides } from "../stats/sequential.ts";
import { countRunsNeeded, estimateEffect, type MeasuredRun, readMeasure } from "./measures.ts";
import type { PairedCell, RunsIn } from "./pairing.ts";

/** The look that a comparison's figures are from, with the p that those runs would give in a trial of fixed size. */
export type ComparisonLook = Look & { p_nominal: number };

export const countSides = ({ alternative }: Hypothesis): Sides => (alternative === "two-sided" ? 2 : 1);

/** Looks would cost a lone case too much of its power, and pass@k has no value in the first rounds. */
export const canStopEarly = (measure: string, cells: readonly PairedCell[]): boolean =>
  countRunsNeeded(measure) === 1 && cells.some((cell) => cell.case !== cells[0]?.case);

/** A comparison ends at the first round after which one of its arms was stopped. Null if it has no early looks. */
export function findLook(measure: string, cells: readonly PairedCell[]): Look | null {
  if (!cells.some(({ most_repeats }) => most_repeats)) return null;
  const rounds = cells.reduce((most, cell) => Math.max(most, cell.most_repeats ?? cell.repeats), 0);
  const stopped = cells.filter(({ repeats, most_repeats = 0 }) => repeats < most_repeats);
  const round = stopped.reduce((first, { repeats }) => Math.min(first, repeats), rounds);
  return rounds > 1 && (round < rounds || canStopEarly(measure, cells)) ? { round, rounds } : null;
}

export const cutCells = <T extends PairedCell>(cells: readonly T[], round: number): T[] =>
  cells.map((cell) => (cell.repeats > round ? { ...cell, repeats: round } : cell));

/** A made-up run has no repeat, and is kept. */
export function cutRuns<T extends MeasuredRun>(runsIn: RunsIn<T>, round: number): RunsIn<T> {
  return (cell) => runsIn(cell).filter(({ repeat = 0 }) => repeat <= round);
}

/** `cases` has, for each case, its measured runs up to this look: a pair for each host. */
export function estimateAtLook(
  hypothesis: Hypothesis,
  cases: readonly Pair<MeasuredRun[]>[][],
  at: Look,
): Effect & { look: ComparisonLook } {
  const { measure, alternative } = hypothesis;
  const varies = ({ arm, over }: Pair<MeasuredRun[]>): boolean =>
    measure === "cost_per_pass" || new Set([...arm, ...over].map((run) => readMeasure(measure, run))).size > 1;
  // A lone case gets Fisher's test, whose p is not bounded by the number of cases.
  const look = cases.length > 1 ? { ...at, cases: cases.filter((hosts) => hosts.some(varies)).length } : at;
  const effect = estimateEffect(measure, cases, alternative, findLevel(look, 2));
  const adjust = (p: number): number => adjustForLooks(p, look, countSides(hypothesis));
  return { ...effect, p: adjust(effect.p), p_floor: adjust(effect.p_floor), look: { ...look, p_nominal: effect.p } };
}

export function listLookCaveats(look: Look | null): string[] {
  return look && look.round < look.rounds ? [`It rests on the runs up to round ${look.round} of ${look.rounds}.`] : [];
}
