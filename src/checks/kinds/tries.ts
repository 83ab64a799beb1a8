// The `tries` check counts the calls that match a pattern, whether they succeeded, failed or were refused.
import { z } from "zod";
import type { Assessment } from "../../model/record.ts";
import { words } from "../../util/schema-values.ts";
import { plural } from "../../util/text.ts";
import { type CallPattern, callPattern, describeCallPattern, parseCallPattern } from "../calls/call-pattern.ts";
import { buildEventMatcher, explainMissingEvents, listEvents } from "../calls/events.ts";
import type { CheckContext } from "../context.ts";
import { defineKind, failed, passed, unknown } from "../kind.ts";

export interface TriesCondition extends CallPattern {
  kind: "tries";
  min: number;
  max: number | null;
}

declare module "../../model/check.ts" {
  interface ConditionsByKind {
    tries: TriesCondition;
  }
}

const bound = z.int().min(0).optional();

export const tries = defineKind({
  schema: z.union([
    words,
    callPattern.extend({
      min: bound.describe("The fewest such calls. Default: 1, or 0 if `max` is given."),
      max: bound.describe("The most such calls."),
    }),
  ]),
  description: "The model made such calls this often. Calls that failed or were refused count too.",
  dimension: "process",
  parse(value, at, context): TriesCondition {
    const { max = null, min = max === null ? 1 : 0 } = typeof value === "string" ? {} : value;
    if (max === null ? min === 0 : min > max)
      context.report(at, `${max === null ? "every" : "no"} count is within these bounds. Mend "min" or "max".`);
    return { kind: "tries", ...parseCallPattern(value, at, context), min, max };
  },
  evaluate: checkTries,
});

function checkTries(condition: TriesCondition, run: CheckContext): Assessment {
  const { min, max } = condition;
  const match = buildEventMatcher(condition, run);
  const matches = listEvents(run.trace).flatMap((event) => match(event) ?? []);
  const count = matches.filter(({ pass }) => pass).length;
  const told = `${plural(count, "call")} of ${describeCallPattern(condition)}`;
  // The true count is at least this one, so these two answers stand even if the trace is incomplete.
  if (max !== null && count > max) return failed(`${told}, over ${max}`);
  if (max === null && count >= min) return passed(told);
  const doubt = explainMissingEvents([condition], run) ?? matches.find(({ pass }) => pass === null)?.detail;
  if (doubt) return unknown(doubt);
  return count >= min ? passed(told) : failed(`${told}, under ${min}`);
}
