// The probability distributions and simple statistics that the tests and intervals are built from.
import { stableSum } from "../util/lists.ts";
import { loadOnDemand } from "../util/on-demand.ts";

interface JStat {
  studentt: { inv(p: number, degreesOfFreedom: number): number };
  normal: Record<"inv" | "cdf", (value: number, mean: number, deviation: number) => number>;
  gammaln(x: number): number;
}

const jStat = loadOnDemand<JStat>("jstat", { isNeededByBatches: true });

/** The normal quantile for a 95% interval. */
export const Z = 1.959963984540054;

const tByFreedom = new Map<number, number>();

/** Student's t for a 95% interval. */
export function t95(degreesOfFreedom: number): number {
  const t = tByFreedom.get(degreesOfFreedom) ?? jStat().studentt.inv(0.975, degreesOfFreedom);
  tByFreedom.set(degreesOfFreedom, t);
  return t;
}

/** The same quantiles for an interval that misses with the chance `level`. */
export const findZ = (level: number): number => (level === 0.05 ? Z : normalQuantile(1 - level / 2));
export const findT = (degreesOfFreedom: number, level: number): number =>
  level === 0.05 ? t95(degreesOfFreedom) : jStat().studentt.inv(1 - level / 2, degreesOfFreedom);

export const normalQuantile = (p: number): number => jStat().normal.inv(p, 0, 1);

/** The chance that a standard normal number is above `z`. */
export const normalTail = (z: number): number => jStat().normal.cdf(-z, 0, 1);

export const logChoose = (n: number, k: number): number =>
  jStat().gammaln(n + 1) - jStat().gammaln(k + 1) - jStat().gammaln(n - k + 1);

/** The chance of each whole number, from `least` upwards. */
export interface Distribution {
  least: number;
  chances: number[];
}

/** The distribution of the number of hits among `drawn` of these runs, drawn without replacement. */
export function hypergeometric({ hits, runs }: { hits: number; runs: number }, drawn: number): Distribution {
  const [least, most] = [Math.max(0, hits - (runs - drawn)), Math.min(hits, drawn)];
  const chances = Array.from({ length: most - least + 1 }, (_, step) =>
    Math.exp(logChoose(drawn, least + step) + logChoose(runs - drawn, hits - least - step) - logChoose(runs, hits)),
  );
  return { least, chances };
}

/** The distribution of a sum of independent numbers. The parts are sorted first, so their order changes no digit. */
export function convolve(parts: readonly Distribution[]): Distribution {
  const compare = ({ chances: a }: Distribution, { chances: b }: Distribution): number =>
    a.length - b.length || (a.map((chance, step) => chance - (b[step] as number)).find(Boolean) ?? 0);
  return parts.toSorted(compare).reduce((total, part) => {
    const chances = new Array<number>(total.chances.length + part.chances.length - 1).fill(0);
    for (const [first, chance] of total.chances.entries()) {
      if (chance === 0) continue;
      for (const [second, other] of part.chances.entries())
        chances[first + second] = (chances[first + second] as number) + chance * other;
    }
    return { least: total.least + part.least, chances };
  });
}

export const mean = (values: readonly number[]): number => stableSum(values) / values.length;

export function sumSquares(values: readonly number[]): number {
  const centre = mean(values);
  return stableSum(values.map((value) => (value - centre) ** 2));
}
