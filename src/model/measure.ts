/** What may be measured besides a check or an observation. */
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

/** `pass@3` and `pass^3`. */
export const PASS_K = /^pass([@^])([1-9]\d{0,3})$/;

/** Those that are compared by their ratio. All others are rates. */
export const AMOUNTS: readonly string[] = ["tokens", "seconds", "usd", "cost_per_pass"];

export const isLowerBetter = (measure: string): boolean => measure === "false_claim" || AMOUNTS.includes(measure);

/** Which runs a comparison or gate is about. Null is all. */
export interface Scope {
  cases: string[] | null;
  tags: string[] | null;
  hosts: string[] | null;
  /** A case's runs on all hosts are taken together, and the hosts are not judged one by one. */
  pool: boolean;
}

/** An entry of `compare`. */
export interface Hypothesis extends Scope {
  arm: string;
  over: string;
  measure: string;
  alternative: "two-sided" | "greater" | "less";
  family: string;
}

export type Gate = Scope & { arm: string; measure: string } & (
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
