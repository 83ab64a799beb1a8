import type { Command } from "commander";
import { DEFAULT_JOBS, dollars, examples, nonEmpty, RESULTS, wholeNumber } from "../flags.ts";

/** The commands that grade stored evidence again. */
export function addGradingCommands(root: Command): void {
  root
    .command("rescore")
    .description("apply today's checks to stored evidence, with no agent run")
    .argument("[results]", RESULTS)
    .option("--trial <file>", "the trial file (default: the one that made the results)", nonEmpty)
    .option("--judge <host[:model]>", "ask this judge, in place of the trial's", nonEmpty)
    .option(
      "--labels <file>",
      "answers to the review checks: CSV, YAML or JSON. `skilltrial labels` starts one",
      nonEmpty,
    )
    .option("--jobs <n>", `runs graded at once ${DEFAULT_JOBS}`, wholeNumber)
    .option("--max-cost <usd>", "stop judging at this cost", dollars)
    .option("--max-tokens <n>", "stop judging at this many tokens", wholeNumber)
    .option("--no-sandbox", "run commands and the judge unconfined")
    .option("-y, --yes", "ask nothing: allow what the trial file asks for, and the spend")
    .addHelpText("after", examples("rescore out", "rescore out --labels labels.csv"))
    .action(async (...args) => (await import("../rescore.ts")).rescore(args[0], args[1]));

  root
    .command("labels")
    .description("write the open review questions as a CSV to fill in: shuffled, and blind to the arm")
    .argument("[results]", RESULTS)
    .option("--judged", "add the judge's questions, to calibrate it (the default where there is no review)")
    .option("--out <file>", "write to a new file, not to stdout", nonEmpty)
    .addHelpText("after", examples("labels out --out labels.csv"))
    .action(async (...args) => (await import("../labels.ts")).labels(args[0], args[1]));

  root
    .command("calibrate")
    .description("test the judge against your labels, and against work that it must not pass")
    .argument("[results]", RESULTS)
    .requiredOption("--labels <file>", "your verdicts: CSV, YAML or JSON. `skilltrial labels` starts one", nonEmpty)
    .option("--repeats <n>", "how often to ask about each run (default: 3)", wholeNumber)
    .option("--jobs <n>", `judgements at once ${DEFAULT_JOBS}`, wholeNumber)
    .option("--max-cost <usd>", "stop at this cost", dollars)
    .option("--max-tokens <n>", "stop at this many tokens", wholeNumber)
    .option("--no-sandbox", "run the judge's host unconfined")
    .option("-y, --yes", "ask nothing: allow what the trial file asks for, and the spend")
    .addHelpText("after", examples("calibrate out --labels labels.csv"))
    .action(async (...args) => (await import("../calibrate.ts")).calibrate(args[0], args[1]));
}
