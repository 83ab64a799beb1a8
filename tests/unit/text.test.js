import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { clip, decodeText, plural, printable, shellWord, some } from "../../build/model/text.js";

const TEXT = "name: “café” – 5 €\nnext\n";
const utf16 = (text) => Buffer.from(text, "utf16le");

describe("text is read as editors save it", () => {
  test.each([
    ["UTF-8", Buffer.from(TEXT)],
    ["UTF-8 with a BOM", Buffer.from(`\ufeff${TEXT}`)],
    ["CRLF", Buffer.from(TEXT.replaceAll("\n", "\r\n"))],
    ["CR", Buffer.from(TEXT.replaceAll("\n", "\r"))],
    ["UTF-16LE", utf16(TEXT)],
    ["UTF-16LE with a BOM", utf16(`\ufeff${TEXT}`)],
    ["UTF-16BE", utf16(TEXT).swap16()],
    ["UTF-16BE with a BOM", utf16(`\ufeff${TEXT}`).swap16()],
    ["Windows-1252", Buffer.from("name: \x93caf\xe9\x94 \x96 5 \x80\nnext\n", "latin1")],
  ])("%s", (_, bytes) => expect(decodeText(bytes)).toBe(TEXT));

  test("a BOM is believed in spite of a bad byte", () => {
    expect(decodeText(Buffer.concat([Buffer.from("\ufeffcafé"), Buffer.from([0xff])]))).toBe("café\ufffd");
  });

  test("any bytes give some text", () => {
    fc.assert(
      fc.property(fc.uint8Array(), (bytes) => !decodeText(bytes).includes("\r")),
      { seed: 1, numRuns: 2000 },
    );
  });
});

test("a shell word comes back from sh as it was", () => {
  const unit = fc.constantFrom(..."ab '\"\\$*?~#!{}[]()=,\n\té-");
  const words = ["", ...fc.sample(fc.string({ unit }), { seed: 1, numRuns: 500 })];
  const printed = execFileSync("/bin/sh", ["-c", `printf '%s\\0' ${words.map(shellWord).join(" ")}`]);
  expect(printed.toString().split("\0").slice(0, -1)).toEqual(words);
});

test("clipped text is one line that fits, with no half of a character", () => {
  expect(clip(" a\n\tb ", 3)).toBe("a b");
  expect(clip("abcd", 3)).toBe("ab…");
  expect(clip("a🎉🎉", 3)).toBe("a…");
});

test("printable text keeps its lines and loses its commands", () => {
  expect(printable("a\x1b[2J\r\x9b\u202e\u200f\tb\n漢🎉")).toBe("a\\u001b[2J\\u000d\\u009b\\u202e\\u200f b\n漢🎉");
});

test("counts and lists read as English", () => {
  expect([0, 1, 1200].map((amount) => plural(amount, "run"))).toEqual(["0 runs", "1 run", "1,200 runs"]);
  expect([some(["a", "b"], 2), some(["a", "b", "c"], 2)]).toEqual(["a, b", "a, b and 1 more"]);
});
