#!/usr/bin/env node
import { CommanderError } from "commander";
import { EXIT, fail } from "./output.ts";
import { program } from "./program.ts";

// `skilltrial report | head` is no failure, and a closed terminal must not cost a batch its results.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  await program().parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) fail(error);
  else process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.input;
}
