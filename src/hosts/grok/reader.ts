import { type Fault, type FaultKind, type HostEvent, MAIN, STDERR, STREAM, type Tokens } from "../../model/event.ts";
import type { LineReader } from "../../trace/builder.ts";
import { count, type Fields, fields, text, time } from "../../util/json.ts";
import { faultOfStatus } from "../faults.ts";
import { agentOf } from "./history.ts";
import { PlainStream } from "./plain.ts";
import { Session } from "./session.ts";

/** xAI answers a spent quota with 429 or 403, so only the words tell. */
const SPENT =
  /usage.exhausted|spending.limit|r[au]n out of credits|used all available credits|free Grok Build usage limit|insufficient_quota|exceeded your current quota/i;

const WORDINGS: [RegExp, FaultKind][] = [
  [/not signed in|grok login|unauthorized|authentication/i, "auth"],
  [/rate.limit|\b429\b/i, "rate-limit"],
  [/overloaded|reqwest|transport|connect|stream|timed? ?out|empty response|server error/i, "provider"],
];

/** The status is only in the message's text, if at all. */
function faultOf(said: string): Fault {
  const message = said.replace(/^Internal error: /, "").replace(/(\\n|\s)+/g, " ");
  if (SPENT.test(message)) return { kind: "quota", message };
  const status = /(?:\(status |\w \((?=\d{3}\) from)|"http_status": )(\d{3})\b/.exec(message)?.[1];
  if (status && Number(status) >= 400) return { kind: faultOfStatus(Number(status)), message };
  return { kind: WORDINGS.find(([wording]) => wording.test(message))?.[1] ?? "request", message };
}

const IGNORED =
  /^(available_commands|thought|plan|max_turns_reached|image_compressed|auto_(compact|continue)_\w+|memory_\w+)$/;
const IDLE_PHASE = /"type":"phase_changed","phase":"(?!waiting_for_model")/;
const REPEATED = /^\{"type":"(available_commands|thought|text|tool_call|tool_call_update)"/;

/** The main agent goes on without it, but what the sub-agent would have loaded must not count as missed. */
const LOST_AGENT: Fault = { kind: "provider", message: "A sub-agent gave up, since its request to the model failed." };

/** What the history also holds is dropped: here a secret may be split over chunks, or spelled as a list of bytes. */
export function condense(line: string, source: string): string | null {
  if (source === STREAM) return REPEATED.test(line) ? null : line;
  if (source.endsWith("/updates.jsonl")) return line.includes('"sessionUpdate":"retry_state"') ? line : null;
  return source.endsWith("/events.jsonl") && IDLE_PHASE.test(line) ? null : line;
}

/**
 * The stream has no times, mixes sub-agents in unmarked, and is silent about retries. So it gives usage and the end,
 * and all else comes from the session folders, one for each agent.
 */
export function reader(): LineReader {
  const run = new Run();
  return (line, source) => {
    const events = source === STDERR ? null : run.read(line, source);
    return events && [...events, ...run.end()];
  };
}

class Run {
  readonly #sessions = new Map<string, Session>();
  readonly #plain = new PlainStream();
  #replies = 0;
  #isCounted = true;
  /** As the stream tells it. */
  #end: { fault: Fault | null } | null = null;
  #reported: Fault | null | undefined;
  #answer: unknown = null;
  #hasFailed = false;
  /** The fault at which Grok gave up. The stream's account of a 429 leaves the status out. */
  #cause: Fault | null = null;

  read(line: Fields, source: string): HostEvent[] | null {
    if (source === STREAM) return this.#stream(line);
    if (source.endsWith("/updates.jsonl")) return this.#retry(fields(line.params));
    const agent = agentOf(source);
    const session = this.#sessions.get(agent) ?? new Session(agent);
    this.#sessions.set(agent, session);
    return source.endsWith("/events.jsonl") ? session.readTimeline(line) : session.readHistory(line);
  }

  /** A normal end waits for the last turn, so that a session that we could read only in part never looks finished. */
  end(): HostEvent[] {
    if (!this.#end) return [];
    const hasLostAgent = [...this.#sessions].some(([agent, session]) => agent !== MAIN && session.hasFailed);
    const fault = this.#end.fault ?? (hasLostAgent ? LOST_AGENT : null);
    if (fault === this.#reported || !(fault || this.#plain.hasTurns || this.#sessions.get(MAIN)?.isWhole)) return [];
    this.#reported = fault;
    const answer: HostEvent[] = this.#answer
      ? [{ type: "answer", agent: MAIN, text: JSON.stringify(this.#answer) }]
      : [];
    return [...answer, { type: "end", fault }];
  }

  #stream(line: Fields): HostEvent[] | null {
    switch (line.type) {
      case "usage": {
        this.#plain.usage();
        const tokens = tokensOf(fields(line.usage));
        this.#isCounted &&= tokens.input > 0;
        return [{ type: "usage", id: String(++this.#replies), tokens }];
      }
      case "end": {
        this.#answer = line.structuredOutput;
        // `cancelled` is a call that nobody was there to approve. It exits 0 all the same.
        const message = "Grok Build cancelled the run before the model had answered.";
        if (!this.#hasFailed) this.#end = { fault: line.stopReason === "cancelled" ? { kind: "host", message } : null };
        return this.#total(line);
      }
      case "error":
        this.#hasFailed = true;
        this.#end = { fault: this.#cause ?? faultOf(text(line.message)) };
        return this.#total(line);
      default:
        return IGNORED.test(text(line.type)) ? [] : this.#plain.read(line);
    }
  }

  #total(line: Fields): HostEvent[] {
    if (line.usage_is_incomplete === true || !this.#isCounted) return [];
    return [{ type: "total", tokens: tokensOf(fields(line.usage)), cost: count(line.total_cost_usd) || null }];
  }

  #retry({ update, _meta }: Fields): HostEvent[] | null {
    const { sessionUpdate, type, reason, message } = fields(update);
    if (!text(sessionUpdate)) return null;
    if (sessionUpdate !== "retry_state") return [];
    const fault = faultOf(text(reason ?? message));
    if (type === "retrying") {
      // Whatever Grok tries again may pass.
      const kind = fault.kind === "request" ? "provider" : fault.kind;
      return [{ type: "notice", fault: { ...fault, kind }, at: time(fields(_meta).agentTimestampMs) }];
    }
    this.#cause = fault;
    if (this.#hasFailed) this.#end = { fault };
    return [];
  }
}

/** Grok's input count leaves the cache out. */
export function tokensOf(usage: Fields): Tokens {
  const [cached, cacheWrite] = [
    count(usage.cache_read_input_tokens) ?? 0,
    count(usage.cache_creation_input_tokens) ?? 0,
  ];
  const input = (count(usage.input_tokens) ?? 0) + cached + cacheWrite;
  return { input, cached, cacheWrite, output: count(usage.output_tokens) ?? 0 };
}
