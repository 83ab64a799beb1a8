// Finds out whether the bytes of a text that are not valid UTF-8 could change a rule's answer, and explains them if so.

import type { FileEntry } from "../../snapshot/tree.ts";
import { findEncodingFault } from "../../util/encoding.ts";
import { escapeRegExp } from "../../util/text.ts";

/** Says where a text file has bytes that are not text, and what to do about it. Null if it has none. */
export function explainInvalidBytes(file: FileEntry): string | null {
  const fault = findEncodingFault(file.read());
  return (
    fault &&
    `${file.path} has bytes that are not valid UTF-8 (first on line ${fault.line}), perhaps in an older encoding such as ` +
      'Windows-1252, and the answer depends on them. Ask for UTF-8, or use a "command" check that converts the file'
  );
}

/** What the decoder puts in the place of bytes that are not text. */
const INVALID = "\ufffd";

/** One escape, character class, group name or character of a regular expression. */
const ATOM = /\\[pPuk][{<][^}>]*[}>]|\\u[\da-f]{4}|\\x[\da-f]{2}|\\.|\[(?:\\.|[^\]\\])*\]|\(\?<[^=!>]+>|./gisu;
/** An atom that matches some characters beyond ASCII and not others. `\s` does, since it matches a no-break space. */
const DEPENDS_ON_NON_ASCII = /^(?!\\k|\(\?<).*(\P{ASCII}|\\[pPusS]|\\x[89a-fA-F])/su;

/**
 * Gives the two extreme ways to match a pattern in a text with invalid bytes. In the first, those bytes stand for
 * whatever non-ASCII characters the pattern asks for, and in the second for none of them. If both give the same answer,
 * the bytes do not matter.
 */
export function listExtremeReadings(pattern: RegExp, text: string): { pattern: RegExp; text: string }[] {
  const rewrite = (replace: (atom: string) => string): RegExp =>
    new RegExp(
      pattern.source.replace(ATOM, (atom) => (DEPENDS_ON_NON_ASCII.test(atom) ? `(?:${replace(atom)})` : atom)),
      pattern.flags,
    );
  // One mark may stand for several characters, and a two-byte encoding may end a character with an ASCII byte.
  const marked = `${INVALID}[@-~]?`;
  // In another encoding, some neighbours of an invalid byte are valid UTF-8 by chance.
  const merged = text.replace(/\P{ASCII}+/gu, (run) => (run.includes(INVALID) ? INVALID : run));
  return [
    { pattern: rewrite((atom) => `${atom}|${marked}|(?<=${marked})`), text: merged },
    { pattern: rewrite((atom) => `(?!${INVALID})${atom}`), text },
  ];
}

/** A pattern that matches exactly this text. */
export function compileLiteral(part: string): RegExp {
  return new RegExp(escapeRegExp(part));
}

/** Whether a JSON Schema asks anything about the characters of a string, beyond its being one. */
export function constrainsStrings(schema: unknown): boolean {
  return /"(const|enum|pattern\w*|m(in|ax)Length|uniqueItems)":|\P{ASCII}/u.test(JSON.stringify(schema));
}
