import { type Action, type CallOutcome, type Fault, MAIN, type Tokens } from "../model/event.ts";
import type { Look } from "../model/job.ts";

export interface Call {
  id: string;
  tool: string;
  input: unknown;
  action: Action;
  /** Made by a script, not by the model itself. */
  nested: boolean;
  /** Null while it is unanswered. */
  outcome: CallOutcome | null;
  /** Its command went on after the call was answered, and was not seen to end. `outcome` says only that it began. */
  background?: boolean;
  /** What the model was given in return. */
  output: string;
  endedAt: number | null;
}

/** One model reply, and the results of its calls. */
export interface Turn {
  agent: string;
  /** From 1, for each agent. */
  number: number;
  startedAt: number;
  /** Null until the reply is whole and all its calls are answered. Only then does the model get their output. */
  endedAt: number | null;
  /** The host threw the reply away. Its calls may have run, but the model never got their output. */
  dropped: boolean;
  /** The host holds its results back for the rest of the reply, so an unanswered call need not be running. */
  awaited: boolean;
  text: string;
  /** Its text is a structured answer, which the host may have taken as a call. */
  structured?: boolean;
  calls: Call[];
}

export interface Injection {
  agent: string;
  skill: string;
  body: string | null;
}

/** An attempt's evidence in host-neutral form. */
export interface Trace {
  /** In the order in which they began. */
  turns: Turn[];
  injections: Injection[];
  model: string | null;
  /** Null if none was reported. */
  tokens: Tokens | null;
  /** Whether `tokens` covers every reply. */
  tokensComplete: boolean;
  /** As the host reported it. */
  cost: number | null;
  /** Every fault that the host tried again after. */
  notices: Fault[];
  /** The last of them, if no reply has come since. */
  pending: Fault | null;
  /** Seconds, as the provider last asked. */
  retryAfter: number | null;
  /** Null until the host says that the run is over. */
  end: { fault: Fault | null; exitCode?: number } | null;
  unknownLines: number;
  /** Results whose call we never saw. */
  strayResults: number;
  /** The model was given text that the evidence does not hold. */
  hasUnseen: boolean;
}

/** The main agent's last turn, if the run ended normally. */
export function answerTurn(trace: Trace): Turn | null {
  if (!trace.end || trace.end.fault) return null;
  return trace.turns.findLast((turn) => turn.agent === MAIN) ?? null;
}

/** What the agent ended on. Null if it did not end normally. */
export function answerOf(trace: Trace): string | null {
  return answerTurn(trace)?.text ?? null;
}

/** Whether `first` was over before `second` was decided. Null stands for the prompt. */
export function precedes(first: Turn | null, second: Turn): boolean {
  if (first === null) return true;
  if (first.agent === second.agent) return first.number < second.number;
  return first.endedAt !== null && first.endedAt <= second.startedAt;
}

/** The number of the main agent's turn during which `turn` began; 0 for the prompt. */
export function mainTurn(trace: Trace, turn: Turn | null): number {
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
  // The hook runs before a structured answer too.
  const answers = trace.turns.filter(({ structured }) => structured).length;
  if (calls.length === 0) return looks.filter((look) => !look.final).length > answers;
  const isLeftOpen = ({ endedAt, dropped, calls }: Turn): boolean =>
    endedAt === null && !dropped && calls.some(({ outcome }) => outcome !== null);
  if (answerTurn(trace) && trace.turns.some(isLeftOpen)) return true;
  const passed = trace.turns.filter((turn) => turn.endedAt !== null && !turn.dropped);
  return passed.some((turn) => turn.calls.some((call) => call.outcome === null));
}
