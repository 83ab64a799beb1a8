// Reads users' own OpenCode sessions for `usage`: its database, exported sessions, and the streams of headless runs.
import { basename, join } from "node:path";
import { MAIN } from "../../model/event.ts";
import { type Fields, fields, isFields, list, parseJson, text, time } from "../../util/json.ts";
import { LIMITS } from "../../util/limits.ts";
import { recycleReader, type SavedEvent, type SavedReader, type SavedSessions, type SessionMark } from "../sessions.ts";
import { findDataHome } from "./login.ts";
import { reader } from "./reader.ts";
import { isDatabase, openCopy, selectRows } from "./sqlite.ts";

/** A skill that is called as a command replaces the prompt, and the command's arguments follow it. */
const INJECTED = /^Base directory for this skill: (.+)\nRelative paths in this skill .*\n*([\s\S]*)/m;

/** What the host adds for a file that the prompt names. */
const ATTACHED = /^Called the Read tool with the following input: (\{.*\})$/s;
/** Parts that say nothing of calls or tokens. A `file` part's text comes in a part of its own. */
const IDLE_PART = /^(file|patch|snapshot|agent|subtask|retry|compaction)$/;

export const saved: SavedSessions = {
  folders: (user) => [join(findDataHome(user), "opencode")],
  pattern: /\/opencode[\w.-]*\.db$/,
  open(line) {
    if (text(line.sessionID) && ("part" in line || "error" in line)) return createStreamReader();
    return text(fields(line.info).id).startsWith("ses") ? createSavedReader() : null;
  },
  store: (path, head) => (isDatabase(head) ? readDatabase(path) : null),
};

/** Yields the database's sessions and parts in the form of an export. Its tables of logins are never queried. */
function* readDatabase(path: string): Iterable<Fields | null> {
  const database = openCopy(path);
  try {
    for (const { id, parent_id, directory } of selectRows(database, "SELECT * FROM session ORDER BY rowid"))
      yield { info: { id, parentID: parent_id, directory } };
    // A fork's copy of a message keeps the message's time, while its parts get new times.
    const messageTime = database.get("PRAGMA table_info(message)")
      ? "(SELECT time_created FROM message WHERE message.id = part.message_id)"
      : "NULL";
    const query = `SELECT id, message_id, session_id, coalesce(${messageTime}, time_created) AS at,
      iif(octet_length(data) <= ${LIMITS.lineBytes}, data, NULL) AS data FROM part ORDER BY rowid`;
    for (const { id, message_id, session_id, at, data } of selectRows(database, query)) {
      const part = parseJson(text(data));
      yield isFields(part) ? { at, part: { ...part, id, messageID: message_id, sessionID: session_id } } : null;
    }
  } finally {
    database.close();
  }
}

/** Creates a reader of parts. Its callers tell sessions apart, so every part is read as the main agent's. */
function createPartReader(): (part: Fields, at: unknown) => SavedEvent[] | null {
  const read = recycleReader(reader);
  return (part, timestamp) => {
    const type = part.type === "tool" ? "tool_use" : text(part.type).replace("-", "_");
    const events = IDLE_PART.test(type) ? [] : read({ type, timestamp, sessionID: MAIN, part });
    if (!events) return null;
    // In older versions one message has many steps.
    const counted = events.map((event) => (event.type === "usage" ? { ...event, id: text(part.id) } : event));
    return [{ type: "clock", at: time(timestamp) }, ...counted];
  };
}

function createStreamReader(): SavedReader {
  const read = createPartReader();
  let id = "";
  return (line) => {
    const part = fields(line.part);
    const events = read({ type: line.type, ...part }, line.timestamp);
    if (!events || !text(line.sessionID) || line.sessionID === id) return events;
    id = text(line.sessionID);
    return [{ type: "session", id, part: text(part.id), source: "stream" }, ...events];
  };
}

/** Creates a reader of an export, or of the database's records. */
function createSavedReader(): SavedReader {
  const read = createPartReader();
  const sessions = new Map<string, SavedTranscript>();
  const readPart = (part: Fields, id: string, at: unknown): SavedEvent[] | null => {
    const session = sessions.get(id) ?? new SavedTranscript();
    sessions.set(id, session);
    const events = read(part, at);
    return events && [buildMark(id), ...session.complete(events, part, time(at))];
  };
  return (line) => {
    if (isFields(line.part)) return readPart(line.part, text(line.part.sessionID), line.at);
    const { id, parentID, directory } = fields(line.info);
    if (!text(id)) return null;
    const readMessage = ({ info, parts: all }: Fields): SavedEvent[] =>
      list(all)
        .map(fields)
        .flatMap(
          (part) => readPart(part, text(id), fields(fields(info).time).created) ?? { type: "unknown", record: part },
        );
    return [
      { ...buildMark(text(id)), cwd: text(directory), subagent: Boolean(parentID) },
      ...(parentID ? [{ type: "link", id: text(parentID) } as const] : []),
      ...list(line.messages).map(fields).flatMap(readMessage),
    ];
  };
}

function buildMark(id: string): SessionMark {
  return { type: "session", id, part: id, source: "saved" };
}

/** What must be remembered of one session from one of its parts to the next. */
class SavedTranscript {
  /** The last message that had a step. Text in any other is the user's. */
  #replying: unknown = null;
  #began: number | null = null;
  #requests = 0;
  /** The file that the host has just said it is attaching to the prompt. The next part has its text, or an error. */
  #attaching = "";

  /** Adds to a part's events what only a saved session shows: prompts, attached files, and whether it is a fork. */
  complete(events: readonly SavedEvent[], part: Fields, at: number | null): SavedEvent[] {
    this.#began ??= at;
    if (part.type === "step-start") this.#replying = part.messageID;
    const all = events.flatMap((event) => this.#identify(event, part, at));
    if (part.type !== "text" || this.#replying === part.messageID) return all;
    const [said, path] = [text(part.text), this.#attaching];
    if (!part.synthetic) return [...all, ...parsePrompt(said)];
    const input = ATTACHED.exec(said)?.[1];
    this.#attaching = input ? text(fields(parseJson(input)).filePath) : "";
    return path && !said.startsWith("Read tool failed") ? [...all, { type: "attachment", path }] : all;
  }

  /** A fork gives new ids to the parts that it copies, so requests and calls are named by what a copy keeps. */
  #identify(event: SavedEvent, part: Fields, at: number | null): SavedEvent[] {
    if ((event.type === "call" || event.type === "result") && at && part.callID)
      return [{ ...event, id: `${at} ${part.callID}` }];
    if (event.type !== "usage") return [event];
    const id = `${++this.#requests} ${at ?? event.id} ${JSON.stringify(event.tokens)}`;
    // A fork does not name its origin. The two are matched by having begun in one millisecond, with the same request.
    const links = this.#requests === 1 && at && at !== this.#began ? [`${this.#began} ${id}`] : [];
    return [{ ...event, type: "request", id }, ...links.map((link) => ({ type: "link", id: link }) as const)];
  }
}

function parsePrompt(said: string): SavedEvent[] {
  const [, folder, rest = ""] = INJECTED.exec(said) ?? [];
  // `opencode run` puts an argument that has spaces in quotes.
  const unquote = (typed: string): string =>
    /^"((?:[^"]|(?<=\\)")*)"$/.exec(typed.trim())?.[1]?.replaceAll('\\"', '"') ?? typed;
  if (!folder) return [{ type: "prompt", text: unquote(said) }];
  const skill = basename(folder);
  return [
    { type: "prompt", text: `/${skill} ${unquote(rest)}`.trim() },
    { type: "injection", agent: MAIN, skill, body: null },
  ];
}
