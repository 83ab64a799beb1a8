// A SKILL.md with another description, and every other byte as it was.
import { descriptionOf, entryOf, parseDocument } from "../../listing/document.ts";
import { type Entry, meant } from "../../listing/frontmatter.ts";
import { endingOf, quoted } from "../../listing/repair.ts";
import { yamlMap } from "../../skill/skill-file.ts";

/** Null if the file is not UTF-8, or has no description on lines of its own. */
export function reworded(bytes: Buffer, description: string): Buffer | null {
  const document = parseDocument(bytes);
  const entry = entryOf(document, "description");
  if (!entry || entry.lineCount === 0 || document.fences !== "both" || document.encoding !== "utf-8") return null;
  const lines = bytes.toString().split(/(?<=\n|\r(?!\n))/);
  const [first, last] = [entry.line - 1, entry.line + entry.lineCount - 2];
  const remark = remarkOf(entry);
  const value = ` ${!remark && canStayPlain(entry, description) ? description : quoted(description)}${remark}`;
  const line = `${/^[^:]*:/.exec(lines[first] ?? "")?.[0]}${value}${endingOf(lines[last])}`;
  lines.splice(first, entry.lineCount, line);
  const result = Buffer.from(lines.join(""));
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
