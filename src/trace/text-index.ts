// Indexes the skills and pages of a run by the lines that only each one holds, to find them in what the model was
// shown.
import { findSkillName, parseSkillFile } from "../skill/skill-file.ts";
import { type Fingerprint, fingerprintText, PieceFinder, removePieces } from "./fingerprint.ts";

/** A text that we watch for in what the model is shown: a skill's body, or a page of the skill under test. */
export interface TrackedDocument {
  kind: "skill" | "page";
  /** A skill's name, or a page's path relative to the skill. */
  name: string;
  text: string;
  /** A skill's frontmatter, which the model is shown without a load. */
  header?: string;
}

export interface IndexedDocument {
  kind: TrackedDocument["kind"];
  name: string;
  /** The lines that only this document holds. Finding them shows where a text came from. */
  fingerprint: Fingerprint;
  /** All of its lines. They show how much was read, since `fingerprint` may be a small part of the document. */
  whole: Fingerprint;
  /** Whether this piece also appears in the prompt, the workspace or a skill's frontmatter. */
  isInSurroundings(piece: string): boolean;
}

export interface TextIndex {
  documents: readonly IndexedDocument[];
  finder: PieceFinder;
}

/** `surroundings` are the other texts that the agent has: the prompt and the workspace's files. */
export function buildTextIndex(documents: readonly TrackedDocument[], surroundings: Iterable<string>): TextIndex {
  return prepareTextIndex(documents, surroundings)("");
}

/** Searches the `surroundings` once, and returns a function that builds the index for any prompt. */
export function prepareTextIndex(
  documents: readonly TrackedDocument[],
  surroundings: Iterable<string>,
): (prompt: string) => TextIndex {
  const whole = documents.map((document) => ({ ...document, fingerprint: fingerprintText(document.text) }));
  const finder = new PieceFinder(whole.map(({ fingerprint }) => fingerprint));
  const around = new Set<string>();
  if (documents.length > 0) {
    for (const source of surroundings) for (const piece of finder.find(source, true)) around.add(piece);
  }
  const documentsByPiece = new Map<string, Set<string>>();
  for (const { kind, name, text, header = "" } of documents) {
    for (const piece of finder.find(header, true)) around.add(piece);
    for (const piece of finder.find(text, true)) {
      documentsByPiece.set(piece, (documentsByPiece.get(piece) ?? new Set()).add(`${kind} ${name}`));
    }
  }
  const isShared = (piece: string): boolean => (documentsByPiece.get(piece)?.size ?? 0) > 1;

  return (prompt) => {
    const inPrompt = finder.find(prompt, true);
    const isInSurroundings = (piece: string): boolean => around.has(piece) || inPrompt.has(piece);
    const indexed = whole.map(({ kind, name, text, fingerprint }): IndexedDocument => {
      const own = removePieces(fingerprint, (piece) => isInSurroundings(piece) || isShared(piece));
      // If another document repeats a page, the page's text reaches the model either way. A copy of a skill is not that
      // skill, so skills get no such fallback.
      const repeated = kind === "page" ? removePieces(fingerprint, isInSurroundings) : null;
      // Short lines are looked for one by one, and a page may be a data file with thousands of them.
      const all = kind === "skill" ? fingerprintText(text, true) : fingerprint;
      return {
        kind,
        name,
        fingerprint: own ?? repeated ?? { ...fingerprint, ambiguous: true },
        whole: all,
        isInSurroundings,
      };
    });
    return { documents: indexed, finder: new PieceFinder(indexed.map(({ whole }) => whole)) };
  };
}

export function toSkillDocument(source: string, folder: string): TrackedDocument {
  const file = parseSkillFile(source);
  // With no body at all, the frontmatter is all that there is to load.
  if (file.body.trim() === "") return { kind: "skill", name: findSkillName(file, folder), text: file.header };
  return { kind: "skill", name: findSkillName(file, folder), text: file.body, header: file.header };
}
