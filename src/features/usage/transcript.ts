// One file, through the reader of whichever host knows it.
import { statSync } from "node:fs";
import type { User } from "../../hosts/host.ts";
import { allHosts } from "../../hosts/registry.ts";
import type { SavedEvent, SavedFile, SavedReader, SessionMark } from "../../hosts/sessions.ts";
import { errorCode, errorMessage } from "../../util/errors.ts";
import { type Fields, fields, isFields, text } from "../../util/json.ts";
import { LIMITS, megabytes } from "../../util/limits.ts";
import { clip, plural } from "../../util/text.ts";
import { Part } from "./part.ts";
import { readRecords, type Sink } from "./records.ts";

export interface Trouble {
  kind: "damaged" | "truncated" | "foreign" | "unreadable";
  message: string;
}

export interface Transcript {
  path: string;
  host: string | null;
  parts: Part[];
  /** When the file was last written. It stands in where a transcript has no times. */
  modified: number;
  trouble: Trouble | null;
  /** How many lines the host's reader understood, and how many were damaged. */
  lines: { read: number; damaged: number };
  /** The other lines, counted by their kind. */
  unknown: ReadonlyMap<string, number>;
}

/** How many records decide which host wrote a file, from the first that any host claims. */
const SAMPLE_RECORDS = 50;
/** A foreign file may have a different `type` on every line. */
const MOST_KINDS = 50;
const UNNAMED: SessionMark = { type: "session", id: null, part: "", source: "stream" };

/** Never throws: what goes wrong is its `trouble`, and what was read until then stands. */
export function readTranscript(path: string, user: User, { keepsPrompt = false } = {}): Transcript {
  const reading = new Reading(path, user, keepsPrompt);
  let [modified, trouble]: [number, Trouble | null] = [0, null];
  try {
    modified = Math.floor(statSync(path).mtimeMs);
    try {
      readRecords(path, reading);
    } finally {
      reading.chooseHost();
    }
    trouble = reading.trouble();
  } catch (error) {
    const cause = errorCode(error) === "EACCES" ? "you may not read it" : errorMessage(error);
    trouble = reading.host
      ? { kind: "damaged", message: `${cause}. What came before is counted.` }
      : { kind: "unreadable", message: `${cause}.` };
  }
  const parts = reading.parts.filter((part) => !part.isEmpty || part.mark.id !== null);
  for (const part of parts) part.end();
  return { path, host: reading.host, parts, modified, trouble, lines: reading.lines, unknown: reading.unknown };
}

class Reading implements Sink {
  host: string | null = null;
  readonly parts: Part[] = [];
  readonly lines = { read: 0, damaged: 0 };
  readonly unknown = new Map<string, number>();
  readonly #file: SavedFile;
  readonly #keepsPrompt: boolean;
  readonly #named = new Map<string, Part>();
  /** The records that wait until the host is known. */
  readonly #sample: Fields[] = [];
  #current: Part | null = null;
  #read: SavedReader | null = null;
  #hasLongLine = false;
  #endsBadly = false;
  #isCompressed = false;

  constructor(path: string, user: User, keepsPrompt: boolean) {
    this.#file = { path, read: user.read };
    this.#keepsPrompt = keepsPrompt;
  }

  diverts(head: Buffer): boolean {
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
    // Before a stream there may be a word of the host's, from its stderr. That is no damage.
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

  trouble(): Trouble | null {
    if (this.#isCompressed) return { kind: "unreadable", message: "it is compressed. Unpack it, and name the result." };
    const rest = this.#read ? "The rest is counted." : "No host's session was found in the rest.";
    if (this.#endsBadly && this.lines.damaged === 1)
      return { kind: "truncated", message: `it ends in the middle of a record. ${rest}` };
    if (this.lines.damaged > 0) {
      const cause = this.#hasLongLine ? `not JSON, or over ${megabytes(LIMITS.lineBytes)}` : "not JSON";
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
      this.#current.take(event);
    } else if (event.id === null) this.#current = this.#begin(event);
    else {
      const key = `${event.id} ${event.part}`;
      if (this.#current?.mark.id === null) this.#current.mark = event;
      else this.#current = this.#named.get(key) ?? this.#begin(event);
      this.#named.set(key, this.#current);
    }
  }

  #begin(mark: SessionMark): Part {
    const part = new Part(mark, this.#keepsPrompt);
    this.parts.push(part);
    return part;
  }
}

/** A record's `type`, with the inner type by which the hosts divide their kinds further. */
function describeKind(record: Fields): string {
  const inner = [record.payload, record.attachment, record.item, record.part, record.event].map(
    (one) => fields(one).type,
  );
  const names = [record.type, record.subtype, ...inner, fields(fields(record.params).update).sessionUpdate];
  return clip(names.map(text).filter(Boolean).join("/"), 60) || "no type";
}

// Tells which host wrote a file, from a sample of its records.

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
 * One record can look like another host's, so each host that claims any record reads the sample, and the one that
 * understands most of it has the file. Of two that understand as much, the one that was registered later has it.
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
