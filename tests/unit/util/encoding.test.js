import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeText, decodeUserFile } from "../../../src/util/encoding.ts";

const TEXT = "next\nname: “café” – 5 € \ufffd\n";
const utf16 = (text) => Buffer.from(text, "utf16le");

test.each([
  ["UTF-8", Buffer.from(TEXT)],
  ["UTF-8 with a BOM", Buffer.from(`\ufeff${TEXT}`)],
  ["CRLF", Buffer.from(TEXT.replaceAll("\n", "\r\n"))],
  ["CR", Buffer.from(TEXT.replaceAll("\n", "\r"))],
  ["UTF-16LE with a BOM", utf16(`\ufeff${TEXT}`)],
  ["UTF-16BE with a BOM", utf16(`\ufeff${TEXT}`).swap16()],
])("%s is read", (_, bytes) => {
  expect(decodeText(bytes)).toBe(TEXT);
  expect(decodeUserFile(bytes, "a.yaml")).toBe(TEXT);
});

test.each([
  ["Windows-1252", Buffer.from("next\nname: caf\xe9\n", "latin1"), /^a.yaml:2: is not valid UTF-8.*Save it as UTF-8/],
  ["UTF-16 with no BOM", utf16(TEXT), /^a.yaml:1: is not text.*UTF-16 with no byte order mark.*Save it as UTF-8/],
  ["a workbook", Buffer.from("PK\x03\x04\x14\0\0"), /^a.yaml:1: is not text.*workbook/],
])("a user's file in %s is refused, with the line, the cause and the fix", (_, bytes, message) => {
  expect(() => decodeUserFile(bytes, "a.yaml")).toThrow(message);
});

test("an invalid byte in an agent's output spoils only itself", () => {
  const line = fc.string({ unit: "grapheme" }).map((text) => `>${text.replaceAll("\r", "")}`);
  const property = fc.property(line, fc.integer({ min: 0x80, max: 0xff }), line, (before, byte, after) => {
    const bytes = Buffer.concat([Buffer.from(before), Buffer.of(byte), Buffer.from(after)]);
    expect(decodeText(bytes)).toBe(`${before}\ufffd${after}`);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
