// `skilltrial compare`: tests the difference between arms, in results folders or CSV files.

import { type Command, Option } from "commander";
import { collect, formatExamples, JSON_FLAG, parseList, parseText } from "../flags.ts";
import { formatJson, getScreen, printResult } from "../output.ts";

export function addCompareCommand(program: Command): void {
  program
    .command("compare")
    .description("test the difference between arms, paired by case")
    .argument(
      "<inputs...>",
      "results folders, or CSVs with task, arm, passes and runs. With several, an arm is INPUT/ARM",
    )
    .option(
      "--test <arm:over>",
      "compare these arms, each ARM or ARM@HOST (repeatable; default: each against the first)",
      collect,
    )
    .addOption(new Option("--alternative <side>", "default: two-sided").choices(["two-sided", "greater", "less"]))
    .option("--measure <name>", "trigger, tokens, a check's name and so on (default: pass, else trigger)", parseText)
    .option("--case <ids>", "only these cases (comma list)", parseList)
    .option("--tag <tags>", "only cases with one of these tags", parseList)
    .option("--host <names>", "only these hosts", parseList)
    .option("--pool", "take each case's runs on all hosts together")
    .option(...JSON_FLAG)
    .addHelpText(
      "after",
      formatExamples(
        "compare out --test skill:none --measure cost_per_pass",
        "compare before after --test after/skill:before/skill",
        "compare out --test none@new-model:skill@old-model",
        "compare counts.csv --test skill:none --alternative greater --json",
      ),
    )
    .action(async (inputs, flags) => {
      const { compareInputs, renderCompared } = await import("../../features/compare/index.ts");
      const { test: tests, case: cases, tag: tags, host: hosts, alternative, measure, pool } = flags;
      const compared = compareInputs(inputs, { tests, cases, tags, hosts, alternative, measure, pool });
      printResult(flags.json ? formatJson(compared) : renderCompared(compared, getScreen()));
    });
}
