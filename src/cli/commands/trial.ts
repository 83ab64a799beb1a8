import { type Command, Option } from "commander";
import { examples, nonEmpty, repeated, share, wholeNumber, withRunFlags, withTrialFlags } from "../flags.ts";

/** The commands that take a trial. */
export function addTrialCommands(root: Command): void {
  withTrialFlags(root.command("plan").description("show what a trial would run and cost, and what it could show"))
    .option("--out <dir>", "a results folder: show what is left to run, and estimate from its runs", nonEmpty)
    .option("--no-early-stop", "estimate for whole runs")
    .addOption(new Option("--register", "freeze the design in trial.lock.json, before any run").conflicts("amend"))
    .option("--amend <reason>", "log a change to a registered design", nonEmpty)
    .option("--validate", "try each task for free: its checks must fail untouched, and pass with its solution")
    .option(
      "--jobs <n>",
      "runs at once, or with --validate cases (default: 2 a core, as free memory allows, up to 8)",
      wholeNumber,
    )
    .option("--no-sandbox", "with --validate: run setup and commands unconfined")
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
