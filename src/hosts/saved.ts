// Sessions as users have them: saved by the host, or printed by a headless run, with none of our hooks or flags.
import { type HostEvent, STREAM, type Tokens } from "../model/event.ts";
import type { Fields } from "../model/json.ts";
import type { LineReader } from "../trace/builder.ts";
import type { User } from "./user.ts";

export interface SavedSessions {
  /** Where the host keeps them. */
  folders(user: User): string[];
  /** Matches the paths of the transcripts there. */
  pattern: RegExp;
  /** Matches JSON Lines files that lie beside them, and are no transcripts. */
  others?: RegExp;
  /**
   * A reader for a file, if this line shows it to be the host's. The reader gets this line and the rest. A file that
   * is one JSON document is one line. Where two hosts take a line, the one that was registered later has it.
   */
  open(line: Fields, file: SavedFile): SavedReader | null;
  /** If the file that begins with `head` is a store of its own: its records as lines, and null for a damaged one. */
  store?(path: string, head: Buffer): Iterable<Fields | null> | null;
}

export interface SavedFile {
  path: string;
  /** Another file's text, or null. */
  read(path: string): string | null;
}

export type SavedReader = (line: Fields) => SavedEvent[];

export interface SessionMark {
  type: "session";
  /** Null where a stream tells it only at its end. The next mark then names what came before it too. */
  id: string | null;
  /** Tells an agent's file, or one run's stream, from the session's others. Two copies of one have the same. */
  part: string;
  source: "saved" | "stream";
  cwd?: string;
  subagent?: boolean;
}

export type SavedEvent =
  | HostEvent
  /** What follows belongs to this part of this session. */
  | SessionMark
  /** That id is of the same session: its parent, a sub-agent, or what it was resumed from. */
  | { type: "link"; id: string }
  /** What the user typed, less the host's wrappers. */
  | { type: "prompt"; text: string }
  | { type: "clock"; at: number | null }
  /**
   * A running total. Each account is a way to count the whole session, and within one, different keys add up. The
   * `usage` events of a part go to the account that its source names, under the part's name.
   */
  | { type: "spent"; account: "saved" | "stream" | "runs" | "session"; key: string; tokens: Tokens | null };

/** A reader remembers each call of one run, and a session may go on for months. So it is replaced now and then. */
export function forgetful(make: () => LineReader, source = STREAM, lines = 5000): (line: Fields) => HostEvent[] {
  let [read, left] = [make(), lines];
  return (line) => {
    if (left-- === 0) [read, left] = [make(), lines];
    return read(line, source) ?? [];
  };
}

/** For a stream that gives its session's id last. Another run's may follow it in the same file. */
export function closing(id: string, part: string): SessionMark[] {
  return [
    { type: "session", id: id || null, part, source: "stream" },
    { type: "session", id: null, part: "", source: "stream" },
  ];
}
