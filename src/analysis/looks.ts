// Says which look of a sequential trial a comparison is at, and tests it in a way that allows for all the looks.
import type { Hypothesis } from "../model/measure.ts";
import type { Effect, Pair } from "../stats/effect.ts";
import { adjustForLooks, decide, findLevel, type Look, type Sides } from "../stats/sequential.ts";
import { groupByValue } from "../util/lists.ts";
import { countRunsNeeded, estimateEffect, type MeasuredRun, readMeasure } from "./measures.ts";
import type { PairedCell, RunsIn } from "./pairing.ts";

/** The look that a comparison's figures are from, with the p that those runs would give in a trial of fixed size. */
export type ComparisonLook = Look & { p_nominal: number };

export const countSides = ({ alternative }: Hypothesis): Sides => (alternative === "two-sided" ? 2 : 1);

/** Looks would cost a lone case too much of its power, and pass@k has no value in the first rounds. */
export const canStopEarly = (measure: string, cells: readonly PairedCell[]): boolean =>
  countRunsNeeded(measure) === 1 && cells.some((cell) => cell.case !== cells[0]?.case);

export const countRounds = (cells: readonly PairedCell[]): number =>
  cells.reduce((most, cell) => Math.max(most, cell.most_repeats ?? 0, cell.repeats), 0);

/** A comparison ends at the first round after which one of its arms was stopped. Infinite if neither was. */
export const findStopRound = (cells: readonly PairedCell[]): number =>
  cells.reduce(
    (first, { repeats, most_repeats = 0 }) => (repeats < most_repeats ? Math.min(first, repeats) : first),
    Infinity,
  );

/** A trial that a cap or an interrupt has cut short is at the last round that both arms began. Null if there is only one look. */
export function findLook(measure: string, cells: readonly PairedCell[], runsIn: RunsIn<MeasuredRun>): Look | null {
  const sequential = cells.filter(({ most_repeats }) => most_repeats);
  const [rounds, stop] = [countRounds(sequential), findStopRound(sequential)];
  if (rounds < 2 || (stop > rounds && !canStopEarly(measure, cells))) return null;
  const countBegun = (runs: readonly MeasuredRun[]): number =>
    runs.reduce((last, { repeat = 0 }) => Math.max(last, repeat), runs.length);
  const findBegun = (own: readonly PairedCell[]): number =>
    own.reduce((last, cell) => Math.max(last, countBegun(runsIn(cell))), 1);
  // An arm whose runs were reused may have all its rounds while the other has few, so the arm that is behind counts.
  const behind = [...groupByValue(sequential, ({ arm }) => arm).values()].flatMap((own) => {
    const begun = findBegun(own);
    return own.some(({ repeats }) => repeats > begun) ? begun : [];
  });
  return { round: Math.min(stop, findBegun(sequential), ...behind, rounds), rounds };
}

/**
 * Leaves out the later rounds of an arm that went on after the other had stopped. An arm of a fixed trial keeps all its
 * runs, and so does one that is known only by its counts.
 */
export function cutAtStop(
  cells: readonly PairedCell[],
  runsIn: RunsIn<MeasuredRun>,
): [PairedCell[], RunsIn<MeasuredRun>] {
  const round = findStopRound(cells);
  const numbered = cells.filter((cell) => cell.most_repeats && runsIn(cell).some(({ repeat }) => repeat));
  const arms = new Set(numbered.map(({ arm }) => arm));
  return [
    cells.flatMap((cell) => (arms.has(cell.arm) ? cutCells([cell], round) : cell)),
    (cell) => (arms.has(cell.arm) ? cutRuns(runsIn, round) : runsIn)(cell),
  ];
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
  const effect = estimateEffect(measure, cases, alternative, findLevel(look, 2), hypothesis.pairwise);
  const adjust = (p: number): number => adjustForLooks(p, look, countSides(hypothesis));
  return { ...effect, p: adjust(effect.p), p_floor: adjust(effect.p_floor), look: { ...look, p_nominal: effect.p } };
}

/** Whether a test's runs end at an early look that did not decide it. `tests` is the size of its family. */
export function needsMoreRounds(test: Hypothesis & { look?: ComparisonLook }, tests: number): boolean {
  return test.look !== undefined && decide(test.look.p_nominal, test.look, countSides(test), tests) === "open";
}

export function listLookCaveats(look: Look | null): string[] {
  return look && look.round < look.rounds ? [`It was tested after ${look.round} of ${look.rounds} repeats.`] : [];
}
