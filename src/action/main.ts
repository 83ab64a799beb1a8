// The entry point of the GitHub Action.
// To run it by hand: INPUT_COMMAND=trial INPUT_BASE=main node dist/action/main.js

import { listenForInterrupt } from "../cli/interrupt.ts";
import { EXIT } from "../cli/output.ts";
import { InputError } from "../index.ts";
import { escapeMarkdown } from "../report/markdown.ts";
import { errorMessage } from "../util/errors.ts";
import { isFolder } from "../util/paths.ts";
import { checkAndAnnotate } from "./check.ts";
import { annotate, setOutput, writeSummary } from "./github.ts";
import { readInputs } from "./inputs.ts";
import { classifyError, getExitCode, type Outcome } from "./outcome.ts";
import { tryChangedSkills } from "./trial.ts";

function reportFailure(error: unknown): Outcome {
  annotate("error", errorMessage(error));
  return {
    result: classifyError(error),
    summary: ["## skilltrial did not finish", escapeMarkdown(errorMessage(error))],
  };
}

function finish({ result, summary }: Outcome, failOnInconclusive = false): void {
  const code = getExitCode(result);
  writeSummary(summary);
  setOutput("result", result);
  setOutput("exit-code", code);
  process.exitCode = code === EXIT.inconclusive && !failOnInconclusive ? EXIT.ok : code;
}

// Node would print an uncaught error unescaped, and its message may hold a skill's text that the runner would obey.
process.on("uncaughtException", (error) => {
  annotate("error", errorMessage(error));
  process.exit(EXIT.incomplete);
});

try {
  const inputs = readInputs(process.env);
  const { workingDirectory: place } = inputs;
  if (!isFolder(place)) throw new InputError({ place, message: 'is no folder. Check the input "working-directory".' });
  process.chdir(place);
  const runCommand = inputs.command === "check" ? checkAndAnnotate : tryChangedSkills;
  finish(await runCommand(inputs, listenForInterrupt().signal), inputs.failOnInconclusive);
} catch (error) {
  finish(reportFailure(error));
}
