import { type Command, InvalidArgumentError, Option } from "commander";

export interface TrialFlags {
  should?: string[];
  shouldNot?: string[];
  skill?: string;
  workspace?: string;
  judge?: string;
  host?: string[];
  arm?: string[];
  case?: string[];
  tag?: string[];
  model?: string;
  against?: string;
  repeats?: number;
  sample?: number;
  home?: "fresh" | "own";
  rehearse?: boolean;
  json?: boolean;
}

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

/** The flags that say which trial, and which part of it. */
export function withTrialFlags(command: Command): Command {
  return command
    .argument(
      "[trial]",
      "a trial file, another tool's eval file, or a skill (default: trial.yaml, else the evals here)",
    )
    .option("--should <prompt>", "a prompt that ought to load the skill (repeatable)", repeated)
    .option("--should-not <prompt>", "a prompt that ought not to (repeatable)", repeated)
    .option("--skill <path>", "the skill that another tool's eval file is about (default: the one around it)", nonEmpty)
    .option("--workspace <dir>", "with no trial file: what each run starts from (default: empty)", nonEmpty)
    .option("--judge <host[:model]>", "who answers the judge's questions", nonEmpty)
    .option("--host <names>", "only these hosts (comma list)", commaList)
    .option("--arm <names>", "only these arms", commaList)
    .option("--case <ids>", "only these cases", commaList)
    .option("--tag <tags>", "only cases with one of these tags", commaList)
    .option("--model <name>", "the model for every host, or host=model,host=model", nonEmpty)
    .option("--against <ref>", "compare the skill with itself at this branch, tag or commit: the arm base", nonEmpty)
    .option("--repeats <n>", "runs of each case, arm and host", wholeNumber)
    .option("--sample <n>", "only so many cases: a seeded, stratified draw", wholeNumber)
    .addOption(new Option("--home <which>", "own: use your real login and set-up").choices(["fresh", "own"]))
    .option("--rehearse", "play against a scripted stand-in: free, with no key and no network");
}

/** Those, and the flags that say how to run it. */
export function withRunFlags(command: Command): Command {
  return withTrialFlags(command)
    .option("--out <dir>", "the results folder; the same one again resumes (default: .skilltrial/<time>)", nonEmpty)
    .option("--jobs <n>", "runs at once (default: 2 a core, as free memory allows, up to 8)", wholeNumber)
    .option("--no-early-stop", "let each run go on after its verdict is settled")
    .option("--max-cost <usd>", "stop the batch at this cost", dollars)
    .option("--max-tokens <n>", "stop the batch at this many tokens", wholeNumber)
    .option("--no-sandbox", "run agents unconfined; every report says so")
    .option("-y, --yes", "ask nothing");
}
