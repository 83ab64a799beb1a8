// Turns a document's bytes into its text, or into the reason why it has none. It is called only in reader.ts.
import { errorMessage } from "../util/errors.ts";
import { LIMITS } from "../util/limits.ts";
import { distinct } from "../util/lists.ts";
import { clip } from "../util/text.ts";
import {
  DocumentFault,
  type DocumentFormat,
  type DocumentReading,
  type DocumentSection,
  type DocumentText,
  FORMAT_NAMES,
  joinSections,
  normalizeDocumentText,
  TOO_MUCH_TEXT,
} from "./document.ts";
import { readDocx } from "./docx.ts";
import { OfficePackage } from "./office-package.ts";
import { readPdf } from "./pdf.ts";
import { readPptx } from "./pptx.ts";
import { readXlsx } from "./xlsx.ts";

/** Each format's reader, and the name of the root element of its main part. */
const OFFICE_FORMATS = {
  docx: { read: readDocx, root: "document" },
  xlsx: { read: readXlsx, root: "workbook" },
  pptx: { read: readPptx, root: "presentation" },
};

/** How Office's older formats begin. An encrypted document of today is wrapped in one. */
const COMPOUND_FILE = Buffer.from("d0cf11e0a1b11ae1", "hex");

export async function extractText(format: DocumentFormat, bytes: Buffer): Promise<DocumentReading> {
  try {
    const read = format === "pdf" ? await readPdf(bytes) : await readOffice(format, bytes);
    return "fault" in read ? read : finish(read);
  } catch (error) {
    if (error instanceof DocumentFault) return { fault: error.message };
    return { fault: `is damaged, and cannot be read as ${FORMAT_NAMES[format]} (${clip(errorMessage(error), 160)})` };
  }
}

async function readOffice(format: keyof typeof OFFICE_FORMATS, bytes: Buffer): Promise<DocumentReading> {
  if (bytes.subarray(0, COMPOUND_FILE.length).equals(COMPOUND_FILE)) {
    const isEncrypted = bytes.includes("EncryptedPackage", 0, "utf16le");
    return { fault: isEncrypted ? "is encrypted, and needs a password" : "is in the format of Office 97 to 2003" };
  }
  const office = await OfficePackage.open(bytes);
  const [main] = office.listRelated("", "officeDocument");
  if (main === undefined) throw new Error("it is a ZIP archive that names no main part");
  const { read, root } = OFFICE_FORMATS[format];
  if (office.parse(main, ({ name }) => name !== root).name !== root)
    return { fault: `is not ${FORMAT_NAMES[format]}, but another kind of Office file`, isOtherFormat: true };
  const text = await read(office, main);
  if (office.hasImages && !joinSections(text.sections).trim()) text.gaps.push({ cause: "has images and no text" });
  return text;
}

function finish({ sections, remarks = [], spellings = [], gaps }: DocumentText): DocumentReading {
  const tidy = (all: DocumentSection[]): DocumentSection[] =>
    all.map(({ title, text }) => ({ title, text: normalizeDocumentText(text) })).filter(({ text }) => text.trim());
  if (joinSections(sections).length > LIMITS.extractedCharacters) return { fault: TOO_MUCH_TEXT };
  const shown = tidy(sections);
  if (shown.length === 0 && gaps[0]) return { fault: gaps[0].cause };
  return { sections: shown, remarks: tidy(remarks), spellings: distinct(spellings).map(normalizeDocumentText), gaps };
}
