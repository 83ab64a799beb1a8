// Loads the YAML library, and words its syntax errors plainly and at their cause. When the cause is an invisible
// character, the library often blames a line nearby.
import type { Document, YAMLError } from "yaml";
import { loadOnDemand } from "./on-demand.ts";

export const loadYaml = loadOnDemand<typeof import("yaml")>("yaml");

const TABS = "YAML does not allow tabs for indenting. Use spaces.";
export const NO_BREAK = "YAML does not take a no-break space, as copied from a web page, for a space. Type it again.";
const FENCE = "this code fence is not YAML. Remove it, and all that is outside it.";

/** A tab or a no-break space in a line's indent, a no-break space after a colon or a dash, or a code fence. */
const STRAY = /^[ -]*[\t\u00a0](?![\t\u00a0 ]*(?:#|$))|[:-]\u00a0|^ *(?:```|~~~)/gm;

export interface SyntaxFault {
  offset: number;
  message: string;
}

/** Explains a document's syntax errors. Errors after a stray character follow from it, so they are left out. */
export function explainErrors(document: Document, source: string, most: number): SyntaxFault[] {
  if (document.errors.length === 0) return [];
  const strays = findStrayCharacters(document, source);
  const first = strays[0]?.offset ?? Number.POSITIVE_INFINITY;
  const earlier = document.errors.filter(({ pos: [, end] }) => end < first - 1);
  return [...earlier.slice(0, most).map(explainError), ...strays.slice(0, most)];
}

/** Finds characters of pasted text that stand in the place of YAML's own. In quoted or block text they are allowed. */
export function findStrayCharacters(document: Document, source: string): SyntaxFault[] {
  const isText = new Uint8Array(source.length);
  loadYaml().visit(document, {
    Scalar(_, { type, range }) {
      if (type !== "PLAIN" && range) isText.fill(1, range[0], range[1]);
    },
  });
  // A line that is indented with a tab may be taken for part of the block text above it, and then has the first error.
  const [firstError = -1] = document.errors[0]?.pos ?? [];
  const faultyLine = firstError < 0 ? -1 : source.lastIndexOf("\n", firstError - 1) + 1;
  const isInComment = (offset: number): boolean =>
    /(^|\s)#[^\n]*$/.test(source.slice(Math.max(0, offset - 200), offset));
  return [...source.matchAll(STRAY)]
    .filter(({ index }) => (!isText[index] || index === faultyLine) && !isInComment(index))
    .map(({ 0: found, index }) => ({
      offset: index,
      message: found.endsWith("\t") ? TABS : found.endsWith("\u00a0") ? NO_BREAK : FENCE,
    }));
}

function explainError({ code, message, pos: [offset] }: YAMLError): SyntaxFault {
  if (code === "TAB_AS_INDENT") return { offset, message: TABS };
  const cause =
    code === "BLOCK_AS_IMPLICIT_KEY"
      ? 'a value holds ": ", or a line is indented too far. Quote the value, or line the key up.'
      : `not valid YAML: ${message.replace(/\.$/, "")}. Check the quotes and the indenting here.`;
  return { offset, message: cause };
}
