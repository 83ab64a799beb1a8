import { type Fault, type HostEvent, MAIN, STREAM } from "../../model/event.ts";
import { contentText, count, type Fields, fields, list, text, time } from "../../model/json.ts";
import type { LineReader } from "../../trace/builder.ts";
import { ANSWER_TOOL, actionOf } from "./actions.ts";
import { faultOfReply, faultOfResult, retryOf } from "./faults.ts";
import { tokensOf, totalOf } from "./tokens.ts";

const IGNORED = new Set(["rate_limit_event", "tool_progress", "tool_use_summary", "auth_status", "command_lifecycle"]);

type Result = Extract<HostEvent, { type: "result" }>;

/** Deltas are most of the stream, say nothing that the whole block does not, and could split a secret in two. */
export function condense(line: string, source: string): string | null {
  return source === STREAM && line.startsWith('{"type":"stream_event","event":{"type":"content_block_') ? null : line;
}

export function reader(): LineReader {
  const stream = new Stream();
  return (line, source) => (source === STREAM ? stream.read(line) : null);
}

class Stream {
  /** The main agent's reply, from `message_start` to `message_stop`. A sub-agent's replies have neither. */
  #streaming: { id: string; usage: Fields } | null = null;
  /** A skill's body is an event of its own, after its result. The result waits for it here. */
  #awaitingBody: Result | null = null;
  #skillCalls = new Set<string>();
  #agentCalls = new Set<string>();
  #answerCalls = new Set<string>();
  #fault: Fault | null = null;
  /** A gateway may give every reply the same id, so their starts are counted too. */
  #starts = 0;
  #answered = new Set<string>();
  /** Agents whose last reply in the stream ended in text. */
  #closed = new Set<string>();
  #hasEnded = false;
  #hasMonitor = false;

  read(line: Fields): HostEvent[] | null {
    const agent = text(line.parent_tool_use_id) || MAIN;
    const message = fields(line.message);
    if (line.type === "user" && line.isSynthetic === true && agent === MAIN && this.#awaitingBody) {
      this.#awaitingBody.output = contentText(message.content);
      return this.#release();
    }
    switch (line.type) {
      case "system":
        return this.#system(line);
      case "stream_event":
        return agent === MAIN ? this.#streamEvent(fields(line.event)) : [];
      case "assistant":
        return line.is_api_error_message === true ? this.#apiError(line) : this.#assistant(line, message, agent);
      case "user":
        return this.#user(line, message, agent);
      case "result":
        return [...this.#release(), ...this.#result(line)];
      default:
        return IGNORED.has(text(line.type)) ? [] : null;
    }
  }

  #release(): HostEvent[] {
    const result = this.#awaitingBody;
    this.#awaitingBody = null;
    return result ? [result] : [];
  }

  #system(line: Fields): HostEvent[] {
    if (line.subtype === "init") return [{ type: "model", name: text(line.model) }, ...this.#woken()];
    if (line.subtype === "status" && line.status === "requesting") return this.#release();
    if (line.subtype === "task_notification") return this.#taskEnded(text(line.tool_use_id), line);
    return line.subtype === "api_retry" ? retryOf(line) : [];
  }

  /** A background task wakes the agent after its result. What a monitor says then is not in the stream (2.1.358). */
  #woken(): HostEvent[] {
    if (!this.#hasEnded) return [];
    return this.#hasMonitor ? [{ type: "resumed" }, { type: "unseen" }] : [{ type: "resumed" }];
  }

  #replyId(message: Fields, agent: string): string {
    return agent === MAIN ? `${this.#starts} ${text(message.id)}` : text(message.id);
  }

  /** A foreground sub-agent's closing reply is not in the stream. This notice is the only sign of it. */
  #taskEnded(agent: string, line: Fields): HostEvent[] {
    if (!this.#agentCalls.delete(agent)) return [{ type: "exit", id: agent, ok: line.status === "completed" }];
    const closing: HostEvent[] =
      line.status === "completed" && !this.#closed.has(agent)
        ? [{ type: "reply", agent, id: "closing", at: time(line.written_at) }]
        : [];
    return [...closing, { type: "reply-end", agent, at: null }];
  }

  #streamEvent(event: Fields): HostEvent[] {
    if (event.type === "message_start") {
      const message = fields(event.message);
      this.#starts++;
      const id = this.#replyId(message, MAIN);
      const before = this.#newReply(id);
      this.#streaming = { id, usage: fields(message.usage) };
      return before;
    }
    if (!this.#streaming) return [];
    const { id, usage } = this.#streaming;
    if (event.type === "message_delta") {
      const given = Object.entries(fields(event.usage)).filter(([, value]) => count(value));
      return [{ type: "usage", id, tokens: tokensOf({ ...usage, ...Object.fromEntries(given) }) }];
    }
    if (event.type !== "message_stop") return [];
    this.#streaming = null;
    return [
      { type: "reply", agent: MAIN, id, at: null },
      { type: "reply-end", agent: MAIN, at: null },
    ];
  }

  /** A reply that begins before the last one has stopped is a second try at it. */
  #newReply(id: string): HostEvent[] {
    if (!this.#streaming || this.#streaming.id === id) return this.#streaming ? [] : this.#release();
    this.#streaming = null;
    return [...this.#release(), { type: "reply-dropped", agent: MAIN }];
  }

  #assistant(line: Fields, message: Fields, agent: string): HostEvent[] {
    const [id, at] = [this.#replyId(message, agent), time(line.timestamp)];
    // What the host makes up itself, such as the output of /context, is no reply of the model's.
    if (message.model === "<synthetic>") return [];
    const events: HostEvent[] = agent === MAIN ? this.#newReply(id) : [];
    events.push({ type: "reply", agent, id, at });
    if (agent === MAIN) events.push({ type: "model", name: text(message.model) });
    // Only the count at the reply's start is known, so a stopped run's figure is a lower bound.
    else events.push({ type: "usage", id, tokens: tokensOf(fields(message.usage)) });
    for (const block of list(message.content).map(fields)) {
      if (block.type === "text") events.push({ type: "text", agent, text: text(block.text) });
      if (block.type === "text") this.#closed.add(agent);
      if (block.type !== "tool_use") continue;
      if (block.name === ANSWER_TOOL) {
        this.#answerCalls.add(text(block.id));
        events.push({ type: "answer", agent, text: JSON.stringify(fields(block.input)) });
        continue;
      }
      this.#closed.delete(agent);
      const [tool, input] = [text(block.name), fields(block.input)];
      if (actionOf(tool, input).kind === "delegate") this.#agentCalls.add(text(block.id));
      this.#hasMonitor ||= tool === "Monitor";
      if (tool === "Skill" && agent === MAIN) this.#skillCalls.add(text(block.id));
      events.push({ type: "call", agent, id: text(block.id), tool, input, action: actionOf(tool, input), at });
    }
    return events;
  }

  #user(line: Fields, message: Fields, agent: string): HostEvent[] {
    const said = contentText(message.content);
    if (said.startsWith("<task-notification>") && said.includes("<event>")) return monitorOutput(line, said, agent);
    if (line.isReplay === true) {
      const skill = /^<command-message>.*\n<command-name>\/([^<]+)<\/command-name>/.exec(said);
      return skill?.[1] ? [{ type: "injection", agent, skill: skill[1], body: null }] : [];
    }
    const events: HostEvent[] = [];
    for (const block of list(message.content).map(fields)) {
      const id = text(block.tool_use_id);
      if (block.type !== "tool_result" || this.#answerCalls.delete(id)) continue;
      const refused = list(line.tool_result_meta).some(
        (meta) => fields(meta).id === id && fields(meta).non_execution_kind,
      );
      // It explains the exit code 1 of grep, diff or test, and calls that no error.
      const hasFailed = block.is_error === true || "returnCodeInterpretation" in fields(line.tool_use_result);
      const outcome = !hasFailed ? "ok" : refused ? "denied" : "failed";
      // The host runs a call whose id was used before, but leaves it and its result out of the conversation (2.1.358).
      const isShown = !this.#answered.has(`${agent} ${id}`);
      this.#answered.add(`${agent} ${id}`);
      // `content` is what the model gets. `tool_use_result` also holds output that was cut from it.
      const result: Result = {
        type: "result",
        id,
        outcome,
        output: isShown ? contentText(block.content) : "",
        at: time(line.timestamp),
        background: "backgroundTaskId" in fields(line.tool_use_result),
      };
      if (outcome === "ok" && this.#skillCalls.delete(id) && fields(line.tool_use_result).status !== "forked") {
        events.push(...this.#release());
        this.#awaitingBody = result;
      } else events.push(result);
    }
    return events;
  }

  #apiError(line: Fields): HostEvent[] {
    this.#fault = faultOfReply(line);
    return [{ type: "notice", fault: this.#fault, at: null }];
  }

  #result(line: Fields): HostEvent[] {
    this.#hasEnded = true;
    // After an API error the subtype is still "success".
    const isError = line.is_error === true || line.subtype !== "success";
    // An agent that cannot fit the schema has failed its task. Nothing went wrong with the run.
    const failed = isError && line.subtype !== "error_max_structured_output_retries";
    const answer = line.structured_output ? JSON.stringify(line.structured_output) : null;
    return [
      ...(answer ? [{ type: "answer", agent: MAIN, text: answer } as const] : []),
      { type: "total", tokens: totalOf(line), cost: count(line.total_cost_usd) },
      {
        type: "end",
        fault: failed ? (this.#fault ?? faultOfResult(line)) : null,
        ...(isError && !failed && { exitCode: 1 }),
      },
    ];
  }
}

/** A monitor's output comes by itself, and reaches the model with the results of the turn that has just ended. */
function monitorOutput(line: Fields, output: string, agent: string): HostEvent[] {
  const id = text(line.uuid);
  return [
    {
      type: "call",
      agent,
      id,
      tool: "notification",
      input: null,
      action: { kind: "housekeeping" },
      at: null,
      nested: true,
    },
    { type: "result", id, outcome: "ok", output, at: null },
  ];
}
