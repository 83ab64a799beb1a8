import fc from "fast-check";
import { expect, test } from "vitest";
import { findSkillName, parseSkillFile } from "../../../src/skill/skill-file.ts";
import { LIMITS } from "../../../src/util/limits.ts";

const nameOf = (source) => findSkillName(parseSkillFile(source), "folder");

test.each([
  ["plain", "---\nname: a\n---\nBody\n---\nMore", { name: "a" }, "Body\n---\nMore"],
  ["after blank lines", "\ufeff\n\n--- \nname: a\n---\t\nBody", { name: "a" }, "Body"],
  ["with no body", "---\nname: a\n---", { name: "a" }, ""],
  ["empty", "---\n---\nBody", {}, "Body"],
  ["with a rule in a value", "---\nabout: |\n  a\n  ---\n---\nBody", { about: "a\n---\n" }, "Body"],
  ["a list", "---\n- a\n---\nBody", {}, "Body"],
  [
    "not YAML",
    '---\nname: "a"\nabout: Use when: x\non: true\n---\n',
    { name: "a", about: "Use when: x", on: true },
    "",
  ],
  [
    "not YAML, beside a block",
    "---\nhint: a: b\nabout: >-\n  one\n  two\n---\n",
    { hint: "a: b", about: "one two" },
    "",
  ],
  ["with a key twice", "---\nname: a\nname: b\n---\n", { name: "b" }, ""],
])("frontmatter that is %s", (_, source, frontmatter, body) => {
  expect(parseSkillFile(source)).toEqual({ frontmatter, body, header: expect.any(String) });
});

test.each(["", "# Title\n---\nname: a\n---\n", "---\nname: a\nnever closed", "----\nname: a\n----\n"])(
  "%j is all body",
  (source) => expect(parseSkillFile(source)).toEqual({ frontmatter: {}, header: "", body: source }),
);

test("a name is the frontmatter's if it can be a folder's", () => {
  const named = (value) => nameOf(`---\nname: ${value}\n---\n`);
  expect(["a-b_c.d", "' Two Words '", "日本語", "42"].map(named)).toEqual(["a-b_c.d", "Two Words", "日本語", "42"]);
  for (const value of ["", "..", "../up", "a/b", ".hidden", '"a\\nb"', "[a]", "{ toString: 1 }", "x".repeat(300)]) {
    expect(named(value)).toBe("folder");
  }
});

test("any text gives a body that ends it, and a name of one segment", () => {
  const unit = fc.constantFrom(
    "---\n",
    "name: ",
    "\n",
    "  ",
    "a",
    "/",
    "..",
    ": ",
    "[",
    "{",
    "}",
    "&a ",
    "*a",
    "!!set ",
    '"',
    "|",
  );
  const property = fc.property(fc.string({ unit, maxLength: 30, size: "max" }), (text) => {
    const source = `---\n${text}\n---\nBody`;
    expect(source.endsWith(parseSkillFile(source).body)).toBe(true);
    expect(nameOf(source)).toMatch(/^[^./][^/]*$/);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

// These took hours or all the memory, so the test's time limit is the check.
test.each([
  ["blank lines", (size) => "\n".repeat(size), "folder"],
  ["brackets", (size) => `---\nname: a\nx: ${"[".repeat(size)}\n---\n`, "a"],
  ["keys", (size) => `---\nname: a\n${Array.from({ length: size / 10 }, (_, at) => `k${at}: 1\n`).join("")}---\n`, "a"],
])("a file of the largest size, full of %s, is read", (_, make, name) => {
  expect(nameOf(make(Math.floor(LIMITS.documentBytes / 10) * 10))).toBe(name);
});
