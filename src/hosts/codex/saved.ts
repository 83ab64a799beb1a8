import { join } from "node:path";
import { type Action, type HostEvent, MAIN } from "../../model/event.ts";
import { contentText, count, type Fields, fields, list, text, time } from "../../model/json.ts";
import { forgetful, type SavedEvent, type SavedReader, type SavedSessions } from "../saved.ts";
import { refusedAction } from "./actions.ts";
import { codexHome } from "./login.ts";
import { reader } from "./reader.ts";
import { tokensOf } from "./rollout.ts";

export const saved: SavedSessions = {
  folders: (user) => ["sessions", "archived_sessions"].map((name) => join(codexHome(user), name)),
  pattern: /\/rollout-[^/]*\.jsonl(\.\w+)?$/,
  open(line) {
    if (/^(thread\.started|turn\.(started|completed)|item\.(started|completed))$/.test(text(line.type)))
      return stream();
    if (!/^(session_meta|response_item|event_msg)$/.test(text(line.type)) || !("payload" in line)) return null;
    const session = new SavedRollout();
    return (next) => session.read(next);
  },
};

function stream(): SavedReader {
  let thread = "";
  return (line) => {
    if (line.type === "thread.started") {
      thread = text(line.thread_id);
      return [{ type: "session", id: thread || null, part: "", source: "stream" }];
    }
    // It is the thread's total, as in its rollout: earlier runs are in it, and sub-agents are not.
    if (line.type === "turn.completed")
      return [{ type: "spent", account: "saved", key: thread, tokens: tokensOf(fields(line.usage)) }];
    const item = fields(line.item);
    const action = line.type === "item.completed" && streamedAction(item);
    if (!action) return [];
    const outcome =
      item.status === "declined" ? "denied" : item.status === "failed" || item.exit_code ? "failed" : "ok";
    const id = text(item.id);
    return [
      { type: "call", agent: MAIN, id, tool: text(item.type), input: null, action, at: null },
      { type: "result", id, outcome, output: text(item.aggregated_output), at: null },
    ];
  };
}

function streamedAction(item: Fields): Action | null {
  if (item.type === "command_execution") return { kind: "shell", command: text(item.command) };
  if (item.type !== "file_change") return null;
  return { kind: "edit", paths: list(item.changes).map((change) => text(fields(change).path)) };
}

class SavedRollout {
  readonly #read = forgetful(reader, "rollout");
  #meta: Fields | null = null;
  #hasRecords = false;
  /** The last script, until one of its calls is reported. Some versions report none. */
  #script: { id: string; source: string } | null = null;

  read(line: Fields): SavedEvent[] {
    const payload = fields(line.payload);
    if (line.type === "session_meta") return this.#meta ? [] : this.#begin(payload);
    // A forked sub-agent's file begins with a copy of its parent's history.
    if ((count(line.ordinal) ?? Number.POSITIVE_INFINITY) < (count(this.#meta?.subagent_history_start_ordinal) ?? 0))
      return [];
    const clock: SavedEvent = { type: "clock", at: time(line.timestamp) };
    if (line.type === "token_usage_record") {
      this.#hasRecords = true;
      if (this.#meta?.forked_from_id && payload.thread_id !== this.#meta.id) return [];
    }
    return [clock, ...this.#said(payload), ...this.#read(line).flatMap((event) => this.#completed(event, payload))];
  }

  #begin(meta: Fields): SavedEvent[] {
    this.#meta = meta;
    const { subagent } = fields(meta.source);
    const parent = meta.parent_thread_id ?? fields(fields(subagent).thread_spawn).parent_thread_id;
    const [id, cwd] = [text(meta.id), text(meta.cwd)];
    const others = [parent, meta.forked_from_id].map(text).filter(Boolean);
    return [
      { type: "session", id: id || null, part: id, source: "saved", cwd, subagent: Boolean(parent || subagent) },
      ...others.map((other) => ({ type: "link", id: other }) as const),
    ];
  }

  #said(payload: Fields): SavedEvent[] {
    if (payload.type === "token_count" && !this.#hasRecords) {
      // Older versions have only this total, which a fork takes over from its origin.
      const key = text(this.#meta?.forked_from_id ?? this.#meta?.id);
      return [
        { type: "spent", account: "saved", key, tokens: tokensOf(fields(fields(payload.info).total_token_usage)) },
      ];
    }
    const item = fields(payload.item);
    if (payload.type !== "user_message" && item.type !== "UserMessage") return [];
    // Its editor plugin puts the open files first.
    const typed = (text(payload.message) || contentText(item.content)).replace(/^# .*?^## My request for Codex:/ms, "");
    return [{ type: "prompt", text: typed.trim() }];
  }

  /** A trial knows what a script's calls showed from the skill's own text. Here only their output can tell. */
  #completed(event: HostEvent, payload: Fields): HostEvent[] {
    if (event.type === "call") {
      const isScript = event.action.kind === "script";
      this.#script = isScript ? { id: event.id, source: text(event.input) } : null;
    }
    if (event.type !== "result") return [event];
    if (event.id !== this.#script?.id)
      return [{ ...event, output: event.output || text(fields(payload.item).aggregated_output) }];
    const { source } = this.#script;
    this.#script = null;
    return [...source.matchAll(/\btools\.\w+\(/g)].flatMap((call, index): HostEvent[] => {
      const [made, id] = [refusedAction(source.slice(call.index, call.index + 4000), 0), `${event.id} ${index}`];
      if (!made) return [];
      return [
        { type: "call", agent: MAIN, id, ...made, input: null, at: event.at, nested: true },
        { ...event, id },
      ];
    });
  }
}
