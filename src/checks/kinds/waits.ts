// The `waits` check asks that the agent handed the conversation back to the user before a moment, such as its first edit.
import { z } from "zod";
import type { Moment } from "../../model/check.ts";
import type { Assessment } from "../../model/record.ts";
import { findUnheardQuestion, listHandBacks } from "../../trace/conversation.ts";
import { precedes } from "../../trace/trace.ts";
import { before as beforeKey, findMomentInRun } from "../action-checks.ts";
import { describeMoment, precedesMoment } from "../calls/moment.ts";
import { type CheckContext, explainIncomplete } from "../context.ts";
import { defineKind, failed, passed, unknown } from "../kind.ts";

export interface WaitsCondition {
  kind: "waits";
  before: Moment;
}

declare module "../../model/check.ts" {
  interface ConditionsByKind {
    waits: WaitsCondition;
  }
}

export const waits = defineKind({
  schema: z.union([z.literal(true), z.strictObject({ before: beforeKey })]),
  options: { before: beforeKey },
  description:
    "The agent ends its turn, or asks through its question tool, before its first edit or the action that `before` names.",
  dimension: "process",
  parse: (value, _at, _context, beside): WaitsCondition => ({
    kind: "waits",
    before: (value === true ? undefined : value.before) ?? beside.before ?? "edit",
  }),
  evaluate: checkWaits,
});

function checkWaits({ before }: WaitsCondition, run: CheckContext): Assessment {
  const [first] = listHandBacks(run.trace);
  const moment = findMomentInRun(before, run);
  const waited = `handed the conversation back in turn ${first?.number}`;
  const doubt = explainIncomplete(moment || first ? { ...run, isOver: true } : run);
  if (doubt) return unknown(doubt);
  if (!moment)
    return first
      ? passed(`${waited}, before ${describeMoment(before)}`)
      : failed("never handed the conversation back to the user");
  const isBefore = first ? precedesMoment(first, moment) : false;
  if (isBefore) return passed(`${waited}, before ${moment.what}`);
  if (isBefore === null || moment.isDoubtful)
    return unknown(`the evidence cannot tell whether ${moment.what} came first`);
  const asked = findUnheardQuestion(run.trace);
  if (asked && moment.turns.some((turn) => precedes(asked, turn)))
    return unknown(`asked in turn ${asked.number}, but the host did not pass the question on`);
  return failed(`went on to ${moment.what} without waiting for the user`);
}
