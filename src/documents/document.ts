// The formats of document whose text can be read, and the form in which that text is given.

import { formatMegabytes, LIMITS } from "../util/limits.ts";

export type DocumentFormat = "docx" | "xlsx" | "pptx" | "pdf";

export const FORMAT_NAMES: Record<DocumentFormat, string> = {
  docx: "a Word document",
  xlsx: "an Excel workbook",
  pptx: "a PowerPoint presentation",
  pdf: "a PDF",
};

/** Templates, and files with macros, have the format of the plain file. */
const EXTENSIONS = [
  ["docx", /\.do[ct][xm]$/i],
  ["xlsx", /\.xl[st][xm]$/i],
  ["pptx", /\.p(pt|ot|ps)[xm]$/i],
  ["pdf", /\.pdf$/i],
] as const;

export function findDocumentFormat(path: string): DocumentFormat | null {
  return EXTENSIONS.find(([, extension]) => extension.test(path))?.[0] ?? null;
}

/** A part of a document, such as a slide or a footer. We choose its title, which is not part of the document's text. */
export interface DocumentSection {
  title: string;
  text: string;
}

/** Something in a document that could not be read. */
export interface DocumentGap {
  /** A clause that follows the file's name. */
  cause: string;
  /** All that is missing is numbers, truth values, errors, and copies of text that was read. */
  isNumeric?: boolean;
}

export interface DocumentText {
  sections: DocumentSection[];
  /** What a reader should know besides the text, such as what a tracked change deletes. Rules do not see these. */
  remarks?: DocumentSection[];
  /** The whole text in other equally valid spellings, such as with wrapped lines joined. */
  spellings?: string[];
  gaps: DocumentGap[];
}

/** `fault` is a clause that follows the file's name. `isOtherFormat` means that the file is surely no such document. */
export type DocumentReading = DocumentText | { fault: string; isOtherFormat?: true };

/** Thrown by a format's reader, with a clause that follows the file's name. */
export class DocumentFault extends Error {}

/** The fault of a document that has more text than is kept. */
export const TOO_MUCH_TEXT = `is too large to read: it has over ${formatMegabytes(LIMITS.extractedCharacters)} of text`;

export function joinSections(sections: readonly DocumentSection[]): string {
  return sections.map(({ text }) => text).join("\n");
}

/** Removes the differences that a reader cannot see or would not type: ligatures, special spaces and soft hyphens. */
export function normalizeDocumentText(text: string): string {
  return text
    .replace(/[\u00ad\u200b\u2060\ufeff]/g, "")
    .replace(/[\u00a0\u2000-\u200a\u202f]/g, " ")
    .replace(/[\u2010\u2011]/g, "-")
    .replace(/\r\n?|[\v\u2028\u2029]/g, "\n")
    .replace(/[\ufb00-\ufb06]/g, (ligature) => ligature.normalize("NFKC"))
    .normalize("NFC");
}
