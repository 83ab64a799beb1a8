import { existsSync } from "node:fs";
import { labelSheet, openQuestions } from "../batch/label-sheet.ts";
import { InputError } from "../model/errors.ts";
import { shortPath } from "../model/paths.ts";
import { plural, printable, shellWord } from "../model/text.ts";
import { readResults } from "../results/read.ts";
import { answer, json, say } from "./output.ts";

interface LabelsFlags {
  out?: string;
  judged?: boolean;
  json?: boolean;
}

export function labels(folder: string | undefined, flags: LabelsFlags): void {
  const { out, judged } = flags;
  if (out && existsSync(out))
    throw new InputError({ place: out, message: "exists, and may hold someone's labels. Name a new file." });
  const results = readResults(folder);
  const questions = openQuestions(results, { judged });
  if (questions.length === 0) {
    if (flags.json) answer(json({ questions }));
    say("No question is open. A `review` or `judge` check asks one; --judged adds the judge's to those for review.");
    return;
  }
  if (flags.json) answer(json({ questions: questions.map((one) => ({ ...one, verdict: null })) }), out);
  else {
    const sheet = labelSheet(questions);
    // Without the mark, Excel does not read a file as UTF-8.
    answer(out ? `\ufeff${sheet}` : process.stdout.isTTY ? printable(sheet) : sheet, out);
  }
  const given = `${shellWord(shortPath(results.folder))} --labels ${shellWord(out ?? "FILE")}`;
  say(`${plural(questions.length, "open question")}${out ? ` in ${out}` : ""}. Write yes or no under "verdict", then:`);
  say(`  skilltrial rescore ${given}     to answer the review checks`);
  say(`  skilltrial calibrate ${given}   to test the judge`);
}
