// The `answer` check applies text rules to the agent's final answer.
import { z } from "zod";
import type { Assessment } from "../../model/record.ts";
import { findFinalAnswer } from "../../trace/trace.ts";
import { extractJson } from "../../util/json.ts";
import { words } from "../../util/schema-values.ts";
import { unwrapAnswer } from "../claim.ts";
import { type CheckContext, NOT_UNDERSTOOD, STOPPED_EARLY } from "../context.ts";
import { defineKind, failed, unknown } from "../kind.ts";
import { checkText } from "../text/match.ts";
import { parseRules, ruleKeys, type TextRules } from "../text/rules.ts";

export interface AnswerCondition {
  kind: "answer";
  rules: TextRules;
}

declare module "../../model/check.ts" {
  interface ConditionsByKind {
    answer: AnswerCondition;
  }
}

export const answer = defineKind({
  schema: z.union([words, z.strictObject(ruleKeys)]),
  description: "The agent's last message meets these text rules. A text alone must be contained in it.",
  dimension: "outcome",
  parse(value, at, context): AnswerCondition {
    const given = typeof value === "string" ? { contains: value } : value;
    if (Object.keys(given).length === 0)
      context.report(at, '"answer" needs contains, excludes, matches or schema. Add one.');
    return { kind: "answer", rules: parseRules(given, at, context) };
  },
  evaluate: checkAnswer,
});

function checkAnswer({ rules }: AnswerCondition, run: CheckContext): Assessment {
  if (!run.isOver) return unknown(STOPPED_EARLY);
  const whole = findFinalAnswer(run.trace);
  if (whole?.trim()) {
    const text = unwrapAnswer(whole, run.schema);
    const readJson = (): unknown => extractJson(text) ?? extractJson(whole);
    return checkText("the answer", text, rules, readJson, {}, (index) => ({ path: null, line: index + 1 }));
  }
  if (!run.isWhole) return unknown(NOT_UNDERSTOOD);
  return whole === null ? failed("the agent gave no answer") : checkText("the empty answer", "", rules, extractJson);
}
