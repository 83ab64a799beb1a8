// Finds the sections of a SKILL.md, and writes the file again without some of them. Every other byte stays as it was.
import type { MarkdownConfig } from "@lezer/markdown";
import { parseDocument } from "../listing/document.ts";
import { detectEncoding } from "../util/encoding.ts";
import { countBy } from "../util/lists.ts";
import { loadOnDemand } from "../util/on-demand.ts";

/** A heading and all up to the next heading of its level or a higher one, or a pair of XML tags and all between them. */
export interface Section {
  title: string;
  /** The title, or for a title that is repeated `Parent > Title` or `Title (2)`. */
  name: string;
  /** The number of the heading's `#` signs. It is 0 for a pair of tags. */
  level: number;
  parent: Section | null;
  /** Its first line and the line after its last, counted from 0. */
  from: number;
  to: number;
}

const markdown = loadOnDemand<typeof import("@lezer/markdown")>("@lezer/markdown");

/** Sections do not depend on inline markup, which can take quadratic time to parse. */
const INLINE = ["Escape", "Entity", "InlineCode", "HTMLTag", "Emphasis", "HardBreak", "Link", "Image", "LinkEnd"];

/** An XML tag alone on its line. Markdown would take the lines after it for HTML, and miss a heading among them. */
const LONE_TAG = /^<(\/?)(?!(?:pre|script|style|textarea)[\s>])([a-z][\w-]*)(?:\s[^<>]*)?(?<!\/)>\s*$/i;

/** Older tags count as never closed, so that thousands of stray ones do not take quadratic time. */
const MOST_OPEN_TAGS = 100;

const TAG_LINES: MarkdownConfig = {
  defineNodes: [{ name: "TagLine", block: true }],
  parseBlock: [
    {
      name: "TagLine",
      before: "HTMLBlock",
      endLeaf: (_, { text, pos }) => LONE_TAG.test(text.slice(pos)),
      parse(context, { text, pos }) {
        if (!LONE_TAG.test(text.slice(pos))) return false;
        context.addElement(context.elt("TagLine", context.lineStart + pos, context.lineStart + text.length));
        context.nextLine();
        return true;
      },
    },
  ],
};

/** A line that begins a section. Only a tag's `to` is known at once. */
type Start = Pick<Section, "title" | "level" | "from"> & { to?: number };

/** Lists the headings and the tags that are closed, in order. */
function listStarts(body: string, firstLine: number): Start[] {
  const parser = markdown().parser.configure([{ remove: INLINE }, TAG_LINES]);
  const [starts, tags]: [Start[], Start[]] = [[], []];
  let [from, counted] = [firstLine, 0];
  for (let node = parser.parse(body).topNode.firstChild; node; node = node.nextSibling) {
    from += body.slice(counted, node.from).split("\n").length - 1;
    counted = node.from;
    const [, kind, depth] = /^(ATX|Setext)Heading(\d)$/.exec(node.name) ?? [];
    if (kind) {
      const [first, second] = node.getChildren("HeaderMark");
      const words =
        kind === "ATX" ? body.slice(first?.to, second?.from ?? node.to) : body.slice(node.from, first?.from);
      starts.push({ title: words.replace(/\s+/g, " ").trim() || "(no title)", level: Number(depth), from });
    } else if (node.name === "TagLine") {
      const [, slash, name] = LONE_TAG.exec(body.slice(node.from, node.to)) ?? [];
      const tag = { title: `<${name}>`, level: 0, from };
      const opened = slash ? tags.findLastIndex(({ title }) => title === tag.title) : -1;
      if (opened >= 0) (tags.splice(opened)[0] as Start).to = from + 1;
      if (slash) continue;
      starts.push(tag);
      if (tags.push(tag) > MOST_OPEN_TAGS) tags.shift();
    }
  }
  return starts.filter(({ level, to }) => level > 0 || to !== undefined);
}

/** Lists every section, in order. A heading or tag in the frontmatter, in code, in a quote or in a list begins none. */
export function findSections(bytes: Buffer): Section[] {
  const { body, bodyLine, text } = parseDocument(bytes);
  const [sections, open, end]: [Section[], Section[], number] = [[], [], text.split("\n").length];
  for (const { title, level, from, to } of listStarts(body, bodyLine - 1)) {
    while ((open.at(-1)?.to ?? end) <= from) open.pop();
    while (level > 0 && (open.at(-1)?.level ?? 0) >= level) (open.pop() as Section).to = from;
    const parent = open.at(-1) ?? null;
    // A heading between two tags ends before the closing one, so that no cut leaves half a pair.
    const limit = parent ? parent.to - (parent.level === 0 ? 1 : 0) : end;
    const section = { title, name: title, level, parent, from, to: to ?? limit };
    sections.push(section);
    open.push(section);
  }
  nameRepeats(sections);
  return sections;
}

/** A section's title after that of its parent. */
export const qualifyTitle = ({ title, parent }: Section): string => (parent ? `${parent.title} > ${title}` : title);

/** A section's name after its `#` signs, which tells it from a file of that name. */
export const addSigns = ({ level, name }: Section): string => `${"#".repeat(level)} ${name}`.trimStart();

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
