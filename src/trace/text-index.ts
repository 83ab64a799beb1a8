import { parseSkillFile, skillName } from "../skill/skill-file.ts";
import { Finder, type Fingerprint, fingerprint, without } from "./fingerprint.ts";

/** A text whose reading we must notice: a skill's body, or a page of the skill under test. */
export interface Document {
  kind: "skill" | "page";
  /** A skill's name, or a page's path relative to the skill. */
  name: string;
  text: string;
  /** A skill's frontmatter, which the model is shown without a load. */
  header?: string;
}

export interface Marked {
  kind: Document["kind"];
  name: string;
  print: Fingerprint;
  /** All of its lines. A few that only it holds may be a large share of `print`, and a small one of the document. */
  whole: Fingerprint;
  /** Whether the prompt or the workspace holds this piece of it too. */
  isAround(piece: string): boolean;
}

/** The documents of a run, each known by the lines that only it holds. */
export interface TextIndex {
  documents: readonly Marked[];
  finder: Finder;
}

/** `surroundings` are the other texts that the agent has: the prompt and the workspace's files. */
export function buildTextIndex(documents: readonly Document[], surroundings: Iterable<string>): TextIndex {
  return catalogsOf(documents, surroundings)("");
}

/** Searches the `surroundings` once, for the catalogs of runs that differ only in their prompt. */
export function catalogsOf(
  documents: readonly Document[],
  surroundings: Iterable<string>,
): (prompt: string) => TextIndex {
  const whole = documents.map((document) => ({ ...document, print: fingerprint(document.text) }));
  const finder = new Finder(whole.map(({ print }) => print));
  const around = new Set<string>();
  if (documents.length > 0) {
    for (const source of surroundings) for (const piece of finder.find(source, true)) around.add(piece);
  }
  const holders = new Map<string, Set<string>>();
  for (const { kind, name, text, header = "" } of documents) {
    for (const piece of finder.find(header, true)) around.add(piece);
    for (const piece of finder.find(text, true)) {
      holders.set(piece, (holders.get(piece) ?? new Set()).add(`${kind} ${name}`));
    }
  }
  const isShared = (piece: string): boolean => (holders.get(piece)?.size ?? 0) > 1;

  return (prompt) => {
    const asked = finder.find(prompt, true);
    const isAround = (piece: string): boolean => around.has(piece) || asked.has(piece);
    const marked = whole.map(({ kind, name, text, print }): Marked => {
      const own = without(print, (piece) => isAround(piece) || isShared(piece));
      // A page that another document repeats has reached the model either way. A skill's twin is not that skill.
      const repeated = kind === "page" ? without(print, isAround) : null;
      // Short lines are looked for one by one, and a page may be a data file with thousands of them.
      const all = kind === "skill" ? fingerprint(text, true) : print;
      return { kind, name, print: own ?? repeated ?? { ...print, ambiguous: true }, whole: all, isAround };
    });
    return { documents: marked, finder: new Finder(marked.map(({ whole }) => whole)) };
  };
}

export function skillDocument(source: string, folder: string): Document {
  const file = parseSkillFile(source);
  // With no body at all, the frontmatter is all that there is to load.
  if (file.body.trim() === "") return { kind: "skill", name: skillName(file, folder), text: file.header };
  return { kind: "skill", name: skillName(file, folder), text: file.body, header: file.header };
}
