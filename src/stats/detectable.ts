import { normalQuantile } from "./distributions.ts";
import type { Effect } from "./effect.ts";

const POWER = 0.8;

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
  // The flipped signs vary with the effect itself, and a rate can only move by whole runs. Both raise the bar.
  for (let round = 0; round < 50; round++) {
    const square = Math.max(error ** 2 * cases + effect ** 2, effect * grain);
    const next = (forLevel * Math.sqrt(square) + forPower * Math.sqrt(square - effect ** 2)) / Math.sqrt(cases);
    effect = Math.min(scale === "ratio" ? 10 : 1, next);
  }
  return scale === "ratio" ? Math.expm1(effect) : effect;
}
