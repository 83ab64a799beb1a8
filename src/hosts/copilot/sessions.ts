// Reads users' own Copilot sessions for `usage`. A saved session and a headless run's stream have the same form.
import { join } from "node:path";
import { MAIN } from "../../model/event.ts";
import { fields, text, time } from "../../util/json.ts";
import {
  buildClosingMarks,
  recycleReader,
  type SavedEvent,
  type SavedReader,
  type SavedSessions,
} from "../sessions.ts";
import { findFolder } from "./login.ts";
import { reader } from "./reader.ts";
import { parseAction } from "./tools.ts";

export const saved: SavedSessions = {
  folders: (user) => [join(findFolder(user), "session-state")],
  pattern: /\/(events|session-state\/[^/]+)\.jsonl$/,
  open: (line) =>
    /^(session|user|assistant|tool|skill|hook|system)\.\w+$/.test(text(line.type)) && "data" in line
      ? createSavedReader()
      : null,
};

function createSavedReader(): SavedReader {
  const [read, readTotal] = [recycleReader(reader), recycleReader(reader, "usage")];
  return (line) => {
    const data = fields(line.data);
    const own = line.type === "tool.user_requested" ? [] : read(line);
    if (!own) return null;
    const events: SavedEvent[] = [
      { type: "clock", at: time(line.timestamp) },
      ...own.map((event): SavedEvent => (event.type === "usage" ? { ...event, type: "request" } : event)),
    ];
    switch (line.type) {
      case "session.start": {
        const cwd = text(fields(data.context).cwd);
        return [{ type: "session", id: text(data.sessionId) || null, part: "", source: "saved", cwd }, ...events];
      }
      case "user.message":
        return line.agentId || (data.source && data.source !== "user")
          ? events
          : [...events, { type: "prompt", text: text(data.content) }];
      // A command that the user ran belongs to no reply, and in older versions neither does a sub-agent's call.
      case "tool.user_requested":
      case "tool.execution_start": {
        const [agent, tool, input] = [text(line.agentId) || MAIN, text(data.toolName), data.arguments];
        const action = parseAction({ ...data, name: tool === "local_shell" ? "bash" : tool });
        const id = `${agent} ${text(data.toolCallId)}`;
        return [...events, { type: "call", agent, id, tool, input, action, at: null }];
      }
      // A skill is invoked without a call if the user named it, or if a custom agent lists it.
      case "skill.invoked":
      case "skill.invoked_ref":
        return [...events, { type: "injection", agent: MAIN, skill: text(data.name), body: null }];
      case "session.shutdown": {
        // The snapshot covers the whole session. Older versions have none, and count only since the last resume.
        const [account, key] = data.accountingSnapshot
          ? (["session", ""] as const)
          : (["runs", `${line.id} ${line.timestamp}`] as const);
        return (readTotal(fields(data.accountingSnapshot ?? data)) ?? []).flatMap((total) =>
          total.type === "total" ? [{ type: "spent", account, key, tokens: total.tokens } as const] : [],
        );
      }
      case "result":
        return [...events, ...buildClosingMarks(text(line.sessionId), text(line.timestamp))];
      default:
        return events;
    }
  };
}
