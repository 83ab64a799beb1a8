import { type Command, Option } from "commander";
import { commaList, examples, nonEmpty, RESULTS, repeated } from "../flags.ts";

/** The commands that read results, and change nothing in them. */
export function addResultsCommands(root: Command): void {
  root
    .command("report")
    .description("print the results in a folder")
    .argument("[results]", RESULTS)
    .addOption(
      new Option("--format <format>", "default: by the ending of --out, or terminal").choices([
        "terminal",
        "markdown",
        "html",
        "json",
        "junit",
        "csv",
      ]),
    )
    .option("--by <what>", "also split each arm by repeat, tag, case, or an observation's or check's name", nonEmpty)
    .option("--out <file>", "write to a file, not to stdout", nonEmpty)
    .addHelpText("after", examples("report out --by tag", "report out --format markdown --out comment.md"))
    .action(async (...args) => (await import("../report.ts")).report(args[0], args[1]));

  root
    .command("compare")
    .description("test the difference between arms, paired by case")
    .argument(
      "<inputs...>",
      "results folders, or CSVs with task, arm, passes and runs. With several, an arm is INPUT/ARM",
    )
    .option("--test <arm:over>", "compare these arms (repeatable; default: each against the first)", repeated)
    .addOption(new Option("--alternative <side>", "default: two-sided").choices(["two-sided", "greater", "less"]))
    .option("--measure <name>", "trigger, tokens, a check's name and so on (default: pass, else trigger)", nonEmpty)
    .option("--case <ids>", "only these cases (comma list)", commaList)
    .option("--tag <tags>", "only cases with one of these tags", commaList)
    .option("--host <names>", "only these hosts", commaList)
    .option("--pool", "take each case's runs on all hosts together")
    .addHelpText(
      "after",
      examples(
        "compare out --test skill:none --measure cost_per_pass",
        "compare before after --test after/skill:before/skill",
        "compare counts.csv --test skill:none --alternative greater --json",
      ),
    )
    .action(async (...args) => (await import("../compare.ts")).compare(args[0], args[1]));

  root
    .command("show")
    .description("print one run as a timeline, with the reason for each verdict")
    .usage("[options] [results] <run>")
    .argument("[results]", "a results folder (if left out: the newest under .skilltrial)")
    .argument("[run]", "its id, the start of its id, or case.arm.host.N")
    .option("--full", "clip nothing")
    .option("--as-case", "print the run as a case for a trial file")
    .addHelpText("after", examples("show out add-column.skill.claude.1", "show 730f --full"))
    .action(async (...args) => (await import("../show.ts")).show(args[0], args[1], args[2]));

  root
    .command("export")
    .description("write a scrubbed bundle of the records and tables, fit to publish")
    .argument("[results]", RESULTS)
    .option("--out <dir>", "a new folder, or an earlier bundle to replace (default: evidence)", nonEmpty)
    .option("--prompts", "keep prompts, prefixes, instructions and scripts")
    .option("--raw", "add what each host printed, and hidden tests' output; implies --prompts")
    .option("--scrub <regex>", "scrub this too (repeatable)", repeated)
    .addHelpText("after", examples("export", "export out --out evidence --prompts --scrub '[Aa]cme'"))
    .action(async (...args) => (await import("../export.ts")).exportResults(args[0], args[1]));

  root
    .command("verify")
    .description("check a bundle's hashes, and rebuild its tables from its records")
    .argument("<bundle>", "a folder that export wrote")
    .addHelpText("after", examples("verify evidence"))
    .option("--strict", "exit 4 if a file is unconfirmed, as one that another release words differently is")
    .action(async (...args) => (await import("../verify.ts")).verify(args[0], args[1]));
}
