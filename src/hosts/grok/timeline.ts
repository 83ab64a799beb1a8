import { count, type Fields, text, time } from "../../model/json.ts";

/** One request to the model, and the calls of its reply. */
export interface Loop {
  /** When the reply began to come. Null if none did. */
  repliedAt: number | null;
  hasCalls: boolean;
  /** The calls that ran. Those that were refused or malformed are not reported. */
  ran: Map<string, { ok: boolean; at: number | null }>;
  endedAt: number | null;
}

const IGNORED = /^(interjected|(permission|mcp|goal|todo_gate|laziness|yolo)_\w+)$/;

/** One agent's `events.jsonl`: when things happened, and nothing of what was said. */
export class Timeline {
  readonly loops: Loop[] = [];
  /** How many lines of the history were there before the prompt. A resumed sub-agent's hold its forerunner's replies. */
  inherited: number | null = null;
  /** Whether the agent has answered its prompt, or given up. */
  isOver = false;
  hasFailed = false;
  /** Whether the last loop made a request. One that stops an agent for repeating itself makes none. */
  #hasAsked = false;

  /** Returns whether the line is of a known kind. */
  read(line: Fields): boolean {
    const at = time(line.ts);
    const last = this.loops.at(-1);
    const open = last?.endedAt === null ? last : undefined;
    switch (line.type) {
      case "turn_started":
        this.inherited ??= count(line.conversation_message_count) ?? 0;
        this.isOver = false;
        break;
      case "loop_started":
        if (open) open.endedAt = at;
        this.loops.push({ repliedAt: null, hasCalls: false, ran: new Map(), endedAt: null });
        this.#hasAsked = false;
        break;
      case "phase_changed":
        this.#hasAsked ||= line.phase === "waiting_for_model";
        break;
      case "first_token":
        // It comes again with each try at a reply, and never for one that has only calls.
        if (open && !open.hasCalls) open.repliedAt = at;
        break;
      case "tool_started":
        if (open) Object.assign(open, { hasCalls: true, repliedAt: open.repliedAt ?? at });
        break;
      case "tool_completed":
        open?.ran.set(text(line.tool_call_id), { ok: line.outcome === "success", at });
        break;
      case "turn_ended":
        // An answer that came in one piece has no first token either.
        if (open && this.#hasAsked && line.outcome === "completed") open.repliedAt ??= at;
        if (open) open.endedAt = at;
        this.isOver = true;
        this.hasFailed ||= line.outcome === "error";
        break;
      default:
        return IGNORED.test(text(line.type));
    }
    return at !== null;
  }
}
