// Builds the parts of events that several hosts' readers share: faults, token counts and nested calls.
import type { CallOutcome, Fault, FaultKind, HostEvent, Tokens } from "../model/event.ts";
import { count, type Fields } from "../util/json.ts";

export type ResultEvent = Extract<HostEvent, { type: "result" }>;
type CallEvent = Extract<HostEvent, { type: "call" }>;

/** For hosts that take a cut-off reply for an answer. It is a fault, since the model might yet have loaded a skill. */
export const REPLY_CUT_OFF: Fault = {
  kind: "request",
  message:
    "The model's last reply was cut off, at its limit on output or because its context was full. " +
    "Raise that limit, or give the server a larger context.",
};

/** Returns the kind of fault that an HTTP status means. A null status means that the connection itself failed. */
export function classifyStatus(status: number | null): FaultKind {
  if (status === 401 || status === 403) return "auth";
  if (status === 402) return "quota";
  if (status === 429) return "rate-limit";
  return status === null || status === 408 || status >= 500 ? "provider" : "request";
}

/** Builds token counts from a host's values. A value that is missing, or is not a count, is taken as zero. */
export function buildTokens(...counts: [input: unknown, cached: unknown, written: unknown, output: unknown]): Tokens {
  const [input = 0, cached = 0, cacheWrite = 0, output = 0] = counts.map((value) => count(value) ?? 0);
  return { input, cached, cacheWrite, output };
}

/** Adds the cached tokens to the input, for hosts whose input count leaves them out. */
export function includeCache(tokens: Tokens): Tokens {
  return { ...tokens, input: tokens.input + tokens.cached + tokens.cacheWrite };
}

export function parseAnthropicTokens(usage: Fields): Tokens {
  const { input_tokens, cache_read_input_tokens, cache_creation_input_tokens, output_tokens } = usage;
  return includeCache(buildTokens(input_tokens, cache_read_input_tokens, cache_creation_input_tokens, output_tokens));
}

/** Builds the events of a call that the model did not make itself, and of its result. */
export function buildNestedCall(
  call: Omit<CallEvent, "type">,
  outcome: CallOutcome,
  output: string,
  at = call.at,
): HostEvent[] {
  return [
    { type: "call", ...call, nested: true },
    { type: "result", id: call.id, outcome, output, at },
  ];
}
