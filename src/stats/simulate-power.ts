// Decides whether a design detects a given effect often enough, by running the test or by its normal approximation.
import { sum } from "../util/lists.ts";
import { logChoose, mean, normalQuantile } from "./distributions.ts";
import { type Pair, testFisher } from "./effect.ts";
import { makeRandom } from "./random.ts";
import { type Alternative, leastCommonMultiple, testSignFlip } from "./sign-flip.ts";

export const POWER = 0.8;
export const DRAWS = 1000;

/** The design of one test for a rise. To plan for a fall, replace each rate by 1 minus the rate. */
export interface PowerDesign {
  /** Each case's number of runs in each arm. With more than one case, the two arms have the same number. */
  runs: readonly Pair<number>[];
  /** The largest p that counts as significant. */
  level: number;
  sides: 1 | 2;
  /** Use the normal approximation, and not the test itself. */
  approximate: boolean;
}

/** The fewest cases that can reach `level`, if they all differ in the same direction. */
export const countFewestCases = (level: number, sides: number): number => Math.ceil(Math.log2(sides / level) - 1e-9);

/** Whether the test itself can be run on all the draws in a few hundredths of a second. */
export function canSimulate(runs: PowerDesign["runs"]): boolean {
  return runs.length <= 40 && runs.every(({ arm, over }) => Math.max(arm, over) <= 60) && findCommonRuns(runs) <= 60;
}

const findCommonRuns = (runs: PowerDesign["runs"]): number =>
  runs.reduce((least, { arm }) => leastCommonMultiple(least, arm), 1);

/** Whether the design detects the effect 80% of the time when these are the cases' true rates. */
export type IsEnough = (rates: readonly Pair<number>[]) => boolean;

const chooseAlternative = ({ sides }: PowerDesign): Alternative => (sides === 2 ? "two-sided" : "greater");

export function isOftenEnough(isFound: (draw: number) => boolean): boolean {
  let missed = 0;
  for (let draw = 0; draw < DRAWS; draw++) if (!isFound(draw) && ++missed > DRAWS - DRAWS * POWER) return false;
  return true;
}

/** Makes a function that says whether the sign-flip test finds a rise. Proven bounds skip the test in clear draws. */
export function makeRiseDetector(design: PowerDesign): (differences: readonly number[]) => boolean {
  const certain = normalQuantile(1 - design.level / design.sides / 3.18);
  const random = makeRandom("marks");
  const sizeHashes = new Float64Array(256).map(() => Math.floor((random() + random() / 2 ** 32) * 2 ** 46));
  const known = new Map<number, { missed: number; found: number }>();
  return (differences) => {
    // The total that the test needs depends only on the differences' sizes, in any order. So it is cached under the sum
    // of a random number for each size.
    let total = 0;
    let squares = 0;
    let key = 0;
    for (let index = 0; index < differences.length; index++) {
      const one = differences[index] as number;
      total += one;
      squares += one * one;
      key += sizeHashes[Math.abs(one) & 255] as number;
    }
    // Random signs reach one standard deviation over 9% of the time (Dvořák and Klein), and their tail is
    // at most 3.18 times the normal one (Bentkus and Dzindzalieva).
    if (total <= Math.sqrt(squares)) return false;
    if (total >= certain * Math.sqrt(squares)) return true;
    const totals = known.get(key) ?? { missed: 0, found: Number.POSITIVE_INFINITY };
    if (total > totals.missed && total < totals.found) {
      totals[testSignFlip(differences, chooseAlternative(design)).p <= design.level ? "found" : "missed"] = total;
      known.set(key, totals);
    }
    return total >= totals.found;
  };
}

function binomial(runs: number, rate: number): number[] {
  return Array.from(
    { length: runs + 1 },
    (_, hits) => Math.exp(logChoose(runs, hits)) * rate ** hits * (1 - rate) ** (runs - hits),
  );
}

export function simulatePower(design: PowerDesign): IsEnough {
  const { runs } = design;
  const [random, isFound, common] = [makeRandom("power"), makeRiseDetector(design), findCommonRuns(runs)];
  // Every effect is tried on the same draws, so that power rises with it.
  const uniforms = new Float64Array(DRAWS * runs.length).map(random);
  const differences = runs.map(() => 0);
  // The distributions are cached, since cases are often alike and assumptions share their baselines.
  const known = new Map<string, Float64Array>();
  return (rates) => {
    const cases = rates.map((rate, index) => {
      const each = runs[index]?.arm ?? 1;
      const key = `${each} ${rate.arm} ${rate.over}`;
      return known.get(key) ?? (known.set(key, computeDifferenceChances(each, rate)).get(key) as Float64Array);
    });
    return isOftenEnough((draw) => {
      for (let index = 0; index < cases.length; index++) {
        const chances = cases[index] as Float64Array;
        const each = chances.length >> 1;
        let step = 2 * each;
        let left = (uniforms[draw * cases.length + index] as number) - (chances[step] as number);
        while (left >= 0 && step > 0) left -= chances[--step] as number;
        differences[index] = (((step - each) * common) / each) | 0;
      }
      return isFound(differences);
    });
  };
}

/** The chance of each difference in hits, from the lowest. */
function computeDifferenceChances(each: number, rate: Pair<number>): Float64Array {
  const [arm, over] = [binomial(each, rate.arm), binomial(each, rate.over)];
  const chances = new Float64Array(2 * each + 1);
  for (let a = 0; a <= each; a++)
    for (let b = 0; b <= each; b++)
      chances[each + a - b] = (chances[each + a - b] as number) + (arm[a] as number) * (over[b] as number);
  return chances;
}

/** A single case has so few outcomes that its power is summed over all of them, with no simulation. */
export function computeFisherPower(design: PowerDesign): IsEnough {
  const { arm = 0, over = 0 } = design.runs[0] ?? {};
  let last = 1;
  const needed = Array.from({ length: over + 1 }, (_, base) => {
    const pAt = (hits: number): number =>
      testFisher({ hits, runs: arm }, { hits: base, runs: over }, chooseAlternative(design)).p;
    if (last <= arm)
      last = bisect(arm, (hits) => hits / arm > base / over && pAt(hits) <= design.level, last) ?? arm + 1;
    return last;
  });
  return ([rate = { arm: 0, over: 0 }]) => {
    const own = binomial(arm, rate.arm);
    return sum(binomial(over, rate.over).map((chance, base) => chance * sum(own.slice(needed[base])))) >= POWER;
  };
}

export function approximatePower({ runs, level, sides }: PowerDesign): IsEnough {
  const [z, margin, count] = [normalQuantile(1 - level / sides), normalQuantile(POWER), runs.length];
  const [perArm, perOver] = [mean(runs.map(({ arm }) => 1 / arm)), mean(runs.map(({ over }) => 1 / over))];
  return (rates) => {
    const gains = rates.map(({ arm, over }) => arm - over);
    const noise = mean(rates.map(({ arm, over }) => arm * (1 - arm) * perArm + over * (1 - over) * perOver));
    const [gain, step] = [mean(gains), Math.max(perArm, perOver)];
    if (count === 1) return gain - step >= (z * Math.sqrt(perArm + perOver)) / 2 + margin * Math.sqrt(noise);
    // The test compares the sum of the differences with the root of their squares, which rises and falls with it.
    const squares = noise + mean(gains.map((one) => one ** 2));
    const kept = Math.max(0, 1 - (z * gain) / Math.sqrt(count * squares) / 2);
    const isClear = count * gain - step >= z * Math.sqrt(count * squares) + margin * kept * Math.sqrt(count * noise);
    return isClear && count >= countFewestCases(level, sides);
  };
}

/** The least whole number from 1 to `most` for which `holds` is true and stays true. A good guess saves tries. */
export function bisect(most: number, holds: (tried: number) => boolean, guess?: number): number | null {
  let [low, high] = [0, most + 1];
  for (let [tried, step] = [guess ?? 0, 1]; high - low > 1; step *= 2) {
    if (tried <= low || tried >= high) [tried, step] = [(low + high) >> 1, most];
    if (holds(tried)) [high, tried] = [tried, tried - step];
    else [low, tried] = [tried, tried + step];
  }
  return high > most ? null : high;
}
