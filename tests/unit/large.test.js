import { createHash } from "node:crypto";
import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { TextScrubber } from "../../src/bundle/text-scrubber.ts";
import { hashOf } from "../../src/model/json.ts";
import { withCommas } from "../../src/model/text.ts";
import { compact } from "../../src/report/figures.ts";
import { painter, table } from "../../src/report/table.ts";

const QUICKLY = { seed: 1, numRuns: 200 };

test("a hash is of the JSON with sorted keys and no nulls, which stored ids depend on", () => {
  const plainly = (_, item) =>
    item?.constructor === Object
      ? Object.fromEntries(
          Object.entries(item)
            .filter(([, field]) => field !== null && field !== undefined)
            .sort(([a], [b]) => (a < b ? -1 : 1)),
        )
      : item;
  const holds = (value) =>
    hashOf(value) === createHash("sha256").update(JSON.stringify(value, plainly)).digest("hex").slice(0, 16);
  const parsed = fc.json().map((text) => JSON.parse(text));
  const odd = [JSON.parse('{"b":1,"10":2,"9":null,"2":[null],"__proto__":{"z":1,"a":2}}'), [undefined, new Date(0)]];
  fc.assert(fc.property(parsed, holds), { ...QUICKLY, examples: odd.map((value) => [value]) });
});

test("numbers are grouped as Intl groups them", () => {
  for (const amount of [0, 999, 1000, -1234, 123_456, 1_000_000, 1234.5])
    expect(withCommas(amount)).toBe(amount.toLocaleString("en-US"));
});

test("amounts are shortened as Intl shortens them", () => {
  const { format } = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
  const amounts = fc.tuple(fc.nat(2_000_000), fc.integer({ min: -6, max: 8 })).map(([n, e]) => Number(`${n}e${e}`));
  const examples = [0, 1.005, 999.4, 999.5, 1000, 999_500, 1 / 3].map((amount) => [amount]);
  fc.assert(
    fc.property(amounts, (amount) => compact(amount) === format(amount)),
    { seed: 1, numRuns: 2000, examples },
  );
});

test("columns line up with narrow signs, wide text and colour alike", () => {
  const texts = ["±·×–…→−≈≤≥✓✗", "日本語", "👍🏽", "e\u0301", "plain"];
  const rows = [...texts, ...texts.map((text) => painter(true)(text, "red"))].map((text) => [text, "|"]);
  expect(new Set(table(rows).map((line) => stringWidth(line)))).toEqual(new Set([15]));
});

test("among hundreds of prompts, scrubbing finds what it finds among those that occur", () => {
  const rule = (find) => ({ kind: "prompt", mark: `[${find.length}]`, find });
  const prompts = Array.from({ length: 500 }, (_, n) => `Please mend the greeting ${n}`);
  const text = `${prompts[123]}, short, then ${prompts[7]}`;
  const scrub = (finds) => new TextScrubber(finds.map(rule)).scrub(text);
  expect(scrub(["short", ...prompts])).toBe("[28], [5], then [26]");
  expect(scrub(["short", ...prompts.filter((one) => text.includes(one))])).toBe("[28], [5], then [26]");
});
