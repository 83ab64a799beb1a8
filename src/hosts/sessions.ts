// Sessions as users have them: saved by the host, or printed by a headless run, with none of our hooks or flags.
import { type HostEvent, MAIN, STREAM, type Tokens } from "../model/event.ts";
import type { LineReader } from "../trace/builder.ts";
import type { Fields } from "../util/json.ts";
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
   * is one JSON document is one line. Where two hosts take lines of one file, the one whose reader understands more of
   * its start has it, or else the one that was registered later. So this may be called several times for one file.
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

/** The events in one line, or null if the reader does not know that kind of line. `usage` reports those. */
export type SavedReader = (line: Fields) => SavedEvent[] | null;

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
  /**
   * That id is of the same session: its parent, a sub-agent, or what it was resumed from. `origin` is for a host whose
   * request ids are not unique. It says that this part may repeat that one's requests. The nearest origin comes first.
   */
  | { type: "link"; id: string; origin?: boolean }
  /** One request's tokens in a saved file. Its `id` is the same in every file that repeats it, so it counts once. */
  | { type: "request"; id: string; tokens: Tokens }
  /** The host gave the model this file's text without a call, as for an `@path` in the prompt. */
  | { type: "attachment"; path: string }
  /** Text that a hook added to the conversation. It may hold a skill. */
  | { type: "context"; text: string }
  /** A record of a kind that the reader does not know, inside a line that holds many. */
  | { type: "unknown"; record: Fields }
  /** What the user typed, less the host's wrappers. */
  | { type: "prompt"; text: string }
  | { type: "clock"; at: number | null }
  /**
   * A running total. Each account is a way to count the whole session, and within one, different keys add up. The
   * `usage` events of a part go to the account that its source names, under the part's name.
   */
  | { type: "spent"; account: "saved" | "stream" | "runs" | "session"; key: string; tokens: Tokens | null };

/** A reader remembers each call of one run, and a session may go on for months. So it is replaced now and then. */
export function forgetful(make: () => LineReader, source = STREAM, lines = 5000): (line: Fields) => HostEvent[] | null {
  let [read, left] = [make(), lines];
  return (line) => {
    if (left-- === 0) [read, left] = [make(), lines];
    return read(line, source);
  };
}

/** A command that the user ran from the host's prompt, and whose output the host then gave to the model. */
export function userCommand(command: string, output: string): HostEvent[] {
  const id = "user command";
  return [
    { type: "call", agent: MAIN, id, tool: "shell", input: null, action: { kind: "shell", command }, at: null },
    { type: "result", id, outcome: "ok", output, at: null },
  ];
}

/** For a stream that gives its session's id last. Another run's may follow it in the same file. */
export function closing(id: string, part: string): SessionMark[] {
  return [
    { type: "session", id: id || null, part, source: "stream" },
    { type: "session", id: null, part: "", source: "stream" },
  ];
}
