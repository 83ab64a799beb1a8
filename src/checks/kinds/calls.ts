// The `calls` and `never_calls` checks ask whether a call of a tool succeeded. `tries` counts failed calls too.
import { z } from "zod";
import type { Assessment } from "../../model/record.ts";
import type { Call, Trace } from "../../trace/trace.ts";
import { isFields } from "../../util/json.ts";
import { atLeastOne, toList, words } from "../../util/schema-values.ts";
import { before, defineActionKinds, findInCalls } from "../action-checks.ts";
import { inputRules, matchInput, parseCallPattern } from "../calls/call-pattern.ts";
import { findToolAnswer } from "../calls/mock-calls.ts";
import { isTool } from "../calls/tool-names.ts";
import { failed, passed, unknown } from "../kind.ts";

export const [calls, neverCalls] = defineActionKinds({
  kind: "calls",
  description: "The agent called each of these tools, and the call succeeded.",
  neverDescription: "The agent made no successful call of these tools, and no call at all of a mocked one.",
  schema: z.union([atLeastOne(words), z.strictObject({ tool: atLeastOne(words), ...inputRules, before })]),
  options: { before, ...inputRules },
  parse(value, at, context, beside) {
    const given = { ...beside, ...(isFields(value) ? value : { tool: value }) };
    const { input, with: wanted } = parseCallPattern({ input: given.input, with: given.with }, at, context);
    const rules = (given.input || given.with) && { arguments: { input, with: wanted } };
    return { targets: toList(given.tool), before: given.before, ...rules };
  },
  findOccurrences: (tool, run, { arguments: rules, never }) =>
    findInCalls(run, (call) => {
      if (!isTool(call, tool)) return null;
      const input = rules && matchInput(call, rules);
      return input && !input.pass
        ? { ...input, detail: `called ${tool}, but ${input.detail}` }
        : assessCall(call, tool, run.trace, never);
    }),
  describeAbsence: (tool) => `never called ${tool}`,
});

function assessCall(call: Call, name: string, trace: Trace, isForbidden: boolean): Assessment {
  // Some hosts do not report that an MCP tool failed, so the mock's log is preferred. A call that no mock answered
  // counts as made.
  const mock = findToolAnswer(call, trace);
  // A forbidden call counts even if its mock answered with an error, since the trial chose that error.
  const outcome = mock ? (mock.answered && mock.status && !isForbidden ? "failed" : "ok") : call.outcome;
  if (outcome === null) return unknown(`a call of ${name} was still open`);
  return outcome === "ok"
    ? passed(`called ${name}`)
    : failed(`a call of ${name} ${outcome === "denied" ? "was refused" : "failed"}`);
}
