import { type Fault, type HostEvent, MAIN, STDERR, STREAM, sumTokens, type Tokens } from "../../model/event.ts";
import type { LineReader } from "../../trace/builder.ts";
import { count, type Fields, fields, isFields, list, text, time } from "../../util/json.ts";
import { REPLY_CUT_OFF } from "../faults.ts";
import { Backgrounds } from "../tool-calls.ts";
import { faultOfRequest, faultOfSession, isLoginRefusal } from "./faults.ts";
import { actionOf, outcomeOf, shellIn } from "./tools.ts";

/** Pieces of what a later line holds whole. They are most of the stream, and could split a secret in two. */
const PIECE =
  /^\{"type":"(assistant\.\w+_delta|tool\.(shell_output|execution_partial_result)|session\.background_tasks_changed)"/;

/** All that the session's file adds to the stream, and the calls by which a skill's body is placed. */
const ADDED = /^\{"type":"(session\.usage_record"|skill\.invoked"|tool\.execution_start",.*"toolName":"skill")/;

export function condense(line: string, source: string): string | null {
  if (source === STREAM) return PIECE.test(line) ? null : line;
  if (source === STDERR) return isLoginRefusal(line) ? JSON.stringify({ login_refused: line }) : line;
  return !source.endsWith(".jsonl") || ADDED.test(line) ? line : null;
}

/** Families that only report on the host itself. */
const ASIDES =
  /^(session|subagent|hook|mcp|permission|system|sandbox|capabilities|commands?|pending_messages|user_input|elicitation|exit_plan_mode|external_tool|sampling|auto_mode_switch)\./;
/** In the families that carry the conversation, each kind is named, so that a new one is counted. */
const PROGRESS = new Set([
  ...["idle", "intent", "message_start", "reasoning", "server_tool_progress", "turn_end", "turn_retry", "usage"].map(
    (kind) => `assistant.${kind}`,
  ),
  ...["message", "reasoning", "streaming", "tool_call"].map((kind) => `assistant.${kind}_delta`),
  ...["call_start", "call_finished", "call_final_result"].map((kind) => `model.${kind}`),
  ...["execution_partial_result", "execution_progress", "shell_output"].map((kind) => `tool.${kind}`),
  ...["invoked_ref", "context_delivered", "context_delivered_ref"].map((kind) => `skill.${kind}`),
  ...["user.message", "tool_search.activated", "prompt_cache_break", "abort"],
]);

/**
 * The stream has the turns, the calls and the faults. The session's file, whose lines have the same form, adds each
 * reply's tokens and each skill's body. The usage file has the run's total.
 */
export function reader(): LineReader {
  const session = new Session();
  return (line, source) => {
    if (source !== STDERR) return source === STREAM || "type" in line ? session.read(line) : session.total(line);
    const message = text(line.login_refused);
    return message ? [{ type: "notice", fault: { kind: "auth", message }, at: null }] : null;
  };
}

class Session {
  /** Each agent's reply: its number, and when it was asked for. */
  readonly #replies = new Map<string, { number: number; askedAt: number | null }>();
  readonly #shellCalls = new Set<string>();
  readonly #backgrounds = new Backgrounds();
  readonly #bodies = new SkillBodies();
  /** What has gone wrong for the main agent since its last reply. */
  #fault: Fault | null = null;
  #hasGivenUp = false;
  #isUsageMissing = false;
  /** Only the session's file says that a reply was cut off, and it may be read before the stream's end or after. */
  #isCutOff = false;
  #hasEndedNormally = false;

  read(line: Fields): HostEvent[] | null {
    const [data, agent, at] = [fields(line.data), text(line.agentId) || MAIN, time(line.timestamp)];
    switch (line.type) {
      case "assistant.turn_start":
        this.#replies.set(agent, { number: this.#replies.get(agent)?.number ?? 0, askedAt: at });
        return [];
      case "assistant.message":
        return this.#message(data, agent, at);
      case "tool.execution_start":
        return this.#bodies.called(agent, data);
      case "tool.execution_complete": {
        // `detailedContent` is for the screen, and holds what was cut for the model.
        const output = text(fields(data.result).content) || text(fields(data.error).message);
        const id = `${agent} ${text(data.toolCallId)}`;
        const { shell, ok } = shellIn(output);
        const isStart = this.#shellCalls.delete(id) && data.success === true && !data.shellExecution;
        const news = isStart ? { call: id } : ok === undefined ? null : { ok };
        return [
          ...this.#bodies.answered({ type: "result", id, outcome: outcomeOf(data), output, at, background: isStart }),
          ...(shell && news ? this.#backgrounds.note(`${agent} ${shell}`, news) : []),
        ];
      }
      case "skill.invoked":
        return this.#bodies.delivered(agent, data);
      case "session.usage_record": {
        const usage = fields(data.usage);
        const isMainReply = agent === MAIN && usage.interactionType === "conversation-agent";
        if (isMainReply) this.#isCutOff = usage.finishReason === "length";
        return [...this.#usage(text(line.id), tokensOf(usage)), ...(this.#hasEndedNormally ? [this.#end()] : [])];
      }
      case "model.call_failure":
        return this.#notice(faultOfRequest(data), agent, at);
      case "session.error":
        if (agent === MAIN) this.#hasGivenUp = true;
        return this.#notice(faultOfSession(data, agent === MAIN ? this.#fault : null), agent, at);
      case "session.warning":
        // A hook refused the prompt. Nothing else says why the host then fails.
        if (data.warningType === "policy_blocked") this.#fault ??= { kind: "host", message: text(data.message) };
        return [];
      case "result": {
        const unexplained: Fault = { kind: "host", message: `The host ended with code ${line.exitCode}.` };
        this.#hasEndedNormally = line.exitCode === 0 && !this.#hasGivenUp;
        return [this.#hasEndedNormally ? this.#end() : { type: "end", fault: this.#fault ?? unexplained }];
      }
      default:
        return PROGRESS.has(text(line.type)) || ASIDES.test(text(line.type)) ? [] : null;
    }
  }

  total({ modelMetrics }: Fields): HostEvent[] | null {
    if (!isFields(modelMetrics)) return null;
    const tokens = sumTokens(Object.values(modelMetrics).map((model) => tokensOf(fields(fields(model).usage))));
    // Its costs are in premium requests and AI credits, whose price depends on the plan.
    return this.#isUsageMissing ? [] : [{ type: "total", tokens, cost: null }];
  }

  #end(): HostEvent {
    return { type: "end", fault: this.#isCutOff ? REPLY_CUT_OFF : null };
  }

  /** A reply with several stretches of reasoning comes as several messages. Its calls begin after the last. */
  #message(data: Fields, agent: string, at: number | null): HostEvent[] {
    const chunk = count(data.chunkIndex) ?? 0;
    const { number = 0, askedAt = null } = this.#replies.get(agent) ?? {};
    const reply = { number: chunk === 0 ? number + 1 : number, askedAt: null };
    this.#replies.set(agent, reply);
    const events: HostEvent[] = [
      { type: "reply", agent, id: String(reply.number), at: askedAt ?? at },
      { type: "text", agent, text: text(data.content) },
    ];
    for (const request of list(data.toolRequests).map(fields)) {
      const [id, tool] = [`${agent} ${text(request.toolCallId)}`, text(request.name)];
      if (tool === "bash") this.#shellCalls.add(id);
      events.push({ type: "call", agent, id, tool, input: request.arguments, action: actionOf(request), at });
    }
    if (chunk + 1 >= (count(data.chunkCount) ?? 1)) events.push({ type: "reply-end", agent, at });
    if (agent !== MAIN) return events;
    [this.#fault, this.#hasGivenUp] = [null, false];
    return text(data.model) ? [...events, { type: "model", name: text(data.model) }] : events;
  }

  #usage(id: string, tokens: Tokens): HostEvent[] {
    if (tokens.input > 0) return [{ type: "usage", id, tokens }];
    // The total takes a reply that came with no counts for a free one.
    this.#isUsageMissing = true;
    return [{ type: "total", tokens: null, cost: null }];
  }

  #notice(fault: Fault, agent: string, at: number | null): HostEvent[] {
    if (agent === MAIN) this.#fault = fault;
    return [{ type: "notice", fault, at }];
  }
}

function tokensOf(usage: Fields): Tokens {
  return {
    input: count(usage.inputTokens) ?? 0,
    cached: count(usage.cacheReadTokens) ?? 0,
    cacheWrite: count(usage.cacheWriteTokens) ?? 0,
    output: count(usage.outputTokens) ?? 0,
  };
}

type Result = Extract<HostEvent, { type: "result" }>;

interface Load {
  agent: string;
  skill: string;
  result?: Result;
  body?: string;
}

/**
 * The skill tool answers only that it has loaded the skill, and the body follows as a message of its own. The answer is
 * in the stream and the body in the session's file, so either may be read first. This joins them.
 */
class SkillBodies {
  readonly #loads = new Map<string, Load>();

  /** Both sources report a call's start, before anything else of it. */
  called(agent: string, { toolName, toolCallId, arguments: input }: Fields): HostEvent[] {
    const id = `${agent} ${text(toolCallId)}`;
    if (toolName === "skill" && !this.#loads.has(id)) this.#loads.set(id, { agent, skill: text(fields(input).skill) });
    return [];
  }

  answered(result: Result): HostEvent[] {
    const load = this.#loads.get(result.id);
    return load ? [result, ...joined(Object.assign(load, { result }))] : [result];
  }

  /** A body names its skill but not its call. It goes to a call for that skill that succeeded, or else the latest. */
  delivered(agent: string, { name, content }: Fields): HostEvent[] {
    const isFor = (load: Load): boolean =>
      load.agent === agent && load.skill.split(":").at(-1)?.toLowerCase() === text(name).toLowerCase();
    const waiting = [...this.#loads.values()].filter((load) => isFor(load) && load.body === undefined);
    const load = waiting.find(({ result }) => result?.outcome === "ok") ?? waiting.at(-1);
    return load ? joined(Object.assign(load, { body: text(content) })) : [];
  }
}

function joined({ result, body }: Load): HostEvent[] {
  return result?.outcome === "ok" && body ? [{ ...result, output: body }] : [];
}
