import { expect, test } from "vitest";
import { trial } from "../support/trial.js";

const CASES = "cases: [{ prompt: a }, { prompt: b }]\n";
const aliases = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);

test.each([
  ["size", `# ${"x".repeat(3_000_000)}\n`, /2 MB/],
  ["aliases", `a0: &a0 text\n${aliases.join("\n")}\n`, /alias/],
  ["nesting", `a: ${"[".repeat(100_000)}${"]".repeat(100_000)}\n`, /nest|deep/],
  ["runs", "repeats: 1000000\n", /1,000,000/],
])("a trial file beyond the limit on %s is refused within a small heap", async (_, text, limit) => {
  const p = trial({});
  p.write({ "trial.yaml": `skill: ./greet\nhosts: claude\n${CASES}${text}` });
  const { stderr } = await p.run(2, ["--rehearse"], { env: { NODE_OPTIONS: "--max-old-space-size=128" } });
  expect(stderr).toMatch(limit);
});
