// The GitHub Action. To run it by hand: INPUT_COMMAND=trial INPUT_BASE=main node dist/action/main.js

import { listenForInterrupt } from "../cli/interrupt.ts";
import { EXIT } from "../cli/output.ts";
import { InputError } from "../index.ts";
import { errorMessage } from "../model/errors.ts";
import { isFolder } from "../model/paths.ts";
import { escaped } from "../report/markdown.ts";
import { check } from "./check.ts";
import { annotate, setOutput, writeSummary } from "./github.ts";
import { readInputs } from "./inputs.ts";
import { exitCodeOf, type Outcome, resultOfError } from "./outcome.ts";
import { trial } from "./trial.ts";

function failure(error: unknown): Outcome {
  annotate("error", errorMessage(error));
  return { result: resultOfError(error), summary: ["## skilltrial did not finish", escaped(errorMessage(error))] };
}

function finish({ result, summary }: Outcome, failOnInconclusive = false): void {
  const code = exitCodeOf(result);
  writeSummary(summary);
  setOutput("result", result);
  setOutput("exit-code", code);
  process.exitCode = code === EXIT.inconclusive && !failOnInconclusive ? EXIT.ok : code;
}

// Node would print the message as it is, and it may hold an author's text.
process.on("uncaughtException", (error) => {
  annotate("error", errorMessage(error));
  process.exit(EXIT.incomplete);
});

try {
  const inputs = readInputs(process.env);
  const { workingDirectory: place } = inputs;
  if (!isFolder(place)) throw new InputError({ place, message: 'is no folder. Check the input "working-directory".' });
  process.chdir(place);
  finish(await { check, trial }[inputs.command](inputs, listenForInterrupt().signal), inputs.failOnInconclusive);
} catch (error) {
  finish(failure(error));
}
