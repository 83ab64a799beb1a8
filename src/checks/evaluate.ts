import { type Check, type Condition, isGraded, isOpinion, leavesOf } from "../model/check.ts";
import { jsonIn } from "../model/json.ts";
import { distinct, sum } from "../model/lists.ts";
import type { Assessment, CheckResult, RunRecord } from "../model/record.ts";
import { clip } from "../model/text.ts";
import { answerOf } from "../trace/trace.ts";
import { checkDeeds } from "./actions.ts";
import { wordsIn } from "./claim.ts";
import { allOf, anyOf, type Conduct, failed, negated, STOPPED, UNREAD, unknown, type Work } from "./context.ts";
import { checkCaps } from "./kinds/at-most.ts";
import { checkChanges, checkScope } from "./kinds/changes-only.ts";
import { checkCreated, checkDiff, checkFile } from "./kinds/file.ts";
import { firstLookup } from "./kinds/first-lookup.ts";
import { checkOrder, checkTries } from "./kinds/tries.ts";
import { checkText } from "./text/match.ts";

const MOST_DETAIL = 2000;

/** Combines what `leaf` says of a condition's parts. `isNegated`: it stands under an odd number of `not`. */
export function evaluate(
  condition: Condition,
  leaf: (condition: Condition) => Assessment,
  isNegated = false,
): Assessment {
  if (!("of" in condition)) {
    const assessment = leaf(condition);
    return isNegated && assessment.unfounded ? unknown(assessment.detail) : assessment;
  }
  const parts = condition.of.map((part) => evaluate(part, leaf, isNegated !== (condition.kind === "not")));
  if (condition.kind === "weighted") return weighed(parts, condition);
  return condition.kind === "all" ? allOf(parts) : condition.kind === "any" ? anyOf(parts) : allOf(parts.map(negated));
}

/** Parts that are unknown matter only where the threshold lies between their failing and their holding. */
function weighed(
  parts: readonly Assessment[],
  { weights, threshold }: Extract<Condition, { kind: "weighted" }>,
): Assessment {
  const share = (counts: (pass: boolean | null) => boolean): number =>
    sum(parts.map(({ pass }, index) => (counts(pass) ? (weights[index] ?? 1) : 0))) / sum(weights);
  const [least, most] = [share((pass) => pass === true), share((pass) => pass !== false)];
  const reaches = (amount: number): boolean => amount >= threshold - 1e-9;
  const range = distinct([least, most].map((amount) => Number(amount.toFixed(3)))).join(" to ");
  const unmet = parts.filter(({ pass }) => !pass).map(({ detail }) => detail);
  return {
    pass: reaches(least) ? true : reaches(most) ? null : false,
    detail: [`scored ${range}, and needs ${threshold}`, ...unmet].join("; "),
  };
}

/** What a workspace says of a condition, with no agent. Null for a condition that is about the agent. */
export function findInWork(condition: Condition, { change, grades }: Work): Assessment | null {
  if (isGraded(condition)) return grades.get(condition) ?? unknown("not graded");
  if (condition.kind === "file") return checkFile(condition, change());
  if (condition.kind === "diff") return checkDiff(condition, change());
  if (condition.kind === "created") return checkCreated(condition, change());
  return condition.kind === "changes_only" ? checkChanges(condition.paths, change()) : null;
}

function find(condition: Condition, run: Conduct): Assessment {
  if ("targets" in condition) return checkDeeds(condition, run);
  if (condition.kind === "first_lookup") return firstLookup(condition, run.trace, run.isWhole, run.paths);
  if (condition.kind === "changes_only") return checkScope(condition.paths, run);
  if (condition.kind === "tries") return checkTries(condition, run);
  if (condition.kind === "order") return checkOrder(condition, run);
  if (condition.kind === "at_most") return checkCaps(condition, run);
  if (!run.isOver) return unknown(STOPPED);
  if (condition.kind !== "answer") return findInWork(condition, run) ?? unknown("not known");
  const answer = answerOf(run.trace);
  if (answer?.trim()) {
    const words = wordsIn(answer, run.schema);
    return checkText("the answer", words, condition.rules, () => jsonIn(words) ?? jsonIn(answer));
  }
  if (!run.isWhole) return unknown(UNREAD);
  return answer === null
    ? failed("the agent gave no answer")
    : checkText("the empty answer", "", condition.rules, jsonIn);
}

export type Checked = Pick<RunRecord, "pass" | "hard_pass" | "checks" | "observed" | "observed_details">;

/** `timedOut` fails the task, whatever state it was left in. */
export function applyChecks(
  checks: readonly Check[],
  observe: readonly Check[],
  run: Conduct,
  timedOut: boolean,
): Checked {
  const assessments = new Map<Condition, Assessment>();
  const leaf = (condition: Condition): Assessment => {
    const assessment =
      assessments.get(condition) ?? (condition.kind === "named" ? named(condition.name) : find(condition, run));
    assessments.set(condition, assessment);
    return assessment;
  };
  const verdict = (conditions: readonly Condition[]): boolean | null =>
    conditions.length === 0 ? null : !timedOut && allOf(conditions.map((one) => evaluate(one, leaf))).pass;
  const totals = { pass: verdict(checks), hard_pass: verdict(checks.flatMap(hardPartOf)) };
  const named = (name: string): Assessment => {
    const other = [...observe, ...checks].find((one) => one.name === name);
    if (other) return evaluate(other, leaf);
    if (name !== "pass" && name !== "hard_pass") return unknown(`this case has no check "${name}"`);
    return { pass: totals[name], detail: `${name} is ${totals[name] ?? "not known"}` };
  };
  const resultOf = (check: Check): CheckResult => {
    const { pass, detail, first, tried, tests, quote } = evaluate(check, leaf);
    const short = detail.length > MOST_DETAIL ? clip(detail, MOST_DETAIL) : detail;
    return { name: check.name, dimension: check.dimension, pass, detail: short, first, tried, tests, quote };
  };
  const observations = observe.map(resultOf);
  return {
    ...totals,
    checks: checks.map(resultOf),
    observed: Object.fromEntries(observations.map(({ name, pass }) => [name, pass])),
    observed_details: Object.fromEntries(observations.map(({ name, detail }) => [name, detail])),
  };
}

/** What must hold of a condition whatever a judge or a person says. */
export function hardPartOf(condition: Condition): Condition[] {
  if (!leavesOf([condition]).some(isOpinion)) return [condition];
  return condition.kind === "all" ? condition.of.flatMap(hardPartOf) : [];
}
