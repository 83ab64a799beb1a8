import { type Command, Option } from "commander";
import { commaList, DEFAULT_JOBS, dollars, examples, nonEmpty, repeated, share, wholeNumber } from "../flags.ts";

/** The commands that take a trial. */
export function addTrialCommands(root: Command): void {
  withTrialFlags(root.command("plan").description("show what a trial would run and cost, and what it could show"))
    .option("--out <dir>", "a results folder: show what is left to run, and estimate from its runs", nonEmpty)
    .option("--no-early-stop", "estimate for whole runs")
    .addOption(new Option("--register", "freeze the design in trial.lock.json, before any run").conflicts("amend"))
    .option("--amend <reason>", "log a change to a registered design", nonEmpty)
    .option("--validate", "try each task for free: its checks must fail untouched, and pass with its solution")
    .option("--jobs <n>", `runs at once, or with --validate cases ${DEFAULT_JOBS}`, wholeNumber)
    .option("--no-sandbox", "with --validate: run setup and commands unconfined")
    .option("-y, --yes", "with --validate: allow what the trial file asks for")
    .addHelpText("after", examples("plan trial.yaml --repeats 5", "plan --validate", "plan --register"))
    .action(async (...args) => (await import("../plan.ts")).plan(args[0], args[1]));

  withRunFlags(root.command("run").description("run a trial, or what is missing of it"))
    .addHelpText(
      "after",
      examples(
        'run ./my-skill --should "Draft the release notes" --should-not "Fix this typo"',
        "run ./my-skill/evals/evals.json",
        "run trial.yaml --rehearse",
        "run trial.yaml --out out --host codex --max-tokens 2000000",
      ),
    )
    .action(async (...args) => (await import("../run.ts")).run(args[0], args[1]));

  withRunFlags(root.command("tune").description("look for a description that loads the skill more often, and test it"))
    .option(
      "--candidates <n>",
      "how many wordings a model proposes (default: 3, or none with --candidate)",
      wholeNumber,
    )
    .option("--candidate <text>", "a wording of your own (repeatable)", repeated)
    .option("--held-out <share>", "the share of cases kept back for the test (default: 0.5)", share)
    .option("--proposer <host[:model]>", "who proposes (default: the trial's judge, else its first host)", nonEmpty)
    .option("--only <skill>", "which skill, where the trial tests several", nonEmpty)
    .option("--apply", "write the winner to SKILL.md, if it is better and misfires did not rise")
    .addHelpText(
      "after",
      examples(
        "tune --out tuning",
        "tune --out tuning --apply",
        'tune --candidate "Use before writing release notes."',
      ),
    )
    .action(async (...args) => (await import("../tune.ts")).tune(args[0], args[1]));
}

/** The flags that say which trial, and which part of it. */
function withTrialFlags(command: Command): Command {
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
function withRunFlags(command: Command): Command {
  return withTrialFlags(command)
    .option("--out <dir>", "the results folder; the same one again resumes (default: .skilltrial/<time>)", nonEmpty)
    .option("--jobs <n>", `runs at once ${DEFAULT_JOBS}`, wholeNumber)
    .option("--no-early-stop", "let each run go on after its verdict is settled")
    .option("--max-cost <usd>", "stop the batch at this cost", dollars)
    .option("--max-tokens <n>", "stop the batch at this many tokens", wholeNumber)
    .option("--no-sandbox", "run agents unconfined; every report says so")
    .option("-y, --yes", "ask nothing: allow what the trial file asks for, and the spend");
}
