import { join } from "node:path";
import { contentText, fields, text } from "../../util/json.ts";
import { forgetful, type SavedEvent, type SavedReader, type SavedSessions, type SessionMark } from "../sessions.ts";
import { folder } from "./login.ts";
import { reader } from "./reader.ts";
import { tokensOf, totalOf } from "./tokens.ts";
import { findSkillBodies, isTranscriptLine, promptIn, Transcript } from "./transcript.ts";

export const saved: SavedSessions = {
  folders: (user) => [join(folder(user), "projects")],
  pattern: /\.jsonl$/,
  open(line) {
    const isMessage = (line.type === "user" || line.type === "assistant") && "content" in fields(line.message);
    const isReport = (line.type === "system" || line.type === "result") && "subtype" in line;
    if ((isMessage || isReport) && "session_id" in line && !("sessionId" in line)) return stream();
    if (!isMessage && !isTranscriptLine(line)) return null;
    const transcript = new Transcript();
    return (next) => transcript.read(next);
  },
};

function stream(): SavedReader {
  const read = forgetful(reader);
  let mark: SessionMark | null = null;
  return (line) => {
    // A reply's own count is taken as it begins, so only the result's is whole.
    const events: SavedEvent[] | undefined = read(line)?.filter(({ type }) => type !== "usage");
    if (!events) return null;
    if (text(line.session_id) && line.session_id !== mark?.id) {
      mark = { type: "session", id: text(line.session_id), part: text(line.uuid), source: "stream" };
      events.unshift(mark);
    }
    // Hooks and forked skills are reported before the line that names the working folder.
    if (mark) mark.cwd ||= text(line.cwd);
    if (line.type === "result") {
      const tokens = totalOf(line) ?? tokensOf(fields(line.usage));
      events.push({ type: "spent", account: "session", key: "", tokens });
    }
    if (line.type !== "user") return events;
    return [
      ...events,
      ...(line.parent_tool_use_id ? findSkillBodies(contentText(fields(line.message).content)) : promptIn(line)),
    ];
  };
}
