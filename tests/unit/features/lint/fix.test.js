import { chmodSync, lstatSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { fixSkills } from "../../../../src/features/lint/index.ts";
import { allHosts } from "../../../../src/hosts/registry.ts";
import { parseEntries } from "../../../../src/listing/frontmatter.ts";
import { explainSkill } from "../../../../src/listing/index.ts";
import { repair } from "../../../../src/listing/repair.ts";
import { examined, rulesOf, skillFile } from "../../../support/examined.js";
import { folder } from "../../../support/folders.js";

const holds = (numRuns, ...parts) => fc.assert(fc.property(...parts), { seed: 5, numRuns });
const joined = (pieces, maxLength) => fc.array(fc.constantFrom(...pieces), { maxLength }).map((all) => all.join(""));
const MARKS = [..."\"'\\[]{}#:&*!|>%@`,-? \t", ": ", " #", "é", "😀", "word", "a b", "1", ".", "true", "null", "e"];
const LINES = ["\n", "\n  ", "\n  - ", "\n- ", "\n  a: ", "\n  b: ", " >-\n  ", " |\n  "];
const FILE = [
  ...MARKS,
  ...LINES,
  "---\n",
  "\r\n",
  "\r",
  "name: ",
  "\ndescription: ",
  "\nargument-hint: ",
  "\ufeff",
  "\0",
];
const anyFile = fc.oneof(
  fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  joined(FILE, 30).map((text) => Buffer.from(text)),
  fc
    .tuple(joined(FILE, 2), joined(FILE, 20))
    .map(([above, text]) => Buffer.from(`${above}---\ndescription: ${text}\n---\nBody`)),
);

test("any bytes get findings with a line and a fix, and never a crash", () => {
  holds(600, anyFile, (bytes) => {
    for (const { name } of allHosts())
      for (const { line, fix } of explainSkill({ folder: "a", bytes }, name))
        expect(line >= 1 && fix !== "").toBe(true);
  });
});

test("a second repair changes nothing", () => {
  holds(4000, anyFile, (bytes) => {
    const once = repair(bytes).bytes;
    expect(repair(once).bytes.toString()).toBe(once.toString());
  });
});

test("a repaired file is YAML, says what its author wrote, and keeps the rest", () => {
  const word = fc.constantFrom(
    "when:",
    "#12",
    '"hi"',
    "it's",
    "[a]",
    "{b}",
    "C:\\dir",
    "*",
    "&",
    "é😀",
    "plain",
    "`x`",
  );
  const first = fc.constantFrom("Use", "[beta]", "**Bold**", "`x`", "@you", "&co", "!Note", "#1", '"Hi"', "%");
  const banner = fc.constantFrom("", "\n", "<!-- built -->\n", "# Title\n\n");
  const rest = fc.array(word, { maxLength: 6 });
  holds(
    1500,
    first,
    rest,
    banner,
    fc.boolean(),
    fc.boolean(),
    fc.constantFrom("\n", "\r\n"),
    (start, words, above, bom, wrap, eol) => {
      // A comment after a closed quote is taken to be meant as one.
      fc.pre(!(start === '"Hi"' && words[0] === "#12"));
      const written = [start, ...words, "end"].join(" ");
      const value = wrap ? written.replace(/ end$/, "\n  end") : written;
      const source = `${above}---\nname: a\ndescription: ${value}\nlicense:   MIT  # kept\n---\nBody: #1\n`;
      const fixed = repair(Buffer.from((bom ? "\ufeff" : "") + source.replaceAll("\n", eol))).bytes.toString();
      const [before, header, body] = fixed.split(`---${eol}`);
      expect(before).toBe("");
      expect(parse(header)).toEqual({ name: "a", description: written, license: "MIT" });
      expect(header.endsWith(`${eol}license:   MIT  # kept${eol}`)).toBe(true);
      expect(body).toBe(`${above.trim() ? above : ""}Body: #1\n`.replaceAll("\n", eol));
    },
  );
});

test("a fix goes through a link, keeps the mode, and leaves sound files alone", () => {
  const root = folder({
    "real/a.md": skillFile("a", "description: Use when: asked\nargument-hint: [who]"),
    "skills/a/SKILL.md": "-> ../../real/a.md",
    "skills/b/SKILL.md": skillFile("b"),
    "skills/c/SKILL.md": skillFile("c", 'description: "Never closed'),
  });
  const [real, link] = [join(root, "real/a.md"), join(root, "skills/a/SKILL.md")];
  chmodSync(real, 0o640);
  expect(fixSkills(examined(root))).toEqual([{ file: link, rules: ["invalid-yaml", "field-type"] }]);
  expect(readFileSync(real, "utf8")).toBe(skillFile("a", 'description: "Use when: asked"\nargument-hint: "[who]"'));
  expect([statSync(real).mode & 0o777, lstatSync(link).isSymbolicLink()]).toEqual([0o640, true]);
  expect(readdirSync(join(root, "real"))).toEqual(["a.md"]);
  expect(examined(root).map(rulesOf)).toEqual([["linked-file"], [], ["invalid-yaml"]]);
  expect(fixSkills(examined(root))).toEqual([]);
});

test("in a frontmatter too long to parse whole, the short entries are still read as YAML", () => {
  const lines = [`notes: ${"x".repeat(40_000)}`, 'name: "a"', "user-invocable: false"];
  expect(parseEntries(lines, 2).map(({ value }) => value)).toEqual(["x".repeat(40_000), "a", false]);
});
