import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { findEffects } from "../../src/shell/index.ts";
import { reference } from "./data.js";

const rows = readFileSync(reference("data/shell-commands/commands.jsonl"), "utf8")
  .trimEnd()
  .split("\n")
  .map((text, index) => ({ ...JSON.parse(text), line: index + 1 }));

test.each(rows.filter((row) => row.decidable_from_text))("line $line is read as labelled", (row) => {
  const { reads, writes } = findEffects(row.command);
  expect(reads.toSorted()).toEqual(row.reads.toSorted());
  expect(writes.toSorted()).toEqual(row.writes.toSorted());
});

test.each(rows.filter((row) => !row.decidable_from_text))("nothing false is claimed of line $line", (row) => {
  const { reads, writes, understood } = findEffects(row.command);
  expect(row.reads).toEqual(expect.arrayContaining(reads));
  expect(row.writes).toEqual(expect.arrayContaining(writes));
  expect(understood).toBe(false);
});
