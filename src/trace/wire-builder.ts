// Builds a trace from a run's model traffic. A response is a turn, and the agent's next request ends that turn and
// holds the results of its calls.
import { type Action, type CallOutcome, type Fault, MAIN, sumTokens, type Tokens } from "../model/event.ts";
import type { WireCall } from "../wire/format.ts";
import type { CallResult, RequestEntry, ResponseEntry, WireEntry } from "../wire/log.ts";
import type { AddedText, Call, Trace, Turn } from "./trace.ts";

/** What a trace needs to know of the host. */
export interface HostRules {
  parseAction(call: WireCall): Action;
  parseOutcome(result: { output: string; isError: boolean }, action: Action): CallOutcome;
  answerTool: string | undefined;
  /** Removes the host's listing of skills, whose descriptions may be taken from their bodies. A form feed ends a message. */
  removeListing(text: string): string;
}

interface AgentState {
  turns: Turn[];
  /** What went wrong with its last response, if anything did. */
  fault: Fault | null;
}

const EMPTY_REPLY: Fault = { kind: "provider", message: "The provider's response was empty." };

export class WireTraceBuilder {
  readonly #rules: HostRules;
  readonly #agents = new Map<string, AgentState>();
  readonly #requests = new Map<number, Pick<RequestEntry, "agent" | "side" | "at" | "model">>();
  readonly #pending = new Set<number>();
  readonly #addedTexts: AddedText[] = [];
  readonly #notices: Fault[] = [];
  readonly #tokensByModel = new Map<string, Tokens>();
  readonly #mainModels = new Set<string>();
  /** The calls that a request has answered. A host's own account may answer others. */
  readonly #answered = new WeakSet<Call>();
  #retryAfter: number | null = null;
  #isUsageMissing = false;
  #hasUnparsed = false;

  constructor(rules: HostRules) {
    this.#rules = rules;
  }

  /** Whether any agent's request has been read. */
  get hasRequests(): boolean {
    return this.#agents.size > 0;
  }

  get hasUnparsed(): boolean {
    return this.#hasUnparsed;
  }

  push(entry: WireEntry): void {
    if (entry.type === "request") this.#addRequest(entry);
    else if (entry.type === "forwarded") this.#pending.add(entry.number);
    else if (entry.type === "response") this.#addResponse(entry);
    else this.#hasUnparsed = true;
  }

  /** The wire does not show that a host has ended, so `end` is null. */
  trace(): Trace {
    const agents = [...this.#agents.values()];
    const asked = [...this.#requests.values()].find(({ side }) => !side)?.model;
    // A sub-agent may get over a request that is too large by a compaction, after which it looks like another agent.
    const lostAgent = agents.slice(1).find(({ fault }) => fault && !["request", "output-cap"].includes(fault.kind));
    return {
      evidence: "wire",
      turns: agents.flatMap(({ turns }) => turns).sort((a, b) => a.startedAt - b.startedAt),
      injections: [],
      addedTexts: this.#addedTexts,
      model: [...this.#mainModels].sort().join(", ") || asked || null,
      tokens: sumTokens([...this.#tokensByModel.values()]),
      tokensByModel: Object.fromEntries(this.#tokensByModel),
      pendingRequests: this.#pending.size,
      tokensComplete: !this.#isUsageMissing && this.#pending.size === 0,
      cost: null,
      notices: this.#notices,
      unansweredNotice: agents[0]?.fault ?? lostAgent?.fault ?? null,
      retryAfter: this.#retryAfter,
      end: null,
      unknownLines: 0,
      strayResults: 0,
      hasUnseen: false,
    };
  }

  #addRequest({ number, agent, side, at, model, texts, results }: RequestEntry): void {
    this.#requests.set(number, { agent, side, at, model });
    if (agent === null) return;
    const state = this.#agents.get(agent) ?? { turns: [], fault: null };
    this.#agents.set(agent, state);
    // A host may make up a call, as for a file that the prompt attaches. Its result is then text like any other.
    const unasked = results.filter((result) => !this.#addResult(state.turns, result, at));
    const last = state.turns.at(-1);
    if (last && last.endedAt === null) {
      last.endedAt = at;
      last.dropped = !last.structured && !last.calls.some((call) => this.#answered.has(call));
    }
    const text = this.#rules.removeListing([...texts, ...unasked.map(({ output }) => output)].join("\f"));
    if (text !== "") this.#addedTexts.push({ agent, text, after: last ?? buildOpening(agent, at) });
  }

  #addResult(turns: readonly Turn[], { id, name, output, isError }: CallResult, at: number): boolean {
    const open = turns.at(-1)?.calls.filter((call) => !call.nested && !this.#answered.has(call)) ?? [];
    const hasId = (call: Call): boolean => !call.nested && id !== "" && call.id === id;
    // Where the provider gives no id, the host makes one up or gives none. The results then come in the calls' order.
    const call =
      open.find(hasId) ??
      turns.flatMap(({ calls }) => calls).findLast(hasId) ??
      open.find((one) => one.id === "" && (name === undefined || one.tool === name));
    if (!call) return false;
    call.output += call.output && output ? `\n${output}` : output;
    if (this.#answered.has(call)) return true;
    this.#answered.add(call);
    call.outcome = this.#rules.parseOutcome({ output, isError: isError === true }, call.action);
    call.endedAt = at;
    return true;
  }

  #addResponse(response: ResponseEntry): void {
    const { number, ending, text, calls, retryAfter } = response;
    const request = this.#requests.get(number);
    if (!request) return;
    this.#pending.delete(number);
    const model = response.model || request.model;
    this.#addUsage(model, response);
    const { agent, side } = request;
    const state = agent === null || side ? undefined : this.#agents.get(agent);
    if (agent === null || !state) return;

    // An empty response is normal after an agent has done its work. It is a fault only if the agent has said and done
    // nothing.
    const isEmpty = ending === "complete" && text.trim() === "" && calls.length === 0;
    const isUnanswered = isEmpty && state.turns.every((turn) => turn.calls.length === 0 && turn.text === "");
    if (ending !== "abandoned") state.fault = isUnanswered ? EMPTY_REPLY : response.fault;
    if (ending !== "abandoned" && state.fault) this.#notices.push(state.fault);
    if (retryAfter !== null) this.#retryAfter = retryAfter;
    // A host runs calls while their response still streams, so those of a broken response may have run.
    const isBroken = ending === "failed" || ending === "abandoned" || isUnanswered;
    if (isBroken && calls.length === 0) return;
    if (agent === MAIN) this.#mainModels.add(model);
    state.turns.push(this.#buildTurn(agent, state.turns.length + 1, request.at, response));
  }

  #addUsage(model: string, { tokens, status, ending }: ResponseEntry): void {
    const before = this.#tokensByModel.get(model);
    if (tokens) this.#tokensByModel.set(model, sumTokens(before ? [before, tokens] : [tokens]) ?? tokens);
    // A request that the provider turned down, or never got, used nothing.
    const wasTurnedDown = ending !== "abandoned" && (status === null || status >= 300);
    if (!wasTurnedDown && (!tokens || ending === "failed" || ending === "abandoned")) this.#isUsageMissing = true;
  }

  #buildTurn(agent: string, number: number, startedAt: number, { at, text, calls }: ResponseEntry): Turn {
    const answer = calls.findLast(({ name }) => name === this.#rules.answerTool);
    const toCall = (call: WireCall): Call => ({
      id: call.id,
      tool: call.name,
      input: call.input,
      action: this.#rules.parseAction(call),
      nested: false,
      outcome: null,
      output: "",
      endedAt: null,
    });
    const made = calls.filter(({ name }) => name !== this.#rules.answerTool).map(toCall);
    const said = answer ? { text: JSON.stringify(answer.input), structured: true } : { text };
    const endedAt = made.length > 0 ? null : at;
    return { agent, number, startedAt, endedAt, dropped: false, awaited: false, ...said, calls: made };
  }
}

/** A sub-agent's first request comes before its first turn, but after what its parent had done by then. */
function buildOpening(agent: string, at: number): Turn | null {
  if (agent === MAIN) return null;
  return { agent, number: 0, startedAt: at, endedAt: at, dropped: false, awaited: false, text: "", calls: [] };
}
