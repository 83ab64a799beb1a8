// A SKILL.md with another description, and every other byte as it was.
import { descriptionOf, entryOf, parseDocument } from "../check/static/document.ts";
import { type Entry, meant } from "../check/static/frontmatter.ts";
import { endingOf, quoted } from "../check/static/repair.ts";
import { decodeText } from "../model/text.ts";
import { yamlMap } from "../skill/skill-file.ts";

/** Null if the file has no description on lines of its own, or its encoding cannot hold this one. */
export function reworded(bytes: Buffer, description: string): Buffer | null {
  const document = parseDocument(bytes);
  const entry = entryOf(document, "description");
  if (!entry || entry.lineCount === 0 || document.fences !== "both") return null;
  const isWide = document.encoding === "utf-16";
  if (isWide && bytes.length % 2 !== 0) return null;
  // One character for each code unit of the file, so that nothing is lost on the way back.
  const units = isWide ? "utf16le" : "latin1";
  const ordered = (own: Buffer): Buffer => (isWide && [0, 0xfe].includes(bytes[0] ?? 1) ? own.swap16() : own);
  const lines = ordered(Buffer.from(bytes))
    .toString(units)
    .split(/(?<=\n|\r(?!\n))/);
  const [first, last] = [entry.line - 1, entry.line + entry.lineCount - 2];
  const remark = remarkOf(entry);
  const written = ` ${!remark && canStayPlain(entry, description) ? description : quoted(description)}${remark}`;
  const value = isWide ? written : document.encoding === "legacy" ? inLegacy(written) : inUtf8(written);
  const line = `${/^[^:]*:/.exec(lines[first] ?? "")?.[0]}${value}${endingOf(lines[last])}`;
  lines.splice(first, entry.lineCount, line);
  const result = ordered(Buffer.from(lines.join(""), units));
  return descriptionOf(parseDocument(result)) === description ? result : null;
}

function canStayPlain({ raw }: Entry, description: string): boolean {
  const isPlain = /^\p{L}[^\p{Cc}]*$/u.test(description) && !/^(y|n|yes|no|on|off)$/i.test(description);
  return isPlain && !/^\s*["']/.test(raw) && yamlMap(`key: ${description}\n`)?.key === description;
}

/** A comment after the value, which is no part of it. */
function remarkOf(entry: Entry): string {
  const { raw, value } = entry;
  if (typeof value !== "string" || meant(entry) !== value.trim()) return "";
  const remark = [...raw.matchAll(/[ \t]+#(?=.*$)/g)].find(
    ({ index }) => yamlMap(`key:${raw.slice(0, index)}\n`)?.key === value,
  );
  return remark ? raw.slice(remark.index) : "";
}

const inUtf8 = (text: string): string => Buffer.from(text).toString("latin1");

function inLegacy(text: string): string {
  const upper = Array.from({ length: 128 }, (_, index) => decodeText(Uint8Array.of(128 + index)));
  return text.replace(/\P{ASCII}/gu, (char) => String.fromCharCode(128 + upper.indexOf(char)));
}
