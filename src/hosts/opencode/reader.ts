// Turns OpenCode's output into host-neutral events. The stream holds the host's own lines, with the bridge's among
// them. Without the bridge, it shows only the main agent's finished calls.
import {
  type CallOutcome,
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
import { count, type Fields, fields, list, text, time } from "../../util/json.ts";
import { sum } from "../../util/lists.ts";
import { classifyStatus } from "../../wire/errors.ts";
import { buildTokens, includeCache } from "../../wire/tokens.ts";
import { REPLY_CUT_OFF } from "../reader.ts";
import { parseAction } from "./tools.ts";

const REFUSED = /^The user (has specified a rule which prevents|rejected permission)/;

export function condense(line: string, source: string): string | null {
  // An error quotes all of the response's headers.
  if (source === STREAM) return line.replace(/"set-cookie":"(?:[^"\\]|\\.)*"/, '"set-cookie":""');
  const message = source === STDERR ? findClash(line) : null;
  return message ? JSON.stringify({ type: "clash", message }) : line;
}

export function reader(): LineReader {
  const stream = new RunReader();
  return (line, source) => {
    if (source === STREAM) return stream.read(line);
    return line.type === "clash" ? stream.end({ kind: "host", message: text(line.message) }) : null;
  };
}

class RunReader {
  #main: string | null = null;
  #isBridged = false;
  #servers: string[] = [];
  /** The parts that have been read, since the host repeats what the bridge has already printed. */
  readonly #seen = new Set<string>();
  readonly #repliesWithCalls = new Set<string>();
  readonly #spent: { tokens: Tokens; cost: number }[] = [];
  /** Why the main agent's last reply ended, and what has gone wrong since. */
  #reason = "";
  #fault: Fault | null = null;
  #fatal: Fault | null = null;
  /** After any error of the main agent's, OpenCode (1.19.5) exits with 1, even if it has recovered and answered. */
  #hasHadError = false;

  read(line: Fields): HostEvent[] | null {
    const session = text(line.sessionID);
    if (!session) return null;
    this.#main ??= session;
    const agent = session === this.#main ? MAIN : session;
    const part = fields(line.part);
    if (text(part.id)) {
      const key = `${line.type} ${part.id}`;
      if (this.#seen.has(key)) return [];
      const events = this.#readPart(line, part, agent);
      if (events) this.#seen.add(key);
      return events;
    }
    const [error, at] = [fields(line.error), time(line.timestamp)];
    switch (line.type) {
      case "prompt":
        this.#isBridged = true;
        this.#servers = list(line.servers).map(text);
        return line.skill ? [{ type: "injection", agent, skill: text(line.skill), body: text(line.body) }] : [];
      case "model":
        return [{ type: "model", name: text(line.name) }];
      case "retry":
        return [{ type: "notice", fault: parseFault(error), at }, ...parseRetryAfter(error, at)];
      case "error":
        return this.#readError(line, agent);
      case "gave_up":
        return [...parseRetryAfter(error, at), ...this.end(parseFault(error))];
      case "idle":
        return agent === MAIN ? this.end(this.#fault ?? this.#findEarlyEnd()) : [];
      default:
        return null;
    }
  }

  end(fault: Fault | null): HostEvent[] {
    this.#fatal ??= fault;
    const end: HostEvent = { type: "end", fault: this.#fatal, ...(this.#hasHadError && { exitCode: 1 }) };
    // OpenCode reports zero for a price or a count that it lacks. Without the bridge, sub-agents' are missing too.
    const isPriced = this.#isBridged && this.#spent.every(({ cost }) => cost > 0);
    if (this.#fatal || !isPriced) return [end];
    const tokens = sumTokens(this.#spent.map((step) => step.tokens));
    return [{ type: "total", tokens, cost: sum(this.#spent.map(({ cost }) => cost)) }, end];
  }

  #findEarlyEnd(): Fault | null {
    if (this.#reason === "error") return { kind: "provider", message: "The provider ended its reply with an error." };
    if (this.#reason === "length") return REPLY_CUT_OFF;
    const isAnswered = this.#reason !== "" && this.#reason !== "tool-calls";
    return isAnswered ? null : { kind: "host", message: "OpenCode ended the run before the model had answered." };
  }

  #readError(line: Fields, agent: string): HostEvent[] {
    // The first error is the cause. The host repeats it, and may add an "Unexpected server error".
    if (agent === MAIN && this.#fault && line.bridge !== true) return [];
    const [error, at] = [fields(line.error), time(line.timestamp)];
    const fault = parseFault(error);
    if (agent === MAIN) [this.#fault, this.#hasHadError] = [fault, true];
    // OpenCode recovers from some errors, such as a full context. Only the bridge reports when it has not.
    return [{ type: "notice", fault, at }, ...parseRetryAfter(error, at), ...(this.#isBridged ? [] : this.end(fault))];
  }

  #readPart(line: Fields, part: Fields, agent: string): HostEvent[] | null {
    const id = text(part.messageID);
    const at = time(line.timestamp);
    switch (line.type) {
      case "step_start":
        if (agent === MAIN) [this.#fault, this.#reason] = [null, ""];
        // A retry has the first try's id, which is right: the model gets the results of both once the reply is over.
        return [{ type: "reply", agent, id, at }];
      case "text":
        // A synthetic text is the host's own, such as its request to go on after a compaction.
        return part.synthetic === true ? [] : [{ type: "text", agent, text: text(part.text) }];
      case "reasoning":
        return [];
      case "tool_start":
      case "tool_use":
        this.#repliesWithCalls.add(id);
        return this.#readTool(line, part, agent);
      case "step_finish": {
        const tokens = parseTokens(fields(part.tokens));
        const hasCalls = this.#repliesWithCalls.has(id);
        this.#spent.push({ tokens, cost: count(part.cost) ?? 0 });
        if (agent === MAIN) this.#reason = hasCalls ? "tool-calls" : text(part.reason);
        return [
          { type: "usage", id, tokens },
          // The host stamps its own line as it prints it, which can be after the next turn has begun.
          { type: "reply-end", agent, at: hasCalls && line.bridge !== true ? null : at },
          ...(!this.#isBridged && this.#reason === "stop" ? this.end(null) : []),
        ];
      }
      default:
        return null;
    }
  }

  #readTool(line: Fields, part: Fields, agent: string): HostEvent[] | null {
    const state = fields(part.state);
    const [id, input, times] = [`${text(part.id)} ${text(part.callID)}`, fields(state.input), fields(state.time)];
    // OpenCode turns a call that it cannot make into a successful call of the tool `invalid`.
    const isInvalid = part.tool === "invalid";
    const tool = text(isInvalid ? input.tool : part.tool);
    const action = isInvalid ? ({ kind: "housekeeping" } as const) : parseAction(tool, input, this.#servers);
    const call: HostEvent = { type: "call", agent, id, tool, input, action, at: time(times.start) };
    const result = (outcome: CallOutcome, output: unknown): HostEvent[] =>
      typeof output === "string" ? [call, { type: "result", id, outcome, output, at: time(times.end) }] : [call];
    if (line.type === "tool_start") return [call];
    const { exit = 0, interrupted, output } = fields(state.metadata);
    // A command is `completed` whatever its exit code. A command that had to be killed has a null code.
    const hasFailed = isInvalid || (action.kind === "shell" && exit !== 0);
    if (state.status === "completed") return result(hasFailed ? "failed" : "ok", state.output);
    if (state.status !== "error") return null;
    if (line.denied === true || REFUSED.test(text(state.error))) return result("denied", state.error);
    return result("failed", interrupted === true ? (output ?? state.error) : state.error);
  }
}

/** OpenCode's input count leaves the cache out, and its output count leaves the reasoning out. */
function parseTokens({ input, output, reasoning, cache }: Fields): Tokens {
  const tokens = includeCache(buildTokens(input, fields(cache).read, fields(cache).write, output));
  return { ...tokens, output: tokens.output + (count(reasoning) ?? 0) };
}

const QUOTA_SPENT =
  /insufficient_quota|usage_limit_reached|usage_not_included|(Free|Go)UsageLimitError|CreditsError|credit balance is too low/;

const KINDS: Readonly<Record<string, FaultKind>> = {
  ProviderAuthError: "auth",
  ContextOverflowError: "request",
  ContentFilterError: "request",
  BridgeError: "host",
};

function parseFault({ name, data }: Fields): Fault {
  const { statusCode, message, responseBody } = fields(data);
  const status = count(statusCode);
  const said = text(message) || text(name);
  return {
    kind: QUOTA_SPENT.test(`${said} ${text(responseBody)}`) ? "quota" : classifyError(text(name), status, said),
    message: status === null ? said : `${status} response: ${said}`,
  };
}

function classifyError(name: string, status: number | null, message: string): FaultKind {
  if (name === "APIError") return classifyStatus(status);
  // A lent login that has expired has no refresh token to renew it with.
  if (/token refresh failed|API key (is missing|expired)/i.test(message)) return "auth";
  return KINDS[name] ?? (/^Model not found/.test(message) ? "request" : "host");
}

/** Parses `retry-after`, which is a number of seconds or a date. `at` is when the provider sent it. */
function parseRetryAfter({ data }: Fields, at: number | null): HostEvent[] {
  const header = text(fields(fields(data).responseHeaders)["retry-after"]);
  const seconds = count(/^[\d.]+$/.test(header) ? Number(header) : (Date.parse(header) - (at ?? Number.NaN)) / 1000);
  return seconds === null ? [] : [{ type: "retry-after", seconds }];
}

const CLASH = /message="duplicate skill name" .*\bexisting=("[^"]*"|\S+) duplicate=("[^"]*"|\S+)/;
const ARM_SKILL = /\/home\/(\.agents\/skills|plugins)\//;

/**
 * Returns a fault's message if a log line shows that one of the arm's skills shares its name with another. OpenCode
 * (1.19.5) then lists either by chance, so the run would not measure the arm.
 */
function findClash(logLine: string): string | null {
  const files = CLASH.exec(logLine)?.slice(1) ?? [];
  if (!files.some((file) => ARM_SKILL.test(file)) || files.some((file) => file.includes("<built-in>"))) return null;
  return `Two skills have one name, and OpenCode takes either by chance: ${files.join(" and ")}. Remove or rename one.`;
}
