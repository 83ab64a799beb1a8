// Says in which of the agent's turns each call of a mock was made.
import type { MockCall } from "../../model/mocks.ts";
import type { Call, Trace, Turn } from "../../trace/trace.ts";
import { hashJson } from "../../util/json.ts";
import { isTool, readArguments } from "./tool-names.ts";

export interface PlacedMockCall {
  mock: MockCall;
  turn: Turn;
}

const INERT_ACTIONS = ["read", "search", "edit"];

/**
 * Lists the mock calls that the agent caused, each with its turn. A call that came before the agent used any tool which
 * can start a program was made by the host, and is left out. A call that came between two turns was made by a
 * background process, and is given to the earlier turn.
 */
export function listMockCalls({ turns, mocks, evidence }: Trace): PlacedMockCall[] {
  const active = turns.filter(({ calls }) => calls.some(({ action }) => !INERT_ACTIONS.includes(action.kind)));
  // Without the wire, the times of turns are the host's, and too rough to leave a call out by.
  const first = evidence === "wire" ? undefined : active[0];
  return (mocks?.calls ?? []).flatMap((mock) => {
    const begun = active.filter(({ startedAt }) => startedAt <= mock.at);
    const turn = begun.findLast(({ endedAt }) => (endedAt ?? mock.at) >= mock.at) ?? begun.at(-1) ?? first;
    return turn ? { mock, turn } : [];
  });
}

/** Finds how a mocked tool answered this call. Equal calls get equal answers, so any one of them will do. */
export function findToolAnswer(call: Call, { mocks }: Trace): MockCall | undefined {
  if (call.action.kind !== "mcp" || call.outcome === "denied") return undefined;
  const input = hashJson(readArguments(call, call.input));
  return mocks?.calls.find((one) => one.kind === "tool" && isTool(call, one.tool) && hashJson(one.input) === input);
}
