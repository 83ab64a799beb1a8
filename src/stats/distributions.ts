import { sum } from "../model/lists.ts";
import { onDemand } from "../model/on-demand.ts";

interface JStat {
  studentt: { inv(p: number, degreesOfFreedom: number): number };
  normal: { inv(p: number, mean: number, deviation: number): number };
  gammaln(x: number): number;
}

const jStat = onDemand<JStat>("jstat");

/** For a 95% interval. */
export const Z = 1.959963984540054;

const tByFreedom = new Map<number, number>();

/** Student's t for a 95% interval. */
export function t95(degreesOfFreedom: number): number {
  const t = tByFreedom.get(degreesOfFreedom) ?? jStat().studentt.inv(0.975, degreesOfFreedom);
  tByFreedom.set(degreesOfFreedom, t);
  return t;
}

export const normalQuantile = (p: number): number => jStat().normal.inv(p, 0, 1);

export const logChoose = (n: number, k: number): number =>
  jStat().gammaln(n + 1) - jStat().gammaln(k + 1) - jStat().gammaln(n - k + 1);

export const mean = (values: readonly number[]): number => sum(values) / values.length;

/** The sum of squares about the mean. */
export function spread(values: readonly number[]): number {
  const centre = mean(values);
  return sum(values.map((value) => (value - centre) ** 2));
}
