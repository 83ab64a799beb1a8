// Reads a run's model traffic as the gateway passes it on, and turns it into the entries of the wire's evidence.
import { type HeldRequest, type ResponseWatcher, type TransportFailure, UNWATCHED } from "../gateway/session-spec.ts";
import type { WireTraits } from "../hosts/wire-traits.ts";
import { type Fault, MAIN } from "../model/event.ts";
import type { Job } from "../model/job.ts";
import { isFields, parseJson } from "../util/json.ts";
import { countImages } from "../wire/content.ts";
import { Conversations } from "../wire/conversations.ts";
import type { WireFormat, WireRequest } from "../wire/format.ts";
import { findFormat } from "../wire/formats.ts";
import type { RequestEntry, ResponseEntry, WireEntry } from "../wire/log.ts";
import { ResponseParser } from "../wire/response.ts";

/** A request to a model that has been recorded, and waits for the decision whether to forward it. */
export interface RecordedRequest {
  /** When it arrived. No two of a run's requests and responses have the same time. */
  at: number;
  /** Notes that the request is forwarded. `onRecorded` is called once its response is in the evidence. */
  forward(onRecorded: () => void): ResponseWatcher;
}

export class WireRecorder {
  readonly #traits: WireTraits;
  readonly #isBare: boolean;
  readonly #write: (entry: WireEntry) => void;
  readonly #conversations: Conversations;
  /** The time at which each request that awaits its response was forwarded, by the request's number. */
  readonly #forwardedAt = new Map<number, number>();
  #requests = 0;
  #hasUnparsed = false;
  /** Whether the latest entry of an agent's conversation is the main agent's answer. */
  #hasJustAnswered = false;
  /** The number of the main agent's latest request. */
  #lastOfMain = 0;
  #time = 0;

  constructor(traits: WireTraits, { bare, mcp }: Pick<Job, "bare" | "mcp">, write: (entry: WireEntry) => void) {
    this.#traits = traits;
    this.#isBare = bare;
    this.#write = write;
    const servers = Object.keys(mcp);
    this.#conversations = new Conversations({
      bare,
      mayStartAgent: (call) => ["delegate", "skill", "script"].includes(traits.parseAction(call, servers).kind),
    });
  }

  get hasParsed(): boolean {
    return this.#requests > 0;
  }

  /** Whether the main agent's last response made no call, and no agent has asked for more since. */
  get hasJustAnswered(): boolean {
    return this.#hasJustAnswered;
  }

  /** Whether a response to the main agent is under way. */
  get isAnsweringMain(): boolean {
    return this.#forwardedAt.has(this.#lastOfMain);
  }

  /** How many seconds the oldest request that has no response has waited. Null if the wire could not be read. */
  get waitedSeconds(): number | null {
    return this.hasParsed ? (Date.now() - Math.min(Date.now(), ...this.#forwardedAt.values())) / 1000 : null;
  }

  /** Records a POST. Returns null for one that asks no model, such as one that counts tokens. */
  record({ url, headers, body }: HeldRequest): RecordedRequest | null {
    const format = findFormat(url.pathname);
    const value = format && parseJson(body.toString());
    if (!format || !isFields(value)) return this.hasParsed ? null : this.#recordUnparsed();
    const parsed = format.parseRequest(value, url.pathname);
    // A request for a summary has its tools removed, which makes it a side request. The summary is then not taken for
    // the agent's answer.
    const request = this.#asksForSummary(parsed) ? { ...parsed, tools: [], continues: undefined } : parsed;
    const part = this.#conversations.add(request, this.#traits.findThread?.(headers, value) ?? null);
    const [number, at] = [++this.#requests, this.tick()];
    const entry: RequestEntry = { type: "request", number, at, format: format.name, model: request.model, ...part };
    const images = this.#isBare ? countImages(value) : 0;
    this.#write(images > 0 ? { ...entry, images } : entry);
    const { agent, side } = part;
    if (!side) this.#hasJustAnswered = false;
    if (!side && agent === MAIN) this.#lastOfMain = number;
    return { at, forward: (onRecorded) => this.#watchResponse({ number, agent, side }, format, onRecorded) };
  }

  #asksForSummary({ items }: WireRequest): boolean {
    const last = items.findLast((item) => item.kind !== "text" || item.role === "user");
    return this.hasParsed && last?.kind === "text" && this.#traits.summaryPrompt?.test(last.text) === true;
  }

  /**
   * Records a request in a format that we cannot read, such as Bedrock's. It still marks the end of a turn, so it is
   * held like any other.
   */
  #recordUnparsed(): RecordedRequest {
    if (!this.#hasUnparsed) this.#write({ type: "unparsed" });
    this.#hasUnparsed = true;
    return { at: this.tick(), forward: () => UNWATCHED };
  }

  #watchResponse(
    { number, agent, side }: Pick<RequestEntry, "number" | "agent" | "side">,
    format: WireFormat,
    onRecorded: () => void,
  ): ResponseWatcher {
    this.#write({ type: "forwarded", number });
    this.#forwardedAt.set(number, Date.now());
    const parser = new ResponseParser(format);
    let status: number | null = null;
    const finish = (failure: TransportFailure | null): void => {
      if (!this.#forwardedAt.delete(number)) return;
      const response = { ...parser.read(), ...(failure && !parser.isOver && describeFailure(failure)) };
      if (agent !== null && !side) this.#conversations.noteResponse(agent, response.calls);
      if (agent === MAIN && !side)
        this.#hasJustAnswered =
          response.ending === "complete" && response.calls.every(({ name }) => name === this.#traits.answerTool);
      this.#write({ type: "response", number, at: this.tick(), status, ...response });
      onRecorded();
    };
    return {
      onHead(code, headers) {
        status = code;
        parser.head(code, headers);
      },
      onData(chunk) {
        parser.push(chunk);
        // A host acts on a stream's last event at once, so its next request can come before the connection's end.
        if (parser.isOver) finish(null);
      },
      onEnd: finish,
    };
  }

  /** Returns the time, later than any that was returned before. */
  tick(): number {
    this.#time = Math.max(Date.now(), this.#time + 1);
    return this.#time;
  }
}

function describeFailure({ kind, message }: TransportFailure): Pick<ResponseEntry, "ending" | "fault"> {
  if (kind === "abandoned") return { ending: "abandoned", fault: null };
  // Another try would meet the same certificate, and would pay again for as large a response.
  const fault: Fault = { kind: kind === "certificate" || kind === "too-large" ? "request" : "provider", message };
  return { ending: "failed", fault };
}
