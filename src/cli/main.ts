#!/usr/bin/env node
// The `skilltrial` executable. It is apart from program.ts so that tests can inspect the commands without running one.
import { Command } from "commander";
import { VERSION } from "../util/package.ts";

// Write errors are ignored: `skilltrial report | head` is no failure, and a batch must outlive a closed terminal.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

// Commander answers `--version` here and exits. Loading the commands first would add half as much time again.
new Command().version(VERSION).parseOptions(process.argv.slice(2));

const { runProgram } = await import("./program.ts");
await runProgram();
