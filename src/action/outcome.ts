// How a trial or the whole action ended: its result, its exit code and its part of the step's summary.
import { EXIT } from "../cli/output.ts";
import { InputError } from "../index.ts";
import { escapeMarkdown } from "../report/markdown.ts";
import { shortPath } from "../util/paths.ts";
import { annotate } from "./github.ts";

/** The worst comes first. `skipped` is worse than `passed`, so that a trial that did not run never seems to pass. */
const RESULTS = ["interrupted", "invalid", "incomplete", "failed", "inconclusive", "skipped", "passed"] as const;
export type Result = (typeof RESULTS)[number];

export interface Outcome {
  result: Result;
  /** The blocks of Markdown for the step's summary. */
  summary: string[];
}

export const pickWorst = (results: readonly Result[]): Result =>
  RESULTS.find((one) => results.includes(one)) ?? "skipped";

export const classifyError = (error: unknown): Result => (error instanceof InputError ? "invalid" : "incomplete");

/** Annotates a trial that did not pass, and returns an outcome whose summary says why. */
export function reportTrialResult(source: string, result: Result, message: string): Outcome {
  const level = result === "skipped" ? "notice" : result === "inconclusive" ? "warning" : "error";
  annotate(level, message, { title: `skilltrial: ${shortPath(source)}` });
  return { result, summary: [`> **${escapeMarkdown(shortPath(source))}**: ${escapeMarkdown(message)}`] };
}

export function getExitCode(result: Result): number {
  return result === "passed" || result === "skipped" ? EXIT.ok : result === "invalid" ? EXIT.input : EXIT[result];
}
