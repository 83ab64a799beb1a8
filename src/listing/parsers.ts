// Imitates a host's frontmatter parser from its traits, to find the description that the host takes from a SKILL.md.
import type { ParserTraits } from "../hosts/listing-rules.ts";
import { clip } from "../util/text.ts";
import { findEntry, findFirstParagraph, type SkillDocument } from "./document.ts";
import {
  describeInvalidYaml,
  describeMissingKey,
  describeRefusedName,
  describeWrongType,
  describeYamlComment,
  ENCODING,
  getValueType,
} from "./entry-faults.ts";
import type { RuleFault } from "./findings.ts";
import { inferText } from "./frontmatter.ts";

/** What one host's parser makes of a file. */
export interface Parsed {
  dropped: boolean;
  /** Whether the parser read the keys of the frontmatter. */
  read: boolean;
  description: string | null;
  /** Why the result is not what the author meant. */
  faults: RuleFault[];
}

export function parseAs(parser: ParserTraits, document: SkillDocument): Parsed {
  const unread = findObstacles(parser, document);
  if (unread.length > 0) {
    const dropped = parser.requires.length > 0 || (parser.otherEncodings === "dropped" && unread[0] === ENCODING);
    // If only the YAML is at fault, the host can still tell the frontmatter from the body.
    const text = unread.every(({ rule }) => rule === "invalid-yaml") ? document.body : document.text;
    const description = document.encoding === "utf-16" ? "\ufffd" : findFallback(parser, document.body, text);
    return { dropped, read: false, description, faults: unread };
  }
  const { given, faults } = parseDescription(parser, document);
  const refusals = document.entries.flatMap((entry) => {
    const types = Object.hasOwn(parser.types, entry.key) ? parser.types[entry.key] : undefined;
    const type = getValueType(entry);
    return types && type && !types.includes(type) ? describeWrongType(entry, types) : [];
  });
  if (!given && refusals.length === 0 && parser.requires.includes("description")) refusals.push(...faults);
  const name = findEntry(document, "name");
  if (parser.requires.includes("name") && !(name && inferText(name))) refusals.push(describeMissingKey("name", name));
  if (name && inferText(name) && parser.names?.test(inferText(name)) === false)
    refusals.push(describeRefusedName(name));
  const description = given || findFallback(parser, document.body, document.body);
  return { dropped: refusals.length > 0, read: true, description, faults: refusals.length > 0 ? refusals : faults };
}

/** The description that the parser takes from a frontmatter that it can read. */
function parseDescription(parser: ParserTraits, document: SkillDocument): { given: string; faults: RuleFault[] } {
  const entry = findEntry(document, "description");
  if (!entry || inferText(entry) === "") return { given: "", faults: [describeMissingKey("description", entry)] };
  const { value, fault, raw } = entry;
  if (value === undefined && fault && parser.firstLineOnly && raw.includes("\n"))
    return { given: raw.replace(/\n.*/s, "").trim(), faults: [describeInvalidYaml(entry)] };
  if (parser.fallback && typeof value === "object" && value)
    return { given: "", faults: [describeWrongType(entry, ["string"])] };
  const given = typeof value === "string" ? value.trim() : value === null ? "" : inferText(entry);
  if (given !== inferText(entry)) return { given, faults: [describeYamlComment(entry, given)] };
  return document.encoding === "legacy"
    ? { given: given.replace(/\P{ASCII}/gu, "\ufffd"), faults: [ENCODING] }
    : { given, faults: [] };
}

/** The faults that keep the parser from reading the frontmatter at all. */
function findObstacles(parser: ParserTraits, { encoding, bom, banner, fences, entries }: SkillDocument): RuleFault[] {
  const { skips, forgives, otherEncodings } = parser;
  const faults: RuleFault[] = [];
  if (encoding === "utf-16" ? otherEncodings !== "decoded" : encoding === "legacy" && otherEncodings === "dropped")
    faults.push(ENCODING);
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
  return [...faults, ...broken.slice(0, 10).map(describeInvalidYaml)];
}

function findFallback({ fallback }: ParserTraits, body: string, text: string): string | null {
  if (fallback === "paragraph") return findFirstParagraph(body);
  const line = fallback && /\S.*/.exec(text)?.[0];
  return line ? clip(line.replace(/^#+\s+/, ""), 100) : null;
}
