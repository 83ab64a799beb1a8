// Turns bytes into text, and recognises files that are not text. Text is UTF-8, or UTF-16 if it begins with that byte
// order mark. No other encoding is guessed.
import { InputError } from "./errors.ts";

export function detectEncoding([first, second]: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

/** Decodes what agents and programs write. A bad byte becomes U+FFFD and spoils nothing else. Line ends become LF. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(detectEncoding(bytes)).decode(bytes).replace(/\r\n?/g, "\n");
}

/**
 * Refuses bad bytes in a user's file, where a misread character would change the trial. Errors call the file `name`.
 */
export function decodeUserFile(bytes: Uint8Array, name: string): string {
  const fault = findEncodingFault(bytes);
  if (fault) throw new InputError({ place: `${name}:${fault.line}`, message: fault.message });
  return decodeText(bytes);
}

/** Says where and why a file cannot be read as text, and how to fix it. Null if it can be read. */
export function findEncodingFault(bytes: Uint8Array): { line: number; message: string } | null {
  const text = decodeText(bytes);
  const findLine = (char: string): number => text.slice(0, text.indexOf(char)).split("\n").length;
  if (text.includes("\0")) {
    const cause = "is not text: it is a binary file, such as a workbook, or UTF-16 with no byte order mark.";
    return { line: findLine("\0"), message: `${cause} Save it as UTF-8 text (in a spreadsheet, "CSV UTF-8").` };
  }
  try {
    new TextDecoder(detectEncoding(bytes), { fatal: true }).decode(bytes);
    return null;
  } catch {
    const cause = "is not valid UTF-8. It was probably saved in an older encoding, such as Windows-1252.";
    return { line: findLine("\ufffd"), message: `${cause} Save it as UTF-8 (in a spreadsheet, "CSV UTF-8").` };
  }
}

/** How each type of image that models take begins. */
const IMAGE_SIGNATURES = [
  ["png", /^\x89PNG/],
  ["jpeg", /^\xff\xd8\xff/],
  ["gif", /^GIF8[79]a/],
  ["webp", /^RIFF.{4}WEBP/s],
] as const;

/** How some other formats begin. Such a file need not hold a NUL byte if it is small. */
const SIGNATURES = [
  ["a PDF", /^(\xef\xbb\xbf)?\s*%PDF-\d/],
  ["a ZIP archive, as Office documents are", /^PK\p{Cc}\p{Cc}/u],
] as const;

export type ImageType = (typeof IMAGE_SIGNATURES)[number][0];
type BinaryKind = (typeof SIGNATURES)[number][0] | "an image" | "other";

/** Signatures are matched against a file's first bytes, read as Latin-1. */
function matchSignature<Name>(bytes: Uint8Array, signatures: readonly (readonly [Name, RegExp])[]): Name | null {
  const head = String.fromCharCode(...bytes.subarray(0, 32));
  return signatures.find(([, signature]) => signature.test(head))?.[0] ?? null;
}

export function findImageType(bytes: Uint8Array): ImageType | null {
  return matchSignature(bytes, IMAGE_SIGNATURES);
}

/** What kind of binary file these bytes are, or null if they are text. A few invalid bytes do not make text binary. */
export function findBinaryKind(bytes: Uint8Array): BinaryKind | null {
  const known = findImageType(bytes) ? "an image" : matchSignature(bytes, SIGNATURES);
  if (known) return known;
  const text = decodeText(bytes);
  if (text.includes("\0")) return "other";
  if (!text.includes("\ufffd")) return null;
  // Compressed data is full of control characters. Text in an older encoding has only white space and colour codes.
  const sample = text.slice(0, 8000).replace(/\p{Cc}\[/gu, "");
  const controls = sample.match(/[^\P{Cc}\s]/gu)?.length ?? 0;
  return controls > Math.max(1, sample.length / 50) ? "other" : null;
}

/** XML may name its own encoding, which counts unless a byte order mark says otherwise. Throws if it is unknown. */
export function decodeXml(bytes: Uint8Array): string {
  const declaration = /^\s*<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)/;
  const declared = declaration.exec(String.fromCharCode(...bytes.subarray(0, 200)))?.[1];
  // A declaration that can be read byte by byte is not in UTF-16, whatever it says.
  if (!declared || /^utf/i.test(declared)) return decodeText(bytes);
  try {
    return new TextDecoder(declared).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    throw new Error(`its encoding, ${declared}, is not supported; have the program write UTF-8`);
  }
}
