import { sum } from "../model/lists.ts";

export type Alternative = "two-sided" | "greater" | "less";

export const ALPHA = 0.05;

export interface Test {
  p: number;
  /** The smallest p that data of this shape could have given. */
  p_floor: number;
}

/** The convolution's steps. Past this the differences are put on a coarser grid, on which the test is still exact. */
const MOST_STEPS = 2e8;

/** The exact test of whole-number differences, one a case: if the arms are alike, each is as likely with either sign. */
export function signFlip(differences: readonly number[], alternative: Alternative): Test {
  const untied = onGrid(differences.filter((difference) => difference !== 0));
  const sizes = untied.map(Math.abs).sort((a, b) => a - b);
  const [gained, lost] = [sum(untied.filter((one) => one > 0)), -sum(untied.filter((one) => one < 0))];
  const sides = alternative === "two-sided" ? 2 : 1;
  // By symmetry, to gain at least so much is to lose at most so much.
  const tail = alternative === "two-sided" ? Math.min(gained, lost) : alternative === "greater" ? lost : gained;
  const probability = (value: number): number => Math.min(1, Math.max(Number.MIN_VALUE, sides * value));
  return { p: probability(atMost(sizes, tail)), p_floor: probability(0.5 ** sizes.length) };
}

/** The chance that a random subset of `sizes` sums to `most` or less. */
function atMost(sizes: readonly number[], most: number): number {
  const chances = new Float64Array(most + 1);
  chances[0] = 1;
  let reach = 0;
  for (const size of sizes) {
    reach = Math.min(most, reach + size);
    for (let total = reach; total >= size; total--)
      chances[total] = ((chances[total] as number) + (chances[total - size] as number)) / 2;
    for (let total = Math.min(reach, size - 1); total >= 0; total--) chances[total] = (chances[total] as number) / 2;
  }
  return chances.reduce((total, chance) => total + chance, 0);
}

function onGrid(differences: readonly number[]): number[] {
  const common = differences.reduce((divisor, one) => greatestDivisor(divisor, Math.abs(one)), 0);
  const steps = (differences.length * sum(differences.map(Math.abs))) / (2 * common);
  const unit = common * Math.max(1, steps / MOST_STEPS);
  return differences.map((one) => Math.sign(one) * Math.max(1, Math.round(Math.abs(one) / unit)));
}

function greatestDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestDivisor(b, a % b);
}

export const leastMultiple = (a: number, b: number): number => (a * b) / greatestDivisor(a, b);

/** Holm's adjustment of one family's p-values, in the order given. */
export function holm(values: readonly number[]): number[] {
  const adjusted = new Array<number>(values.length);
  let highest = 0;
  for (const [rank, [index, p]] of [...values.entries()].sort(([, a], [, b]) => a - b).entries()) {
    highest = Math.max(highest, Math.min(1, p * (values.length - rank)));
    adjusted[index] = highest;
  }
  return adjusted;
}
