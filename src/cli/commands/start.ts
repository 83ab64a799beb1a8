import { type Command, Option } from "commander";
import { commaList, examples, nonEmpty, repeated, wholeNumber } from "../flags.ts";

/** The commands that come before there is a trial. */
export function addStartCommands(root: Command): void {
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
    .action(async (...args) => (await import("../check.ts")).check(args[0], args[1]));

  const count = (flags: string, what: string): Option =>
    new Option(flags, `how many ${what} to draft (default: 8)`).argParser(wholeNumber).implies({ draft: true });
  root
    .command("init")
    .description("write a first trial.yaml, and overwrite nothing")
    .argument("[skill]", "a skill's folder, or its SKILL.md (default: the one skill here)")
    .option("--out <file>", "the file to write, or - for stdout (default: trial.yaml)", nonEmpty)
    .option("--should <prompt>", "a prompt that ought to load the skill (repeatable)", repeated)
    .option("--should-not <prompt>", "a prompt that ought not to (repeatable)", repeated)
    .addOption(
      new Option("--from <file>", "convert another tool's evals")
        .argParser(nonEmpty)
        .conflicts(["draft", "positives", "negatives", "should", "shouldNot"]),
    )
    .option("--judge <host[:model]>", "with --from: who answers the judge's questions", nonEmpty)
    .option("--draft", "ask the first host's model for cases; this spends a little")
    .addOption(count("--positives <n>", "prompts that need the skill"))
    .addOption(count("--negatives <n>", "near misses"))
    .option("--host <names>", "the trial's hosts (comma list; default: those installed and logged in)", commaList)
    .option("--model <name>", "the first host's model", nonEmpty)
    .option("--base-url <url>", "the address of its provider", nonEmpty)
    .option("--api-key-env <name>", "the variable that holds its key", nonEmpty)
    .addOption(new Option("--home <which>", "own: use your real login and set-up").choices(["fresh", "own"]))
    .option("--no-sandbox", "start the host unconfined")
    .option("-y, --yes", "ask nothing")
    .addHelpText("after", examples("init", "init ./my-skill --draft", "init --from my-skill/evals/evals.json"))
    .action(async (...args) => (await import("../init.ts")).init(args[0], args[1]));
}
