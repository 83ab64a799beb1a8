// One file, through the reader of whichever host knows it.
import { statSync } from "node:fs";
import type { User } from "../hosts/host.ts";
import { allHosts } from "../hosts/registry.ts";
import type { SavedEvent, SavedReader, SessionMark } from "../hosts/saved.ts";
import { errorCode, errorMessage } from "../model/errors.ts";
import { type Fields, isFields } from "../model/json.ts";
import { LIMITS, megabytes } from "../model/limits.ts";
import { plural } from "../model/text.ts";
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
}

/** A file is foreign if no host knows any of its first so many lines. */
const PATIENCE = 1000;
const UNNAMED: SessionMark = { type: "session", id: null, part: "", source: "stream" };

/** Never throws: what goes wrong is its `trouble`, and what was read until then stands. */
export function readTranscript(path: string, user: User, { keepsPrompt = false } = {}): Transcript {
  const reading = new Reading(path, user, keepsPrompt);
  let [modified, trouble]: [number, Trouble | null] = [0, null];
  try {
    modified = Math.floor(statSync(path).mtimeMs);
    readRecords(path, reading);
    trouble = reading.trouble();
  } catch (error) {
    const cause = errorCode(error) === "EACCES" ? "you may not read it" : errorMessage(error);
    trouble = reading.host
      ? { kind: "damaged", message: `${cause}. What came before is counted.` }
      : { kind: "unreadable", message: `${cause}.` };
  }
  const parts = reading.parts.filter((part) => !part.isEmpty || part.mark.id !== null);
  for (const part of parts) part.end();
  return { path, host: reading.host, parts, modified, trouble };
}

class Reading implements Sink {
  host: string | null = null;
  readonly parts: Part[] = [];
  readonly #path: string;
  readonly #user: User;
  readonly #keepsPrompt: boolean;
  readonly #named = new Map<string, Part>();
  #current: Part | null = null;
  #read: SavedReader | null = null;
  #unclaimed = 0;
  #skipped = 0;
  #hasLongLine = false;
  #endsBadly = false;
  #isCompressed = false;

  constructor(path: string, user: User, keepsPrompt: boolean) {
    this.#path = path;
    this.#user = user;
    this.#keepsPrompt = keepsPrompt;
  }

  diverts(head: Buffer): boolean {
    this.#isCompressed = /^(1f8b|28b52ffd)/.test(head.toString("hex", 0, 4));
    for (const { saved } of allHosts()) {
      const records = saved?.store?.(this.#path, head);
      if (!records) continue;
      for (const record of records) this.record(record);
      return true;
    }
    return this.#isCompressed;
  }

  record(value: unknown): void {
    this.#endsBadly = false;
    if (isFields(value)) this.#read ??= this.#open(value);
    if (!this.#read) this.#unclaimed++;
    else if (isFields(value)) for (const event of this.#read(value)) this.#take(event);
    else this.#skipped++;
  }

  unparsed(line: string | null): void {
    if (!this.#read) this.#unclaimed++;
    // Before a stream there may be a word of the host's, from its stderr.
    if (this.#read || line === null || line.startsWith("{")) this.#skipped++;
    this.#hasLongLine ||= line === null;
    this.#endsBadly = line?.startsWith("{") ?? false;
  }

  isDone(): boolean {
    return !this.#read && this.#unclaimed > PATIENCE;
  }

  trouble(): Trouble | null {
    if (this.#isCompressed) return { kind: "unreadable", message: "it is compressed. Unpack it, and name the result." };
    const rest = this.#read ? "The rest is counted." : "No host's session was found in the rest.";
    if (this.#endsBadly && this.#skipped === 1)
      return { kind: "truncated", message: `it ends in the middle of a record. ${rest}` };
    if (this.#skipped > 0) {
      const cause = this.#hasLongLine ? `not JSON, or over ${megabytes(LIMITS.lineBytes)}` : "not JSON";
      return { kind: "damaged", message: `skipped ${plural(this.#skipped, "line")} (${cause}). ${rest}` };
    }
    if (this.#read) return null;
    return {
      kind: "foreign",
      message: this.#unclaimed > 0 ? "it is no host's transcript or JSON stream." : "it is empty.",
    };
  }

  #open(line: Fields): SavedReader | null {
    for (const { name, saved } of allHosts().reverse()) {
      const read = saved?.open(line, { path: this.#path, read: this.#user.read });
      if (!read) continue;
      this.host = name;
      return read;
    }
    return null;
  }

  #take(event: SavedEvent): void {
    if (event.type !== "session") {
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
