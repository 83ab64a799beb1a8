// The `first_lookup` check asks which tool or command the agent used first to find something out about the project.
import { z } from "zod";
import type { Assessment } from "../../model/record.ts";
import { findAnswerTurn, type Trace } from "../../trace/trace.ts";
import { isFields } from "../../util/json.ts";
import { atLeastOne, oneOrMore, toList, words } from "../../util/schema-values.ts";
import { clip } from "../../util/text.ts";
import { NO_SKILL_PATHS, placeCalls } from "../calls/commands.ts";
import { findLookup, isNamed, type LookupNames } from "../calls/lookups.ts";
import { describeCall } from "../calls/tool-names.ts";
import { NOT_UNDERSTOOD } from "../context.ts";
import { defineKind } from "../kind.ts";

export interface FirstLookupCondition extends LookupNames {
  kind: "first_lookup";
}

declare module "../../model/check.ts" {
  interface ConditionsByKind {
    first_lookup: FirstLookupCondition;
  }
}

const names = atLeastOne(words);

export const firstLookup = defineKind({
  schema: z.union([
    names,
    z.strictObject({
      is: names.describe("The first lookup must be one of these."),
      ignore: oneOrMore(words).optional().describe("These tools and commands do not count as lookups."),
    }),
  ]),
  description: "The first lookup that really ran is one of these MCP tools, servers or commands.",
  dimension: "process",
  parse(value): FirstLookupCondition {
    const { is, ignore } = isFields(value) ? value : { is: value, ignore: [] };
    return { kind: "first_lookup", is: toList(is), ignore: toList(ignore) };
  },
  evaluate: (condition, { trace, isWhole, paths }) => checkFirstLookup(condition, trace, isWhole, paths),
  isSettled: (condition, { trace, isWhole, paths }) => checkFirstLookup(condition, trace, isWhole, paths).pass !== null,
});

/** Once this passes or fails, nothing that the agent may still do can change it. */
export function checkFirstLookup(
  { is, ignore }: LookupNames,
  trace: Trace,
  isWhole: boolean,
  paths = NO_SKILL_PATHS,
): Assessment {
  const result = (pass: boolean | null, detail: string, first: string | null, tried: string | null): Assessment => ({
    pass,
    detail,
    first,
    tried,
  });
  if (!isWhole) return result(null, NOT_UNDERSTOOD, null, null);
  const getPlace = placeCalls(trace, paths);
  const lookups = trace.turns.flatMap((turn) =>
    turn.calls.flatMap((call) => {
      const lookup = findLookup(call, { is, ignore }, getPlace(call));
      return lookup ? [{ lookup, text: clip(describeCall(lookup), 120), turn }] : [];
    }),
  );
  const tried = lookups[0]?.text ?? null;
  const first = lookups.find(({ lookup }) => lookup.outcome !== "denied");
  if (!first) {
    return findAnswerTurn(trace)
      ? result(false, tried ? `no lookup ran; ${tried} was refused` : "no lookup ran", null, tried)
      : result(null, "the run ended before any lookup", null, tried);
  }
  // A code-mode script reports its calls only as they end, so their order is not known until the turn is over.
  if (first.turn.endedAt === null) return result(null, "the run ended before its first lookup did", null, tried);
  const refused = lookups[0] === first ? "" : `, after ${tried} was refused`;
  return result(
    isNamed(first.lookup, is, first.lookup.place),
    `the first lookup was ${first.text}${refused}`,
    first.text,
    tried,
  );
}
