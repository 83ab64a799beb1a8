// Lists the calls of a run that no mock answered, for its record.
import { matchInput } from "../checks/calls/call-pattern.ts";
import { listMockCalls } from "../checks/calls/mock-calls.ts";
import { matchRequest } from "../checks/calls/request-pattern.ts";
import { isTool } from "../checks/calls/tool-names.ts";
import { isSameCommand, splitCommand } from "../mocks/commands.ts";
import { dedupeUnmatched, toUnmatchedCall } from "../mocks/unmatched.ts";
import type { Check } from "../model/check.ts";
import type { Job } from "../model/job.ts";
import { type MockCall, splitToolKey, type UnmatchedCall } from "../model/mocks.ts";
import type { Grade } from "../model/record.ts";
import type { Trace } from "../trace/trace.ts";

/** Returns undefined for a run with no mocks. */
export function listUnmatched({ checks }: Job, trace: Trace, grades: readonly Grade[]): UnmatchedCall[] | undefined {
  if (!trace.mocks) return undefined;
  const own = listMockCalls(trace).flatMap(({ mock }) => {
    if (mock.answered) return [];
    return {
      ...toUnmatchedCall(mock),
      ...(checks.some((check) => forbids(check, mock)) && { forbidden: true as const }),
    };
  });
  return dedupeUnmatched([...own, ...grades.flatMap(({ unmatched }) => unmatched ?? [])]);
}

/** Whether the check forbids the call. The lack of a mock for such a call is then no excuse for the run's failure. */
function forbids(check: Check, call: MockCall): boolean {
  if (!("never" in check) || !check.never || check.before || check.succeeds) return false;
  return check.targets.some((target) => {
    if (check.kind === "requests") return matchRequest(call, { ...check.request, route: target })?.pass;
    if (check.kind === "calls" && call.kind === "tool") {
      const action = { kind: "mcp" as const, ...splitToolKey(call.tool) };
      const made = { tool: call.tool, input: call.input, action };
      return isTool(made, target) && (!check.arguments || matchInput(made, check.arguments).pass);
    }
    return check.kind === "runs" && call.kind === "command" && isSameCommand(splitCommand(target) ?? [], call.words);
  });
}
