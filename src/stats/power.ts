// Finds the smallest effect that a design, or a finished comparison, can show. docs/reference/planning.md has the
// assumptions.
import { sum } from "../util/lists.ts";
import { normalQuantile } from "./distributions.ts";
import type { Effect, Pair } from "./effect.ts";
import { makeRandom } from "./random.ts";
import {
  approximatePower,
  bisect,
  computeFisherPower,
  countFewestCases,
  DRAWS,
  type IsEnough,
  isOftenEnough,
  makeRiseDetector,
  POWER,
  type PowerDesign,
  simulatePower,
} from "./simulate-power.ts";

export interface Assumption {
  /** The baseline's rates. `alike`: all the same, and the arms lie either side of a half. `split`: 10%, 10%, 90%. */
  cases: "alike" | "split" | readonly number[];
  /** `spread`: each case closes the same share of its gap to 100%. `few`: the hardest close all of it. */
  gain: "spread" | "few";
}

/** Each case's true rates when the mean gain is `effect`. Null if that gain would take a rate above 100%. */
export function assumeRates({ cases, gain }: Assumption, count: number, effect: number): Pair<number>[] | null {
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

/** For each assumption, the smallest mean gain that is detected 80% of the time, to a whole point. Null if none is. */
export function findSmallestGains(design: PowerDesign, assumptions: readonly Assumption[]): (number | null)[] {
  const count = design.runs.length;
  // The approximation depends only on the mixture of cases, and a few hundred are enough to represent that.
  const shown = design.approximate ? Math.min(count, 300) : count;
  const roughly = approximatePower(design);
  // With too few cases no draw can be significant, and there is nothing to simulate.
  if (count > 1 && count < countFewestCases(design.level, design.sides)) return assumptions.map(() => null);
  const exactly = design.approximate ? null : count === 1 ? computeFisherPower(design) : simulatePower(design);
  return assumptions.map((assumption) => {
    const ratesAt = (points: number): Pair<number>[] | null => assumeRates(assumption, shown, points / 100);
    const search = (isEnough: IsEnough, guess?: number): number | null => {
      const holds = (tried: number): boolean => {
        const rates = ratesAt(tried);
        return !rates || isEnough(rates);
      };
      return bisect(100, holds, guess);
    };
    const points = exactly ? search(exactly, search(roughly) ?? 100) : search(roughly);
    return points !== null && ratesAt(points) ? points / 100 : null;
  });
}

/** The smallest detectable shift of an amount, in standard deviations of a case's log ratio, taken to be normal. */
export function findSmallestShift(design: PowerDesign): number | null {
  const count = design.runs.length;
  if (count < countFewestCases(design.level, design.sides)) return null;
  const z = normalQuantile(1 - design.level / design.sides);
  const rough = (z + normalQuantile(POWER)) / Math.sqrt(Math.max(1, count - z ** 2 / 2));
  if (design.approximate) return rough;
  const [random, isFound] = [makeRandom("power"), makeRiseDetector(design)];
  const normal = (): number => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const draws = Array.from({ length: DRAWS }, () => Array.from({ length: count }, normal));
  const fortieths = bisect(
    127,
    (shift) =>
      isOftenEnough((draw) => isFound((draws[draw] ?? []).map((noise) => Math.round((noise + shift / 40) * 10)))),
    Math.round(rough * 40),
  );
  return fortieths && fortieths / 40;
}

/** The search for a ratio's logarithm gives up at this value. */
const MOST_LOG = 10;

/**
 * Estimates the smallest true effect that data as noisy as these would show at this one-sided level, 80% of the time.
 * Returns null if they could show none.
 */
export function estimateDetectable(
  { standard_error: error, grain, scale, test }: Pick<Effect, "standard_error" | "grain" | "scale" | "test">,
  cases: number,
  level: number,
): number | null {
  if (error === null) return null;
  const [forLevel, forPower] = [normalQuantile(1 - level), normalQuantile(POWER)];
  let effect = (forLevel + forPower) * error;
  if (test === "fisher") return effect > 1 ? null : effect;
  if (0.5 ** cases > level) return null;
  // With so few cases, the threshold computed below rises faster than the effect, so the search would never settle.
  if (scale === "ratio" && forLevel ** 2 >= cases) return null;
  // The flipped signs vary with the effect itself, and a rate can only move by whole runs. Both raise the threshold.
  for (let round = 0; round < 50; round++) {
    const square = Math.max(error ** 2 * cases + effect ** 2, effect * grain);
    const next = (forLevel * Math.sqrt(square) + forPower * Math.sqrt(square - effect ** 2)) / Math.sqrt(cases);
    effect = Math.min(scale === "ratio" ? MOST_LOG : 1, next);
  }
  if (scale === "points") return effect;
  return effect < MOST_LOG ? Math.expm1(effect) : null;
}
