// `skilltrial labels`: writes a sheet of the questions that a person is to answer about stored runs.

import { existsSync } from "node:fs";
import type { Command } from "commander";
import { InputError } from "../../util/errors.ts";
import { distinct } from "../../util/lists.ts";
import { shortPath } from "../../util/paths.ts";
import { escapeControls, plural, shellQuote } from "../../util/text.ts";
import { ADAPTER_FLAG } from "../adapters.ts";
import { formatExamples, JSON_FLAG, parseText, RESULTS_ARGUMENT } from "../flags.ts";
import { formatJson, printMessage, printResult } from "../output.ts";

export function addLabelsCommand(program: Command): void {
  program
    .command("labels")
    .description("write the open review questions as a CSV to fill in: shuffled, and blind to the arm")
    .argument(...RESULTS_ARGUMENT)
    .option("--judged", "add the judge's questions, to calibrate it (the default where there is no review)")
    .option("--out <file>", "write to a new file, not to stdout", parseText)
    .option(...JSON_FLAG)
    .option(...ADAPTER_FLAG)
    .addHelpText("after", formatExamples("labels out --out labels.csv"))
    .action(async (folder, flags) => {
      const { labelSheet, openQuestions } = await import("../../features/rescore/label-sheet.ts");
      const { readResults } = await import("../../results/read.ts");
      const { out, judged } = flags;
      if (out && existsSync(out))
        throw new InputError({ place: out, message: "exists, and may hold someone's labels. Name a new file." });
      const results = readResults(folder);
      const questions = openQuestions(results, { judged });
      if (questions.length === 0) {
        if (flags.json) printResult(formatJson({ questions }));
        printMessage(
          "No question is open. A `review` or `judge` check asks one, and so does `pairwise`; --judged adds the judge's to those for review.",
        );
        return;
      }
      if (flags.json) printResult(formatJson({ questions: questions.map((one) => ({ ...one, verdict: null })) }), out);
      else {
        const sheet = labelSheet(questions);
        // Without a byte order mark, Excel does not read a file as UTF-8.
        printResult(out ? `\ufeff${sheet}` : process.stdout.isTTY ? escapeControls(sheet) : sheet, out);
      }
      const given = `${shellQuote(shortPath(results.folder))} --labels ${shellQuote(out ?? "FILE")}`;
      const answers = distinct(questions.map(({ a }) => (a === undefined ? "yes or no" : "A, B or tie")));
      printMessage(
        `${plural(questions.length, "open question")}${out ? ` in ${out}` : ""}. Write ${answers.join(", or for a pair ")} under "verdict", then:`,
      );
      if (questions.some(({ a }) => a === undefined))
        printMessage(`  skilltrial rescore ${given}     to answer the review checks`);
      printMessage(`  skilltrial calibrate ${given}   to test the judge`);
    });
}
