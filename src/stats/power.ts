// The smallest effect that a design can show. docs/planning.md states the assumptions.

import { sum } from "../model/lists.ts";
import { POWER } from "./detectable.ts";
import { logChoose, mean, normalQuantile } from "./distributions.ts";
import type { Pair } from "./effect.ts";
import { fisher } from "./fisher.ts";
import { seeded } from "./random.ts";
import { type Alternative, leastMultiple, signFlip } from "./sign-flip.ts";

const DRAWS = 1000;

/** One test of a rise. For a fall, turn the rates over. */
export interface Layout {
  /** Each case's runs. Several cases have as many in one arm as in the other. */
  runs: readonly Pair<number>[];
  /** What p must not exceed. */
  level: number;
  sides: 1 | 2;
  /** Use the normal approximation, and not the test itself. */
  approximate: boolean;
}

export interface Assumption {
  /** The baseline's rates. `alike`: all the same, and the arms lie either side of a half. `split`: 10%, 10%, 90%. */
  cases: "alike" | "split" | readonly number[];
  /** `spread`: each case closes the same share of its gap to 100%. `few`: the hardest close all of it. */
  gain: "spread" | "few";
}

/** Each case's true rates when the mean gain is `effect`. Null if there is no room for that. */
export function ratesUnder({ cases, gain }: Assumption, count: number, effect: number): Pair<number>[] | null {
  const known = cases === "alike" ? [(1 - effect) / 2] : cases === "split" ? [0.1, 0.1, 0.9] : cases;
  const base = Array.from(Float64Array.from({ length: count }, (_, index) => known[index % known.length] ?? 0).sort());
  const room = count - sum(base);
  let left = effect * count;
  if (left > room + 1e-9) return null;
  return base.map((over) => {
    const rise = gain === "few" ? Math.min(left, 1 - over) : ((1 - over) * effect * count) / room;
    left -= rise;
    return { arm: Math.min(1, over + rise), over };
  });
}

/** The fewest cases, all of which agree, that can reach `level`. */
export const fewestCases = (level: number, sides: number): number => Math.ceil(Math.log2(sides / level) - 1e-9);

/** Whether the test itself can be run on so many draws in a few hundredths of a second. */
export function canSimulate(runs: Layout["runs"]): boolean {
  return runs.length <= 40 && runs.every(({ arm, over }) => Math.max(arm, over) <= 60) && commonRuns(runs) <= 60;
}

const commonRuns = (runs: Layout["runs"]): number => runs.reduce((least, { arm }) => leastMultiple(least, arm), 1);

/** The smallest mean gain, in whole points, that is found 80% of the time. Null if none is. */
export function smallestGains(layout: Layout, assumptions: readonly Assumption[]): (number | null)[] {
  const count = layout.runs.length;
  // The approximation needs only the mixture of cases, which a few hundred show.
  const shown = layout.approximate ? Math.min(count, 300) : count;
  const roughly = byMoments(layout);
  const exactly = layout.approximate ? null : count === 1 ? byFisher(layout) : bySimulation(layout);
  return assumptions.map((assumption) => {
    const ratesAt = (points: number): Pair<number>[] | null => ratesUnder(assumption, shown, points / 100);
    const search = (isEnough: IsEnough, guess?: number): number | null => {
      const holds = (tried: number): boolean => {
        const rates = ratesAt(tried);
        return !rates || isEnough(rates);
      };
      return firstThat(100, holds, guess);
    };
    const points = exactly ? search(exactly, search(roughly) ?? 100) : search(roughly);
    return points !== null && ratesAt(points) ? points / 100 : null;
  });
}

/** The same for an amount, in standard deviations of one case's log ratio, which is taken to be normal. */
export function smallestShift(layout: Layout): number | null {
  const count = layout.runs.length;
  if (count < fewestCases(layout.level, layout.sides)) return null;
  const z = normalQuantile(1 - layout.level / layout.sides);
  const rough = (z + normalQuantile(POWER)) / Math.sqrt(Math.max(1, count - z ** 2 / 2));
  if (layout.approximate) return rough;
  const [random, isFound] = [seeded("power"), finder(layout)];
  const normal = (): number => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const draws = Array.from({ length: DRAWS }, () => Array.from({ length: count }, normal));
  const fortieths = firstThat(
    127,
    (shift) =>
      isOftenEnough((draw) => isFound((draws[draw] ?? []).map((noise) => Math.round((noise + shift / 40) * 10)))),
    Math.round(rough * 40),
  );
  return fortieths && fortieths / 40;
}

/** The least whole number from 1 to `most` for which `holds`, which must hold from there on. A good guess saves tries. */
export function firstThat(most: number, holds: (tried: number) => boolean, guess?: number): number | null {
  let [low, high] = [0, most + 1];
  for (let [tried, step] = [guess ?? 0, 1]; high - low > 1; step *= 2) {
    if (tried <= low || tried >= high) [tried, step] = [(low + high) >> 1, most];
    if (holds(tried)) [high, tried] = [tried, tried - step];
    else [low, tried] = [tried, tried + step];
  }
  return high > most ? null : high;
}

type IsEnough = (rates: readonly Pair<number>[]) => boolean;

const alternativeOf = ({ sides }: Layout): Alternative => (sides === 2 ? "two-sided" : "greater");

function isOftenEnough(isFound: (draw: number) => boolean): boolean {
  let missed = 0;
  for (let draw = 0; draw < DRAWS; draw++) if (!isFound(draw) && ++missed > DRAWS - DRAWS * POWER) return false;
  return true;
}

/** Whether the sign-flip test finds a rise in these differences. Bounds that always hold spare it the clear draws. */
function finder(layout: Layout): (differences: readonly number[]) => boolean {
  const certain = normalQuantile(1 - layout.level / layout.sides / 3.18);
  const random = seeded("marks");
  const marks = new Float64Array(256).map(() => Math.floor((random() + random() / 2 ** 32) * 2 ** 46));
  const known = new Map<number, { missed: number; found: number }>();
  return (differences) => {
    // The total that the test needs depends only on the sizes, which a sum of random marks names.
    let [total, squares, name] = [0, 0, 0];
    for (const one of differences) {
      total += one;
      squares += one * one;
      name += marks[Math.abs(one) & 255] as number;
    }
    // Random signs reach one standard deviation over 9% of the time (Dvořák and Klein), and their tail is
    // at most 3.18 times the normal one (Bentkus and Dzindzalieva).
    if (total <= Math.sqrt(squares)) return false;
    if (total >= certain * Math.sqrt(squares)) return true;
    const totals = known.get(name) ?? { missed: 0, found: Number.POSITIVE_INFINITY };
    if (total > totals.missed && total < totals.found) {
      totals[signFlip(differences, alternativeOf(layout)).p <= layout.level ? "found" : "missed"] = total;
      known.set(name, totals);
    }
    return total >= totals.found;
  };
}

/** The chance of each number of hits. */
function binomial(runs: number, rate: number): number[] {
  return Array.from(
    { length: runs + 1 },
    (_, hits) => Math.exp(logChoose(runs, hits)) * rate ** hits * (1 - rate) ** (runs - hits),
  );
}

function bySimulation(layout: Layout): IsEnough {
  const { runs } = layout;
  const [random, isFound, common] = [seeded("power"), finder(layout), commonRuns(runs)];
  // Every effect is tried on the same draws, so that power rises with it.
  const luck = new Float64Array(DRAWS * runs.length).map(random);
  const differences = runs.map(() => 0);
  return (rates) => {
    const cases = rates.map((rate, index) => {
      const each = runs[index]?.arm ?? 1;
      const [arm, over] = [binomial(each, rate.arm), binomial(each, rate.over)];
      // The chance of each difference, from the lowest.
      const chances = new Float64Array(2 * each + 1);
      for (const [a, first] of arm.entries())
        for (const [b, second] of over.entries()) chances[each + a - b] = (chances[each + a - b] ?? 0) + first * second;
      return { each, chances };
    });
    return isOftenEnough((draw) => {
      cases.forEach(({ each, chances }, index) => {
        let step = 2 * each;
        let left = (luck[draw * cases.length + index] as number) - (chances[step] as number);
        while (left >= 0 && step > 0) left -= chances[--step] as number;
        differences[index] = ((step - each) * common) / each;
      });
      return isFound(differences);
    });
  };
}

/** One case has so few outcomes that all are weighed. */
function byFisher(layout: Layout): IsEnough {
  const { arm = 0, over = 0 } = layout.runs[0] ?? {};
  let last = 1;
  const needed = Array.from({ length: over + 1 }, (_, base) => {
    const pAt = (hits: number): number =>
      fisher({ hits, runs: arm }, { hits: base, runs: over }, alternativeOf(layout)).p;
    if (last <= arm)
      last = firstThat(arm, (hits) => hits / arm > base / over && pAt(hits) <= layout.level, last) ?? arm + 1;
    return last;
  });
  return ([rate = { arm: 0, over: 0 }]) => {
    const own = binomial(arm, rate.arm);
    return sum(binomial(over, rate.over).map((chance, base) => chance * sum(own.slice(needed[base])))) >= POWER;
  };
}

function byMoments({ runs, level, sides }: Layout): IsEnough {
  const [z, margin, count] = [normalQuantile(1 - level / sides), normalQuantile(POWER), runs.length];
  const [perArm, perOver] = [mean(runs.map(({ arm }) => 1 / arm)), mean(runs.map(({ over }) => 1 / over))];
  return (rates) => {
    const gains = rates.map(({ arm, over }) => arm - over);
    const noise = mean(rates.map(({ arm, over }) => arm * (1 - arm) * perArm + over * (1 - over) * perOver));
    const [gain, step] = [mean(gains), Math.max(perArm, perOver)];
    if (count === 1) return gain - step >= (z * Math.sqrt(perArm + perOver)) / 2 + margin * Math.sqrt(noise);
    // The test sets the sum of the differences against the root of their squares, which rises and falls with it.
    const squares = noise + mean(gains.map((one) => one ** 2));
    const kept = Math.max(0, 1 - (z * gain) / Math.sqrt(count * squares) / 2);
    const isClear = count * gain - step >= z * Math.sqrt(count * squares) + margin * kept * Math.sqrt(count * noise);
    return isClear && count >= fewestCases(level, sides);
  };
}
