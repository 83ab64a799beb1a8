import { basename, join } from "node:path";
import { MAIN } from "../../model/event.ts";
import { type Fields, fields, isFields, list, parseJson, text, time } from "../../model/json.ts";
import { forgetful, type SavedEvent, type SavedReader, type SavedSessions, type SessionMark } from "../saved.ts";
import { dataHome } from "./login.ts";
import { reader } from "./reader.ts";
import { isDatabase, rowsOf } from "./sqlite.ts";

/** A skill that is called as a command replaces the prompt, and the command's arguments follow it. */
const INJECTED = /^Base directory for this skill: (.+)\nRelative paths in this skill .*\n*([\s\S]*)/m;

export const saved: SavedSessions = {
  folders: (user) => [join(dataHome(user), "opencode")],
  pattern: /\/opencode[\w.-]*\.db$/,
  open(line) {
    if (text(line.sessionID) && ("part" in line || "error" in line)) return stream();
    return text(fields(line.info).id).startsWith("ses") ? kept() : null;
  },
  store: (path, head) => (isDatabase(head) ? stored(path) : null),
};

/** In the form of an export. The database also holds logins, in tables that are never read. */
function* stored(path: string): Iterable<Fields | null> {
  for (const { id, parent_id, directory } of rowsOf(path, "session"))
    yield { info: { id, parentID: parent_id, directory } };
  for (const { id, message_id, session_id, time_created, data } of rowsOf(path, "part")) {
    const part = parseJson(text(data));
    if (!isFields(part)) yield null;
    else yield { at: time_created, part: { ...part, id, messageID: message_id, sessionID: session_id } };
  }
}

/** Sessions are told apart here, so the reader takes them all for one. */
function parts(): (part: Fields, at: unknown) => SavedEvent[] {
  const read = forgetful(reader);
  return (part, timestamp) => {
    const type = part.type === "tool" ? "tool_use" : text(part.type).replace("-", "_");
    const events = read({ type, timestamp, sessionID: MAIN, part });
    // In older versions one message has many steps.
    const counted = events.map((event) => (event.type === "usage" ? { ...event, id: text(part.id) } : event));
    return [{ type: "clock", at: time(timestamp) }, ...counted];
  };
}

function stream(): SavedReader {
  const read = parts();
  let id = "";
  return (line) => {
    const part = fields(line.part);
    const events = read({ type: line.type, ...part }, line.timestamp);
    if (!text(line.sessionID) || line.sessionID === id) return events;
    id = text(line.sessionID);
    return [{ type: "session", id, part: text(part.id), source: "stream" }, ...events];
  };
}

/** An export, or the store. */
function kept(): SavedReader {
  const read = parts();
  /** Each session's last message that had a step. Text in any other is the user's. */
  const replying = new Map<string, unknown>();
  const mark = (id: string): SessionMark => ({ type: "session", id, part: id, source: "saved" });
  const readPart = (part: Fields, id: string, at: unknown): SavedEvent[] => {
    if (part.type === "step-start") replying.set(id, part.messageID);
    const isTyped = part.type === "text" && !part.synthetic && replying.get(id) !== part.messageID;
    return [mark(id), ...read(part, at), ...(isTyped ? promptIn(text(part.text)) : [])];
  };
  return (line) => {
    if (isFields(line.part)) return readPart(line.part, text(line.part.sessionID), line.at);
    const { id, parentID, directory } = fields(line.info);
    return [
      { ...mark(text(id)), cwd: text(directory), subagent: Boolean(parentID) },
      ...(parentID ? [{ type: "link", id: text(parentID) } as const] : []),
      ...list(line.messages)
        .map(fields)
        .flatMap(({ info, parts: all }) =>
          list(all).flatMap((part) => readPart(fields(part), text(id), fields(fields(info).time).created)),
        ),
    ];
  };
}

function promptIn(said: string): SavedEvent[] {
  const [, folder, rest = ""] = INJECTED.exec(said) ?? [];
  // `opencode run` puts an argument that has spaces in quotes.
  const unquoted = (typed: string): string =>
    /^"((?:[^"]|(?<=\\)")*)"$/.exec(typed.trim())?.[1]?.replaceAll('\\"', '"') ?? typed;
  if (!folder) return [{ type: "prompt", text: unquoted(said) }];
  const skill = basename(folder);
  return [
    { type: "prompt", text: `/${skill} ${unquoted(rest)}`.trim() },
    { type: "injection", agent: MAIN, skill, body: null },
  ];
}
