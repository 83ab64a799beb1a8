// Gives the text of documents, by running reader.ts on those that it has not read yet.
import { spawn, spawnSync } from "node:child_process";
import { text } from "node:stream/consumers";
import { serialize } from "node:v8";
import { findBinaryKind } from "../util/encoding.ts";
import { formatMegabytes, LIMITS } from "../util/limits.ts";
import { getPackagePath } from "../util/package.ts";
import { type DocumentFormat, type DocumentReading, FORMAT_NAMES, findDocumentFormat } from "./document.ts";
import type { ReaderInput } from "./reader.ts";

/** A file whose name says that it is a document. */
export interface DocumentFile {
  path: string;
  size: number;
  digest: string;
  read(): Buffer;
}

type Limits = Pick<ReaderInput, "seconds" | "memoryBytes">;

const DEFAULT_LIMITS: Limits = { seconds: LIMITS.extractSeconds, memoryBytes: LIMITS.extractMemoryBytes };
const PROGRAM = ["--disallow-code-generation-from-strings", getPackagePath("dist/documents/reader.js")];
/** How much of the latest readings is remembered by content, for the runs that have the same file. */
const REMEMBERED_CHARACTERS = 32_000_000;
/** The program gets none of our variables. */
const OPTIONS = { env: {}, killSignal: "SIGKILL" } as const;

const byFile = new WeakMap<DocumentFile, DocumentReading>();
const byContent = new Map<string, string>();
let rememberedCharacters = 0;

export const isDocument = ({ path }: { path: string }): boolean => findDocumentFormat(path) !== null;

/** Returns a document's text. If it has not been loaded, this process waits while it is read. */
export function readDocument(file: DocumentFile): DocumentReading {
  loadDocumentsSync([file]);
  return byFile.get(file) ?? { fault: "could not be read" };
}

export function loadDocumentsSync(files: readonly DocumentFile[], limits: Limits = DEFAULT_LIMITS): void {
  const steps = planReading(files, limits);
  for (let step = steps.next(); !step.done; ) {
    const { stdout } = spawnSync(process.execPath, PROGRAM, { ...OPTIONS, input: step.value, maxBuffer: Infinity });
    step = steps.next(stdout?.toString() ?? "");
  }
}

/** Reads documents while other runs go on. Returns false if it was interrupted. */
export async function loadDocuments(files: readonly DocumentFile[], signal?: AbortSignal): Promise<boolean> {
  const steps = planReading(files, DEFAULT_LIMITS);
  for (let step = steps.next(); !step.done; ) {
    const stdout = signal?.aborted ? "" : await runReader(step.value, signal);
    if (signal?.aborted) {
      for (const file of files)
        if (!byFile.has(file)) byFile.set(file, { fault: "was not read before the interruption" });
      return false;
    }
    step = steps.next(stdout);
  }
  return true;
}

/** The program has its own process group, so that Ctrl-C reaches it only by `signal`, and is not taken for a crash. */
function runReader(input: Buffer, signal: AbortSignal | undefined): Promise<string> {
  const child = spawn(process.execPath, PROGRAM, {
    ...OPTIONS,
    stdio: ["pipe", "pipe", "ignore"],
    detached: true,
    signal,
  });
  child.on("error", () => {});
  child.stdin.on("error", () => {}).end(input);
  return text(child.stdout);
}

/** Yields each input for the program and takes its output, until every document has a reading. */
function* planReading(files: readonly DocumentFile[], limits: Limits): Generator<Buffer, void, string> {
  const deadline = Date.now() + LIMITS.extractAllSeconds * 1000;
  let left = files.filter((file) => isDocument(file) && !byFile.has(file) && !readWithoutParsing(file));
  while (left.length > 0 && Date.now() < deadline) {
    let size = 0;
    const group = left.filter((file) => {
      size += file.size;
      return size <= LIMITS.changeBytes;
    });
    const documents = group.map((file) => ({ format: getFormat(file), bytes: file.read() }));
    const lines = (yield serialize({ documents, ...limits, deadline } satisfies ReaderInput)).split("\n").slice(0, -1);
    if (lines.length === 0) lines.push(JSON.stringify({ fault: "could not be read, since its reader was ended" }));
    for (const [index, file] of group.entries()) if (lines[index]) remember(file, lines[index]);
    left = left.filter((file) => !byFile.has(file));
  }
  const fault = `was not read, since the documents before it took over ${LIMITS.extractAllSeconds} s`;
  for (const file of left) byFile.set(file, { fault });
}

const getFormat = ({ path }: DocumentFile): DocumentFormat => findDocumentFormat(path) ?? "pdf";
const getKey = (file: DocumentFile): string => `${getFormat(file)} ${file.digest}`;

/** Gives the file its reading if that needs no parsing, and says whether it did. */
function readWithoutParsing(file: DocumentFile): boolean {
  const line = byContent.get(getKey(file));
  const reading: DocumentReading | null = line ? JSON.parse(line) : findEarlyFault(file);
  if (reading) byFile.set(file, reading);
  return reading !== null;
}

function findEarlyFault(file: DocumentFile): DocumentReading | null {
  if (file.size > LIMITS.changeBytes)
    return { fault: `is too large to read (over ${formatMegabytes(LIMITS.changeBytes)})` };
  const head = file.read().subarray(0, 8000);
  // A PDF may have other bytes before its header.
  if (findBinaryKind(head) || head.subarray(0, 1024).includes("%PDF-")) return null;
  const fault = `is not ${FORMAT_NAMES[getFormat(file)]}, but ${file.size === 0 ? "an empty file" : "plain text"}`;
  return { fault, isOtherFormat: true };
}

function remember(file: DocumentFile, line: string): void {
  byFile.set(file, JSON.parse(line));
  rememberedCharacters += line.length;
  if (rememberedCharacters > REMEMBERED_CHARACTERS) {
    byContent.clear();
    rememberedCharacters = line.length;
  }
  byContent.set(getKey(file), line);
}
