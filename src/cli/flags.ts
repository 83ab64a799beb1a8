// The flags and help texts that several commands share, and the parsers of flag values.
import { InvalidArgumentError } from "commander";
import type { PlanOptions } from "../index.ts";

export const JSON_FLAG = ["--json", "print one JSON document"] as const;
export const DETAILS_FLAG = [
  "--details",
  "print every table of the report, not only the answer and the next steps",
] as const;
export const YES_FLAG = ["-y, --yes", "ask nothing: allow what the trial file asks for, and the spend"] as const;
export const RESULTS_ARGUMENT = ["[results]", "a results folder (default: the newest under .skilltrial)"] as const;
export const HOME_HELP = "own: run each host with your real login and settings, not in a fresh home";
export const DEFAULT_JOBS = "(default: 2 a core, as free memory allows, up to 8)";

export const formatExamples = (...lines: string[]): string =>
  `\nExamples:\n${lines.map((line) => `  skilltrial ${line}`).join("\n")}`;

export function parseText(value: string): string {
  if (value.trim() === "") throw new InvalidArgumentError("It must not be empty.");
  return value;
}

/** Collects the values of a flag that may be given several times. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, parseText(value)];

/** Parses a list with commas. The flag may also be given several times. */
export function parseList(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(",").map((item) => parseText(item).trim())];
}

export function parseAssignment(value: string, earlier: Record<string, string> = {}): Record<string, string> {
  const at = value.indexOf("=");
  if (at < 1) throw new InvalidArgumentError("It must be NAME=VALUE.");
  return { ...earlier, [value.slice(0, at)]: value.slice(at + 1) };
}

export function parseCount(value: string): number {
  const number = Number(value.replace(/_|,(?=\d{3}(\D|$))/g, ""));
  if (!Number.isSafeInteger(number) || number < 1)
    throw new InvalidArgumentError("It must be a whole number, 1 or more.");
  return number;
}

export function parseDollars(value: string): number {
  const number = Number(value.replace(/^\$/, ""));
  if (!Number.isFinite(number) || number <= 0)
    throw new InvalidArgumentError("It must be an amount above 0, such as 2.50.");
  return number;
}

export function parseShare(value: string): number {
  const number = value.endsWith("%") ? Number(value.slice(0, -1)) / 100 : Number(value);
  if (!(number > 0 && number < 1)) throw new InvalidArgumentError("It must be between 0 and 1, such as 0.5 or 50%.");
  return number;
}

/** Parses one model for every host, or `host=model,host=model`. */
export function parseModel(value: string): PlanOptions["model"] {
  if (!value.includes("=")) return parseText(value);
  const pairs = value.split(",").map((pair) => pair.split(/=(.*)/, 2).map((part) => part.trim()));
  if (pairs.some(([host, model]) => !host || !model))
    throw new InvalidArgumentError(
      "It must be one model, or HOST=MODEL for each host, such as claude=opus,codex=gpt-5.",
    );
  return Object.fromEntries(pairs);
}
