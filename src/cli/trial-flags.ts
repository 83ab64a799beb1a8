// The flags that `plan`, `run`, `tune` and `ablate` share, and the plan that they describe.
import { type Command, Option } from "commander";
import type { Plan, PlanOptions } from "../index.ts";
import { InputError } from "../util/errors.ts";
import {
  collect,
  DEFAULT_JOBS,
  HOME_HELP,
  parseCount,
  parseDollars,
  parseList,
  parseModel,
  parseText,
  YES_FLAG,
} from "./flags.ts";

export const SINCE_FLAG = [
  "--since <ref>",
  "only the cases that the change since this branch, tag or commit can affect",
  parseText,
] as const;

export const REUSE_FLAG = [
  "--reuse <results>",
  "take the runs that another results folder has already paid for (repeatable)",
  collect,
] as const;

export const SEQUENTIAL_FLAG = [
  "--sequential",
  "stop repeating an arm once its comparisons and gates are decided",
] as const;

export const RETRY_CAPPED_FLAG = [
  "--retry-capped",
  "also make again the runs that ended at the provider's cap on output",
] as const;

export const ONLY_FLAG = ["--only <skill>", "which skill, where the trial tests several", parseText] as const;

/** Adds the flags that say which trial, and which part of it. The inferred return type carries them to the handler. */
export function addTrialFlags(command: Command) {
  return command
    .argument(
      "[trial]",
      "a trial file, another tool's eval file, a skill, or a folder of skills (default: trial.yaml, else the evals here)",
    )
    .option("--should <prompt>", "a prompt that ought to load the skill (repeatable)", collect)
    .option("--should-not <prompt>", "a prompt that ought not to (repeatable)", collect)
    .option(
      "--skill <path>",
      "the skill that another tool's eval file is about (default: the one around it)",
      parseText,
    )
    .option("--workspace <dir>", "with no trial file: what each run starts from (default: empty)", parseText)
    .option("--judge <host[:model]>", "who answers the judge's questions", parseText)
    .option("--host <names>", "only these hosts (comma list)", parseList)
    .option("--arm <names>", "only these arms", parseList)
    .option("--case <ids>", "only these cases", parseList)
    .option("--tag <tags>", "only cases with one of these tags", parseList)
    .option("--model <name>", "the model for every host, or host=model,host=model", parseModel)
    .option("--base-url <url>", "the address of the model's provider, such as a local server", parseText)
    .option("--api-key-env <name>", "the variable that holds its key", parseText)
    .option(
      "--against <ref>",
      'add the arm "base", which has the skill as it was at this branch, tag or commit',
      parseText,
    )
    .option("--repeats <n>", "runs of each case, arm and host", parseCount)
    .option("--sample <n>", "only this many cases, drawn at random with the trial's seed", parseCount)
    .addOption(new Option("--home <which>", HOME_HELP).choices(["fresh", "own"]))
    .option("--rehearse", "use a scripted stand-in for the model: free, with no key and no network");
}

/** Adds the trial's flags, and those that say how to run it. */
export function addRunFlags(command: Command) {
  return addTrialFlags(command)
    .option("--out <dir>", "the results folder; the same one again resumes (default: .skilltrial/<time>)", parseText)
    .option("--jobs <n>", `runs at once ${DEFAULT_JOBS}`, parseCount)
    .option("--no-early-stop", "let each run go on after its verdict is settled")
    .option("--max-cost <usd>", "stop the batch at this cost", parseDollars)
    .option("--max-tokens <n>", "stop the batch at this many tokens", parseCount)
    .option("--no-sandbox", "run agents unconfined; every report says so")
    .option(...YES_FLAG);
}

type TrialFlags = ReturnType<ReturnType<typeof addTrialFlags>["opts"]> &
  Pick<PlanOptions, "out" | "earlyStop" | "since" | "sequential" | "reuse">;

/** With `--should` or `--should-not`, `path` is a skill and those prompts are the trial's cases. */
export async function planFromFlags(path: string | undefined, flags: TrialFlags): Promise<Plan> {
  const { planTrial } = await import("../trial/plan.ts");
  const { should = [], shouldNot = [], host: hosts, arm: arms, case: cases, tag: tags, ...rest } = flags;
  const options = { ...rest, hosts, arms, cases, tags };
  if (should.length + shouldNot.length === 0) return planTrial(path ?? flags.skill, options);
  if (path && /\.(ya?ml|jsonl?|[ct]sv)$/.test(path)) {
    throw new InputError({
      place: "--should",
      message: `takes a skill's folder, and ${path} is a trial file. Add the prompt to its "cases".`,
    });
  }
  const prompts = [
    ...should.map((prompt) => ({ prompt, should_trigger: true })),
    ...shouldNot.map((prompt) => ({ prompt, should_trigger: false })),
  ];
  return planTrial({ skill: path ?? ".", cases: prompts }, options);
}
