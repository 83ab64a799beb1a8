// Streams the JSON records of a transcript file: JSON lines or one document, in UTF-8 or UTF-16.
import { closeSync, openSync, readSync } from "node:fs";
import { LineSplitter } from "../../attempt/lines.ts";
import { detectEncoding } from "../../util/encoding.ts";
import { parseJson } from "../../util/json.ts";
import { formatMegabytes, LIMITS } from "../../util/limits.ts";

const CHUNK_BYTES = 256 * 1024;

export interface RecordSink {
  /** Receives the file's first bytes. Returns true if the sink has dealt with the file itself. */
  tryWholeFile(head: Buffer): boolean;
  record(value: unknown): void;
  /** Receives a line that is not JSON, or null for a line that is too long. */
  unparsed(line: string | null): void;
}

export function readRecords(path: string, sink: RecordSink): void {
  /** The lines so far, if the file is one JSON document that spans many lines. */
  let document: string[] | null = null;
  let [isFirst, isTooLong, held] = [true, false, 0];
  const emit = (source: string): void => {
    // A failed parse is slow, and a log may have millions of lines of plain text.
    const value = /^[{[]/.test(source) ? parseJson(source) : undefined;
    if (value === undefined) sink.unparsed(source);
    else for (const record of Array.isArray(value) ? value : [value]) sink.record(record);
  };
  const onLine = (raw: string): void => {
    // `trim` also removes a byte order mark and a CR.
    const line = raw.trim();
    if (line === "") return;
    if (isFirst && (line === "{" || line === "[")) document = [];
    isFirst &&= !/^[{[]["{]/.test(line) && !document;
    isTooLong = false;
    if (!document) emit(line);
    else document.push(line);
    held += document ? line.length : 0;
    if (held > LIMITS.exportBytes)
      throw new Error(`it is one JSON document of over ${formatMegabytes(LIMITS.exportBytes)}`);
  };
  const lines = new LineSplitter(onLine, () => {
    if (!isTooLong) sink.unparsed(null);
    isTooLong = true;
  });

  const file = openSync(path, "r");
  try {
    let chunk = nextChunk(file);
    if (sink.tryWholeFile(chunk)) return;
    // PowerShell redirects output as UTF-16.
    const encoding = detectEncoding(chunk);
    const decoder = encoding === "utf-8" ? null : new TextDecoder(encoding);
    for (; chunk.length > 0; chunk = nextChunk(file))
      lines.push(decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk);
    lines.end();
    if (document) emit((document as string[]).join(""));
  } finally {
    closeSync(file);
  }
}

function nextChunk(file: number): Buffer {
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  return chunk.subarray(0, readSync(file, chunk));
}
