// The `order` check asks that calls which match some patterns were made in that order, whatever came of them.
import { z } from "zod";
import type { Assessment } from "../../model/record.ts";
import { toList, words } from "../../util/schema-values.ts";
import { plural } from "../../util/text.ts";
import { type CallPattern, callPattern, describeCallPattern, parseCallPattern } from "../calls/call-pattern.ts";
import { buildEventMatcher, explainMissingEvents, listEvents, type RunEvent } from "../calls/events.ts";
import type { CheckContext } from "../context.ts";
import { defineKind, failed, passed, unknown } from "../kind.ts";

/** `loose` lets other calls come between the steps, `exact` does not, and `first` orders each step's first call. */
const MODES = ["loose", "first", "exact"] as const;

export interface OrderCondition {
  kind: "order";
  steps: CallPattern[];
  mode: (typeof MODES)[number];
}

declare module "../../model/check.ts" {
  interface ConditionsByKind {
    order: OrderCondition;
  }
}

const stepList = z.array(z.union([words, callPattern])).min(1);

export const order = defineKind({
  schema: z.union([
    stepList,
    z.strictObject({
      steps: stepList,
      mode: z
        .enum(MODES)
        .optional()
        .describe(
          "`loose` lets other calls come between the steps. `exact` allows no other call of the sorts that the steps name. `first` orders only the first call of each step. Default: `loose`.",
        ),
    }),
  ]),
  description: "The model made such calls in this order. Calls that failed or were refused count too.",
  dimension: "process",
  parse(value, at, context): OrderCondition {
    const { steps, mode = "loose" } = Array.isArray(value) ? { steps: value } : value;
    return { kind: "order", steps: toList(steps).map((step) => parseCallPattern(step, at, context)), mode };
  },
  evaluate: checkOrder,
});

function checkOrder(condition: OrderCondition, run: CheckContext): Assessment {
  const late = checkSequence(condition, listEvents(run.trace, "last"), run);
  const early = run.trace.mocks ? checkSequence(condition, listEvents(run.trace, "first"), run) : late;
  return early.pass === late.pass ? late : unknown("the evidence cannot tell which of one turn's calls came first");
}

function checkSequence({ steps, mode }: OrderCondition, events: RunEvent[], run: CheckContext): Assessment {
  const byStep = steps.map((step) => events.map(buildEventMatcher(step, run)));
  // Only the sorts of event that some step is about count, so `exact` with requests alone ignores tool calls.
  const calls = events.flatMap((_, index) => (byStep.some((one) => one[index]) ? index : []));
  const matches = byStep.map((one) => calls.map((index) => one[index] ?? failed("another sort of call")));
  const doubt = explainMissingEvents(steps, run) ?? matches.flat().find(({ pass }) => pass === null)?.detail;
  if (doubt) return unknown(doubt);
  if (mode === "exact" && calls.length !== steps.length)
    return failed(`${plural(calls.length, "call")}, not ${steps.length}`);
  let last = -1;
  for (const [index, step] of steps.entries()) {
    const positions = (matches[index] ?? []).flatMap(({ pass }, position) => (pass ? position : []));
    if (positions.length === 0) return failed(`never called ${describeCallPattern(step)}`);
    const next = positions.slice(0, mode === "first" ? 1 : undefined).find((position) => position > last);
    if (next === undefined) return failed(`called ${describeCallPattern(step)} too early`);
    last = next;
  }
  return passed(`called ${steps.map(describeCallPattern).join(", then ")}`);
}
