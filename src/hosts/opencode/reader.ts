import {
  type CallOutcome,
  type Fault,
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
import { REPLY_CUT_OFF } from "../faults.ts";
import { clashIn, faultOf, retryAfter } from "./faults.ts";
import { actionOf } from "./tools.ts";

const REFUSED = /^The user (has specified a rule which prevents|rejected permission)/;

export function condense(line: string, source: string): string | null {
  // An error quotes all of the response's headers.
  if (source === STREAM) return line.replace(/"set-cookie":"(?:[^"\\]|\\.)*"/, '"set-cookie":""');
  const message = source === STDERR ? clashIn(line) : null;
  return message ? JSON.stringify({ type: "clash", message }) : line;
}

export function reader(): LineReader {
  const stream = new Stream();
  return (line, source) => {
    if (source === STREAM) return stream.read(line);
    return line.type === "clash" ? stream.end({ kind: "host", message: text(line.message) }) : null;
  };
}

/** The host's own lines, and the bridge's among them. The host's alone show the main agent's finished calls. */
class Stream {
  #main: string | null = null;
  #isBridged = false;
  #servers: string[] = [];
  /** What the bridge has said, the host says again. */
  readonly #seen = new Set<string>();
  readonly #repliesWithCalls = new Set<string>();
  readonly #spent: { tokens: Tokens; cost: number }[] = [];
  /** Why the main agent's last reply ended, and what has gone wrong since. */
  #reason = "";
  #fault: Fault | null = null;
  #fatal: Fault | null = null;
  /** After any error of the main agent's it exits with 1, even if it has recovered and answered (1.19.5). */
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
      const events = this.#part(line, part, agent);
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
        return [{ type: "notice", fault: faultOf(error), at }, ...retryAfter(error, at)];
      case "error":
        return this.#error(line, agent);
      case "gave_up":
        return [...retryAfter(error, at), ...this.end(faultOf(error))];
      case "idle":
        return agent === MAIN ? this.end(this.#fault ?? this.#brokenOff()) : [];
      default:
        return null;
    }
  }

  end(fault: Fault | null): HostEvent[] {
    this.#fatal ??= fault;
    const end: HostEvent = { type: "end", fault: this.#fatal, ...(this.#hasHadError && { exitCode: 1 }) };
    // Zero stands for a price or a count that it lacks. Without the bridge, sub-agents' are missing too.
    const isPriced = this.#isBridged && this.#spent.every(({ cost }) => cost > 0);
    if (this.#fatal || !isPriced) return [end];
    const tokens = sumTokens(this.#spent.map((step) => step.tokens));
    return [{ type: "total", tokens, cost: sum(this.#spent.map(({ cost }) => cost)) }, end];
  }

  #brokenOff(): Fault | null {
    if (this.#reason === "error") return { kind: "provider", message: "The provider ended its reply with an error." };
    if (this.#reason === "length") return REPLY_CUT_OFF;
    const isAnswered = this.#reason !== "" && this.#reason !== "tool-calls";
    return isAnswered ? null : { kind: "host", message: "OpenCode ended the run before the model had answered." };
  }

  #error(line: Fields, agent: string): HostEvent[] {
    // The first error is the cause. The host repeats it, and may add an "Unexpected server error".
    if (agent === MAIN && this.#fault && line.bridge !== true) return [];
    const [error, at] = [fields(line.error), time(line.timestamp)];
    const fault = faultOf(error);
    if (agent === MAIN) [this.#fault, this.#hasHadError] = [fault, true];
    // It recovers from some, such as a full context. Only the bridge tells when it has not.
    return [{ type: "notice", fault, at }, ...retryAfter(error, at), ...(this.#isBridged ? [] : this.end(fault))];
  }

  #part(line: Fields, part: Fields, agent: string): HostEvent[] | null {
    const id = text(part.messageID);
    const at = time(line.timestamp);
    switch (line.type) {
      case "step_start":
        if (agent === MAIN) [this.#fault, this.#reason] = [null, ""];
        // A second try has the first one's id, rightly: the model gets the results of both, once it is over.
        return [{ type: "reply", agent, id, at }];
      case "text":
        // A synthetic text is the host's own, such as its request to go on after a compaction.
        return part.synthetic === true ? [] : [{ type: "text", agent, text: text(part.text) }];
      case "reasoning":
        return [];
      case "tool_start":
      case "tool_use":
        this.#repliesWithCalls.add(id);
        return this.#tool(line, part, agent);
      case "step_finish": {
        const tokens = tokensOf(fields(part.tokens));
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

  #tool(line: Fields, part: Fields, agent: string): HostEvent[] | null {
    const state = fields(part.state);
    const [id, input, times] = [text(part.id), fields(state.input), fields(state.time)];
    // A call that it cannot make is turned into a successful one of a tool that says so.
    const isInvalid = part.tool === "invalid";
    const tool = text(isInvalid ? input.tool : part.tool);
    const action = isInvalid ? ({ kind: "housekeeping" } as const) : actionOf(tool, input, this.#servers);
    const call: HostEvent = { type: "call", agent, id, tool, input, action, at: time(times.start) };
    const result = (outcome: CallOutcome, output: unknown): HostEvent[] =>
      typeof output === "string" ? [call, { type: "result", id, outcome, output, at: time(times.end) }] : [call];
    if (line.type === "tool_start") return [call];
    const { exit = 0, interrupted, output } = fields(state.metadata);
    // A command is `completed` whatever its exit code. One that it had to kill has null for that.
    const hasFailed = isInvalid || (action.kind === "shell" && exit !== 0);
    if (state.status === "completed") return result(hasFailed ? "failed" : "ok", state.output);
    if (state.status !== "error") return null;
    if (line.denied === true || REFUSED.test(text(state.error))) return result("denied", state.error);
    return result("failed", interrupted === true ? (output ?? state.error) : state.error);
  }
}

/** Its input leaves the cache out, and its output the reasoning. */
function tokensOf({ input, output, reasoning, cache }: Fields): Tokens {
  const total = (...counts: unknown[]): number => sum(counts.map((value) => count(value) ?? 0));
  const { read, write } = fields(cache);
  return {
    input: total(input, read, write),
    cached: total(read),
    cacheWrite: total(write),
    output: total(output, reasoning),
  };
}
