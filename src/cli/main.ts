#!/usr/bin/env node
// The `skilltrial` executable. It is apart from program.ts so that tests can inspect the commands without running one.
import { CommanderError } from "commander";
import { EXIT, reportError } from "./output.ts";
import { createProgram } from "./program.ts";

// Write errors are ignored: `skilltrial report | head` is no failure, and a batch must outlive a closed terminal.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.input;
  else reportError(error);
}
