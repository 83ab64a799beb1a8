// Tells the conversations of one run apart, and finds what each request adds to its own. The first is the main
// agent's, and the others are sub-agents'.
import { MAIN } from "../model/event.ts";
import type { RequestItem, WireCall, WireRequest } from "./format.ts";
import type { CallResult, NewPart } from "./log.ts";

interface Conversation {
  agent: string;
  /** The host's own id for the conversation, if its requests carry one. */
  thread: string | null;
  /** The user's messages in its first request. */
  opening: string[];
  tools: string;
  /** How often each message and result has stood in one of its requests. */
  counts: Map<string, number>;
  systemLines: Set<string>;
  /** The calls of its last response, until a request follows. */
  open: WireCall[];
  isAwaitingResponse: boolean;
  /** Whether the host has made a side request since the last response. */
  hasHadSideRequest: boolean;
}

export interface ConversationRules {
  /** Whether the run has no tools. */
  bare: boolean;
  mayStartAgent(call: WireCall): boolean;
}

export class Conversations {
  readonly #rules: ConversationRules;
  readonly #all: Conversation[] = [];
  #lastAnswered: Conversation | undefined;

  constructor(rules: ConversationRules) {
    this.#rules = rules;
  }

  add(request: WireRequest, thread: string | null): NewPart {
    const continued = request.continues && this.#findContinued(request, thread);
    if (!continued && this.#isSideRequest(request)) return this.#addSideRequest(request);
    const conversation = continued ?? this.#find(request, thread) ?? this.#begin(request, thread);
    const tools = continued && request.tools.length === 0 ? continued.tools : request.tools.join();
    const part = { ...(tools !== conversation.tools && { tools: request.tools }), ...takeNew(conversation, request) };
    Object.assign(conversation, { tools, open: [], isAwaitingResponse: true, hasHadSideRequest: false });
    return { agent: conversation.agent, ...part };
  }

  noteResponse(agent: string, calls: WireCall[]): void {
    const conversation = this.#all.find((one) => one.agent === agent);
    if (conversation) Object.assign(conversation, { open: calls, isAwaitingResponse: false });
    this.#lastAnswered = conversation ?? this.#lastAnswered;
  }

  /**
   * A host asks for titles, summaries and routing with no tools, or with one tool that it forces. A bare run never has
   * tools, so there the signs are a forced tool, or a request for JSON that does not stream.
   */
  #isSideRequest({ tools, forcesTool, wantsJson, streams }: WireRequest): boolean {
    if (this.#rules.bare) return forcesTool || (wantsJson && !streams);
    return tools.length === 0 || (tools.length === 1 && forcesTool);
  }

  /** A request for a summary may be the only one that holds the results of an agent's last calls. */
  #addSideRequest(request: WireRequest): NewPart {
    for (const one of this.#all) one.hasHadSideRequest = true;
    const conversation = this.#all.find((one) => answersCalls(request, one));
    if (!conversation) return { agent: null, side: true, texts: [], results: [] };
    conversation.open = [];
    const items = request.items.filter(({ kind }) => kind === "result");
    return { agent: conversation.agent, side: true, ...takeNew(conversation, { ...request, items }) };
  }

  /** Finds the conversation of a request that does not repeat it. One that answers no call follows the last response. */
  #findContinued(request: WireRequest, thread: string | null): Conversation | undefined {
    if (thread !== null) return this.#find(request, thread);
    return this.#all.find((one) => answersCalls(request, one)) ?? this.#lastAnswered;
  }

  #find(request: WireRequest, thread: string | null): Conversation | undefined {
    if (thread !== null) return this.#all.find((one) => one.thread === thread);
    const messages = listMessages(request);
    const said = new Set(messages);
    const idle = this.#all.filter(({ isAwaitingResponse }) => !isAwaitingResponse);
    // The newest comes first, because a sub-agent that was forked from another holds the opening of both.
    const continued = idle.filter(({ opening }) => opening.every((text) => said.has(text))).reverse();
    // A forked sub-agent's first request leaves its parent's calls unanswered, and adds a task of its own.
    const isFork = (one: Conversation): boolean =>
      one.open.some(this.#rules.mayStartAgent) &&
      !hasNewResult(request, one) &&
      messages.some((text) => !one.counts.has(text));
    return (
      continued.find((one) => answersCalls(request, one)) ??
      idle.find((one) => answersCalls(request, one) && one.tools === request.tools.join()) ??
      continued.find((one) => !isFork(one)) ??
      idle.find((one) => this.#isCompacted(one, request))
    );
  }

  /** After a compaction, the main agent's request has a summary in place of all that it held before. */
  #isCompacted({ agent, tools, open, hasHadSideRequest }: Conversation, request: WireRequest): boolean {
    if (agent !== MAIN || tools !== request.tools.join()) return false;
    return open.length === 0 || (hasHadSideRequest && !open.some(this.#rules.mayStartAgent));
  }

  #begin(request: WireRequest, thread: string | null): Conversation {
    const conversation: Conversation = {
      agent: this.#all.length === 0 ? MAIN : `sub-agent ${this.#all.length}`,
      thread,
      opening: listMessages(request),
      tools: "",
      counts: new Map(),
      systemLines: new Set(),
      open: [],
      isAwaitingResponse: false,
      hasHadSideRequest: false,
    };
    this.#all.push(conversation);
    return conversation;
  }
}

function listMessages({ items }: WireRequest): string[] {
  return items.flatMap((item) => (item.kind === "text" && item.role === "user" ? [item.text] : []));
}

function answersCalls({ items }: WireRequest, { open }: Conversation): boolean {
  return open.some(({ id }) => id !== "" && items.some((item) => item.kind === "result" && item.id === id));
}

function hasNewResult({ items }: WireRequest, { counts }: Conversation): boolean {
  return items.some((item) => item.kind === "result" && !counts.has(buildKey(item)));
}

const buildKey = (item: Exclude<RequestItem, { kind: "call" }>): string =>
  item.kind === "text" ? item.text : `${item.id}\0${item.output}`;

/**
 * Returns the items of a request that are new to its conversation. Equal items are counted, since two calls may get the
 * same result.
 */
function takeNew(conversation: Conversation, { items, continues }: WireRequest): Pick<NewPart, "texts" | "results"> {
  const { counts, systemLines } = conversation;
  const texts: string[] = [];
  const results: CallResult[] = [];
  const inRequest = new Map<string, number>(continues && counts);
  const newLines: string[] = [];
  for (const item of items) {
    if (item.kind === "call") continue;
    // A system prompt may change a little in every request, so only its new lines are kept.
    if (item.kind === "text" && item.role === "system") {
      const lines = item.text.split("\n").filter((line) => !systemLines.has(line));
      if (lines.length > 0) texts.push(lines.join("\n"));
      for (const line of lines) newLines.push(line);
      continue;
    }
    const key = buildKey(item);
    const count = (inRequest.get(key) ?? 0) + 1;
    inRequest.set(key, count);
    if (count <= (counts.get(key) ?? 0)) continue;
    counts.set(key, count);
    if (item.kind === "text") texts.push(item.text);
    else {
      const { kind, ...result } = item;
      results.push(result);
    }
  }
  for (const line of newLines) systemLines.add(line);
  return { texts, results };
}
