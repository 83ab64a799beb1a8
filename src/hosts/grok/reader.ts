// Turns Grok's output into host-neutral events. The stream has no times, mixes sub-agents in unmarked, and is silent
// about retries. So it gives only usage and the end, and the rest comes from each agent's session folder.
import { type Fault, type HostEvent, MAIN, STDERR, STREAM } from "../../model/event.ts";
import type { LineReader } from "../../trace/builder.ts";
import { count, type Fields, fields, text, time } from "../../util/json.ts";
import { classifyStatus } from "../../wire/errors.ts";
import { parseAnthropicTokens } from "../../wire/tokens.ts";
import { type FaultWordings, findFaultKind } from "../reader.ts";
import { StreamTurns } from "./stream.ts";
import { identifyAgent, TranscriptReader } from "./transcript.ts";

const IGNORED =
  /^(available_commands|thought|plan|max_turns_reached|image_compressed|auto_(compact|continue)_\w+|memory_\w+)$/;
const IDLE_PHASE = /"type":"phase_changed","phase":"(?!waiting_for_model")/;
const REPEATED = /^\{"type":"(available_commands|thought|text|tool_call|tool_call_update)"/;

/** The main agent goes on without the sub-agent, but a skill that it would have loaded must not count as missed. */
const LOST_AGENT: Fault = { kind: "provider", message: "A sub-agent gave up, since its request to the model failed." };

/** Drops what the history also holds, because here a secret may be split over chunks or spelled as a list of bytes. */
export function condense(line: string, source: string): string | null {
  if (source === STREAM) return REPEATED.test(line) ? null : line;
  if (source.endsWith("/updates.jsonl")) return line.includes('"sessionUpdate":"retry_state"') ? line : null;
  return source.endsWith("/events.jsonl") && IDLE_PHASE.test(line) ? null : line;
}

export function reader(): LineReader {
  const run = new RunReader();
  return (line, source) => {
    const events = source === STDERR ? null : run.read(line, source);
    return events && [...events, ...run.reportEnd()];
  };
}

class RunReader {
  readonly #sessions = new Map<string, TranscriptReader>();
  readonly #streamTurns = new StreamTurns();
  #replies = 0;
  #isCounted = true;
  /** The end of the run, as the stream reports it. */
  #end: { fault: Fault | null } | null = null;
  #reported: Fault | null | undefined;
  #answer: unknown = null;
  #hasFailed = false;
  /** The fault at which Grok gave up. The stream's account of a 429 leaves the status out. */
  #cause: Fault | null = null;

  read(line: Fields, source: string): HostEvent[] | null {
    if (source === STREAM) return this.#readStream(line);
    if (source.endsWith("/updates.jsonl")) return this.#readRetry(fields(line.params));
    const agent = identifyAgent(source);
    const session = this.#sessions.get(agent) ?? new TranscriptReader(agent);
    this.#sessions.set(agent, session);
    return source.endsWith("/events.jsonl") ? session.readTimeline(line) : session.readHistory(line);
  }

  /** Holds a normal end back until the last turn is read, so that a partly read session never looks finished. */
  reportEnd(): HostEvent[] {
    if (!this.#end) return [];
    const hasLostAgent = [...this.#sessions].some(([agent, session]) => agent !== MAIN && session.hasFailed);
    const fault = this.#end.fault ?? (hasLostAgent ? LOST_AGENT : null);
    if (fault === this.#reported || !(fault || this.#streamTurns.hasTurns || this.#sessions.get(MAIN)?.isWhole))
      return [];
    this.#reported = fault;
    const end: HostEvent = { type: "end", fault };
    return this.#answer ? [{ type: "answer", agent: MAIN, text: JSON.stringify(this.#answer) }, end] : [end];
  }

  #readStream(line: Fields): HostEvent[] | null {
    switch (line.type) {
      case "usage": {
        this.#streamTurns.noteUsage();
        const tokens = parseAnthropicTokens(fields(line.usage));
        this.#isCounted &&= tokens.input > 0;
        return [{ type: "usage", id: String(++this.#replies), tokens }];
      }
      case "end": {
        this.#answer = line.structuredOutput;
        // `cancelled` means that nobody was there to approve a call. Grok exits 0 all the same.
        const message = "Grok Build cancelled the run before the model had answered.";
        if (!this.#hasFailed) this.#end = { fault: line.stopReason === "cancelled" ? { kind: "host", message } : null };
        return this.#readTotal(line);
      }
      case "error":
        this.#hasFailed = true;
        this.#end = { fault: this.#cause ?? parseFault(text(line.message)) };
        return this.#readTotal(line);
      default:
        return IGNORED.test(text(line.type)) ? [] : this.#streamTurns.read(line);
    }
  }

  #readTotal(line: Fields): HostEvent[] {
    if (line.usage_is_incomplete === true || !this.#isCounted) return [];
    return [
      { type: "total", tokens: parseAnthropicTokens(fields(line.usage)), cost: count(line.total_cost_usd) || null },
    ];
  }

  #readRetry({ update, _meta }: Fields): HostEvent[] | null {
    const { sessionUpdate, type, reason, message } = fields(update);
    if (!text(sessionUpdate)) return null;
    if (sessionUpdate !== "retry_state") return [];
    const fault = parseFault(text(reason ?? message));
    if (type === "retrying") {
      // An error that Grok retries may be temporary, so it counts as the provider's.
      const kind = fault.kind === "request" ? "provider" : fault.kind;
      return [{ type: "notice", fault: { ...fault, kind }, at: time(fields(_meta).agentTimestampMs) }];
    }
    this.#cause = fault;
    if (this.#hasFailed) this.#end = { fault };
    return [];
  }
}

/** xAI answers a spent quota with 429 or 403, so only the wording shows it. */
const QUOTA_SPENT =
  /usage.exhausted|spending.limit|r[au]n out of credits|used all available credits|free Grok Build usage limit|insufficient_quota|exceeded your current quota/i;

const WORDINGS: FaultWordings = [
  [/not signed in|grok login|unauthorized|authentication/i, "auth"],
  [/rate.limit|\b429\b/i, "rate-limit"],
  [/overloaded|reqwest|transport|connect|stream|timed? ?out|empty response|server error/i, "provider"],
];

/** Grok gives the status only in the message's text, if at all. */
function parseFault(said: string): Fault {
  const message = said.replace(/^Internal error: /, "").replace(/(\\n|\s)+/g, " ");
  if (QUOTA_SPENT.test(message)) return { kind: "quota", message };
  const status = /(?:\(status |\w \((?=\d{3}\) from)|"http_status": )(\d{3})\b/.exec(message)?.[1];
  if (status && Number(status) >= 400) return { kind: classifyStatus(Number(status)), message };
  return { kind: findFaultKind(WORDINGS, message) ?? "request", message };
}
