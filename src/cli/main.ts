#!/usr/bin/env node

// `skilltrial report | head` is no failure, and a closed terminal must not cost a batch its results.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

async function parse(): Promise<void> {
  const [{ CommanderError }, { program }] = await Promise.all([import("commander"), import("./program.ts")]);
  try {
    await program().parseAsync();
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    const { EXIT } = await import("./output.ts");
    process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.input;
  }
}

/** Scripts call these two all the time, and loading the parser would be a quarter of their time. */
async function answersAtOnce(): Promise<boolean> {
  const [first, second, ...rest] = process.argv.slice(2);
  if (first === "skill" && second === "sync") return (await import("./skill/sync.ts")).syncPlainly(rest);
  if (first !== "--version" || second !== undefined) return false;
  process.stdout.write(`${(await import("../model/shipped.ts")).VERSION}\n`);
  return true;
}

try {
  if (!(await answersAtOnce())) await parse();
} catch (error) {
  (await import("./output.ts")).fail(error);
}
