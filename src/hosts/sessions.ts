// The types and helpers with which an adapter reads users' own sessions for `usage`. These were saved by the host or
// printed by a headless run, with none of skilltrial's hooks or flags.
import { type HostEvent, MAIN, STREAM, type Tokens } from "../model/event.ts";
import type { LineReader } from "../trace/builder.ts";
import type { Fields } from "../util/json.ts";
import type { User } from "./user.ts";

export interface SavedSessions {
  /** Lists the folders in which the host saves sessions. */
  folders(user: User): string[];
  /** Matches the paths of the transcripts there. */
  pattern: RegExp;
  /** Matches the JSON Lines files in those folders that are not transcripts. */
  others?: RegExp;
  /**
   * Returns a reader if this line shows that the file is the host's. The reader gets this line and the rest; a file
   * that is one JSON document is one line. If two hosts claim a file, it goes to the one that understands more of its
   * start, or else to the one that was registered later. So this may be called several times for one file.
   */
  open(line: Fields, file: SavedFile): SavedReader | null;
  /** If the file that begins with `head` is the host's database, yields its records, and null for a damaged one. */
  store?(path: string, head: Buffer): Iterable<Fields | null> | null;
}

export interface SavedFile {
  path: string;
  /** Reads another file, and returns null if it cannot. */
  read(path: string): string | null;
}

/** Returns the events in one line, or null for an unknown kind of line, which `usage` reports. */
export type SavedReader = (line: Fields) => SavedEvent[] | null;

export interface SessionMark {
  type: "session";
  /** Null if a stream gives the id only at its end. The next mark then names the lines before it too. */
  id: string | null;
  /** Tells one agent's file, or one run's stream, from the session's others. Copies of a part share this name. */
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
   * Says that `id` is of the same session: its parent, a sub-agent, or what it was resumed from. `origin` is for hosts
   * whose request ids are not unique: this part may repeat that one's requests. The nearest origin comes first.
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
  /** What the user typed, without the text that the host wraps around it. */
  | { type: "prompt"; text: string }
  | { type: "clock"; at: number | null }
  /**
   * A running total. Each account is a way to count the whole session, and within one, different keys add up. The
   * `usage` events of a part go to the account that its source names, under the part's name.
   */
  | { type: "spent"; account: "saved" | "stream" | "runs" | "session"; key: string; tokens: Tokens | null };

/** Returns a reader that is replaced every `lines` lines, since it remembers each call and sessions can last months. */
export function recycleReader(
  make: () => LineReader,
  source = STREAM,
  lines = 5000,
): (line: Fields) => HostEvent[] | null {
  let [read, left] = [make(), lines];
  return (line) => {
    if (left-- === 0) [read, left] = [make(), lines];
    return read(line, source);
  };
}

/** Builds the events of a command that the user ran from the host's prompt, and whose output the model was given. */
export function buildUserCommand(command: string, output: string): HostEvent[] {
  const id = "user command";
  return [
    { type: "call", agent: MAIN, id, tool: "shell", input: null, action: { kind: "shell", command }, at: null },
    { type: "result", id, outcome: "ok", output, at: null },
  ];
}

/** Ends a stream that gives its session's id last. The second mark is for any run that follows in the same file. */
export function buildClosingMarks(id: string, part: string): SessionMark[] {
  return [
    { type: "session", id: id || null, part, source: "stream" },
    { type: "session", id: null, part: "", source: "stream" },
  ];
}
