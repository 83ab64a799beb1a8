import { type Fault, type HostEvent, MAIN, STREAM } from "../../model/event.ts";
import type { LineReader } from "../../trace/builder.ts";
import { contentText, count, type Fields, fields, list, text, time } from "../../util/json.ts";
import { faultOfFork, faultOfReply, faultOfResult, retryOf } from "./faults.ts";
import { reportedCost, tokensOf, totalOf } from "./tokens.ts";
import { ANSWER_TOOL, actionOf } from "./tools.ts";

/** Lines that say nothing of the conversation. Each kind is named, so that a new one is counted as not understood. */
const IGNORED = new Set([
  ...["rate_limit_event", "tool_progress", "tool_use_summary", "auth_status", "command_lifecycle"],
  ...["active_goal", "prompt_suggestion", "conversation_reset", "keep_alive"],
]);
const IGNORED_SUBTYPES = new Set([
  ...["status", "informational", "notification", "thinking_tokens", "permission_denied", "local_command_output"],
  ...["hook_started", "hook_progress", "hook_response", "task_progress", "task_updated", "background_tasks_changed"],
  ...["compact_boundary", "commands_changed", "session_state_changed", "plugin_install", "files_persisted"],
  ...["control_request_progress", "elicitation_complete", "memory_recall", "mirror_error", "session_writes_lost"],
  ...["model_refusal_fallback", "model_refusal_no_fallback", "worker_shutting_down"],
]);
const STREAM_EVENTS = /^(message_(start|delta|stop)|content_block_(start|delta|stop)|ping|error)$/;

/** How the parent id begins of a sub-agent that runs a `context: fork` skill which the prompt named. */
const FORKED_COMMAND = "forked-command-";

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
  /** The skill that each Skill call names, until its result comes or it turns out to start a sub-agent. */
  #skillNames = new Map<string, string>();
  /** The prompt named a `context: fork` skill, and its sub-agent has not given its answer yet. */
  #isForkedCommand = false;
  /** Why a forked skill's sub-agent gave up. The host calls such a run a success (2.1.358). */
  #forkFault: Fault | null = null;
  #hasTaskFailed = false;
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
    const parent = text(line.parent_tool_use_id);
    // When the prompt names a forked skill, no main agent runs. The sub-agent has the prompt, so it takes that place.
    const agent = parent === "" || parent.startsWith(FORKED_COMMAND) ? MAIN : parent;
    const message = fields(line.message);
    const forked = line.type === "user" && parent !== "" && this.#beginFork(parent, line);
    if (forked) return forked;
    if (line.type === "user" && line.isSynthetic === true && agent === MAIN && this.#awaitingBody) {
      this.#awaitingBody.output = contentText(message.content);
      return this.#release();
    }
    switch (line.type) {
      case "system":
        return this.#system(line);
      case "stream_event":
        if (!STREAM_EVENTS.test(text(fields(line.event).type))) return null;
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

  /** The first message of a forked skill's sub-agent is the skill's body. Null for any other message. */
  #beginFork(parent: string, line: Fields): HostEvent[] | null {
    const [body, at] = [contentText(fields(line.message).content), time(line.timestamp)];
    if (parent.startsWith(FORKED_COMMAND) && !this.#isForkedCommand) {
      this.#isForkedCommand = true;
      return [{ type: "injection", agent: MAIN, skill: parent.slice(FORKED_COMMAND.length), body }];
    }
    const name = this.#skillNames.get(parent);
    if (name === undefined) return null;
    this.#skillNames.delete(parent);
    this.#agentCalls.add(parent);
    // The caller's turn ends only after the sub-agent has done its work, though the body came before that work.
    // So the load is reported as a turn of the sub-agent's, ahead of its first reply.
    const [agent, id] = [parent, `${parent} body`];
    return [
      { type: "reply", agent, id, at },
      {
        type: "call",
        agent,
        id,
        tool: "fork",
        input: { skill: name },
        action: { kind: "skill", name },
        at,
        nested: true,
      },
      { type: "result", id, outcome: "ok", output: body, at },
      { type: "reply-end", agent, at },
    ];
  }

  #system(line: Fields): HostEvent[] | null {
    if (line.subtype === "init") return [{ type: "model", name: text(line.model) }, ...this.#woken()];
    if (line.subtype === "status" && line.status === "requesting") return this.#release();
    if (line.subtype === "task_notification") return this.#taskEnded(text(line.tool_use_id), line);
    if (line.subtype === "api_retry") return retryOf(line);
    return line.subtype === "task_started" || IGNORED_SUBTYPES.has(text(line.subtype)) ? [] : null;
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
    this.#hasTaskFailed ||= line.status === "failed";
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
      const given = Object.entries(fields(event.usage)).filter(([, value]) => count(value) || list(value).length > 0);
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
    if (message.model === "<synthetic>") return this.#endForkedCommand(line);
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
      if (tool === "Skill") this.#skillNames.set(text(block.id), text(input.skill));
      if (tool === "Skill" && agent === MAIN) this.#skillCalls.add(text(block.id));
      events.push({ type: "call", agent, id: text(block.id), tool, input, action: actionOf(tool, input), at });
    }
    return events;
  }

  /** The closing reply of a forked command is in the stream only as the command's output, which the host words. */
  #endForkedCommand(line: Fields): HostEvent[] {
    if (!this.#isForkedCommand) return [];
    this.#isForkedCommand = false;
    const output = contentText(fields(line.message).content);
    if (this.#hasTaskFailed) this.#forkFault ??= faultOfFork(output);
    if (this.#forkFault) return this.#release();
    return [
      ...this.#release(),
      { type: "reply", agent: MAIN, id: "closing", at: time(line.timestamp) },
      { type: "text", agent: MAIN, text: output },
    ];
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
      this.#skillNames.delete(id);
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
      const { status, result: handedBack } = fields(line.tool_use_result);
      if (status === "forked" && this.#hasTaskFailed) this.#forkFault ??= faultOfFork(text(handedBack));
      if (outcome === "ok" && this.#skillCalls.delete(id) && status !== "forked") {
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
      { type: "total", tokens: totalOf(line), cost: reportedCost(line) },
      {
        type: "end",
        fault: failed ? (this.#fault ?? faultOfResult(line)) : this.#forkFault,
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
