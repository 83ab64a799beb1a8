import type { ParserTraits, YamlFault } from "../../hosts/skill-traits.ts";
import { clip } from "../../model/text.ts";
import { type Document, entryOf, firstParagraph } from "./document.ts";
import type { Fault } from "./findings.ts";
import { type Entry, meant } from "./frontmatter.ts";

/** What one host's parser makes of a file. */
export interface Parsed {
  dropped: boolean;
  /** Whether it read the keys of the frontmatter. */
  read: boolean;
  description: string | null;
  /** Why that is not what the author meant. */
  faults: Fault[];
}

const YAML_FAULTS: Record<YamlFault, string> = {
  colon: "holds a colon and a space without quotes",
  "wrapped-colon": "holds a colon and a space without quotes",
  indicator: "begins with a character that YAML reserves",
  quotes: "has a stray quote or backslash",
  "duplicate-key": "is given twice",
  other: "is not indented or closed as YAML needs",
};

export function parseAs(parser: ParserTraits, document: Document): Parsed {
  const unread = obstacles(parser, document);
  if (unread.length > 0) {
    const dropped = parser.requires.length > 0 || document.encoding === "utf-16";
    // With only its YAML at fault, the frontmatter is still told from the body.
    const text = unread.every(({ rule }) => rule === "invalid-yaml") ? document.body : document.text;
    return { dropped, read: false, description: fallback(parser, document.body, text), faults: unread };
  }
  const refusals = document.entries
    .filter((entry) => parser.textKeys.includes(entry.key) && isStructure(entry))
    .map(notText);
  const entry = entryOf(document, "description");
  const given =
    typeof entry?.value === "string" ? entry.value.trim() : entry && entry.value !== null ? meant(entry) : "";
  const faults: Fault[] = [];
  if (entry && given !== meant(entry)) faults.push(comment(entry, given));
  else if (!given) faults.push(missing("description", entry));
  if (!given && parser.requires.includes("description")) refusals.push(...faults);
  const name = entryOf(document, "name");
  if (parser.requires.includes("name") && !(name && meant(name))) refusals.push(missing("name", name));
  const description = given || fallback(parser, document.body, document.body);
  return { dropped: refusals.length > 0, read: true, description, faults: refusals.length > 0 ? refusals : faults };
}

/** What keeps it from reading the frontmatter at all. */
function obstacles({ skips, forgives }: ParserTraits, { encoding, bom, banner, fences, entries }: Document): Fault[] {
  const faults: Fault[] = [];
  if (encoding === "utf-16")
    faults.push({ rule: "encoding", message: "The file is UTF-16, so it is not read.", fix: "Save it as UTF-8." });
  if (fences === "none")
    faults.push({
      rule: "no-frontmatter",
      message: "The file has no frontmatter, so the skill is dropped or described by whatever comes first.",
      fix: "Begin it with a name and a description, between two lines of ---.",
    });
  if (fences === "unclosed")
    faults.push({
      rule: "no-frontmatter",
      message: "The frontmatter is never closed, so it is not read.",
      line: banner.length + 1,
      fix: "End it with a line of ---.",
    });
  if (bom && fences !== "none" && !skips.includes("bom"))
    faults.push({
      rule: "byte-order-mark",
      message: "The file begins with a byte order mark (BOM), so its frontmatter is not read.",
      fix: "Save it as UTF-8 without a BOM.",
    });
  const blank = banner.every((line) => line.trim() === "");
  if (banner.length > 0 && !(blank && skips.includes("blank-lines")))
    faults.push({
      rule: "text-before-frontmatter",
      message: `${blank ? "A blank line" : "A comment or other text"} comes before the opening ---, so the frontmatter is not read.`,
      fix: blank ? "Make --- the first line." : "Move that text below the frontmatter.",
    });
  const broken = fences === "both" ? entries.filter(({ fault }) => fault && !forgives.includes(fault)) : [];
  return [...faults, ...broken.slice(0, 10).map(invalidYaml)];
}

function fallback({ fallback }: ParserTraits, body: string, text: string): string | null {
  if (fallback === "paragraph") return firstParagraph(body);
  const line = fallback && /\S.*/.exec(text)?.[0];
  return line ? clip(line.replace(/^#+\s+/, ""), 100) : null;
}

function isStructure({ value }: Entry): boolean {
  return typeof value === "object" && value !== null;
}

function invalidYaml({ key, line, fault }: Entry): Fault {
  const what = key ? `${key} ${YAML_FAULTS[fault ?? "other"]}` : "this line is not a key with a value";
  const fix =
    fault === "duplicate-key"
      ? "Keep one of them."
      : fault === "other"
        ? "Write each entry as key: value, and indent a value's further lines with spaces."
        : "Put the whole value in quotes.";
  return { rule: "invalid-yaml", message: `The frontmatter is not valid YAML: ${what}.`, line, fix };
}

function notText({ key, line, value }: Entry): Fault {
  const message = `YAML reads ${key} as a ${Array.isArray(value) ? "list" : "map"} and not as a string, so the skill is dropped.`;
  return { rule: "not-text", message, line, fix: "Write the value as one text, in quotes." };
}

function comment(entry: Entry, given: string): Fault {
  const message = meant(entry).startsWith(given)
    ? `A # after a space starts a YAML comment, so the description ${given ? `ends at "${clip(given.slice(-40), 40)}"` : "is empty"}.`
    : "YAML takes the first word of the description for a tag or an anchor, and drops it.";
  return { rule: "yaml-comment", message, line: entry.line, fix: "Put the whole description in quotes." };
}

function missing(key: "name" | "description", entry: Entry | undefined): Fault {
  const line = entry?.line ?? 1;
  return key === "name"
    ? {
        rule: "missing-name",
        message: "The frontmatter has no name, so the skill is dropped.",
        line,
        fix: "Add a name: the folder's.",
      }
    : {
        rule: "missing-description",
        message: "The frontmatter has no description, so the skill is dropped or described by the start of its body.",
        line,
        fix: "Add a description that says what the skill does and when to use it.",
      };
}
