// Reads users' own Claude Code sessions for `usage`: the transcripts under ~/.claude/projects, and headless streams.
import { join } from "node:path";
import { MAIN } from "../../model/event.ts";
import { contentText, type Fields, fields, list, text, time } from "../../util/json.ts";
import { sumAnthropicTokens } from "../../wire/tokens.ts";
import {
  buildUserCommand,
  recycleReader,
  type SavedEvent,
  type SavedReader,
  type SavedSessions,
  type SessionMark,
} from "../sessions.ts";
import { findFolder } from "./login.ts";
import { parseTotal, reader } from "./reader.ts";

export const saved: SavedSessions = {
  folders: (user) => [join(findFolder(user), "projects")],
  pattern: /\.jsonl$/,
  open(line) {
    const isMessage = (line.type === "user" || line.type === "assistant") && "content" in fields(line.message);
    const isReport = (line.type === "system" || line.type === "result") && "subtype" in line;
    if ((isMessage || isReport) && "session_id" in line && !("sessionId" in line)) return createStreamReader();
    if (!isMessage && !isTranscriptLine(line)) return null;
    const transcript = new SavedTranscript();
    return (next) => transcript.read(next);
  },
};

function createStreamReader(): SavedReader {
  const read = recycleReader(reader);
  let mark: SessionMark | null = null;
  return (line) => {
    // A reply's own count is taken as the reply begins, so only the result's count is complete.
    const events: SavedEvent[] | undefined = read(line)?.filter(({ type }) => type !== "usage");
    if (!events) return null;
    if (text(line.session_id) && line.session_id !== mark?.id) {
      mark = { type: "session", id: text(line.session_id), part: text(line.uuid), source: "stream" };
      events.unshift(mark);
    }
    // Hooks and forked skills are reported before the line that names the working folder.
    if (mark) mark.cwd ||= text(line.cwd);
    if (line.type === "result") {
      const tokens = parseTotal(line) ?? sumAnthropicTokens(fields(line.usage));
      events.push({ type: "spent", account: "session", key: "", tokens });
    }
    if (line.type !== "user") return events;
    return [
      ...events,
      ...(line.parent_tool_use_id ? findSkillBodies(contentText(fields(line.message).content)) : parsePrompt(line)),
    ];
  };
}

/** Lines that say nothing of what the model was given. Each kind is named, so that a new one is reported. */
const BOOKKEEPING = new Set([
  ...["summary", "file-history-snapshot", "queue-operation", "last-prompt", "custom-title", "ai-title", "tag"],
  ...["mode", "permission-mode", "agent-name", "agent-color", "agent-setting", "pr-link", "frame-link", "relocated"],
  ...["bridge-session", "worktree-state", "atis-latch", "tools-used", "call-started"],
  ...["api-request", "api-request-route", "api-request-shape", "api-request-blob"],
]);
const NOTICES = new Set([
  ...["stop_hook_summary", "turn_duration", "away_summary", "compact_boundary", "microcompact_boundary"],
  ...["local_command", "bridge_status", "informational", "api_error", "model_refusal_fallback"],
]);
/** Attachments that never bring a skill's body. */
const REMINDERS = new Set([
  ...["task_reminder", "todo_reminder", "task_status", "goal_status", "queued_command", "diagnostics", "directory"],
  ...["skill_listing", "dynamic_skill", "agent_listing_delta", "deferred_tools_delta", "mcp_instructions_delta"],
  ...["plan_mode", "plan_mode_exit", "plan_mode_reentry", "auto_mode", "auto_mode_exit", "command_permissions"],
  ...["hook_system_message", "hook_blocking_error", "hook_non_blocking_error", "hook_cancelled"],
  ...["edited_text_file", "compact_file_reference", "read_truncation_notice", "opened_file_in_ide"],
  ...["date", "date_change", "environment", "model", "prompt_snapshot", "session_context", "remote_session_change"],
  ...["ultra_effort_enter", "ultra_effort_exit", "budget_usd", "total_tokens_reminder", "silent_turn_reminder"],
  "batching_reminder_sent",
]);

/** What the host and its editor plugins add to a prompt. */
const WRAPPERS = /<(system-reminder|ide_\w+)>.*?<\/\1>/gs;
/** Matches the messages that the host writes in the user's name. */
const NOT_TYPED = /^(<(local-command-\w+|bash-\w+|task-notification|command-\w+)>|\[Request interrupted|Caveat: )/;
/** The line that the host puts before a skill's body, and the skill's folder name in it. */
const BODY_START = /^Base directory for this skill: (?:.*[\\/])?([^\\/\r\n]+)/;

/** Whether a line other than a message shows that its file is a transcript. */
function isTranscriptLine(line: Fields): boolean {
  const type = text(line.type);
  if (!text(line.sessionId))
    return "leafUuid" in line || /^(summary|file-history-snapshot|queue-operation)$/.test(type);
  return BOOKKEEPING.has(type) || NOTICES.has(text(line.subtype)) || /^(attachment|progress|cost-state)$/.test(type);
}

class SavedTranscript {
  readonly #read = recycleReader(reader);
  readonly #readSubagents = recycleReader(reader);
  #mark: SessionMark | null = null;
  /** The last message, if it was a slash command. Only the next message shows whether it named a skill. */
  #command: { name: string; typed: string } | null = null;
  /** The last command that the user ran with `!`. Its output is a message of its own. */
  #shellCommand = "";
  /** The last reply that called the Skill tool, until another reply comes. The bodies in between answer its calls. */
  #skillCaller: string | null = null;

  read(line: Fields): SavedEvent[] | null {
    switch (line.type) {
      case "assistant":
        return [...this.#locate(line), ...this.#readReply(line)];
      case "user":
        return [...this.#locate(line), ...this.#readMessage(line)];
      case "attachment": {
        const events = readAttachment(fields(line.attachment));
        return events?.length ? [...this.#locate(line), ...events] : events;
      }
      case "progress":
        return this.#readProgress(line);
      case "cost-state":
        return [{ type: "spent", account: "session", key: "", tokens: parseTotal(line) }];
      case "system":
        return NOTICES.has(text(line.subtype)) ? [] : null;
      default:
        return BOOKKEEPING.has(text(line.type)) ? [] : null;
    }
  }

  /** Reports which session a line belongs to, and when it was written. */
  #locate(line: Fields): SavedEvent[] {
    const [id, before] = [text(line.sessionId) || null, this.#mark];
    const isFirst = before === null || before.id !== id;
    // A fork is a copy under a new id. It is known by the message that begins it: the first, or a compaction's summary.
    const isStart = (isFirst || line.isCompactSummary === true) && text(line.uuid).length === 36;
    const start = isStart ? `${line.uuid} ${line.timestamp}` : "";
    const events: SavedEvent[] = [];
    if (isFirst) {
      const [part, subagent] = [text(line.agentId) || start, line.isSidechain === true];
      this.#mark = { type: "session", id, part, source: "saved", cwd: text(line.cwd), subagent };
      events.push(this.#mark);
    }
    const related = [start, isFirst && line.parentUuid && before?.id, fields(line.forkedFrom).sessionId].map(text);
    for (const other of related) if (other) events.push({ type: "link", id: other });
    return [...events, { type: "clock", at: time(line.timestamp) }];
  }

  #readReply(line: Fields): SavedEvent[] {
    const { id, content } = fields(line.message);
    if (list(content).some((block) => fields(block).name === "Skill")) this.#skillCaller = text(id);
    else if (this.#skillCaller !== text(id)) this.#skillCaller = null;
    return [parseRequest(line, line.agentId), ...(this.#read(line) ?? [])];
  }

  #readMessage(line: Fields): SavedEvent[] {
    const said = contentText(fields(line.message).content);
    const events: SavedEvent[] = [];
    const command = line.isMeta === true && !NOT_TYPED.test(said) ? this.#command : null;
    if (command) events.push({ type: "prompt", text: command.typed });
    if (command || this.#skillCaller === null) events.push(...findSkillBodies(said, command?.name));
    this.#command = parseCommand(said);
    if (said.startsWith("<bash-stdout>")) events.push(...buildUserCommand(this.#shellCommand, said));
    this.#shellCommand = /^<bash-input>(.*)<\/bash-input>/s.exec(said)?.[1] ?? "";
    // The reader holds a skill's result back until its body comes, which the stream marks `isSynthetic`.
    const given = line.isMeta === true ? { ...line, isSynthetic: true } : line;
    return [...events, ...(line.isSidechain === true ? [] : parsePrompt(line)), ...(this.#read(given) ?? [])];
  }

  /** Some versions of 2.1 repeat a sub-agent's messages in its parent's file, which may be all that is left of them. */
  #readProgress(line: Fields): SavedEvent[] {
    const { agentId, message } = fields(line.data);
    const inner = fields(message);
    if (inner.type !== "user" && inner.type !== "assistant") return [];
    const placed = this.#locate(line);
    const parent = this.#mark;
    if (!parent) return placed;
    const agent = text(agentId) || text(line.parentToolUseID) || "sub-agent";
    const events = [
      ...(inner.type === "assistant"
        ? [parseRequest(inner, agent)]
        : findSkillBodies(contentText(fields(inner.message).content))),
      ...(this.#readSubagents({ ...inner, parent_tool_use_id: agent }) ?? []),
    ];
    if (parent.id === null) return [...placed, ...events];
    return [
      ...placed,
      { ...parent, part: agent, subagent: true },
      { type: "clock", at: time(line.timestamp) },
      ...events,
      parent,
    ];
  }
}

/** Each block of a reply has a line that repeats its usage. Without a request id, the agent tells requests apart. */
function parseRequest(line: Fields, agent: unknown): SavedEvent {
  const message = fields(line.message);
  const id = `${text(line.requestRef ?? line.requestId ?? agent)} ${text(message.id ?? line.uuid)}`;
  return { type: "request", id, tokens: sumAnthropicTokens(fields(message.usage)) };
}

/**
 * Finds the skill whose body a message holds: one that the prompt named, one that a sub-agent's definition lists, or
 * one with `context: fork`. `called` is the name that the user typed, which includes the plugin's name.
 */
function findSkillBodies(said: string, called?: string): SavedEvent[] {
  const isPreloaded = said.startsWith("<command-") && /<skill-format>true<|^Base directory for this skill:/m.test(said);
  const folder = BODY_START.exec(said)?.[1];
  const skill = isPreloaded ? parseCommand(said)?.name : folder && (called ?? folder);
  return skill ? [{ type: "injection", agent: MAIN, skill, body: null }] : [];
}

function readAttachment(attachment: Fields): SavedEvent[] | null {
  switch (attachment.type) {
    // A file that the prompt names with @, one that a CLAUDE.md imports, or lines that are selected in an editor.
    case "file":
    case "nested_memory":
    case "selected_lines_in_ide":
      return [{ type: "attachment", path: text(attachment.filename ?? attachment.path) }];
    // After a compaction, the host gives the model the bodies of its skills and commands again.
    case "invoked_skills":
      return list(attachment.skills)
        .map(fields)
        .flatMap(({ name, content }) => findSkillBodies(text(content), text(name) || undefined));
    case "hook_success":
    case "hook_additional_context":
      return [{ type: "context", text: [attachment.content].flat().map(text).join("\n") }];
    default:
      return REMINDERS.has(text(attachment.type)) ? [] : null;
  }
}

function parseCommand(said: string): { name: string; typed: string } | null {
  const name = said.startsWith("<command-") && /<command-name>\/?([^<]+)</.exec(said)?.[1];
  if (!name) return null;
  return { name, typed: `/${name} ${/<command-args>(.*)<\/command-args>/s.exec(said)?.[1] ?? ""}`.trim() };
}

function parsePrompt(line: Fields): SavedEvent[] {
  const { content } = fields(line.message);
  if (line.isMeta || line.isSynthetic || line.isCompactSummary) return [];
  if (list(content).some((block) => fields(block).type === "tool_result")) return [];
  const said = contentText(content).replace(WRAPPERS, "").trim();
  const typed = NOT_TYPED.test(said) ? line.isReplay === true && parseCommand(said)?.typed : said;
  return typed ? [{ type: "prompt", text: typed }] : [];
}
