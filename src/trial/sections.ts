// Finds the sections of a SKILL.md, and writes the file again without some of them. Every other byte stays as it was.
import { parseDocument } from "../listing/document.ts";
import { detectEncoding } from "../util/encoding.ts";
import { countBy } from "../util/lists.ts";
import { loadOnDemand } from "../util/on-demand.ts";

/** A heading, with all that follows it up to the next heading of its level or a higher one. */
export interface Section {
  title: string;
  /** The title, or for a title that is repeated `Parent > Title` or `Title (2)`. */
  name: string;
  level: number;
  parent: Section | null;
  /** Its first line and the line after its last, counted from 0. */
  from: number;
  to: number;
}

const markdown = loadOnDemand<typeof import("@lezer/markdown")>("@lezer/markdown");

/** Sections do not depend on inline markup, which can take quadratic time to parse. */
const INLINE = ["Escape", "Entity", "InlineCode", "HTMLTag", "Emphasis", "HardBreak", "Link", "Image", "LinkEnd"];

/** Lists every section, in order. A heading in the frontmatter, in code, in a quote or in a list begins none. */
export function findSections(bytes: Buffer): Section[] {
  const { body, bodyLine, text } = parseDocument(bytes);
  const tree = markdown().parser.configure({ remove: INLINE }).parse(body);
  const [sections, open, end]: [Section[], Section[], number] = [[], [], text.split("\n").length];
  let [line, counted] = [bodyLine - 1, 0];
  for (let node = tree.topNode.firstChild; node; node = node.nextSibling) {
    const [, kind, depth] = /^(ATX|Setext)Heading(\d)$/.exec(node.name) ?? [];
    if (!kind) continue;
    line += body.slice(counted, node.from).split("\n").length - 1;
    counted = node.from;
    const [first, second] = node.getChildren("HeaderMark");
    const words = kind === "ATX" ? body.slice(first?.to, second?.from ?? node.to) : body.slice(node.from, first?.from);
    const [title, level] = [words.replace(/\s+/g, " ").trim() || "(no title)", Number(depth)];
    while ((open.at(-1)?.level ?? 0) >= level) (open.pop() as Section).to = line;
    const section = { title, name: title, level, parent: open.at(-1) ?? null, from: line, to: end };
    sections.push(section);
    open.push(section);
  }
  nameRepeats(sections);
  return sections;
}

/** A section's title after that of its parent. */
export const qualifyTitle = ({ title, parent }: Section): string => (parent ? `${parent.title} > ${title}` : title);

function nameRepeats(sections: readonly Section[]): void {
  const [titles, qualified] = [countBy(sections.map(({ title }) => title)), countBy(sections.map(qualifyTitle))];
  const seen = new Map<string, number>();
  for (const section of sections.filter(({ title }) => titles[title] !== 1)) {
    const number = (seen.get(section.title) ?? 0) + 1;
    seen.set(section.title, number);
    const isEnough = section.parent && qualified[qualifyTitle(section)] === 1;
    section.name = isEnough ? qualifyTitle(section) : `${section.title} (${number})`;
  }
}

/** Changes a file's lines, each with its ending. They are not decoded, so bytes that are not valid text survive. */
export function editLines(bytes: Buffer, edit: (lines: string[]) => string[]): Buffer {
  const encoding = detectEncoding(bytes);
  const [unit, width] = encoding === "utf-8" ? (["latin1", 1] as const) : (["utf16le", 2] as const);
  const start = width === 2 ? 2 : bytes.toString("latin1", 0, 3) === "\xef\xbb\xbf" ? 3 : 0;
  const end = bytes.length - (bytes.length % width);
  const reorder = (part: Buffer): Buffer => (encoding === "utf-16be" ? Buffer.from(part).swap16() : part);
  const lines = reorder(bytes.subarray(start, end))
    .toString(unit)
    .split(/(?<=\n|\r(?!\n))/);
  const edited = reorder(Buffer.from(edit(lines).join(""), unit));
  return Buffer.concat([bytes.subarray(0, start), edited, bytes.subarray(end)]);
}

export function cutSections(bytes: Buffer, sections: readonly Pick<Section, "from" | "to">[]): Buffer {
  return editLines(bytes, (lines) => lines.filter((_, at) => !sections.some(({ from, to }) => at >= from && at < to)));
}
