import { Command, Option } from "commander";
import { VERSION } from "../model/version.ts";
import {
  commaList,
  dollars,
  examples,
  nonEmpty,
  repeated,
  share,
  wholeNumber,
  withRunFlags,
  withTrialFlags,
} from "./flags.ts";
import { addCompletionCommand, addInitCommand } from "./init-commands.ts";
import { addResultsCommands } from "./results-commands.ts";
import { addSkillCommands } from "./skill/program.ts";

/** Only declares. Each command's code is loaded when it is run, which keeps `--help` and `--version` quick. */
export function program(): Command {
  const root = new Command("skilltrial")
    .description("Controlled trials of Agent Skills on real coding agents.")
    .version(VERSION)
    .exitOverride()
    .addHelpText("after", examples("check", "init", "run --rehearse", "run"))
    .showHelpAfterError("See skilltrial --help, or skilltrial COMMAND --help.");

  root
    .command("check")
    .description("will these skills reach the model? Asks each installed host; needs no key or network")
    .argument("[paths...]", "skills, folders of skills, plugins, marketplaces or git URLs (default: this project)")
    .option("--ref <ref>", "check them as they are at this branch, tag or commit", nonEmpty)
    .option("--installed", "check what your own home and this project give each host, read-only")
    .option("--host <names>", "only these hosts (comma list)", commaList)
    .option("--static", "start no host: predict from static rules")
    .option("--strict", "exit 1 on a warning too")
    .option("--fix", "make the mechanical repairs first")
    .addOption(
      new Option("--format <format>", "what to print").choices(["terminal", "json", "sarif"]).default("terminal"),
    )
    .option("--sarif", "the same as --format sarif")
    .option("--out <file>", "write to a file, not to stdout", nonEmpty)
    .addHelpText(
      "after",
      examples("check ./my-skill", "check --installed", "check --static --format sarif --out check.sarif"),
    )
    .action(async (...args) => (await import("./check.ts")).check(args[0], args[1]));

  addInitCommand(root);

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
    .action(async (...args) => (await import("./run.ts")).run(args[0], args[1]));

  withTrialFlags(root.command("plan").description("show what a trial would run and cost, and what it could show"))
    .option("--out <dir>", "a results folder: show what is left to run, and estimate from its runs", nonEmpty)
    .option("--no-early-stop", "estimate for whole runs")
    .addOption(new Option("--register", "freeze the design in trial.lock.json, before any run").conflicts("amend"))
    .option("--amend <reason>", "log a change to a registered design", nonEmpty)
    .option("--validate", "try each task for free: its checks must fail untouched, and pass with its solution")
    .option("--jobs <n>", "runs at once, or with --validate cases (default: 4)", wholeNumber)
    .option("--no-sandbox", "with --validate: run setup and commands unconfined")
    .addHelpText("after", examples("plan trial.yaml --repeats 5", "plan --validate", "plan --register"))
    .action(async (...args) => (await import("./plan.ts")).plan(args[0], args[1]));

  addResultsCommands(root);

  root
    .command("rescore")
    .description("apply today's checks to stored evidence, with no agent run")
    .argument("[results]", "a results folder (default: the newest under .skilltrial)")
    .option("--trial <file>", "the trial file (default: the one that made the results)", nonEmpty)
    .option("--judge <host[:model]>", "ask this judge, in place of the trial's", nonEmpty)
    .option(
      "--labels <file>",
      "answers to the review checks: CSV, YAML or JSON. `skilltrial labels` starts one",
      nonEmpty,
    )
    .option("--jobs <n>", "runs graded at once (default: 4)", wholeNumber)
    .option("--max-cost <usd>", "stop judging at this cost", dollars)
    .option("--max-tokens <n>", "stop judging at this many tokens", wholeNumber)
    .option("--no-sandbox", "run commands and the judge unconfined")
    .option("-y, --yes", "ask nothing")
    .addHelpText("after", examples("rescore out", "rescore out --labels labels.csv"))
    .action(async (...args) => (await import("./rescore.ts")).rescore(args[0], args[1]));

  root
    .command("labels")
    .description("write the open review questions as a CSV to fill in: shuffled, and blind to the arm")
    .argument("[results]", "a results folder (default: the newest under .skilltrial)")
    .option("--judged", "add the judge's questions, to calibrate it (the default where there is no review)")
    .option("--out <file>", "write to a new file, not to stdout", nonEmpty)
    .addHelpText("after", examples("labels out --out labels.csv"))
    .action(async (...args) => (await import("./labels.ts")).labels(args[0], args[1]));

  root
    .command("calibrate")
    .description("test the judge against your labels, and against work that it must not pass")
    .argument("[results]", "a results folder (default: the newest under .skilltrial)")
    .requiredOption("--labels <file>", "your verdicts: CSV, YAML or JSON. `skilltrial labels` starts one", nonEmpty)
    .option("--repeats <n>", "how often to ask about each run (default: 3)", wholeNumber)
    .option("--jobs <n>", "judgements at once (default: 4)", wholeNumber)
    .option("--max-cost <usd>", "stop at this cost", dollars)
    .option("--max-tokens <n>", "stop at this many tokens", wholeNumber)
    .option("--no-sandbox", "run the judge's host unconfined")
    .option("-y, --yes", "ask nothing")
    .addHelpText("after", examples("calibrate out --labels labels.csv"))
    .action(async (...args) => (await import("./calibrate.ts")).calibrate(args[0], args[1]));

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
    .action(async (...args) => (await import("./tune.ts")).tune(args[0], args[1]));

  root
    .command("export")
    .description("write a scrubbed bundle of the records and tables, fit to publish")
    .argument("[results]", "a results folder (default: the newest under .skilltrial)")
    .option("--out <dir>", "a new folder, or an earlier bundle to replace (default: evidence)", nonEmpty)
    .option("--prompts", "keep prompts, prefixes, instructions and scripts")
    .option("--raw", "add what each host printed, and hidden tests' output; implies --prompts")
    .option("--scrub <regex>", "scrub this too (repeatable)", repeated)
    .addHelpText("after", examples("export", "export out --out evidence --prompts --scrub '[Aa]cme'"))
    .action(async (...args) => (await import("./export.ts")).exportResults(args[0], args[1]));

  root
    .command("verify")
    .description("check a bundle's hashes, and rebuild its tables from its records")
    .argument("<bundle>", "a folder that export wrote")
    .addHelpText("after", examples("verify evidence"))
    .action(async (...args) => (await import("./verify.ts")).verify(args[0], args[1]));

  root
    .command("usage")
    .description("which skills did agents really use? Reads their transcripts, and changes nothing")
    .argument(
      "[paths...]",
      "transcripts, headless streams, or folders of them (default: where each host keeps its own)",
    )
    .option("--since <when>", "a date, or a span such as 30d", nonEmpty)
    .option("--project <dir>", "only sessions that began in this folder or under it", nonEmpty)
    .option("--host <names>", "only these hosts (comma list)", commaList)
    .option("--as-case", "print one session as a case for a trial file")
    .addHelpText("after", examples("usage", "usage --since 30d --project .", "usage session.jsonl --as-case"))
    .action(async (...args) => (await import("./usage.ts")).usage(args[0], args[1]));

  root
    .command("doctor")
    .description("show which hosts, logins and sandbox work on this machine")
    .addHelpText("after", examples("doctor"))
    .action(async (flags) => (await import("./doctor.ts")).doctor(flags));

  addCompletionCommand(root);

  for (const command of root.commands) command.option("--json", "print one JSON document");
  addSkillCommands(root);
  return root;
}
