// `skilltrial show`: prints one run, as a timeline or as a case for a trial file.
import { existsSync } from "node:fs";
import type { Command } from "commander";
import type { Results } from "../../index.ts";
import { formatRunName } from "../../model/record.ts";
import { InputError } from "../../util/errors.ts";
import { shellQuote } from "../../util/text.ts";
import { ADAPTER_FLAG } from "../adapters.ts";
import { formatExamples, JSON_FLAG } from "../flags.ts";
import { formatJson, hasColour, printResult } from "../output.ts";

export function addShowCommand(program: Command): void {
  program
    .command("show")
    .description("print one run as a timeline, with the reason for each verdict")
    .usage("[options] [results] <run>")
    .argument("[results]", "a results folder (if left out: the newest under .skilltrial)")
    .argument("[run]", "its id, the start of its id, or case.arm.host.N")
    .option("--full", "clip nothing")
    .option("--as-case", "print the run as a case for a trial file")
    .option(...JSON_FLAG)
    .option(...ADAPTER_FLAG)
    .addHelpText("after", formatExamples("show out add-column.skill.claude.1", "show 730f --full"))
    .action(async (first, second, flags) => {
      const { readResults } = await import("../../results/read.ts");
      // A single argument names the run, unless it is a path that exists.
      const isRunAlone = first !== undefined && second === undefined && !existsSync(first);
      const [folder, run] = isRunAlone ? [undefined, first] : [first, second];
      const results = readResults(folder);
      if (run === undefined) throw createMissingRunError(folder, results);
      if (flags.asCase) {
        const { caseFromRun, renderCase } = await import("../../features/usage/as-case.ts");
        const draft = caseFromRun(results, run);
        return printResult(flags.json ? formatJson(draft) : renderCase(draft));
      }
      const { readTimeline } = await import("../../report/timeline/read.ts");
      const { renderTimeline } = await import("../../report/timeline/terminal.ts");
      const timeline = readTimeline(results, run, flags);
      printResult(flags.json ? formatJson(timeline) : renderTimeline(timeline, { colour: hasColour() }));
    });
}

function createMissingRunError(folder: string | undefined, { records: [example] }: Results): InputError {
  const words = [...(folder === undefined ? [] : [folder]), ...(example ? [formatRunName(example)] : [])];
  const next = example ? `, as in: skilltrial show ${words.map(shellQuote).join(" ")}` : ".";
  const message = `name a run${folder === undefined ? "" : " too"}, by its id or case.arm.host.N${next}`;
  return new InputError({ place: folder ?? "show", message });
}
