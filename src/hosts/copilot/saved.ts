import { join } from "node:path";
import { MAIN } from "../../model/event.ts";
import { fields, text, time } from "../../model/json.ts";
import { closing, forgetful, type SavedEvent, type SavedReader, type SavedSessions } from "../saved.ts";
import { copilotHome } from "./login.ts";
import { reader } from "./reader.ts";

export const saved: SavedSessions = {
  folders: (user) => [join(copilotHome(user), "session-state")],
  pattern: /\/(events|session-state\/[^/]+)\.jsonl$/,
  open: (line) => (/^(session|user|assistant|tool)\.\w+$/.test(text(line.type)) && "data" in line ? session() : null),
};

/** The stream and the session's file have lines of one form. */
function session(): SavedReader {
  const [read, readTotal] = [forgetful(reader), forgetful(reader, "usage")];
  return (line) => {
    const data = fields(line.data);
    const events: SavedEvent[] = [{ type: "clock", at: time(line.timestamp) }, ...read(line)];
    switch (line.type) {
      case "session.start": {
        const cwd = text(fields(data.context).cwd);
        return [{ type: "session", id: text(data.sessionId) || null, part: "", source: "saved", cwd }, ...events];
      }
      case "user.message":
        return line.agentId || (data.source && data.source !== "user")
          ? events
          : [...events, { type: "prompt", text: text(data.content) }];
      case "skill.invoked":
        // It has no call if the user named the skill.
        return data.trigger && data.trigger !== "agent-invoked"
          ? [...events, { type: "injection", agent: MAIN, skill: text(data.name), body: null }]
          : events;
      case "session.shutdown":
        return readTotal(fields(data.accountingSnapshot ?? data)).flatMap((total) =>
          total.type === "total" ? [{ type: "spent", account: "session", key: "", tokens: total.tokens } as const] : [],
        );
      case "result":
        return [...events, ...closing(text(line.sessionId), text(line.timestamp))];
      default:
        return events;
    }
  };
}
