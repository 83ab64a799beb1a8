import { EXIT } from "../cli/output.ts";
import { InputError } from "../index.ts";

/** Worst first. `skipped` outranks `passed`, so that a trial that was not run never reads as one that held. */
const RESULTS = ["interrupted", "invalid", "incomplete", "failed", "inconclusive", "skipped", "passed"] as const;
export type Result = (typeof RESULTS)[number];

export interface Outcome {
  result: Result;
  /** Blocks of Markdown. */
  summary: string[];
}

export const worst = (results: readonly Result[]): Result => RESULTS.find((one) => results.includes(one)) ?? "skipped";

export const resultOfError = (error: unknown): Result => (error instanceof InputError ? "invalid" : "incomplete");

export function exitCodeOf(result: Result): number {
  return result === "passed" || result === "skipped" ? EXIT.ok : result === "invalid" ? EXIT.input : EXIT[result];
}
