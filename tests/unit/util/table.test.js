import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseTable, readTable } from "../../../src/util/table.ts";
import { parseBoolean } from "../../../src/util/text.ts";
import { project } from "../../support/project.js";

const COLUMNS = { headings: { run: ["run", "run id"], note: ["note"], more: ["more"] }, required: ["run", "note"] };
const parse = (source) => parseTable(source, "t.csv", COLUMNS);
const read = (bytes) => readTable(join(project({ "t.csv": bytes }).dir, "t.csv"), "t.csv", COLUMNS);

test.each([
  ["plain", "run,note\na,é\n", 2],
  ["a BOM and CRLF", "\ufeffrun,note\r\na,é\r\n", 2],
  ["UTF-16 with tabs", Buffer.from("\ufeffrun\tnote\r\na\té\r\n", "utf16le"), 2],
  ["semicolons", "run;note\na;é", 2],
  ["a sep line", "sep=;\nrun;note\na;é\n", 3],
  ["a title and empty rows", 'My "best", of May;\n\n;;\nrun;note\n;\na;é\n;\n', 6],
  ["other spellings, order and columns", " Note (any) ,who,RUN_ID,\n é ,me, a ,\n", 2],
  ["spaces around quotes", 'run, note\n"a", "é"\n', 2],
])("a table with %s", (_, bytes, line) => {
  expect(read(bytes)).toMatchObject([{ place: `t.csv:${line}`, cells: { run: "a", note: "é", more: "" } }]);
});

test.each([
  ["", /t.csv: is empty/],
  [Buffer.from("run;note\na;é", "latin1"), /t.csv:2: is not valid UTF-8.*"CSV UTF-8"/],
  ["Here:\n```csv\nrun,note\na,b\n```\nEnjoy", /t.csv:5: is a Markdown code fence/],
  ["```csv\nrun,note\na,é\n```\n", /t.csv:4: is a Markdown code fence/],
  ["~~~~ csv\r\nrun,note\r\na,é\r\n~~~~", /t.csv:4: is a Markdown code fence/],
  ["run,note\nrun,note\na,é\n", /t.csv:2: repeats the header/],
  ["Title\nrun;notice\na;b", /t.csv:2: the header is "run;notice". It needs a column "note"/],
  ["run,note\na,b\nc,d,e", /t.csv:3: has more cells/],
  ['run,note\na,"b\nb"\nc,"d\ne,f', /t.csv:4: a quote is never closed/],
  ["run,note,Note\na,b,c", /t.csv:1: two columns are called "note"/],
  ["PK\x03\x04\0\0", /workbook.*"CSV UTF-8"/],
])("%j is refused with its place", (source, message) => {
  expect(() => read(source)).toThrow(message);
});

test("what a CSV writer wrote is read back, each row at its first line", () => {
  const cell = fc.string({ unit: fc.constantFrom(...'a,;\t"\n |') }).map((text) => `x${text}x`);
  const rows = fc.array(fc.record({ run: cell, note: cell }), { maxLength: 5 });
  fc.assert(
    fc.property(rows, fc.constantFrom(",", ";", "\t"), (given, delimiter) => {
      const written = (some) => stringify(some, { header: true, columns: ["run", "note"], delimiter });
      expect(parse(written(given))).toMatchObject(
        given.map((row, index) => ({
          place: `t.csv:${written(given.slice(0, index)).split("\n").length}`,
          cells: { ...row, more: "" },
        })),
      );
    }),
    { seed: 1, numRuns: 100 },
  );
});

test("booleans", () => {
  expect(["TRUE", "yes", "1", "Pass"].map(parseBoolean)).toEqual(Array(4).fill(true));
  expect(["FALSE", "No.", "0", "fail"].map(parseBoolean)).toEqual(Array(4).fill(false));
  expect(["", "maybe", "2", "yes or no", "n/a", "WAHR", "✔️"].map(parseBoolean)).toEqual(Array(7).fill(null));
});
