// Turns bytes into text. Text is UTF-8, or UTF-16 if it begins with that byte order mark. Nothing is guessed.
import { InputError } from "./errors.ts";

export function encodingOf([first, second]: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

/** For what agents and programs write. A byte that is not text becomes U+FFFD and spoils nothing else. Line ends become LF. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes).replace(/\r\n?/g, "\n");
}

/** For a file that the user wrote, where a misread character would change the trial. `name` is what the error calls it. */
export function decodeUserFile(bytes: Uint8Array, name: string): string {
  const fault = findEncodingFault(bytes);
  if (fault) throw new InputError({ place: `${name}:${fault.line}`, message: fault.message });
  return decodeText(bytes);
}

/** Says where and why a file cannot be read as text, and how to fix it. Null if it can be read. */
export function findEncodingFault(bytes: Uint8Array): { line: number; message: string } | null {
  const text = decodeText(bytes);
  const lineOf = (char: string): number => text.slice(0, text.indexOf(char)).split("\n").length;
  if (text.includes("\0")) {
    const cause = "is not text: it is a binary file, such as a workbook, or UTF-16 with no byte order mark.";
    return { line: lineOf("\0"), message: `${cause} Save it as UTF-8 text (in a spreadsheet, "CSV UTF-8").` };
  }
  try {
    new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
    return null;
  } catch {
    const cause = "is not valid UTF-8. It was probably saved in an older encoding, such as Windows-1252.";
    return { line: lineOf("\ufffd"), message: `${cause} Save it as UTF-8 (in a spreadsheet, "CSV UTF-8").` };
  }
}
