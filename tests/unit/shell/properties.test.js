import fc from "fast-check";
import { expect, test } from "vitest";
import { findEffects, parseCommands, runsCommand } from "../../../src/shell/index.ts";

const check = (...args) => fc.assert(fc.property(...args), { seed: 240, numRuns: 300 });
const quote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
const text = fc.oneof(fc.string(), fc.string({ unit: "grapheme" }));
const tokens = [
  ..."cat git sed rm cd xargs find -exec eval sh -c for in do done if then fi f() f x= $x -i -- a/b".split(" "),
  ..."\n ; | && || & ( ) { } $( ${ $(( ` ' \" \\ < > <<E E 2>&1 {a,b} [[ ]]".split(" "),
];
const soup = fc.array(fc.constantFrom(...tokens), { maxLength: 25 }).map((words) => words.join(" "));

test("never throws", () => {
  check(fc.oneof(soup, fc.string({ unit: "binary" })), soup, (script, pattern) => {
    parseCommands(script);
    findEffects(script, pattern);
    expect([true, false, null]).toContain(runsCommand(script, pattern));
  });
});

test("quoted words come back whole, through any number of shells", () => {
  check(fc.array(text, { maxLength: 4 }), fc.nat(3), (args, shells) => {
    let script = ["tool", ...args].map(quote).join(" ");
    for (let count = 0; count < shells; count++) script = `bash -lc ${quote(script)}`;
    expect(parseCommands(script).commands.map(({ words }) => words)).toEqual([["tool", ...args]]);
  });
});

test("quoted text and heredoc bodies do nothing", () => {
  check(soup, (body) => {
    for (const script of [`echo ${quote(body)}`, `cat <<'END'\n${body}\nEND`]) {
      expect(parseCommands(script).commands).toHaveLength(1);
      expect(findEffects(script)).toEqual({ reads: [], writes: [], understood: true });
    }
  });
});

test("output thrown away is no read", () => {
  check(soup, (body) => {
    expect(findEffects(`sh -c ${quote(`cat a; ${body}`)} >/dev/null 2>&1`).reads).toEqual([]);
  });
});

test.each([
  ["length", "a ".repeat(2_000_000)],
  ["commands", "cat a;".repeat(150_000)],
  ["subshells", `${"( ".repeat(50_000)}a${" )".repeat(50_000)}`],
  ["substitutions", `${"a $(".repeat(50_000)}${")".repeat(50_000)}`],
  ["unclosed substitutions", `${'a "$('.repeat(400)}${" b".repeat(5000)}`],
  ["heredocs", "cat <<E ".repeat(30_000)],
  ["defaults", `a ${"${x:-".repeat(50_000)}${"}".repeat(50_000)}`],
  ["prefixes", `${"sudo ".repeat(20_000)}a`],
  ["evals", `${"eval ".repeat(20_000)}a`],
  ["braces", `cat ${"{a,b}".repeat(60)}`],
  ["nested braces", `cat ${"{a,".repeat(20_000)}${"}".repeat(20_000)}`],
  ["a range", "cat {1..999999999999}"],
  ["loops", `${"for x in {1..99}; do ".repeat(9)}a${"; done".repeat(9)}`],
  ["a doubling variable", `x=ab; ${"x=$x$x; ".repeat(99)}`],
  ["a doubling array", `x=(a); ${'x=("${x[@]}" "${x[@]}"); '.repeat(99)}`],
  ["recursion", "f() { f | f & }; f"],
  ["folders", "cd abc;".repeat(100_000)],
])("gives up on too much: %s", (_, script) => {
  expect(parseCommands(script).understood).toBe(false);
  expect(findEffects(script).understood).toBe(false);
  expect(runsCommand(script, "git commit")).toBe(null);
});

test("a large heredoc is within the bounds", () => {
  const script = `bash -lc ${quote(`cat > a <<'E'\n${"some text\n".repeat(50_000)}E\ngit commit`)}`;
  expect(findEffects(script)).toEqual({ reads: [], writes: ["a"], understood: true });
  expect(runsCommand(script, "git commit")).toBe(true);
});
