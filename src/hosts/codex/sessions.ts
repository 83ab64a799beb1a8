// Reads users' own Codex sessions for `usage`: saved rollouts, and the streams of headless runs.
import { join } from "node:path";
import { type Action, type HostEvent, MAIN, type Tokens } from "../../model/event.ts";
import { contentText, count, type Fields, fields, list, text, time } from "../../util/json.ts";
import { buildTokens } from "../../wire/tokens.ts";
import { buildUserCommand, recycleReader, type SavedEvent, type SavedReader, type SavedSessions } from "../sessions.ts";
import { findFolder } from "./login.ts";
import { reader } from "./reader.ts";
import { findRefusedAction, parseAction } from "./tools.ts";
import { parseTokens } from "./transcript.ts";

const ROLLOUT_LINE = /^(session_meta|response_item|event_msg|turn_context|token_usage_record|compacted|world_state)$/;
const STREAM_LINE = /^(turn\.(started|failed)|item\.(started|updated)|error)$/;
/** The items of a stream that touch no file. */
const IDLE_ITEM = /^(agent_message|reasoning|todo_list|web_search|collab_tool_call|error)$/;

export const saved: SavedSessions = {
  folders: (user) => ["sessions", "archived_sessions"].map((name) => join(findFolder(user), name)),
  pattern: /\/rollout-[^/]*\.jsonl(\.\w+)?$/,
  open(line) {
    if (/^(thread\.started|turn\.(started|completed)|item\.(started|completed))$/.test(text(line.type)))
      return createStreamReader();
    if (!ROLLOUT_LINE.test(text(line.type)) || !("payload" in line)) return null;
    const session = new SavedTranscript();
    return (next) => session.read(next);
  },
};

function createStreamReader(): SavedReader {
  let thread = "";
  return (line) => {
    if (line.type === "thread.started") {
      thread = text(line.thread_id);
      return [{ type: "session", id: thread || null, part: "", source: "stream" }];
    }
    // This is the thread's total, as in its rollout. It includes earlier runs, and leaves sub-agents out.
    if (line.type === "turn.completed")
      return [{ type: "spent", account: "saved", key: thread, tokens: parseTokens(fields(line.usage)) }];
    const item = fields(line.item);
    if (line.type !== "item.completed") return STREAM_LINE.test(text(line.type)) ? [] : null;
    const action = parseStreamedAction(item);
    if (!action) return IDLE_ITEM.test(text(item.type)) ? [] : null;
    const output = text(item.aggregated_output) || contentText(fields(item.result).content);
    const outcome =
      item.status === "declined" ? "denied" : item.status === "failed" || item.exit_code ? "failed" : "ok";
    const id = text(item.id);
    return [
      { type: "call", agent: MAIN, id, tool: text(item.tool ?? item.type), input: item.arguments, action, at: null },
      { type: "result", id, outcome, output, at: null },
    ];
  };
}

function parseStreamedAction(item: Fields): Action | null {
  if (item.type === "command_execution") return { kind: "shell", command: text(item.command) };
  if (item.type === "mcp_tool_call") return { kind: "mcp", server: text(item.server), tool: text(item.tool) };
  if (item.type !== "file_change") return null;
  return { kind: "edit", paths: list(item.changes).map((change) => text(fields(change).path)) };
}

class SavedTranscript {
  readonly #read = recycleReader(reader, "rollout");
  #meta: Fields | null = null;
  #hasRecords = false;
  #isFork = false;
  /** The running total at the last `token_count`. */
  #total: Tokens | null = null;
  #prompt = "";
  /** The last script, until one of its calls is reported. Some versions report none. */
  #script: { id: string; source: string } | null = null;

  read(line: Fields): SavedEvent[] | null {
    const payload = fields(line.payload);
    if (line.type === "session_meta") return this.#meta ? this.#linkOrigins([payload.id]) : this.#begin(payload);
    // A forked sub-agent's file begins with a copy of its parent's history.
    if ((count(line.ordinal) ?? Number.POSITIVE_INFINITY) < (count(this.#meta?.subagent_history_start_ordinal) ?? 0))
      return [];
    const clock: SavedEvent = { type: "clock", at: time(line.timestamp) };
    if (line.type === "token_usage_record") return [clock, ...this.#readUsageRecord(payload, text(line.timestamp))];
    if (payload.type === "token_count")
      return [clock, ...this.#readTokenCount(fields(payload.info)), ...(this.#read(line) ?? [])];
    const events = payload.type === "local_shell_call" ? [parseLocalShellCall(payload)] : this.#read(line);
    return (
      events && [clock, ...this.#readMessage(payload), ...events.flatMap((event) => this.#fillInScript(event, payload))]
    );
  }

  #begin(meta: Fields): SavedEvent[] {
    this.#meta = meta;
    const { subagent } = fields(meta.source);
    const parent = meta.parent_thread_id ?? fields(fields(subagent).thread_spawn).parent_thread_id;
    const [id, cwd] = [text(meta.id), text(meta.cwd)];
    return [
      { type: "session", id: id || null, part: id, source: "saved", cwd, subagent: Boolean(parent || subagent) },
      ...this.#linkOrigins([meta.forked_from_id, parent]),
    ];
  }

  /** A fork or a sub-agent may repeat its origin's history, with the `session_meta` of each earlier origin. */
  #linkOrigins(ids: readonly unknown[]): SavedEvent[] {
    const others = ids.map(text).filter((id) => id !== "" && id !== this.#meta?.id);
    this.#isFork ||= others.length > 0;
    return others.map((id) => ({ type: "link", id, origin: true }));
  }

  #readUsageRecord(record: Fields, timestamp: string): SavedEvent[] {
    this.#hasRecords = true;
    const id = `${text(record.thread_id)} ${text(record.response_id)} ${JSON.stringify(record.thread_token_usage) ?? timestamp}`;
    return [{ type: "request", id, tokens: parseTokens(fields(record.usage)) }];
  }

  /**
   * Reads the running total, which is all that older versions report, and which a fork may inherit from its origin. A
   * copied line gets a new time, so a request is identified by the total that it led to.
   */
  #readTokenCount(info: Fields): SavedEvent[] {
    const [total, before] = [parseTokens(fields(info.total_token_usage)), this.#total];
    if (total.input === 0 || total.input === before?.input) return [];
    this.#total = total;
    // The first request of a sub-agent that began afresh could match its parent's, so the prompt sets it apart.
    const isFirst = total.input === count(fields(info.last_token_usage).input_tokens);
    const id = `${total.input} ${total.cached} ${total.output} ${isFirst ? this.#prompt : ""}`;
    // A record has counted this request. It is still named, because a sub-agent's copy of it comes without the record.
    if (this.#hasRecords) return [{ type: "request", id, tokens: { input: 0, cached: 0, cacheWrite: 0, output: 0 } }];
    const hasGrown = before !== null && total.input > before.input;
    const tokens = hasGrown
      ? subtractTokens(total, before)
      : parseTokens(fields(info.last_token_usage ?? info.total_token_usage));
    // A file that has lost its start still tells the thread's total.
    const spent: SavedEvent[] = this.#isFork
      ? []
      : [{ type: "spent", account: "saved", key: text(this.#meta?.id), tokens: total }];
    return [{ type: "request", id, tokens }, ...spent];
  }

  #readMessage(payload: Fields): SavedEvent[] {
    if (payload.type === "message" && payload.role !== "assistant") {
      const said = contentText(payload.content);
      // A hook's output comes as a developer message.
      if (payload.role === "developer") return [{ type: "context", text: said }];
      const [, command, output = ""] = /^<user_shell_command>\s*<command>(.*?)<\/command>(.*)/s.exec(said) ?? [];
      return command ? buildUserCommand(command, output) : [];
    }
    const item = fields(payload.item);
    if (payload.type !== "user_message" && item.type !== "UserMessage") return [];
    // The editor plugin puts a list of the open files before the prompt.
    const typed = (text(payload.message) || contentText(item.content)).replace(/^# .*?^## My request for Codex:/ms, "");
    this.#prompt = typed.slice(0, 200);
    return [{ type: "prompt", text: typed.trim() }];
  }

  /** Fills in the output of a script's calls. Unlike a trial, `usage` has only that output to recognise a load by. */
  #fillInScript(event: HostEvent, payload: Fields): HostEvent[] {
    if (event.type === "call") {
      const isScript = event.action.kind === "script";
      this.#script = isScript ? { id: event.id, source: text(event.input) } : null;
    }
    if (event.type !== "result") return [event];
    if (event.id !== this.#script?.id)
      return [{ ...event, output: event.output || text(fields(payload.item).aggregated_output) }];
    const { source } = this.#script;
    this.#script = null;
    const calls = [...source.matchAll(/\btools\.\w+\(/g)].flatMap(
      (call) => findRefusedAction(source.slice(call.index, call.index + 4000), 0) ?? [],
    );
    // A command that the script puts together as it runs cannot be read from its text, so the script stands for it.
    const isLiteral = calls.some(({ action }) => JSON.stringify(action).includes("SKILL.md")) && !source.includes("${");
    const made = isLiteral ? calls : [...calls, { tool: "exec", action: { kind: "other" } as const }];
    return made.flatMap((call, index): HostEvent[] => {
      const id = `${event.id} ${index}`;
      const input = index < calls.length ? null : source;
      return [
        { type: "call", agent: MAIN, id, ...call, input, at: event.at, nested: true },
        { ...event, id },
      ];
    });
  }
}

/** Parses a call to the shell tool that some older models have built in. */
function parseLocalShellCall({ call_id, action }: Fields): HostEvent {
  const { command, working_directory: workdir } = fields(action);
  const [id, input] = [`${MAIN} ${text(call_id)}`, { command, workdir }];
  return { type: "call", agent: MAIN, id, tool: "shell", input, action: parseAction("shell", "", input), at: null };
}

function subtractTokens(total: Tokens, before: Tokens): Tokens {
  const subtract = (key: "input" | "cached" | "cacheWrite" | "output"): number => Math.max(0, total[key] - before[key]);
  return buildTokens(subtract("input"), subtract("cached"), subtract("cacheWrite"), subtract("output"));
}
