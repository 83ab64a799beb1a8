// Builds the parts of events that several hosts' readers share: faults, and nested calls.
import type { CallOutcome, Fault, FaultKind, HostEvent } from "../model/event.ts";
import { CAPPED } from "../wire/outcomes.ts";

export type ResultEvent = Extract<HostEvent, { type: "result" }>;
type CallEvent = Extract<HostEvent, { type: "call" }>;

/** For hosts that take a cut-off reply for an answer. It is a fault, since the model might yet have loaded a skill. */
export const REPLY_CUT_OFF: Fault = {
  kind: "request",
  message: CAPPED.fault.message,
};

/** The ways in which a host words its errors, each with the kind of fault that it means. The first match wins. */
export type FaultWordings = readonly [RegExp, FaultKind][];

export function findFaultKind(wordings: FaultWordings, message: string): FaultKind | undefined {
  return wordings.find(([wording]) => wording.test(message))?.[1];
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
