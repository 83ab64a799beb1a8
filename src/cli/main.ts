#!/usr/bin/env node
import { EXIT, fail } from "./output.ts";

// `skilltrial report | head` is no failure, and a closed terminal must not cost a batch its results.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

async function parse(): Promise<void> {
  const [{ CommanderError }, { program }] = await Promise.all([import("commander"), import("./program.ts")]);
  try {
    await program().parseAsync();
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.input;
  }
}

try {
  // `skill sync` runs before every agent, and loading the parser would be a quarter of its time.
  const [group, command, ...args] = process.argv.slice(2);
  const isDone = group === "skill" && command === "sync" && (await (await import("./skill/sync.ts")).syncPlainly(args));
  if (!isDone) await parse();
} catch (error) {
  fail(error);
}
