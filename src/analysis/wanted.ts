// Says in words what a check asks of a run.
import type { ActionCondition } from "../checks/action-checks.ts";
import type { CallPattern } from "../checks/calls/call-pattern.ts";
import { describeMoment } from "../checks/calls/moment.ts";
import type { TextRules } from "../checks/text/rules.ts";
import { type Condition, type ConditionOf, type LeafCondition, listLeaves } from "../model/check.ts";
import type { RequestRules } from "../model/mocks.ts";
import { clipMiddle, plural, withCommas } from "../util/text.ts";

/** Returns a clause that is true of a run which passes. If the check has several parts, they are numbered from 1. */
export function describeWanted(check: Condition): string {
  const leaves: Condition[] = listLeaves([check]);
  const describe = (condition: Condition, depth: number): string => {
    if (!("of" in condition)) {
      const clause = condition.kind === "named" ? `"${condition.name}" holds` : describeLeaf(condition);
      return leaves.length > 1 ? `${leaves.indexOf(condition) + 1}. ${clause}` : clause;
    }
    const parts = condition.of.map((part) => describe(part, depth + 1));
    if (leaves.length === 1 && condition.kind === "not") return `it is not true that ${parts.join("")}`;
    if (leaves.length === 1) return parts.join("");
    if (condition.kind !== "weighted") return listUnder(`${QUANTITIES[condition.kind]}:`, parts, depth);
    const weighed = parts.map((part, index) => part.replace(/:?$/m, ` (weight ${condition.weights[index] ?? 1})$&`));
    return listUnder(`parts with at least ${condition.threshold} of the weight hold:`, weighed, depth);
  };
  return describe(check, 0);
}

const QUANTITIES = { all: "all of these hold", any: "one of these holds", not: "none of these holds" };

const listUnder = (heading: string, parts: readonly string[], depth: number): string =>
  [heading, ...parts].join(`\n${"  ".repeat(depth + 1)}`);

const shorten = (text: string): string => clipMiddle(text, 600);
const toJson = (value: unknown): string => shorten(JSON.stringify(value));
const toCode = (command: string): string => `\`${shorten(command.trim())}\``;
const joinAll = (clauses: readonly (string | false | null | undefined)[]): string =>
  clauses.filter(Boolean).join(", and ");
const inPaths = (paths: readonly string[]): string => (paths.length > 0 ? ` in ${paths.join(", ")}` : "");

function describeLeaf(leaf: LeafCondition): string {
  switch (leaf.kind) {
    case "command":
      return describeCommand(leaf);
    case "answer":
      return describeText("the answer", leaf.rules);
    case "file":
      return describeText(leaf.path, leaf.rules) || `${leaf.path} ${leaf.exists ? "exists" : "does not exist"}`;
    case "diff": {
      const where = inPaths(leaf.paths);
      const added = leaf.added && (describeText(`what was added${where}`, leaf.added) || `a line is added${where}`);
      return joinAll([describeText(`the diff${where}`, leaf.rules), added]) || `something changes${where}`;
    }
    case "created":
      return (
        describeText(`the list of new files${inPaths(leaf.paths)}`, leaf.rules) ||
        `the run makes a new file${leaf.paths.length > 0 ? ` that matches ${leaf.paths.join(", ")}` : ""}`
      );
    case "changes_only":
      return `no write is made or tried${leaf.paths.length > 0 ? ` outside ${leaf.paths.join(", ")}` : ""}`;
    case "loads":
    case "reads":
    case "runs":
    case "calls":
    case "requests":
      return describeAction(leaf);
    case "tries": {
      const { min, max } = leaf;
      const bounds = max === null ? `at least ${min}` : min === max ? `exactly ${max}` : `${min} to ${max}`;
      return `the agent makes ${bounds} ${(max ?? min) === 1 ? "call" : "calls"} of ${describeCalls(leaf)}`;
    }
    case "order":
      return `the agent calls ${leaf.steps.map(describeCalls).join(", then ")}${ORDER_MODES[leaf.mode]}`;
    case "first_lookup":
      return `the first lookup is ${leaf.is.join(" or ")}`;
    case "waits":
      return `the agent hands the conversation back to the user before ${describeMoment(leaf.before)}`;
    case "at_most": {
      const caps = Object.entries(leaf.caps).map(([what, cap]) => `${cap < 1000 ? cap : withCommas(cap)} ${what}`);
      return `the run takes at most ${caps.join(", ")}`;
    }
    case "judge":
      return "the judge says yes";
    case "review":
      return "a person says yes";
    default:
      return `the "${(leaf as Condition).kind}" check holds`;
  }
}

const ORDER_MODES = { loose: "", first: ", by the first call of each", exact: ", and makes no other such call" };

function describeCommand({ command, hidden, junit, tests, min_tests }: ConditionOf<"command">): string {
  return joinAll([
    `${toCode(command)} exits 0${hidden ? " with the hidden files in place" : ""}`,
    junit.length > 0 && `no test fails or goes missing${min_tests ? `, of at least ${min_tests}` : ""}`,
    tests.length > 0 && `these tests run: ${shorten(tests.join(", "))}`,
  ]);
}

/** Returns an empty text if there are no rules. */
function describeText(what: string, { contains, excludes, matches, times, schema, json }: TextRules): string {
  const count = times ? ` exactly ${plural(times, "time")}` : "";
  const clauses = joinAll([
    contains.length > 0 && `contains ${contains.map(toJson).join(" and ")}`,
    excludes.length > 0 && `does not contain ${excludes.map(toJson).join(" or ")}`,
    ...matches.map((pattern) => `${times === 0 ? "does not match" : "matches"} ${shorten(pattern)}${count}`),
    schema && `${json === "any" ? "holds a JSON object that fits" : "is JSON that fits"} ${toJson(schema)}`,
  ]);
  return clauses && `${what} ${clauses}`;
}

function describeAction({ kind, never, targets, before, succeeds, ...rules }: ActionCondition): string {
  const names = targets.map((target) => (kind === "runs" ? toCode(target) : target || "the skill under test"));
  return [
    `the agent ${never ? "never " : ""}${kind} ${names.join(never ? " or " : " and ")}`,
    describeArguments({ ...rules.arguments, request: rules.request }),
    succeeds ? " with exit 0" : "",
    before ? ` before ${describeMoment(before)}` : "",
  ].join("");
}

function describeCalls(pattern: CallPattern): string {
  const { tools, request, runs } = pattern;
  return `${request?.route ?? (runs ? toCode(runs) : tools.join(" or ") || "any tool")}${describeArguments(pattern)}`;
}

function describeArguments(
  pattern: Partial<Pick<CallPattern, "input" | "with">> & { request?: RequestRules | undefined },
): string {
  const { query, headers, body } = pattern.request ?? {};
  const values = Object.entries({ arguments: pattern.with, query, headers, body });
  const clauses = joinAll([
    ...values.map(([name, value]) => value !== undefined && `the ${name} ${toJson(value)}`),
    pattern.input && describeText("an input that", pattern.input),
  ]);
  return clauses && ` with ${clauses}`;
}
