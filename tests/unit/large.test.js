import { createHash } from "node:crypto";
import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { TextScrubber } from "../../src/bundle/text-scrubber.ts";
import { hashOf, parseJson } from "../../src/model/json.ts";
import { inBlocks, jsonPieces, parseInPieces, recordSharer } from "../../src/model/large.ts";
import { withCommas } from "../../src/model/text.ts";
import { compact } from "../../src/report/figures.ts";
import { painter, table } from "../../src/report/table.ts";

const QUICKLY = { seed: 1, numRuns: 200 };
const written = (value) => [...inBlocks(jsonPieces(value))].join("");

test("a small document is written as JSON.stringify indents it", () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => written(value) === `${JSON.stringify(value, null, 2)}\n`),
    QUICKLY,
  );
});

test("a long list has an item a line, and reads back the same", () => {
  const cases = Array.from({ length: 3000 }, (_, n) => ({ id: `"${n}"\n`, tags: [n], gone: undefined }));
  const value = { format: 1, gone: undefined, trial: { arms: [{}], cases }, cells: [...cases, undefined], last: [] };
  expect(JSON.parse(written(value))).toEqual(JSON.parse(JSON.stringify(value)));
  let items = 0;
  const counted = (item) => ++items && item;
  expect([parseInPieces(Buffer.from(written(value)), counted), items]).toEqual([JSON.parse(written(value)), 6000]);
  expect(written(value)).toContain('\n      {"id":"\\"7\\"\\n","tags":[7]},\n');
});

test.each([
  '{"a":1}',
  '[\r\n {"é":1},\r\n {"b":\n2}]',
  '{"a":\n {"b":[]}\n}',
  '[\n {"a":1},\n',
  '[\n {"a":1}\n {"a":1}]',
  "",
])("%j is parsed in pieces as it is whole", (text) =>
  expect(parseInPieces(Buffer.from(text), (item) => item)).toEqual(parseJson(text)),
);

test("sharing holds equal parts once and changes no record, however varied they are", () => {
  const recordOf = (n) => ({ reason: null, checks: [{ pass: true }, { detail: n }], observed: { ran: n < 1000 } });
  const made = () => Array.from({ length: 3000 }, (_, n) => recordOf(n));
  const shared = made().map(recordSharer(100_000));
  expect(shared).toEqual(made());
  expect(shared[2999].observed).toBe(shared[1000].observed);
  expect(shared[2999].checks[0]).toBe(shared[0].checks[0]);
  const isUnchanged = (texts) => {
    const parsed = () => [...texts, ...texts.toReversed()].map((text) => ({ checks: JSON.parse(text) }));
    return JSON.stringify(parsed().map(recordSharer(100_000))) === JSON.stringify(parsed());
  };
  const alike = ['{"a":1,"b":[]}', '{"b":[],"a":1}', '{"b":{},"a":1}', '{"b":{}}', "[1,2]", "[1]", '{"0":1}'];
  fc.assert(fc.property(fc.array(fc.json()), isUnchanged), { ...QUICKLY, examples: [[alike]] });
});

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
