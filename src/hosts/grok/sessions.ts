// Reads users' own Grok sessions for `usage`: saved updates and histories, and the streams of headless runs.
import { basename, dirname, join } from "node:path";
import { type HostEvent, MAIN } from "../../model/event.ts";
import { contentText, type Fields, fields, list, parseJson, text, time } from "../../util/json.ts";
import { buildTokens, parseAnthropicTokens } from "../../wire/tokens.ts";
import {
  buildClosingMarks,
  recycleReader,
  type SavedEvent,
  type SavedFile,
  type SavedReader,
  type SavedSessions,
  type SessionMark,
} from "../sessions.ts";
import { findFolder } from "./login.ts";
import { reader } from "./reader.ts";
import { parseAction, parseErrorOutcome } from "./tools.ts";
import { History } from "./transcript.ts";

const OWN_TOOLS = /^(run_terminal_command|read_file|search_replace|search_tool|use_tool|todo_write)$/;

/** Updates that say nothing of calls or tokens. */
const IDLE_UPDATE =
  /^(agent_(message|thought)_chunk|plan|retry_state|background_tasks|session_info_update|(available_commands|current_mode|config_option)_update|(subagent|task|hook|auto_compact|compaction|memory)_\w+)$/;

/** A session's updates outlast compaction, and have times, outcomes and tokens. Only its history shows an injection. */
export const saved: SavedSessions = {
  folders: (user) => [join(findFolder(user), "sessions")],
  pattern: /\/(updates|chat_history)\.jsonl$/,
  others: /\/sessions\/[^/]+\/(prompt_history|[^/]+\/(events|rewind_points))\.jsonl$/,
  open(line, file) {
    const type = text(line.type);
    if (text(line.method).endsWith("session/update"))
      return createSavedReader(file, createUpdateReader, fields(line.params).sessionId);
    // A history that has lost its first line is recognised by a prompt or a reply.
    const isMessage = (type === "user" && "prompt_index" in line) || (type === "assistant" && "model_id" in line);
    if (isMessage || (type === "system" && "content" in line && !("subtype" in line)))
      return createSavedReader(file, () => readHistoryLine);
    // With `--output-format streaming-messages-json`, Grok's lines have Claude Code's form.
    if (line.subtype === "init" && "uuid" in line && list(line.tools).some((tool) => OWN_TOOLS.test(text(tool))))
      return readMessageLine;
    const isPiece = (type === "text" || type === "thought") && typeof line.data === "string";
    const isCall = type.startsWith("tool_call") && "toolCallId" in line && ("rawInput" in line || "status" in line);
    const isEnd = type === "end" && "stopReason" in line;
    return isPiece || isCall || isEnd || type === "available_commands" ? createStreamReader() : null;
  },
};

/** Wraps the reader of a file in a session's folder, so that it first names the session from the summary beside it. */
function createSavedReader(
  { path, read: readFile }: SavedFile,
  make: (mark: SessionMark) => SavedReader,
  given?: unknown,
): SavedReader {
  const summary = readFile(join(dirname(path), "summary.json"));
  const { info, session_kind, parent_session_id } = fields(parseJson(summary ?? ""));
  const folder = /^[\da-f-]{36}$/.exec(basename(dirname(path)))?.[0];
  const id = text(fields(info).id ?? given ?? folder);
  const [cwd, subagent] = [text(fields(info).cwd), text(session_kind).startsWith("subagent")];
  const mark: SessionMark = { type: "session", id: id || null, part: id, source: "saved", cwd, subagent };
  const read = make(mark);
  // A fork's folder begins as a copy of its parent's.
  const opening: SavedEvent[] = [mark, { type: "link", id: text(parent_session_id) }];
  return (line) => {
    const events = read(line);
    return events && [...opening.splice(0), ...events];
  };
}

function createUpdateReader({ subagent }: SessionMark): SavedReader {
  const read = recycleReader(reader);
  return ({ params }) => {
    const update = fields(fields(params).update);
    const clock: SavedEvent = { type: "clock", at: time(fields(fields(params)._meta).agentTimestampMs) };
    switch (update.sessionUpdate) {
      case "user_message_chunk":
        return [clock, { type: "prompt", text: contentText([update.content]) }];
      case "tool_call":
      case "tool_call_update": {
        const toolName = fields(fields(update._meta)["x.ai/tool"]).name ?? update.title;
        return [clock, ...(read({ ...update, type: update.sessionUpdate, toolName }) ?? [])];
      }
      case "subagent_spawned":
        return [{ type: "link", id: text(update.child_session_id) }];
      case "turn_completed": {
        const { inputTokens, cachedReadTokens, cacheCreationTokens, outputTokens } = fields(update.usage);
        const tokens = buildTokens(inputTokens, cachedReadTokens, cacheCreationTokens, outputTokens);
        // The parent's count includes its sub-agents'.
        return [clock, { type: "spent", account: subagent ? "saved" : "runs", key: text(update.prompt_id), tokens }];
      }
      default:
        return IDLE_UPDATE.test(text(update.sessionUpdate)) ? [] : null;
    }
  };
}

function readHistoryLine(line: Fields): SavedEvent[] | null {
  // Claude Code's lines have the same types, with their content under `message`.
  if ("message" in line) return null;
  const said = contentText(line.content);
  if (line.type === "tool_result") return [parseResult(line.tool_call_id, said, /^(Error\b|exit: -?[1-9])/.test(said))];
  if (line.type === "assistant")
    return list(line.tool_calls)
      .map(fields)
      .map((call) => parseCall(call, parseJson(text(call.arguments))));
  const injections = new History(MAIN).read(line);
  const typed = !line.synthetic_reason && /<user_query>(.*?)<\/user_query>/s.exec(said)?.[1];
  if (!injections || !typed) return injections;
  // The files that the prompt names with @ follow it.
  const files = [...said.matchAll(/^<file_contents path="([^"]+)"[^\n]*(?<!\/)>$/gm)];
  const attachments = files.map(([, path = ""]) => ({ type: "attachment", path }) as const);
  return [{ type: "prompt", text: typed.trim() }, ...injections, ...attachments];
}

function createStreamReader(): SavedReader {
  const read = recycleReader(reader);
  return (line) => {
    if (line.type !== "end") return read(line);
    const key = text(line.requestId);
    const tokens = parseAnthropicTokens(fields(line.usage));
    return [{ type: "spent", account: "runs", key, tokens }, ...buildClosingMarks(text(line.sessionId), key)];
  };
}

function readMessageLine(line: Fields): SavedEvent[] | null {
  const [id, part] = [text(line.session_id) || null, text(line.uuid)];
  if (line.subtype === "init") return [{ type: "session", id, part, source: "stream", cwd: text(line.cwd) }];
  if (line.type === "result")
    return [{ type: "spent", account: "stream", key: part, tokens: parseAnthropicTokens(fields(line.usage)) }];
  if (!/^(user|assistant|system|stream_event)$/.test(text(line.type))) return null;
  return list(fields(line.message).content)
    .map(fields)
    .flatMap((block) => {
      if (block.type === "tool_use") return [parseCall(block, block.input)];
      if (block.type !== "tool_result") return [];
      const output = contentText(block.content);
      return [parseResult(block.tool_use_id, output, block.is_error === true || /"exit_code":-?[1-9]/.test(output))];
    });
}

function parseCall({ id, name }: Fields, input: unknown): HostEvent {
  const tool = text(name);
  return { type: "call", agent: MAIN, id: text(id), tool, input, action: parseAction(tool, fields(input)), at: null };
}

function parseResult(id: unknown, output: string, hasFailed: boolean): HostEvent {
  const outcome = parseErrorOutcome(output) === "denied" ? "denied" : hasFailed ? "failed" : "ok";
  return { type: "result", id: text(id), outcome, output, at: null };
}
