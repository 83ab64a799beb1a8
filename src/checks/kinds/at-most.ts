// The `at_most` check caps a run's calls, tokens, seconds or cost.
import { z } from "zod";
import type { Assessment } from "../../model/record.ts";
import { type CheckContext, explainIncomplete, listCalls, STOPPED_EARLY } from "../context.ts";
import { allOf, defineKind, failed, passed, unknown } from "../kind.ts";

const CAPPED = ["calls", "tokens", "seconds", "usd"] as const;

export interface AtMostCondition {
  kind: "at_most";
  caps: Partial<Record<(typeof CAPPED)[number], number>>;
}

declare module "../../model/check.ts" {
  interface ConditionsByKind {
    at_most: AtMostCondition;
  }
}

const limit = z.number().min(0).optional();

export const atMost = defineKind({
  schema: z.strictObject({
    calls: limit.describe("The most tool calls."),
    tokens: limit.describe("The most tokens, counting input, cached input and output."),
    seconds: limit.describe("The most seconds."),
    usd: limit.describe("The highest cost, in US dollars."),
  }),
  description: "The run, with its sub-agents, stays within these limits.",
  dimension: "efficiency",
  parse(caps, at, { report }): AtMostCondition {
    if (Object.keys(caps).length === 0) report(at, '"at_most" needs calls, tokens, seconds or usd. Add one.');
    return { kind: "at_most", caps };
  },
  evaluate: checkCaps,
});

/** An incomplete count can only be too low, so it can fail a run but cannot pass one. */
function checkCaps({ caps }: AtMostCondition, run: CheckContext): Assessment {
  const { tokens, tokensComplete } = run.trace;
  const usageDoubt = !run.isOver ? STOPPED_EARLY : tokensComplete ? null : "the host did not report all its usage";
  const measured = {
    calls: [listCalls(run.trace).length, explainIncomplete(run)],
    tokens: [tokens && tokens.input + tokens.output, usageDoubt],
    seconds: [run.seconds, run.isOver ? null : STOPPED_EARLY],
    usd: [run.usd, usageDoubt],
  } as const;
  return allOf(
    CAPPED.flatMap((what) => {
      const [cap, [amount, doubt]] = [caps[what], measured[what]];
      if (cap === undefined) return [];
      if (amount === null)
        return unknown(what === "usd" ? "the run's cost is not known" : "the host reported no usage");
      const shown = `${amount.toLocaleString("en-US", { maximumFractionDigits: 4 })} ${what}`;
      if (amount > cap) return failed(`${shown}, over ${cap}`);
      return doubt ? unknown(doubt) : passed(`${shown}, within ${cap}`);
    }),
  );
}
