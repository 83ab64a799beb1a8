// The mechanical repairs of `check --fix`: it drops a byte order mark, quotes values, and moves a banner down.
import { parseDocument } from "./document.ts";
import { type FrontmatterEntry, inferText } from "./frontmatter.ts";
import type { RuleId } from "./rules.ts";

const TEXT_KEYS = ["description", "argument-hint", "when_to_use"];

interface Repair {
  bytes: Buffer;
  mended: { rule: RuleId; line: number }[];
}

/** Returns the repaired file, and the faults that were repaired. Every other byte stays as it is. */
export function repair(bytes: Buffer): Repair {
  const document = parseDocument(bytes);
  if (document.encoding !== "utf-8") return { bytes, mended: [] };
  const mended: Repair["mended"] = document.bom ? [{ rule: "byte-order-mark", line: 1 }] : [];
  // Each line keeps its own ending.
  const lines = bytes.toString("utf8", document.bom ? 3 : 0).split(/(?<=\n|\r(?!\n))/);
  if (lines[0]?.startsWith("\ufeff")) return { bytes, mended: [] };

  for (const entry of document.fences === "both" ? document.entries : []) {
    const rule = findQuotingFault(entry);
    if (!rule) continue;
    const [first, last] = [entry.line - 1, entry.line + entry.lineCount - 2];
    const key = /^[^:]*:/.exec(lines[first] ?? "")?.[0];
    const line = `${key} ${quoteYaml(inferText(entry))}${getLineEnding(lines[last])}`;
    lines.fill("", first, last + 1)[first] = line;
    mended.push({ rule, line: entry.line });
  }

  if (document.banner.length > 0 && document.fences === "both") {
    const banner = lines.splice(0, document.banner.length);
    const fence = document.bodyLine - 2 - banner.length;
    const kept = banner.some((line) => line.trim() !== "") ? banner.join("") : "";
    if (kept) lines[fence] += (getLineEnding(lines[fence]) ? "" : getLineEnding(banner[0])) + kept;
    mended.push({ rule: "text-before-frontmatter", line: 1 });
  }
  return { bytes: mended.length > 0 ? Buffer.from(lines.join("")) : bytes, mended };
}

/** The rule that an entry breaks, if quoting its value mends that. */
function findQuotingFault(entry: FrontmatterEntry): RuleId | null {
  const { key, value, fault, raw, lineCount } = entry;
  if (!TEXT_KEYS.includes(key) || lineCount === 0 || inferText(entry) === "") return null;
  // An unclosed quote, or a line at the margin, could have been meant in more than one way.
  const isUnclosed = fault === "quotes" && /^\s*(["'])(?!.*\1)/s.test(raw);
  if (fault === "other" || fault === "tab" || fault === "duplicate-key" || isUnclosed) return null;
  if (fault) return "invalid-yaml";
  if (value === null || typeof value === "string") return value?.trim() === inferText(entry) ? null : "yaml-comment";
  return raw.trimStart().startsWith("- ") ? null : "field-type";
}

export function getLineEnding(line: string | undefined): string {
  return /\r?\n$|\r$/.exec(line ?? "")?.[0] ?? "";
}

/** Quotes a YAML value. Single quotes avoid escapes, which a host that reads line by line would show to its model. */
export function quoteYaml(value: string): string {
  const unprintable = /[\p{Cc}\u2028\u2029\ufeff]/gu;
  if (/["\\]/.test(value) && value.search(unprintable) < 0) return `'${value.replaceAll("'", "''")}'`;
  return JSON.stringify(value).replace(unprintable, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
