import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { clip, clipStart, escapeControls, everyOne, joinSome, plural, shellQuote } from "../../../src/util/text.ts";

test("a shell word comes back from sh as it was", () => {
  const unit = fc.constantFrom(..."ab '\"\\$*?~#!{}[]()=,\n\té-");
  const words = ["", ...fc.sample(fc.string({ unit }), { seed: 1, numRuns: 500 })];
  const printed = execFileSync("/bin/sh", ["-c", `printf '%s\\0' ${words.map(shellQuote).join(" ")}`]);
  expect(printed.toString().split("\0").slice(0, -1)).toEqual(words);
});

test("clipped text is one line that fits, with no half of a character", () => {
  expect(clip(" a\n\tb ", 3)).toBe("a b");
  expect(clip("abcd", 3)).toBe("ab…");
  expect(clip("a🎉🎉", 3)).toBe("a…");
});

test("printable text keeps its lines and loses its commands", () => {
  expect(escapeControls("a\x1b[2J\r\x9b\u202e\u200f\tb\n漢🎉")).toBe("a\\u001b[2J\\u000d\\u009b\\u202e\\u200f b\n漢🎉");
});

test("counts and lists read as English", () => {
  expect([0, 1, 1200].map((amount) => plural(amount, "run"))).toEqual(["0 runs", "1 run", "1,200 runs"]);
  expect([joinSome(["a", "b"], 2), joinSome(["a", "b", "c"], 2)]).toEqual(["a, b", "a, b and 1 more"]);
});

test.each([
  ["one two three", 13, "one two three"],
  ["one two three", 11, "…two three"],
  ["one two three", 10, "…two three"],
  ["one two three", 9, "…three"],
  ["unbroken", 4, "…ken"],
  ["🎉🎉🎉", 4, "…🎉"],
])("the end of %j in %i characters is %j", (text, width, end) => {
  expect(clipStart(text, width)).toBe(end);
});

test("one or two things are not spoken of as all", () => {
  expect([1, 2, 3].map((amount) => everyOne(amount, "run"))).toEqual(["the only run", "both runs", "all 3 runs"]);
});
