import { join } from "node:path";
import { MAIN } from "../../model/event.ts";
import { contentText, type Fields, fields, list, text, time } from "../../model/json.ts";
import { forgetful, type SavedEvent, type SavedReader, type SavedSessions } from "../saved.ts";
import { folder } from "./login.ts";
import { reader } from "./reader.ts";
import { tokensOf, totalOf } from "./tokens.ts";

const BOOKKEEPING = /^(summary|file-history-snapshot|queue-operation|api-request-route|last-prompt|custom-title)$/;
/** What the host and its editor plugins add to a prompt. */
const WRAPPERS = /<(system-reminder|ide_\w+)>.*?<\/\1>/gs;
/** What the host says in the user's name. */
const NOT_TYPED = /^(<(local-command-\w+|bash-\w+|task-notification|command-\w+)>|\[Request interrupted|Caveat: )/;

export const saved: SavedSessions = {
  folders: (user) => [join(folder(user), "projects")],
  pattern: /\.jsonl$/,
  open(line) {
    const type = text(line.type);
    const isMessage = (type === "user" || type === "assistant") && "message" in line;
    const isOfRun = isMessage || line.subtype === "init" || (type === "result" && "subtype" in line);
    if (isOfRun && "session_id" in line) return stream();
    return isMessage || BOOKKEEPING.test(type) ? transcript() : null;
  },
};

function stream(): SavedReader {
  const read = forgetful(reader);
  let id = "";
  return (line) => {
    // A reply's own count is taken as it begins, so only the result's is whole.
    const events: SavedEvent[] = read(line).filter(({ type }) => type !== "usage");
    if (text(line.session_id) && line.session_id !== id) {
      id = text(line.session_id);
      events.unshift({ type: "session", id, part: text(line.uuid), source: "stream", cwd: text(line.cwd) });
    }
    if (line.type === "result") {
      const tokens = totalOf(line) ?? tokensOf(fields(line.usage));
      events.push({ type: "spent", account: "session", key: "", tokens });
    }
    return line.type === "user" && !line.parent_tool_use_id ? [...promptIn(line), ...events] : events;
  };
}

function transcript(): SavedReader {
  const read = forgetful(reader);
  let id: string | null = null;
  /** The last line, if it was a slash command. Only the next tells a skill from one of the host's own commands. */
  let command: { name: string; typed: string } | null = null;
  return (line) => {
    if (line.type === "cost-state") return [{ type: "spent", account: "session", key: "", tokens: totalOf(line) }];
    if (line.type !== "user" && line.type !== "assistant") return [];
    const events: SavedEvent[] = [];
    if (text(line.sessionId) !== id) {
      const before = id;
      id = text(line.sessionId);
      events.push(...begin(line, line.parentUuid ? before : null));
    }
    events.push({ type: "clock", at: time(line.timestamp) });
    const message = fields(line.message);
    if (line.type === "assistant") {
      // A reply has a line for each of its blocks, and each repeats its usage.
      const reply = `${text(line.requestRef ?? line.requestId)} ${text(message.id ?? line.uuid)}`;
      events.push({ type: "usage", id: reply, tokens: tokensOf(fields(message.usage)) });
      return [...events, ...read(line)];
    }
    const said = contentText(message.content);
    if (command && line.isMeta === true && !NOT_TYPED.test(said)) {
      events.push({ type: "prompt", text: command.typed });
      if (said.startsWith("Base directory for this skill:"))
        events.push({ type: "injection", agent: MAIN, skill: command.name, body: null });
    }
    command = commandIn(said);
    // A skill's result is held back until its body has come, which the stream marks in another way.
    const given = line.isMeta === true ? { ...line, isSynthetic: true } : line;
    return [...events, ...(line.isSidechain === true ? [] : promptIn(line)), ...read(given)];
  };
}

/** A fork is a copy under a new id, and is known by its first message. */
function begin(line: Fields, before: string | null): SavedEvent[] {
  const id = text(line.sessionId);
  const first = text(line.uuid).length === 36 ? `${line.uuid} ${line.timestamp}` : "";
  const part = text(line.agentId) || first;
  return [
    {
      type: "session",
      id: id || null,
      part,
      source: "saved",
      cwd: text(line.cwd),
      subagent: line.isSidechain === true,
    },
    ...[first, before].flatMap((other) => (other ? [{ type: "link", id: other } as const] : [])),
  ];
}

function commandIn(said: string): { name: string; typed: string } | null {
  const name = said.startsWith("<command-") && /<command-name>\/?([^<]+)</.exec(said)?.[1];
  if (!name) return null;
  return { name, typed: `/${name} ${/<command-args>(.*)<\/command-args>/s.exec(said)?.[1] ?? ""}`.trim() };
}

function promptIn(line: Fields): SavedEvent[] {
  const { content } = fields(line.message);
  if (line.isMeta || line.isSynthetic || line.isCompactSummary) return [];
  if (list(content).some((block) => fields(block).type === "tool_result")) return [];
  const said = contentText(content).replace(WRAPPERS, "").trim();
  const typed = NOT_TYPED.test(said) ? line.isReplay === true && commandIn(said)?.typed : said;
  return typed ? [{ type: "prompt", text: typed }] : [];
}
