// The `calls` and `never_calls` checks ask whether a call of a tool succeeded. `tries` counts failed calls too.
import { z } from "zod";
import type { Assessment } from "../../model/record.ts";
import type { Call } from "../../trace/trace.ts";
import { isFields } from "../../util/json.ts";
import { atLeastOne, toList, words } from "../../util/schema-values.ts";
import { before, defineActionKinds, findInCalls } from "../action-checks.ts";
import { isTool } from "../calls/tool-names.ts";
import { failed, passed, unknown } from "../kind.ts";

export const [calls, neverCalls] = defineActionKinds({
  kind: "calls",
  schema: z.union([atLeastOne(words), z.strictObject({ tool: atLeastOne(words), before })]),
  options: { before },
  parse(value, _at, _context, beside) {
    const given = { ...beside, ...(isFields(value) ? value : { tool: value }) };
    return { targets: toList(given.tool), before: given.before };
  },
  findOccurrences: (tool, run) => findInCalls(run, (call) => (isTool(call, tool) ? assessCall(call, tool) : null)),
  describeAbsence: (tool) => `never called ${tool}`,
});

function assessCall({ outcome }: Call, name: string): Assessment {
  if (outcome === null) return unknown(`a call of ${name} was still open`);
  return outcome === "ok"
    ? passed(`called ${name}`)
    : failed(`a call of ${name} ${outcome === "denied" ? "was refused" : "failed"}`);
}
