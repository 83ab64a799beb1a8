// Splits a SKILL.md into its frontmatter and body as its author meant them, however malformed the file is.
import { isUtf8 } from "node:buffer";
import { decodeText, encodingOf } from "../util/encoding.ts";
import { type Entry, entriesIn, meant } from "./frontmatter.ts";

const FENCE = /^---[ \t]*$/;
const MOST_BANNER_LINES = 40;
const MOST_HEADER_LINES = 2000;

export interface Document {
  encoding: "utf-8" | "utf-16" | "legacy" | "binary";
  bom: boolean;
  /** The lines above the opening fence. */
  banner: string[];
  fences: "both" | "unclosed" | "none";
  entries: Entry[];
  /** The whole file, with LF line endings. */
  text: string;
  body: string;
  bodyLine: number;
}

export function parseDocument(bytes: Buffer): Document {
  const text = decodeText(bytes);
  const wide = encodingOf(bytes) !== "utf-8" && !text.includes("\0");
  const encoding = wide ? "utf-16" : bytes.includes(0) ? "binary" : isUtf8(bytes) ? "utf-8" : "legacy";
  const bom = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
  const bare: Document = { encoding, bom, banner: [], fences: "none", entries: [], text, body: text, bodyLine: 1 };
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
    entries: entriesIn(header, open + 2),
    body: end < 0 ? "" : text.slice(lines.slice(0, end + 1).join("\n").length + 1),
    bodyLine: open + header.length + 3,
  };
}

export function entryOf({ entries }: Document, key: string): Entry | undefined {
  return entries.findLast((entry) => entry.key === key);
}

/** What the author meant a key to say. Null if they wrote nothing. */
export function meantBy(document: Document, key: string): string | null {
  const entry = entryOf(document, key);
  return (entry && meant(entry)) || null;
}

export function descriptionOf(document: Document): string | null {
  return document.fences === "none" ? firstParagraph(document.body) : meantBy(document, "description");
}

/** The body's first paragraph that is not a heading. */
export function firstParagraph(body: string): string | null {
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
