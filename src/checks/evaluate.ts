// Evaluates a run's checks and observations. Each leaf is decided by its kind, and the results are combined here.
import type { Check, Condition, LeafCondition, NamedCondition, WeightedCondition } from "../model/check.ts";
import type { Assessment, CheckPart, CheckResult, RunRecord } from "../model/record.ts";
import { distinct, sum } from "../util/lists.ts";
import { clip } from "../util/text.ts";
import { type CheckContext, STOPPED_EARLY, type WorkspaceResult } from "./context.ts";
import { allOf, anyOf, negate, unknown } from "./kind.ts";
import { getKind, usesKind } from "./table.ts";

const MAX_DETAIL_LENGTH = 2000;

/** The fields of a run's record that its checks and observations decide. */
export type CheckResults = Pick<RunRecord, "pass" | "hard_pass" | "checks" | "observed" | "observed_details">;

export type AssessLeaf = (leaf: LeafCondition | NamedCondition) => Assessment;

/** With `timedOut`, the task fails whatever state it was left in. Each check still gets its own result. */
export function applyChecks(
  checks: readonly Check[],
  observe: readonly Check[],
  run: CheckContext,
  timedOut: boolean,
): CheckResults {
  const assessments = new Map<Condition, Assessment>();
  const assessLeaf: AssessLeaf = (leaf) => {
    const assessment = assessments.get(leaf) ?? (leaf.kind === "named" ? assessName(leaf.name) : assessRun(leaf, run));
    assessments.set(leaf, assessment);
    return assessment;
  };
  const decide = (conditions: readonly Condition[]): boolean | null =>
    conditions.length === 0 ? null : !timedOut && allOf(conditions.map((one) => evaluate(one, assessLeaf))).pass;
  const totals = { pass: decide(checks), hard_pass: decide(checks.flatMap(dropOpinions)) };
  const assessName = (name: string): Assessment => {
    const other = [...observe, ...checks].find((one) => one.name === name);
    if (other) return evaluate(other, assessLeaf);
    if (name !== "pass" && name !== "hard_pass") return unknown(`this case has no check "${name}"`);
    return { pass: totals[name], detail: `${name} is ${totals[name] ?? "not known"}` };
  };
  const toResult = (check: Check): CheckResult => {
    const assessment = evaluate(check, assessLeaf);
    const { pass, detail, first, tried, tests, quote } = assessment;
    const { name, dimension } = check;
    const result = { name, dimension, pass, detail: shorten(detail), first, tried, tests, quote };
    if (!("of" in check)) return pass ? result : { ...result, ...pickFindings(assessment, false) };
    const hasParts = !pass || usesKind([check], ({ isOpinion }) => isOpinion);
    return hasParts ? { ...result, parts: listParts(check, assessLeaf, false) } : result;
  };
  const observations = observe.map(toResult);
  return {
    ...totals,
    checks: checks.map(toResult),
    observed: Object.fromEntries(observations.map(({ name, pass }) => [name, pass])),
    observed_details: Object.fromEntries(observations.map(({ name, detail }) => [name, detail])),
  };
}

const shorten = (detail: string): string =>
  detail.length > MAX_DETAIL_LENGTH ? clip(detail, MAX_DETAIL_LENGTH) : detail;

/**
 * Picks what a record keeps to explain a result. The lines that a rule found are kept only if finding them counted
 * against the run.
 */
function pickFindings({ pass, failures, output, excerpts }: Assessment, isNegated: boolean): Partial<CheckPart> {
  return {
    ...(failures && { failures }),
    ...(output && { output }),
    ...(excerpts && pass === isNegated && { excerpts }),
  };
}

/** Lists the result of each leaf, in the order of `listLeaves`. */
function listParts(condition: Condition, assessLeaf: AssessLeaf, isNegated: boolean): CheckPart[] {
  if ("of" in condition)
    return condition.of.flatMap((part) => listParts(part, assessLeaf, isNegated !== (condition.kind === "not")));
  const assessment = evaluate(condition, assessLeaf, isNegated);
  const { pass, detail, quote } = assessment;
  return [{ pass, detail: shorten(detail), ...(quote && { quote }), ...pickFindings(assessment, isNegated) }];
}

function assessRun(leaf: LeafCondition, run: CheckContext): Assessment {
  const kind = getKind(leaf);
  if (kind.evaluate) return kind.evaluate(leaf, run);
  return run.isOver ? assessWorkspace(leaf, run) : unknown(STOPPED_EARLY);
}

/** Decides a condition from the workspace, or else returns its grader's answer. */
export function assessWorkspace(leaf: LeafCondition, { change, grades }: WorkspaceResult): Assessment {
  return getKind(leaf).evaluateWorkspace?.(leaf, change()) ?? grades.get(leaf) ?? unknown("not graded");
}

/** Combines the assessments of a condition's leaves. `isNegated` says that it stands under an odd number of `not`. */
export function evaluate(condition: Condition, assessLeaf: AssessLeaf, isNegated = false): Assessment {
  if (!("of" in condition)) {
    const assessment = assessLeaf(condition);
    // If the judge said no with an invented quote, that may fail a check, but must not make a `not` pass.
    return isNegated && assessment.unfounded ? unknown(assessment.detail) : assessment;
  }
  const parts = condition.of.map((part) => evaluate(part, assessLeaf, isNegated !== (condition.kind === "not")));
  switch (condition.kind) {
    case "all":
      return allOf(parts);
    case "any":
      return anyOf(parts);
    case "not":
      return allOf(parts.map(negate));
    case "weighted":
      return weigh(parts, condition);
  }
}

/** The result is unknown only if the unknown parts decide whether the threshold is reached. */
function weigh(parts: readonly Assessment[], { weights, threshold }: WeightedCondition): Assessment {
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

/** Returns the parts of a condition that must pass whatever a judge or a person says. `hard_pass` counts only these. */
export function dropOpinions(condition: Condition): Condition[] {
  if (!usesKind([condition], ({ isOpinion }) => isOpinion)) return [condition];
  return condition.kind === "all" ? condition.of.flatMap(dropOpinions) : [];
}
