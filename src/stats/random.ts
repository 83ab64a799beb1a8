// Seeded random numbers, so that a trial's order, samples and simulations can be repeated.
import { createHash } from "node:crypto";

/** Uniform on [0, 1). */
export type Random = () => number;

/** A generator (sfc32) that depends only on its labels. Each use of a seed adds a label to get its own sequence. */
export function makeRandom(...labels: (string | number)[]): Random {
  const state = createHash("sha256").update(JSON.stringify(labels)).digest();
  let [a, b, c, d] = [state.readInt32LE(0), state.readInt32LE(4), state.readInt32LE(8), state.readInt32LE(12)];
  return () => {
    const sum = (a + b + d) | 0;
    d = (d + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + sum) | 0;
    return (sum >>> 0) / 2 ** 32;
  };
}

export function shuffle<T>(items: readonly T[], random: Random): T[] {
  return items
    .map((item) => ({ item, place: random() }))
    .sort((a, b) => a.place - b.place)
    .map(({ item }) => item);
}
