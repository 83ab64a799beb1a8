// What a trial can measure, and the comparisons and gates that it can define on those measures.

/** The built-in measures. The name of a check or an observation is a measure too. */
export const MEASURES = [
  "trigger",
  "loaded",
  "clean",
  "pass",
  "hard_pass",
  "false_claim",
  "tokens",
  "seconds",
  "usd",
  "cost_per_pass",
] as const;

/** Matches the measures `pass@K` (any of K runs passes) and `pass^K` (all K pass). */
export const PASS_K = /^pass([@^])([1-9]\d{0,3})$/;

/** The measures that are compared by their ratio. All others are rates. */
export const AMOUNTS: readonly string[] = ["tokens", "seconds", "usd", "cost_per_pass"];

export const isLowerBetter = (measure: string): boolean => measure === "false_claim" || AMOUNTS.includes(measure);

/** Which runs a comparison or gate is about. A null list selects everything. */
export interface Scope {
  cases: string[] | null;
  tags: string[] | null;
  hosts: string[] | null;
  /** Whether a case's runs on all hosts are taken together. Otherwise each host gets its own result. */
  pool: boolean;
}

/** An entry of `compare`: a test of `arm` against the arm `over`. One `family`'s p-values are adjusted together. */
export interface Hypothesis extends Scope {
  arm: string;
  over: string;
  measure: string;
  alternative: "two-sided" | "greater" | "less";
  family: string;
  /** Set if the measure is a pairwise question. */
  pairwise?: true;
}

/** A requirement on an arm's measure, set against a fixed `bound` or against the arm `over`. */
export type Gate = Scope & { arm: string; measure: string; pairwise?: true } & (
    | { rule: "at_least" | "at_most"; bound: number; over: null }
    | { rule: "no_worse_than"; bound: number; over: string }
    | { rule: "better"; bound: null; over: string }
  );

/** Whether a built-in measure has this name. */
export function isMeasure(name: string): boolean {
  return MEASURES.some((measure) => measure === name) || PASS_K.test(name);
}

/** The arm that `--against` adds. */
export const BASE_ARM = "base";
