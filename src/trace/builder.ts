// Builds a trace from a host's lines as they arrive. Early stop uses it during a run, and scoring uses it afterwards.
import { type Fault, type HostEvent, MAIN, STDERR, STREAM, sumTokens, type Tokens } from "../model/event.ts";
import { type Fields, isFields, parseJson } from "../util/json.ts";
import type { Call, Injection, Trace, Turn } from "./trace.ts";

/** A host's reader, which may keep state. It returns one line's events, or null for a kind of line it does not know. */
export type LineReader = (line: Fields, source: string) => HostEvent[] | null;

/** A turn that is being built. */
interface TurnDraft {
  turn: Turn;
  replyId: string;
  isReplyComplete: boolean;
  /** Whether the agent's next turn has begun. This one is then over, whatever the host says of it later. */
  isSuperseded: boolean;
  /** The time of the turn's latest event. */
  latest: number;
}

/** The lines of each source must be pushed in order, but sources may be interleaved in any way. */
export class TraceBuilder {
  readonly #read: LineReader;
  readonly #drafts = new Map<string, TurnDraft[]>();
  readonly #calls = new Map<string, { call: Call; draft: TurnDraft }>();
  readonly #injections: Injection[] = [];
  readonly #exits = new Map<string, boolean>();
  readonly #usage = new Map<string, Tokens>();
  /** The ids of replies for which the provider sent no usage. A host's total leaves them out too. */
  readonly #uncounted = new Set<string>();
  readonly #notices: { fault: Fault; at: number | null; replies: number }[] = [];
  #total: { tokens: Tokens | null; cost: number | null } | null = null;
  #model: string | null = null;
  #end: Trace["end"] = null;
  #retryAfter: number | null = null;
  #replies = 0;
  #unknownLines = 0;
  #strayResults = 0;
  #hasUnseen = false;

  constructor(read: LineReader) {
    this.#read = read;
  }

  /** Returns whether the line changed the trace. */
  push(line: string, source: string = STREAM): boolean {
    if (line.trim() === "") return false;
    const value = parseJson(line);
    const events = isFields(value) ? this.#read(value, source) : null;
    if (events === null && source !== STDERR) this.#unknownLines++;
    for (const event of events ?? []) this.#apply(event);
    return Boolean(events?.length);
  }

  trace(): Trace {
    const drafts = [...this.#drafts.values()].flat();
    const turns = drafts.map((draft) => draft.turn).sort((a, b) => a.startedAt - b.startedAt);
    const notice = this.#notices.at(-1);
    const answered =
      notice && (notice.at === null ? this.#replies > notice.replies : drafts.some((d) => d.latest > (notice.at ?? 0)));
    const total = this.#total?.tokens ?? null;
    const isSummed = total !== null || (this.#end !== null && this.#usage.size >= Math.max(1, turns.length));
    return {
      turns,
      injections: this.#injections,
      model: this.#model,
      tokens: total ?? sumTokens([...this.#usage.values()]),
      tokensComplete: isSummed && [...this.#uncounted].every((id) => this.#usage.has(id)),
      cost: this.#total?.cost ?? null,
      notices: this.#notices.map(({ fault }) => fault),
      unansweredNotice: notice && !answered ? notice.fault : null,
      retryAfter: this.#retryAfter,
      end: this.#end,
      unknownLines: this.#unknownLines,
      strayResults: this.#strayResults,
      hasUnseen: this.#hasUnseen,
    };
  }

  #apply(event: HostEvent): void {
    const current = "agent" in event ? this.#drafts.get(event.agent)?.at(-1) : undefined;
    switch (event.type) {
      case "reply":
        if (current?.replyId === event.id) updateEnd(current, event.at);
        else this.#beginTurn(event, current);
        break;
      case "text":
        if (current && !current.turn.structured) current.turn.text += event.text;
        break;
      case "answer":
        if (current) Object.assign(current.turn, { text: event.text, structured: true });
        break;
      case "call":
        this.#addCall(event, current);
        break;
      case "result":
        this.#addResult(event);
        break;
      case "exit":
        this.#exits.set(event.id, event.ok);
        this.#applyExit(event.id);
        break;
      case "reply-end":
        if (current && !current.isReplyComplete) updateEnd(Object.assign(current, { isReplyComplete: true }), event.at);
        break;
      case "reply-awaited":
        if (current) current.turn.awaited = event.awaited;
        break;
      case "reply-dropped":
        if (current && !current.isReplyComplete) current.turn.dropped = true;
        break;
      case "injection":
        this.#injections.push({ agent: event.agent, skill: event.skill, body: event.body });
        break;
      case "model":
        this.#model = event.name;
        break;
      case "usage":
        // A host writes zeros where the provider sent no usage, and no real request is empty.
        if (event.tokens.input > 0) this.#usage.set(event.id, event.tokens);
        else this.#uncounted.add(event.id);
        break;
      case "total":
        this.#total = event.tokens?.input ? event : null;
        break;
      case "notice":
        this.#notices.push({ fault: event.fault, at: event.at, replies: this.#replies });
        break;
      case "retry-after":
        this.#retryAfter = event.seconds;
        break;
      case "unseen":
        this.#hasUnseen = true;
        break;
      case "resumed":
        this.#end = null;
        this.#total = null;
        break;
      case "end":
        this.#end = { fault: event.fault, exitCode: event.exitCode };
        if (!event.fault) this.#apply({ type: "reply-end", agent: MAIN, at: null });
        break;
    }
  }

  #beginTurn({ agent, id, at }: Extract<HostEvent, { type: "reply" }>, previous: TurnDraft | undefined): void {
    if (previous) {
      previous.turn.endedAt = previous.latest;
      previous.isSuperseded = true;
    }
    const drafts = this.#drafts.get(agent) ?? [];
    const startedAt = at ?? previous?.latest ?? 0;
    const number = drafts.length + 1;
    const turn: Turn = { agent, number, startedAt, endedAt: null, dropped: false, awaited: false, text: "", calls: [] };
    this.#drafts.set(agent, [
      ...drafts,
      { turn, replyId: id, isReplyComplete: false, isSuperseded: false, latest: startedAt },
    ]);
    this.#replies++;
  }

  #addCall(event: Extract<HostEvent, { type: "call" }>, current: TurnDraft | undefined): void {
    const { id, tool, input, action, at, nested = false } = event;
    const began = nested && at !== null ? this.#drafts.get(event.agent)?.findLast((d) => d.turn.startedAt <= at) : null;
    const draft = began ?? current;
    if (!draft || this.#calls.get(id)?.draft === draft) return;
    const call: Call = { id, tool, input, action, nested, outcome: null, output: "", endedAt: null };
    draft.turn.calls.push(call);
    this.#calls.set(id, { call, draft });
    if (!nested) updateEnd(draft, at);
  }

  #addResult({ id, outcome, output, at, background }: Extract<HostEvent, { type: "result" }>): void {
    const { call, draft } = this.#calls.get(id) ?? {};
    if (!call || !draft) {
      this.#strayResults++;
      return;
    }
    call.outcome = outcome;
    call.output += call.output && output ? `\n${output}` : output;
    call.endedAt = at ?? draft.latest;
    // A script's command may outlive its turn.
    if (!call.nested) updateEnd(draft, at);
    if (background) call.background = true;
    this.#applyExit(id);
  }

  /** A background command's exit may be reported before its result, or after. */
  #applyExit(id: string): void {
    const [call, ok] = [this.#calls.get(id)?.call, this.#exits.get(id)];
    if (call?.background && ok !== undefined) Object.assign(call, { background: false, outcome: ok ? "ok" : "failed" });
  }
}

function updateEnd(draft: TurnDraft, at: number | null): void {
  if (draft.isSuperseded) return;
  draft.latest = Math.max(draft.latest, at ?? 0);
  const over = draft.isReplyComplete && draft.turn.calls.every((call) => call.nested || call.outcome !== null);
  draft.turn.endedAt = over ? draft.latest : null;
}
