import { normalQuantile } from "./distributions.ts";
import type { Effect } from "./effect.ts";

export const POWER = 0.8;
/** Where the search for the logarithm of a ratio gives up. */
const MOST_LOG = 10;

/**
 * About the smallest true effect that data as noisy as these would show at this one-sided level, four times in five.
 * Null if they could show none.
 */
export function detectable(
  { standard_error: error, grain, scale, test }: Pick<Effect, "standard_error" | "grain" | "scale" | "test">,
  cases: number,
  level: number,
): number | null {
  if (error === null) return null;
  const [forLevel, forPower] = [normalQuantile(1 - level), normalQuantile(POWER)];
  let effect = (forLevel + forPower) * error;
  if (test === "fisher") return effect > 1 ? null : effect;
  if (0.5 ** cases > level) return null;
  // With so few cases the bar below rises faster than the effect, and the search would never settle.
  if (scale === "ratio" && forLevel ** 2 >= cases) return null;
  // The flipped signs vary with the effect itself, and a rate can only move by whole runs. Both raise the bar.
  for (let round = 0; round < 50; round++) {
    const square = Math.max(error ** 2 * cases + effect ** 2, effect * grain);
    const next = (forLevel * Math.sqrt(square) + forPower * Math.sqrt(square - effect ** 2)) / Math.sqrt(cases);
    effect = Math.min(scale === "ratio" ? MOST_LOG : 1, next);
  }
  if (scale === "points") return effect;
  return effect < MOST_LOG ? Math.expm1(effect) : null;
}
