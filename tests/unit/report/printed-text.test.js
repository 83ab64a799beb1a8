import stringWidth from "string-width";
import { expect, test } from "vitest";
import { formatCompact } from "../../../src/analysis/format.ts";
import { TextScrubber } from "../../../src/features/export/rules.ts";
import { formatTable, makePainter } from "../../../src/report/table.ts";
import { withCommas } from "../../../src/util/text.ts";

// An exported bundle is verified against printed text, so these must not change with Node's version.
test("numbers are grouped with commas", () => {
  const texts = ["0", "999", "1,000", "-1,234", "123,456", "1,000,000", "1,234.5"];
  expect([0, 999, 1000, -1234, 123_456, 1_000_000, 1234.5].map(withCommas)).toEqual(texts);
});

test("amounts are shortened to three digits", () => {
  const amounts = [0, 1.005, 999.4, 999.5, 1000, 12_345, 999_500, 1 / 3, 2.5e9, 7e12];
  expect(amounts.map(formatCompact)).toEqual(["0", "1.01", "999", "1K", "1K", "12.3K", "1M", "0.333", "2.5B", "7T"]);
});

test("columns line up with narrow signs, wide text and colour alike", () => {
  const texts = ["±·×–…→−≈≤≥✓✗", "日本語", "👍🏽", "e\u0301", "plain"];
  const rows = [...texts, ...texts.map((text) => makePainter(true)(text, "red"))].map((text) => [text, "|"]);
  expect(new Set(formatTable(rows).map((line) => stringWidth(line)))).toEqual(new Set([15]));
});

test("among hundreds of prompts, scrubbing finds what it finds among those that occur", () => {
  const rule = (find) => ({ kind: "prompt", mark: `[${find.length}]`, find });
  const prompts = Array.from({ length: 500 }, (_, n) => `Please mend the greeting ${n}`);
  const text = `${prompts[123]}, short, then ${prompts[7]}`;
  const scrub = (finds) => new TextScrubber(finds.map(rule)).scrub(text);
  expect(scrub(["short", ...prompts])).toBe("[28], [5], then [26]");
  expect(scrub(["short", ...prompts.filter((one) => text.includes(one))])).toBe("[28], [5], then [26]");
});
