// Reads a rollout, which is Codex's transcript of one agent, into turns and calls.
import { type HostEvent, MAIN, type Tokens } from "../../model/event.ts";
import { contentText, count, type Fields, fields, list, parseJson, text, time } from "../../util/json.ts";
import { buildTokens } from "../../wire/tokens.ts";
import { buildNestedCall } from "../reader.ts";
import { findRefusedAction, parseAction, parseNestedAction, parseOutcome } from "./tools.ts";

const BYTES_PER_TOKEN = 4;
const IGNORED = /^(world_state|compacted|inter_agent_communication\w*)$/;
const IGNORED_ITEMS =
  /^(additional_tools|configuration_update|agent_message|(context_)?compaction|ghost_snapshot|(web_search|image_generation)_call|tool_search_(call|output))$/;
/** The kinds of `event_msg`. Most repeat an item for the screen. They are named so that a new kind is counted. */
const MESSAGES = new Set([
  ...["task_started", "task_complete", "turn_aborted", "token_count", "item_completed", "error", "warning"],
  ...["user_message", "agent_message", "agent_reasoning", "agent_reasoning_raw_content", "context_compacted"],
  ...["thread_settings_applied", "thread_goal_updated", "thread_name_updated", "thread_rolled_back", "undo_completed"],
  ...["entered_review_mode", "exited_review_mode", "guardian_assessment", "sub_agent_activity"],
  ...["exec_command_end", "patch_apply_end", "mcp_tool_call_end", "web_search_end", "image_generation_end"],
  ...["view_image_tool_call", "dynamic_tool_call_request", "dynamic_tool_call_response"],
  ...["agent_spawn", "agent_interaction", "waiting", "close", "resume"].map((step) => `collab_${step}_end`),
]);

export class TranscriptReader {
  #agent: string | null = null;
  #replies = 0;
  /** The reply that is under way. `sample` is Codex's own id for the request that it answers. */
  #open: { sample: unknown; counted: boolean } | null = null;
  /** The ordinal of the agent's first own line. A forked sub-agent's file begins with its parent's history. */
  #firstOwnOrdinal = 0;
  /** Each call's input, and how many nested calls had ended before it. */
  readonly #calls = new Map<string, { input: unknown; nested: number }>();
  #nested = 0;

  read(line: Fields): HostEvent[] | null {
    const payload = fields(line.payload);
    if (line.type === "session_meta") {
      this.#firstOwnOrdinal ||= count(payload.subagent_history_start_ordinal) ?? 0;
      this.#agent ??= payload.parent_thread_id || fields(payload.source).subagent ? text(payload.id) : MAIN;
      return [];
    }
    if ((count(line.ordinal) ?? this.#firstOwnOrdinal) < this.#firstOwnOrdinal) return [];
    const agent = this.#agent ?? MAIN;
    const at = time(line.timestamp);
    switch (line.type) {
      case "response_item":
        return this.#readItem(payload, fields(line.metadata), agent, at);
      case "token_usage_record":
        return this.#readUsage(payload, agent, at);
      case "event_msg":
        return MESSAGES.has(text(payload.type)) ? this.#readMessage(payload, agent, at) : null;
      case "turn_context":
        return agent === MAIN ? [{ type: "model", name: text(payload.model) }] : [];
      default:
        return IGNORED.test(text(line.type)) ? [] : null;
    }
  }

  #continueReply(sample: unknown, agent: string, at: number | null): HostEvent {
    if (!this.#open || this.#open.counted || this.#open.sample !== sample) {
      this.#open = { sample, counted: false };
      this.#replies++;
    }
    return { type: "reply", agent, id: String(this.#replies), at };
  }

  #readItem(item: Fields, metadata: Fields, agent: string, at: number | null): HostEvent[] | null {
    const id = `${agent} ${text(item.call_id)}`;
    const reply = (): HostEvent => this.#continueReply(metadata.sampled_through_sequence, agent, at);
    switch (item.type) {
      case "message": {
        const content = contentText(item.content);
        if (item.role === "assistant") return [reply(), { type: "text", agent, text: content }];
        const skill = /^<skill>\n<name>(.+)<\/name>/.exec(content)?.[1];
        return skill ? [{ type: "injection", agent, skill, body: content }] : [];
      }
      case "reasoning":
        return [reply()];
      case "custom_tool_call":
      case "function_call": {
        const tool = text(item.name);
        const input = item.input ?? parseJson(text(item.arguments));
        this.#calls.set(text(item.call_id), { input, nested: this.#nested });
        return [
          reply(),
          { type: "call", agent, id, tool, input, action: parseAction(tool, text(item.namespace), input), at },
          { type: "reply-awaited", agent, awaited: true },
        ];
      }
      case "custom_tool_call_output":
      case "function_call_output": {
        const output = truncateOutput(item.output, count(metadata.fallback_token_limit_override));
        const background = /^Chunk ID: .*\n.*\nProcess running with session ID/.test(output);
        const result: HostEvent = { type: "result", id, outcome: parseOutcome(output), output, at, background };
        const call = this.#calls.get(text(item.call_id));
        const refused =
          call && result.outcome === "denied" && findRefusedAction(text(call.input), this.#nested - call.nested);
        if (!refused) return [result];
        return [...buildNestedCall({ agent, id: `${id} refused`, ...refused, input: null, at }, "denied", ""), result];
      }
      default:
        return IGNORED_ITEMS.test(text(item.type)) ? [] : null;
    }
  }

  #readUsage(record: Fields, agent: string, at: number | null): HostEvent[] {
    // A reply with no item at all is a turn too.
    const events: HostEvent[] = this.#open && !this.#open.counted ? [] : [this.#continueReply(null, agent, at)];
    if (this.#open) this.#open.counted = true;
    const tokens = parseTokens(fields(record.usage));
    events.push({ type: "reply-awaited", agent, awaited: false });
    return [...events, { type: "usage", id: `${agent} ${this.#replies}`, tokens }];
  }

  #readMessage(message: Fields, agent: string, at: number | null): HostEvent[] {
    // `token_count` follows a turn's last output. The usage line cannot end a turn, as a script may answer many times.
    if (
      (message.type === "token_count" && this.#open?.counted) ||
      (message.type === "task_complete" && !message.error)
    ) {
      this.#open = null;
      return [{ type: "reply-end", agent, at }];
    }
    const item = fields(message.item);
    const nested = message.type === "item_completed" && parseNestedAction(item);
    if (!nested) return [];
    const id = `${agent} ${text(item.id)}`;
    if (this.#calls.has(text(item.id))) return [{ type: "exit", id, ok: item.status === "completed" }];
    this.#nested++;
    const outcome = item.status === "completed" ? "ok" : item.status === "declined" ? "denied" : "failed";
    const [input, startedAt] = [item.arguments ?? pickAddedFiles(item), time(message.started_at_ms) ?? at];
    return buildNestedCall({ agent, id, ...nested, input, at: startedAt }, outcome, "", at);
  }
}

/**
 * Returns a call's output as the model gets it. The rollout records it whole, and Codex (0.177.3) cuts it afterwards:
 * the part that passes the limit loses its middle, and any parts after that are dropped.
 */
function truncateOutput(output: unknown, tokenLimit: number | null): string {
  const parts = typeof output === "string" ? [output] : list(output).map((part) => text(fields(part).text));
  let tokensLeft = tokenLimit ?? Number.POSITIVE_INFINITY;
  const kept: string[] = [];
  for (const part of parts) {
    if (tokensLeft <= 0) break;
    const bytes = Buffer.from(part);
    const half = (tokensLeft * BYTES_PER_TOKEN) / 2;
    kept.push(bytes.length <= 2 * half ? part : `${bytes.subarray(0, half)}…truncated…${bytes.subarray(-half)}`);
    tokensLeft -= Math.ceil(bytes.length / BYTES_PER_TOKEN);
  }
  return kept.join("\n");
}

export function parseTokens(usage: Fields): Tokens {
  return buildTokens(
    usage.input_tokens,
    usage.cached_input_tokens,
    usage.cache_write_input_tokens,
    usage.output_tokens,
  );
}

/** Picks the new files of a script's patch. Its other changes quote text that the model may never have seen. */
function pickAddedFiles(item: Fields): Fields | null {
  const added = Object.entries(fields(item.changes)).filter(([, change]) => fields(change).type === "add");
  return added.length > 0 ? { changes: Object.fromEntries(added) } : null;
}
