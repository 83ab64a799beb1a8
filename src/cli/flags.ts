// What the commands' declarations share: words of their help, and parsers of their values.
import { InvalidArgumentError } from "commander";

export const RESULTS = "a results folder (default: the newest under .skilltrial)";
export const DEFAULT_JOBS = "(default: 2 a core, as free memory allows, up to 8)";

export const examples = (...lines: string[]): string =>
  `\nExamples:\n${lines.map((line) => `  skilltrial ${line}`).join("\n")}`;

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, nonEmpty(value)];
export const commaList = (value: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...value.split(",").map((item) => nonEmpty(item).trim()),
];

export function nonEmpty(value: string): string {
  if (value.trim() === "") throw new InvalidArgumentError("It must not be empty.");
  return value;
}

export function assignment(value: string, earlier: Record<string, string> = {}): Record<string, string> {
  const at = value.indexOf("=");
  if (at < 1) throw new InvalidArgumentError("It must be NAME=VALUE.");
  return { ...earlier, [value.slice(0, at)]: value.slice(at + 1) };
}

export function wholeNumber(value: string): number {
  const number = Number(value.replace(/_|,(?=\d{3}(\D|$))/g, ""));
  if (!Number.isSafeInteger(number) || number < 1)
    throw new InvalidArgumentError("It must be a whole number, 1 or more.");
  return number;
}

export function dollars(value: string): number {
  const number = Number(value.replace(/^\$/, ""));
  if (!Number.isFinite(number) || number <= 0)
    throw new InvalidArgumentError("It must be an amount above 0, such as 2.50.");
  return number;
}

export function share(value: string): number {
  const number = value.endsWith("%") ? Number(value.slice(0, -1)) / 100 : Number(value);
  if (!(number > 0 && number < 1)) throw new InvalidArgumentError("It must be between 0 and 1, such as 0.5 or 50%.");
  return number;
}
