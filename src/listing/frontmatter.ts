// Reads a skill's frontmatter one entry at a time, so that a mistake has a line and leaves the other entries readable.
import type { YamlFault } from "../hosts/listing-rules.ts";
import { parseYamlMap } from "../skill/skill-file.ts";

/** The YAML library can take quadratic time, so only this much is parsed. An entry past it is read as text. */
const LONGEST_YAML = 32 * 1024;
const KEY = /^(?:([\w-][\w .-]{0,80}?)|"([\w-]+)"|'([\w-]+)') *:(?=[ \t]|$)/;

export interface FrontmatterEntry {
  /** Empty for lines that belong to no key. */
  key: string;
  /** The entry's first line in the file, from 1. */
  line: number;
  lineCount: number;
  /** All that follows the colon. */
  raw: string;
  /** The value as YAML reads it. Undefined if YAML cannot. */
  value: unknown;
  fault: YamlFault | null;
}

/** The top-level entries of a frontmatter whose first line is line `first` of its file. */
export function parseEntries(lines: readonly string[], first: number): FrontmatterEntry[] {
  const entries = splitEntries(lines, first);
  const seen = new Set<string>();
  let budget = LONGEST_YAML;
  for (const entry of entries) {
    const length = entry.key.length + entry.raw.length;
    if (entry.key && length <= budget) {
      entry.value = parseYamlMap(`key:${entry.raw}\n`)?.key;
      budget -= length;
    } else if (entry.key) entry.value = entry.raw.trim();
    if (entry.value === undefined) entry.fault = classifyFault(entry);
    else if (seen.has(entry.key)) entry.fault = "duplicate-key";
    seen.add(entry.key);
  }
  // Aliases, indented keys and flow mappings are valid only when the frontmatter is parsed as a whole.
  const source = lines.join("\n");
  const whole =
    source.length <= LONGEST_YAML && entries.some(({ fault }) => fault) ? parseYamlMap(`${source}\n`) : null;
  if (!whole) return entries;
  return Object.entries(whole).map(([key, value]) => ({
    ...(entries.find((entry) => entry.key === key) ?? { key, line: first, lineCount: 0, raw: "" }),
    value,
    fault: null,
  }));
}

function splitEntries(lines: readonly string[], first: number): FrontmatterEntry[] {
  const entries: FrontmatterEntry[] = [];
  let gap = "";
  for (const [index, line] of lines.entries()) {
    const match = KEY.exec(line);
    const last = entries.at(-1);
    if (line.trim() === "" || line.startsWith("#")) {
      gap += `\n${line}`;
      continue;
    }
    if (match && !line.startsWith("- ")) {
      const key = match[1] ?? match[2] ?? match[3] ?? "";
      const raw = line.slice(match[0].length);
      entries.push({ key, line: first + index, lineCount: 1, raw, value: undefined, fault: null });
    } else if (last) {
      last.raw += `${gap}\n${line}`;
      last.lineCount = first + index - last.line + 1;
    } else entries.push({ key: "", line: first + index, lineCount: 1, raw: line, value: undefined, fault: null });
    gap = "";
  }
  return entries;
}

function classifyFault({ key, raw }: FrontmatterEntry): YamlFault {
  const value = raw.trim();
  if (key && /\n\t/.test(raw)) return "tab";
  if (!key || /^[>|][-+\d]*[ \t]*\n/.test(value) || /\n[^ \n]/.test(raw)) return "other";
  if (/^["']/.test(value)) return "quotes";
  if (raw.includes("\n") && /^.*:\s/.test(raw)) return "wrapped-colon";
  const reserved = /^[[\]{}*&!|>%@`,?-]/.test(value);
  if (raw.includes("\n"))
    return /:(\s|$)/.test(value) ? "late-colon" : reserved || /\s#/.test(raw) ? "wrapped-indicator" : "other";
  if (reserved) return value.startsWith("*") ? "asterisk" : "indicator";
  return /:(\s|$)/.test(value) ? "colon" : "other";
}

/** The text that the author of an entry meant, whatever YAML makes of it. */
export function inferText({ raw, value }: FrontmatterEntry): string {
  if (typeof value === "string" && raw.trim() === value) return value;
  const written = raw
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean)
    .join(" ");
  if (typeof value === "string" && (written === "" || /^["'>|*]/.test(written))) return value.trim();
  if (/^[>|][-+\d]*[ \t]*\n/.test(raw.trimStart())) return written.replace(/^\S+ /, "");
  if (value === undefined) return /^(["']).*\1$/s.test(written) ? written.slice(1, -1) : written;
  if (value === null) return /^(#\S|[&!][^!])/.test(written) ? written : "";
  if (typeof value !== "string") return written;
  // A `# remark` that is set apart from the text is meant as a comment. `#general` and `room #12` are not.
  const lost = written.startsWith(value) ? written.slice(value.length) : "";
  const remark = /^\s+#\s/.test(lost) && (/[.!?]$/.test(value) || /^\s\s/.test(lost) || /\n[ \t]*#/.test(raw));
  return remark || !/\s#|^[&!]|^#\S/.test(written) || written.startsWith("!!") ? value.trim() : written;
}
