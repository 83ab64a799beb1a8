// The exact sign-flip test of paired differences, and Holm's adjustment for a family of tests.
import { sum } from "../util/lists.ts";

export type Alternative = "two-sided" | "greater" | "less";

export const ALPHA = 0.05;

export interface Significance {
  p: number;
  /** The smallest p that data of this shape could have given. */
  p_floor: number;
}

/** The most steps that the convolution may take. Past this the grid is coarser, and the test is still exact on it. */
const MOST_STEPS = 2e8;

/**
 * Tests whole-number differences, one for each case. If the arms are alike, each is as likely to have either sign.
 *
 * A case with uneven repeats has a chance in `flips`, under a half, of falling the other way. Its entry in
 * `differences` is then half the distance from its opposite to the difference that was seen.
 */
export function testSignFlip(
  differences: readonly number[],
  alternative: Alternative,
  flips: readonly number[] = [],
): Significance {
  const untiedFlips = differences.flatMap((difference, index) => (difference === 0 ? [] : (flips[index] ?? 0.5)));
  const untied = snapToGrid(differences.filter((difference) => difference !== 0))
    .map((step, index) => ({ size: Math.abs(step), sign: Math.sign(step), flip: untiedFlips[index] as number }))
    .sort((a, b) => a.size - b.size || a.flip - b.flip || a.sign - b.sign);
  const isRise = sum(untied.map(({ size, sign, flip }) => size * sign * flip)) > 0;
  const tested = alternative === "greater" || (alternative === "two-sided" && isRise) ? 1 : -1;
  // The sum is at least the observed one exactly when the losses are at most the observed losses.
  // A gain becomes a loss if it flips, and a loss stays one if it does not.
  const lost = sum(untied.map(({ size, sign }) => (sign === tested ? 0 : size)));
  const losses = untied.map(({ size, sign, flip }) => ({ size, chance: sign === tested ? flip : 1 - flip }));
  const sides = alternative === "two-sided" ? 2 : 1;
  const probability = (value: number): number => Math.min(1, Math.max(Number.MIN_VALUE, sides * value));
  const noneFlips = untied.reduce((chance, { flip }) => chance * (1 - flip), 1);
  return { p: probability(computeChanceAtMost(losses, lost)), p_floor: probability(noneFlips) };
}

/** The chance that the sizes sum to `most` or less, when each is counted with its own chance. */
function computeChanceAtMost(terms: readonly { size: number; chance: number }[], most: number): number {
  const chances = new Float64Array(most + 1);
  chances[0] = 1;
  let reach = 0;
  for (const { size, chance } of terms) {
    const absent = 1 - chance;
    reach = Math.min(most, reach + size);
    for (let total = reach; total >= size; total--)
      chances[total] = (chances[total] as number) * absent + (chances[total - size] as number) * chance;
    for (let total = Math.min(reach, size - 1); total >= 0; total--)
      chances[total] = (chances[total] as number) * absent;
  }
  return chances.reduce((total, chance) => total + chance, 0);
}

function snapToGrid(differences: readonly number[]): number[] {
  const common = differences.reduce((divisor, one) => greatestDivisor(divisor, Math.abs(one)), 0);
  const steps = (differences.length * sum(differences.map(Math.abs))) / (2 * common);
  const unit = common * Math.max(1, steps / MOST_STEPS);
  return differences.map((one) => Math.sign(one) * Math.max(1, Math.round(Math.abs(one) / unit)));
}

function greatestDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestDivisor(b, a % b);
}

export const leastCommonMultiple = (a: number, b: number): number => (a * b) / greatestDivisor(a, b);

/** Holm's adjustment of one family's p-values, in the order given. */
export function adjustByHolm(values: readonly number[]): number[] {
  const adjusted = new Array<number>(values.length);
  let highest = 0;
  for (const [rank, [index, p]] of [...values.entries()].sort(([, a], [, b]) => a - b).entries()) {
    highest = Math.max(highest, Math.min(1, p * (values.length - rank)));
    adjusted[index] = highest;
  }
  return adjusted;
}
