// `skilltrial show`: prints one run, as a timeline or as a case for a trial file.

import type { Command } from "commander";
import { escapeControls, shellJoin } from "../../util/text.ts";
import { ADAPTER_FLAG } from "../adapters.ts";
import { formatExamples, JSON_FLAG } from "../flags.ts";
import { formatJson, getScreen, printResult } from "../output.ts";
import { FIRST_ARGUMENT, RUN_ARGUMENT, RUN_USAGE, readRunArguments } from "../run-argument.ts";

export function addShowCommand(program: Command): void {
  program
    .command("show")
    .description("print one run as a timeline, with the reason for each verdict")
    .usage(RUN_USAGE)
    .argument(...FIRST_ARGUMENT)
    .argument(...RUN_ARGUMENT)
    .option("--full", "clip nothing")
    .option("--as-case", "print the run as a case for a trial file")
    .option(...JSON_FLAG)
    .option(...ADAPTER_FLAG)
    .addHelpText("after", formatExamples("show out add-column.skill.claude.1", "show 730f --full"))
    .action(async (first, second, flags) => {
      const { results, folder, run } = await readRunArguments("show", first, second);
      if (flags.asCase) {
        const { caseFromRun, renderCase } = await import("../../features/usage/as-case.ts");
        const draft = caseFromRun(results, run);
        return printResult(flags.json ? formatJson(draft) : renderCase(draft));
      }
      const { readTimeline } = await import("../../report/timeline/read.ts");
      const { renderTimeline } = await import("../../report/timeline/terminal.ts");
      const timeline = readTimeline(results, run, flags);
      if (flags.json) return printResult(formatJson(timeline));
      const words = escapeControls(shellJoin(folder === undefined ? [run] : [folder, run]));
      const hasFiles = timeline.diff?.some(({ change }) => change !== "deleted");
      const hint = hasFiles ? `\nTo open its files: skilltrial files ${words}\n` : "";
      printResult(renderTimeline(timeline, getScreen()) + hint);
    });
}
