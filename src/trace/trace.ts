// A trace is what happened in an attempt, in host-neutral form: each agent's turns and calls, the usage and any faults.

import type { ConversationLog } from "../model/conversation.ts";
import { type Action, type CallOutcome, type Fault, MAIN, type Tokens } from "../model/event.ts";
import type { Look } from "../model/job.ts";
import type { MockLog } from "../model/mocks.ts";
import { keepLastBy } from "../util/lists.ts";

/** One tool call, with its result. */
export interface Call {
  id: string;
  tool: string;
  input: unknown;
  action: Action;
  /** Whether a script made the call, rather than the model itself. */
  nested: boolean;
  /** Null while the call is unanswered. */
  outcome: CallOutcome | null;
  /** Whether the command ran on after the result and was not seen to end. `outcome` then says only that it began. */
  background?: boolean;
  /** What the model was given in return. */
  output: string;
  endedAt: number | null;
}

/** One model reply, and the results of its calls. */
export interface Turn {
  agent: string;
  /** The turn's number among its agent's turns, from 1. */
  number: number;
  startedAt: number;
  /** Null until the reply is complete and all its calls are answered. Only then does the model get their output. */
  endedAt: number | null;
  /** Whether the host threw the reply away. Its calls may have run, but the model never got their output. */
  dropped: boolean;
  /** Whether the host holds results back until the reply ends, so that an unanswered call may have finished. */
  awaited: boolean;
  text: string;
  /** Whether `text` is a structured answer, which the host may have received as a tool call. */
  structured?: boolean;
  calls: Call[];
}

/** A skill that the host put into the conversation because the prompt named it. */
export interface Injection {
  agent: string;
  skill: string;
  body: string | null;
}

/** Text that a request gave the model besides its calls' results: a prompt, an attachment, what a hook added. */
export interface AddedText {
  agent: string;
  text: string;
  /** The turn that it followed. Null stands for the prompt, and a sub-agent's first request is its turn 0. */
  after: Turn | null;
}

export interface Trace {
  /** Set if the trace was built from the model's traffic, and not from the host's own output alone. */
  evidence?: "wire";
  /** The turns of all agents, in the order in which they began. */
  turns: Turn[];
  injections: Injection[];
  /** Only the wire shows these. */
  addedTexts?: AddedText[];
  /** The user's side, if the run had a user who could answer. */
  conversation?: ConversationLog;
  /** The model that answered the main agent. If several did, their names are joined by commas. */
  model: string | null;
  /** Null if the host reported no usage. */
  tokens: Tokens | null;
  /** `tokens` by the model that used them. Absent without the wire. */
  tokensByModel?: Record<string, Tokens>;
  /** How many requests have been forwarded and have yet to report their usage. Absent without the wire. */
  pendingRequests?: number;
  /** Whether `tokens` covers every reply. */
  tokensComplete: boolean;
  /** The cost in US dollars, as the host reported it. */
  cost: number | null;
  /** Every fault after which the host tried again. */
  notices: Fault[];
  /** The last of the `notices`, if no reply has come since. */
  unansweredNotice: Fault | null;
  /** How many seconds the provider last asked the host to wait. */
  retryAfter: number | null;
  /** Null until the host says that the run is over. */
  end: { fault: Fault | null; exitCode?: number } | null;
  unknownLines: number;
  /** How many results belong to a call that we never saw, such as one that a script made. */
  strayResults: number;
  /** Whether the model was given text that the evidence does not hold. */
  hasUnseen: boolean;
  /** What reached the run's mocks, if it had any. */
  mocks?: MockLog;
}

/** Finds the main agent's latest turn, whether or not the run has ended. */
export function findLastMainTurn({ turns }: Pick<Trace, "turns">): Turn | undefined {
  return turns.findLast(({ agent }) => agent === MAIN);
}

/** Lists the latest turn of each agent. */
export function listLastTurns({ turns }: Pick<Trace, "turns">): Turn[] {
  return keepLastBy(turns, ({ agent }) => agent);
}

/** Finds the main agent's last turn. Returns null unless the run ended normally. */
export function findAnswerTurn(trace: Trace): Turn | null {
  if (!trace.end || trace.end.fault) return null;
  return findLastMainTurn(trace) ?? null;
}

/** Finds the agent's final answer. Returns null unless the run ended normally. */
export function findFinalAnswer(trace: Trace): string | null {
  return findAnswerTurn(trace)?.text ?? null;
}

/** Whether `first` was over before the model began `second`. Null stands for the prompt. */
export function precedes(first: Turn | null, second: Turn): boolean {
  if (first === null) return true;
  if (first.agent === second.agent) return first.number < second.number;
  return first.endedAt !== null && first.endedAt <= second.startedAt;
}

/** Finds the number of the main agent's turn during which `turn` began. The prompt, given as null, is turn 0. */
export function findMainTurnNumber(trace: Trace, turn: Turn | null): number {
  if (turn === null || turn.agent === MAIN) return turn?.number ?? 0;
  return trace.turns.findLast((other) => other.agent === MAIN && other.startedAt <= turn.startedAt)?.number ?? 0;
}

/** Whether the agent did something that the trace does not show. */
export function hasGaps({ trace, looks }: { trace: Trace; looks: readonly Look[] }): boolean {
  const calls = trace.turns.flatMap((turn) => turn.calls);
  if (trace.strayResults > 0) return true;
  const hasDelegated = calls.some(({ action, outcome }) => action.kind === "delegate" && outcome === "ok");
  if (hasDelegated && trace.turns.every(({ agent }) => agent === MAIN)) return true;
  if (trace.turns.length === 0 && (trace.end !== null || trace.unknownLines > 0)) return true;
  if (trace.evidence === "wire") return false;
  // Each look from the hook implies a call, except that the hook also runs before a structured answer.
  const answers = trace.turns.filter(({ structured }) => structured).length;
  if (calls.length === 0) return looks.filter((look) => !look.final).length > answers;
  const isLeftOpen = ({ endedAt, dropped, calls }: Turn): boolean =>
    endedAt === null && !dropped && calls.some(({ outcome }) => outcome !== null);
  if (findAnswerTurn(trace) && trace.turns.some(isLeftOpen)) return true;
  const finished = trace.turns.filter((turn) => turn.endedAt !== null && !turn.dropped);
  return finished.some((turn) => turn.calls.some((call) => call.outcome === null));
}
