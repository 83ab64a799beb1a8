// Splits a SKILL.md into its frontmatter and body as its author meant them, however malformed the file is.
import { isUtf8 } from "node:buffer";
import { decodeText, detectEncoding } from "../util/encoding.ts";
import { type FrontmatterEntry, inferText, parseEntries } from "./frontmatter.ts";

const FENCE = /^---[ \t]*$/;
const MOST_BANNER_LINES = 40;
const MOST_HEADER_LINES = 2000;

export interface SkillDocument {
  encoding: "utf-8" | "utf-16" | "legacy" | "binary";
  bom: boolean;
  /** The lines above the opening fence. */
  banner: string[];
  fences: "both" | "unclosed" | "none";
  entries: FrontmatterEntry[];
  /** The whole file, with LF line endings. */
  text: string;
  body: string;
  bodyLine: number;
}

export function parseDocument(bytes: Buffer): SkillDocument {
  const text = decodeText(bytes);
  const wide = detectEncoding(bytes) !== "utf-8" && !text.includes("\0");
  const encoding = wide ? "utf-16" : bytes.includes(0) ? "binary" : isUtf8(bytes) ? "utf-8" : "legacy";
  const bom = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
  const bare: SkillDocument = { encoding, bom, banner: [], fences: "none", entries: [], text, body: text, bodyLine: 1 };
  const lines = text.split("\n", MOST_HEADER_LINES);
  const open = lines.slice(0, MOST_BANNER_LINES).findIndex((line) => FENCE.test(line));
  if (open < 0 || encoding === "binary") return bare;
  const close = lines.findIndex((line, index) => index > open && FENCE.test(line));
  const banner = lines.slice(0, open);
  const end = close < 0 ? lines.findIndex((line, index) => index > open && line === "") : close;
  const header = lines.slice(open + 1, end < 0 ? undefined : end);
  // Below the first line, `---` may be a horizontal rule or part of an example, so known keys must follow it.
  const keyed = /^[\w-]+:/.test(header[0] ?? "") && header.some((line) => /^(name|description):/.test(line));
  if (open > 0 && (!keyed || banner.some((line) => /^\s*(```|~~~)/.test(line)))) return bare;
  return {
    ...bare,
    banner,
    fences: close < 0 ? "unclosed" : "both",
    entries: parseEntries(header, open + 2),
    body: end < 0 ? "" : text.slice(lines.slice(0, end + 1).join("\n").length + 1),
    bodyLine: open + header.length + 3,
  };
}

export function findEntry({ entries }: SkillDocument, key: string): FrontmatterEntry | undefined {
  return entries.findLast((entry) => entry.key === key);
}

/** What the author meant a key to say. Null if they wrote nothing. */
export function readIntended(document: SkillDocument, key: string): string | null {
  const entry = findEntry(document, key);
  return (entry && inferText(entry)) || null;
}

export function readDescription(document: SkillDocument): string | null {
  return document.fences === "none" ? findFirstParagraph(document.body) : readIntended(document, "description");
}

/** The body's first paragraph that is not a heading. */
export function findFirstParagraph(body: string): string | null {
  const lines = body.slice(0, 16_384).split("\n");
  const isProse = (line: string): boolean => line.trim() !== "" && !/^ {0,3}(#{1,6}(\s|$)|[-=]{3,}\s*$)/.test(line);
  const start = lines.findIndex((line, index) => isProse(line) && !/^(=+|-{2,})$/.test(lines[index + 1] ?? ""));
  if (start < 0) return null;
  const end = lines.findIndex((line, index) => index > start && !isProse(line));
  return lines
    .slice(start, end < 0 ? undefined : end)
    .map((line) => line.trim())
    .join(" ");
}
