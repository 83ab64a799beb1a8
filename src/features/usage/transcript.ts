// Reads one transcript file: recognizes which host wrote it, and passes its records through that host's reader.
import { statSync } from "node:fs";
import type { User } from "../../hosts/host.ts";
import { allHosts } from "../../hosts/registry.ts";
import type { SavedEvent, SavedFile, SavedReader, SessionMark } from "../../hosts/sessions.ts";
import { errorCode, errorMessage } from "../../util/errors.ts";
import { type Fields, fields, isFields, text } from "../../util/json.ts";
import { formatMegabytes, LIMITS } from "../../util/limits.ts";
import { clip, plural } from "../../util/text.ts";
import { SessionPart } from "./part.ts";
import { type RecordSink, readRecords } from "./records.ts";

export interface TranscriptProblem {
  kind: "damaged" | "truncated" | "foreign" | "unreadable";
  message: string;
}

export interface TranscriptFile {
  path: string;
  host: string | null;
  parts: SessionPart[];
  /** When the file was last written. It is used if the transcript has no times. */
  modified: number;
  problem: TranscriptProblem | null;
  /** How many lines the host's reader understood, and how many were damaged. */
  lines: { read: number; damaged: number };
  /** The lines that the reader did not know, counted by their kind. */
  unknown: ReadonlyMap<string, number>;
}

/** How many records are sampled to recognize the host, starting at the first that any host claims. */
const SAMPLE_RECORDS = 50;
/** The most kinds that are counted separately. A foreign file may have a different `type` on every line. */
const MOST_KINDS = 50;
const UNNAMED: SessionMark = { type: "session", id: null, part: "", source: "stream" };

/** Never throws. An error becomes the transcript's `problem`, and what was read before it is kept. */
export function readTranscript(path: string, user: User, { keepsPrompt = false } = {}): TranscriptFile {
  const parser = new TranscriptParser(path, user, keepsPrompt);
  let [modified, problem]: [number, TranscriptProblem | null] = [0, null];
  try {
    modified = Math.floor(statSync(path).mtimeMs);
    try {
      readRecords(path, parser);
    } finally {
      parser.chooseHost();
    }
    problem = parser.problem();
  } catch (error) {
    const cause = errorCode(error) === "EACCES" ? "you may not read it" : errorMessage(error);
    problem = parser.host
      ? { kind: "damaged", message: `${cause}. What came before is counted.` }
      : { kind: "unreadable", message: `${cause}.` };
  }
  const parts = parser.parts.filter((part) => !part.isEmpty || part.mark.id !== null);
  for (const part of parts) part.end();
  return { path, host: parser.host, parts, modified, problem, lines: parser.lines, unknown: parser.unknown };
}

class TranscriptParser implements RecordSink {
  host: string | null = null;
  readonly parts: SessionPart[] = [];
  readonly lines = { read: 0, damaged: 0 };
  readonly unknown = new Map<string, number>();
  readonly #file: SavedFile;
  readonly #keepsPrompt: boolean;
  readonly #named = new Map<string, SessionPart>();
  /** The records that wait until the host is known. */
  readonly #sample: Fields[] = [];
  #current: SessionPart | null = null;
  #read: SavedReader | null = null;
  #hasLongLine = false;
  #endsBadly = false;
  #isCompressed = false;

  constructor(path: string, user: User, keepsPrompt: boolean) {
    this.#file = { path, read: user.read };
    this.#keepsPrompt = keepsPrompt;
  }

  tryWholeFile(head: Buffer): boolean {
    this.#isCompressed = /^(1f8b|28b52ffd)/.test(head.toString("hex", 0, 4));
    for (const { saved } of allHosts()) {
      const records = saved?.store?.(this.#file.path, head);
      if (!records) continue;
      for (const record of records) this.record(record);
      return true;
    }
    return this.#isCompressed;
  }

  record(value: unknown): void {
    this.#endsBadly = false;
    if (!isFields(value)) {
      if (this.#hasBegun) this.lines.damaged++;
      else this.#countUnknown("not a record");
    } else if (this.#read) this.#readRecord(value);
    else if (!this.#hasBegun && !isClaimed(value, this.#file)) this.#countUnknown(describeKind(value));
    else if (this.#sample.push(value) >= SAMPLE_RECORDS) this.chooseHost();
  }

  unparsed(line: string | null): void {
    // Plain text before a stream is the host's stderr, and does not count as damage.
    if (this.#hasBegun || line === null || line.startsWith("{")) this.lines.damaged++;
    else this.#countUnknown("plain text");
    this.#hasLongLine ||= line === null;
    this.#endsBadly = line?.startsWith("{") ?? false;
  }

  /** Decides on the host, and gives its reader the records that have waited. */
  chooseHost(): void {
    const sample = this.#sample.splice(0);
    const found = recognizeHost(sample, this.#file);
    if (!found) return;
    [this.host, this.#read] = [found.host, found.read];
    for (const record of sample.slice(0, found.start)) this.#countUnknown(describeKind(record));
    for (const record of sample.slice(found.start)) this.#readRecord(record);
  }

  problem(): TranscriptProblem | null {
    if (this.#isCompressed) return { kind: "unreadable", message: "it is compressed. Unpack it, and name the result." };
    const rest = this.#read ? "The rest is counted." : "No host's session was found in the rest.";
    if (this.#endsBadly && this.lines.damaged === 1)
      return { kind: "truncated", message: `it ends in the middle of a record. ${rest}` };
    if (this.lines.damaged > 0) {
      const cause = this.#hasLongLine ? `not JSON, or over ${formatMegabytes(LIMITS.lineBytes)}` : "not JSON";
      return { kind: "damaged", message: `skipped ${plural(this.lines.damaged, "line")} (${cause}). ${rest}` };
    }
    if (this.#read) return null;
    return {
      kind: "foreign",
      message: this.unknown.size > 0 ? "it is no host's transcript or JSON stream." : "it is empty.",
    };
  }

  get #hasBegun(): boolean {
    return this.#read !== null || this.#sample.length > 0;
  }

  #readRecord(record: Fields): void {
    const events = this.#read?.(record);
    if (events) this.lines.read++;
    else this.#countUnknown(describeKind(record));
    for (const event of events ?? []) this.#take(event);
  }

  #countUnknown(kind: string): void {
    const key = this.unknown.has(kind) || this.unknown.size < MOST_KINDS ? kind : "other kinds";
    this.unknown.set(key, (this.unknown.get(key) ?? 0) + 1);
  }

  #take(event: SavedEvent): void {
    if (event.type === "unknown") this.#countUnknown(describeKind(event.record));
    else if (event.type !== "session") {
      this.#current ??= this.#begin(UNNAMED);
      this.#current.addEvent(event);
    } else if (event.id === null) this.#current = this.#begin(event);
    else {
      const key = `${event.id} ${event.part}`;
      if (this.#current?.mark.id === null) this.#current.mark = event;
      else this.#current = this.#named.get(key) ?? this.#begin(event);
      this.#named.set(key, this.#current);
    }
  }

  #begin(mark: SessionMark): SessionPart {
    const part = new SessionPart(mark, this.#keepsPrompt);
    this.parts.push(part);
    return part;
  }
}

/** Names a record's kind by its `type`, and by the inner types with which hosts divide their kinds further. */
function describeKind(record: Fields): string {
  const inner = [record.payload, record.attachment, record.item, record.part, record.event].map(
    (one) => fields(one).type,
  );
  const names = [record.type, record.subtype, ...inner, fields(fields(record.params).update).sessionUpdate];
  return clip(names.map(text).filter(Boolean).join("/"), 60) || "no type";
}

interface Recognition {
  host: string;
  /** A reader that has read nothing yet. */
  read: SavedReader;
  /** The index in the sample of the first record that the reader is to get. */
  start: number;
}

function isClaimed(record: Fields, file: SavedFile): boolean {
  return allHosts().some(({ saved }) => saved?.open(record, file));
}

/**
 * One host's record can look like another's, so each host that claims any record reads the sample, and the one that
 * understands most of it is chosen. In a tie, the host that was registered later wins.
 */
function recognizeHost(sample: readonly Fields[], file: SavedFile): Recognition | null {
  const claims = allHosts().flatMap(({ name: host, saved }) => {
    const start = sample.findIndex((record) => saved?.open(record, file));
    const first = sample[start];
    return saved && first ? [{ host, start, open: () => saved.open(first, file) }] : [];
  });
  const scored = claims.map((claim) => {
    const read = claims.length > 1 ? claim.open() : null;
    return { ...claim, understood: sample.slice(claim.start).filter((record) => read?.(record)).length };
  });
  const [best] = scored.reverse().sort((a, b) => b.understood - a.understood);
  const read = best?.open();
  return best && read ? { host: best.host, start: best.start, read } : null;
}
