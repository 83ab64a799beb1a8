// Turns Copilot's output into host-neutral events. The stream has the turns, calls and faults. The session's file,
// whose lines have the same form, adds each reply's tokens and each skill's body. The usage file has the total.
import {
  type Fault,
  type FaultKind,
  type HostEvent,
  MAIN,
  STDERR,
  STREAM,
  sumTokens,
  type Tokens,
} from "../../model/event.ts";
import type { LineReader } from "../../trace/builder.ts";
import { count, type Fields, fields, isFields, list, parseJson, text, time } from "../../util/json.ts";
import { classifyStatus } from "../../wire/errors.ts";
import { buildTokens } from "../../wire/tokens.ts";
import { REPLY_CUT_OFF, type ResultEvent } from "../reader.ts";
import { BackgroundCommands } from "../tool-calls.ts";
import { findShellStatus, parseAction, parseOutcome } from "./tools.ts";

/** Matches pieces of what a later line holds whole. They are most of the stream, and could split a secret in two. */
const PIECE =
  /^\{"type":"(assistant\.\w+_delta|tool\.(shell_output|execution_partial_result)|session\.background_tasks_changed)"/;

/** Matches the lines that the session's file adds to the stream, and the calls that a skill's body is matched to. */
const ADDED = /^\{"type":"(session\.usage_record"|skill\.invoked"|tool\.execution_start",.*"toolName":"skill")/;

/** A login that GitHub refuses ends the host before its stream begins, with only these words on stderr. */
const LOGIN_REFUSAL =
  /^Error: (Authentication (failed|token found)|No authentication information|Classic Personal Access)/i;

export function condense(line: string, source: string): string | null {
  if (source === STREAM) return PIECE.test(line) ? null : line;
  if (source === STDERR) return LOGIN_REFUSAL.test(line) ? JSON.stringify({ login_refused: line }) : line;
  return !source.endsWith(".jsonl") || ADDED.test(line) ? line : null;
}

/** Matches the families of lines that report only on the host itself. */
const IGNORED =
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

export function reader(): LineReader {
  const run = new RunReader();
  return (line, source) => {
    if (source !== STDERR) return source === STREAM || "type" in line ? run.read(line) : run.readTotal(line);
    const message = text(line.login_refused);
    return message ? [{ type: "notice", fault: { kind: "auth", message }, at: null }] : null;
  };
}

class RunReader {
  /** Each agent's current reply: its number, and when it was requested. */
  readonly #replies = new Map<string, { number: number; askedAt: number | null }>();
  readonly #shellCalls = new Set<string>();
  readonly #backgrounds = new BackgroundCommands();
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
        return this.#readMessage(data, agent, at);
      case "tool.execution_start":
        return this.#bodies.noteCall(agent, data);
      case "tool.execution_complete": {
        // `detailedContent` is for the screen, and holds what was cut for the model.
        const output = text(fields(data.result).content) || text(fields(data.error).message);
        const id = `${agent} ${text(data.toolCallId)}`;
        const { shell, ok } = findShellStatus(output);
        const isStart = this.#shellCalls.delete(id) && data.success === true && !data.shellExecution;
        const update = isStart ? { call: id } : ok === undefined ? null : { ok };
        return [
          ...this.#bodies.noteResult({
            type: "result",
            id,
            outcome: parseOutcome(data),
            output,
            at,
            background: isStart,
          }),
          ...(shell && update ? this.#backgrounds.note(`${agent} ${shell}`, update) : []),
        ];
      }
      case "skill.invoked":
        return this.#bodies.noteBody(agent, data);
      case "session.usage_record": {
        const usage = fields(data.usage);
        const isMainReply = agent === MAIN && usage.interactionType === "conversation-agent";
        if (isMainReply) this.#isCutOff = usage.finishReason === "length";
        return [
          ...this.#readUsage(text(line.id), parseTokens(usage)),
          ...(this.#hasEndedNormally ? [this.#buildEnd()] : []),
        ];
      }
      case "model.call_failure":
        return this.#reportFault(parseRequestFault(data), agent, at);
      case "session.error":
        if (agent === MAIN) this.#hasGivenUp = true;
        return this.#reportFault(parseSessionFault(data, agent === MAIN ? this.#fault : null), agent, at);
      case "session.warning":
        // A hook refused the prompt. Nothing else says why the host then fails.
        if (data.warningType === "policy_blocked") this.#fault ??= { kind: "host", message: text(data.message) };
        return [];
      case "result": {
        const unexplained: Fault = { kind: "host", message: `The host ended with code ${line.exitCode}.` };
        this.#hasEndedNormally = line.exitCode === 0 && !this.#hasGivenUp;
        return [this.#hasEndedNormally ? this.#buildEnd() : { type: "end", fault: this.#fault ?? unexplained }];
      }
      default:
        return PROGRESS.has(text(line.type)) || IGNORED.test(text(line.type)) ? [] : null;
    }
  }

  readTotal({ modelMetrics }: Fields): HostEvent[] | null {
    if (!isFields(modelMetrics)) return null;
    const tokens = sumTokens(Object.values(modelMetrics).map((model) => parseTokens(fields(fields(model).usage))));
    // Copilot's costs are in premium requests and AI credits, whose price depends on the user's plan.
    return this.#isUsageMissing ? [] : [{ type: "total", tokens, cost: null }];
  }

  #buildEnd(): HostEvent {
    return { type: "end", fault: this.#isCutOff ? REPLY_CUT_OFF : null };
  }

  /** A reply with several stretches of reasoning comes as several messages. Its calls begin after the last. */
  #readMessage(data: Fields, agent: string, at: number | null): HostEvent[] {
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
      events.push({ type: "call", agent, id, tool, input: request.arguments, action: parseAction(request), at });
    }
    if (chunk + 1 >= (count(data.chunkCount) ?? 1)) events.push({ type: "reply-end", agent, at });
    if (agent !== MAIN) return events;
    [this.#fault, this.#hasGivenUp] = [null, false];
    return text(data.model) ? [...events, { type: "model", name: text(data.model) }] : events;
  }

  #readUsage(id: string, tokens: Tokens): HostEvent[] {
    if (tokens.input > 0) return [{ type: "usage", id, tokens }];
    // Copilot's total treats a reply without counts as free, so the total is then unknown.
    this.#isUsageMissing = true;
    return [{ type: "total", tokens: null, cost: null }];
  }

  #reportFault(fault: Fault, agent: string, at: number | null): HostEvent[] {
    if (agent === MAIN) this.#fault = fault;
    return [{ type: "notice", fault, at }];
  }
}

function parseTokens(usage: Fields): Tokens {
  return buildTokens(usage.inputTokens, usage.cacheReadTokens, usage.cacheWriteTokens, usage.outputTokens);
}

interface Load {
  agent: string;
  skill: string;
  result?: ResultEvent;
  body?: string;
}

/**
 * Joins a skill call's result to the skill's body. The tool answers only that it has loaded the skill, and the body
 * follows as a message. The answer is in the stream and the body in the session's file, so either may be read first.
 */
class SkillBodies {
  readonly #loads = new Map<string, Load>();

  /** The stream and the session's file both report a call's start, before anything else about that call. */
  noteCall(agent: string, { toolName, toolCallId, arguments: input }: Fields): HostEvent[] {
    const id = `${agent} ${text(toolCallId)}`;
    if (toolName === "skill" && !this.#loads.has(id)) this.#loads.set(id, { agent, skill: text(fields(input).skill) });
    return [];
  }

  noteResult(result: ResultEvent): HostEvent[] {
    const load = this.#loads.get(result.id);
    return load ? [result, ...attachBody(Object.assign(load, { result }))] : [result];
  }

  /** A body names its skill but not its call. It goes to a call for that skill that succeeded, or else the latest. */
  noteBody(agent: string, { name, content }: Fields): HostEvent[] {
    const isFor = (load: Load): boolean =>
      load.agent === agent && load.skill.split(":").at(-1)?.toLowerCase() === text(name).toLowerCase();
    const waiting = [...this.#loads.values()].filter((load) => isFor(load) && load.body === undefined);
    const load = waiting.find(({ result }) => result?.outcome === "ok") ?? waiting.at(-1);
    return load ? attachBody(Object.assign(load, { body: text(content) })) : [];
  }
}

function attachBody({ result, body }: Load): HostEvent[] {
  return result?.outcome === "ok" && body ? [{ ...result, output: body }] : [];
}

/** Matches a spent quota. It comes as a 429 like a rate limit, which Copilot (1.0.102) would retry for a minute. */
const QUOTA_SPENT = /insufficient_quota|quota_exceeded|billing_not_configured|user_weekly_rate_limited/;

const KINDS: Record<string, FaultKind> = {
  authentication: "auth",
  authorization: "auth",
  policy: "request",
  quota: "quota",
  rate_limit: "rate-limit",
  context_limit: "request",
};

/** Parses one failed request. `errorMessage` is JSON: the provider's error, or the transport's as a string. */
function parseRequestFault({ statusCode, errorMessage, errorCode }: Fields): Fault {
  const status = count(statusCode);
  const error = parseJson(text(errorMessage));
  const words = text(error) || text(fields(error).message) || text(errorMessage);
  const message = `${status ?? "no"} response: ${words}`;
  if (QUOTA_SPENT.test(`${text(errorCode)} ${text(errorMessage)}`)) return { kind: "quota", message };
  // A stream that broke off began with a 200.
  return { kind: classifyStatus(status !== null && status >= 400 ? status : null), message };
}

/** Parses the error at which the host gave up. `last` is the failed request that led to it, if one did. */
function parseSessionFault({ errorType, errorCode, statusCode, message }: Fields, last: Fault | null): Fault {
  const status = count(statusCode);
  const isSpent = QUOTA_SPENT.test(text(errorCode)) || last?.kind === "quota";
  const kind = KINDS[text(errorType)] ?? last?.kind ?? (status === null ? "host" : classifyStatus(status));
  return { kind: isSpent ? "quota" : kind, message: text(message) };
}
