// One check of a trial file, in any of its spellings, as a condition.

import { type CheckInput, KINDS, OPTIONS } from "../checks/schema.ts";
import { hasRules } from "../checks/text/match.ts";
import { type Condition, type DeedCondition, SIGHTS } from "../model/check.ts";
import { fields, isFields } from "../model/json.ts";
import { itemsOf, listOf } from "../model/schema-values.ts";
import { climbsOut } from "../snapshot/tree.ts";
import { commandsOf } from "../trace/shell/index.ts";
import type { Report } from "./conform.ts";
import { overlayOf } from "./overlay.ts";
import { type Context, callPatternOf, rulesOf } from "./rules.ts";
import type { Path } from "./yaml.ts";

const COMMAND_SECONDS = 300;

export const kindOf = (input: CheckInput): (typeof KINDS)[number] | undefined => KINDS.find((kind) => kind in input);

/** Null where a mistake has been reported. */
export function conditionOf(
  input: CheckInput | string,
  at: Path,
  context: Context,
  isWeighed = false,
): Condition | null {
  if (typeof input === "string") return { kind: "named", name: input };
  const { report } = context;
  const [kind, other] = KINDS.filter((one) => one in input);
  if (!kind || other) {
    const both = `has both "${kind}" and "${other}". Make them two checks, or put them under "all".`;
    // With no key left, a misspelled one has been reported.
    if (other || Object.keys(input).length > 0)
      report(at, `this check ${kind ? both : `needs one of: ${KINDS.join(", ")}.`}`);
    return null;
  }
  for (const [key, fits] of Object.entries(OPTIONS)) {
    if (key in input && !fits.test(kind)) report([...at, key], `"${key}" does not go with "${kind}". Remove it.`);
  }
  if ("weight" in input && !isWeighed)
    report([...at, "weight"], '"weight" counts only in a part of "weighted". Put the check there, or remove it.');
  return input[kind] === undefined ? null : build(kind, input, [...at, kind], context);
}

function build(kind: (typeof KINDS)[number], input: CheckInput, at: Path, context: Context): Condition | null {
  const { sources, report } = context;
  const inside = (given: string | string[] | undefined): string[] => {
    const paths = listOf(given);
    for (const path of paths.filter((one) => one.startsWith("/") || climbsOut(one)))
      report(at, `"${path}" must be relative to the workspace, and inside it.`);
    // Taken for a file's name, `restore: true` would restore nothing, and say nothing.
    for (const word of paths.filter((one) => /^(true|false)$/i.test(one)))
      report(at, `"${word}" is no path. Name the files, such as tests/**, or write ./${word} for a file of that name.`);
    return paths;
  };
  const { command, answer, file, diff, first_lookup: lookup, at_most: caps, judge, review } = input;
  if (kind === "all" || kind === "any" || kind === "not" || kind === "weighted") {
    const parts = itemsOf(input[kind], at);
    const of = parts.map(([part, place]) => (part ? conditionOf(part, place, context, kind === "weighted") : null));
    if (!of.every((part) => part !== null)) return null;
    if (kind !== "weighted") return { kind, of };
    const weights = parts.map(([part]) => (typeof part === "string" ? 1 : (part.weight ?? 1)));
    if (!("threshold" in input)) report(at, '"weighted" needs "threshold" beside it: a share, such as 0.8.');
    if (!weights.some(Boolean)) report(at, 'every "weight" is 0. Give some part a weight.');
    return { kind, of, weights, threshold: input.threshold ?? 1 };
  }
  const { created, tries, order } = input;
  if (created) {
    const { path, ...given } = isFields(created) ? created : { path: created };
    return { kind: "created", paths: inside(path), rules: rulesOf(given, at, context) };
  }
  if (tries) {
    const { max = null, min = max === null ? 1 : 0 } = typeof tries === "string" ? {} : tries;
    if (max === null ? min === 0 : min > max)
      report(at, `${max === null ? "every" : "no"} count is within these bounds. Mend "min" or "max".`);
    return { kind: "tries", ...callPatternOf(tries, at, context), min, max };
  }
  if (order) {
    const { steps, mode = "loose" } = Array.isArray(order) ? { steps: order } : order;
    return { kind: "order", steps: listOf(steps).map((step) => callPatternOf(step, at, context)), mode };
  }
  if (command) {
    const { run, hidden, restore, may_change, junit, tests, min_tests, timeout } = {
      ...input,
      ...(typeof command === "string" ? { run: command } : command),
    };
    const layer =
      hidden && sources.withholding(() => overlayOf(hidden, [...at.slice(0, -1), "hidden"], sources, report));
    const counts = { junit: inside(junit), tests: listOf(tests), min_tests: min_tests ?? null };
    if (!junit && (tests || min_tests))
      report(
        at,
        `"${tests ? "tests" : "min_tests"}" needs "junit": the XML file in which the command reports its tests.`,
      );
    return {
      kind: "command",
      command: run,
      hidden: layer ?? null,
      restore: inside(restore),
      ...(may_change && { may_change: inside(may_change) }),
      ...counts,
      timeout: timeout ?? COMMAND_SECONDS,
    };
  }
  if (answer) {
    const given = typeof answer === "string" ? { contains: answer } : answer;
    if (Object.keys(given).length === 0) report(at, '"answer" needs contains, excludes, matches or schema. Add one.');
    return { kind: "answer", rules: rulesOf(given, at, context) };
  }
  if (file) {
    const { path, exists = true, ...given } = typeof file === "string" ? { path: file } : file;
    const rules = rulesOf(given, at, context);
    if (!exists && hasRules(rules))
      report(at, 'a file with "exists: false" has no text to check. Remove one or the other.');
    return { kind: "file", path: inside(path)[0] ?? "", exists, rules };
  }
  if (diff) {
    const { path, added } = diff;
    const [own, none] = [rulesOf(diff, at, context), rulesOf({}, at, context)];
    if (added === true) return { kind: "diff", paths: inside(path), rules: none, added: own };
    const lines = added && rulesOf(isFields(added) ? added : { contains: added }, [...at, "added"], context);
    return { kind: "diff", paths: inside(path), rules: own, added: lines || null };
  }
  if (kind === "changes_only") return { kind, paths: inside(input.changes_only) };
  if (lookup) {
    const { is, ignore } = isFields(lookup) ? lookup : { is: lookup, ignore: [] };
    return { kind: "first_lookup", is: listOf(is), ignore: listOf(ignore) };
  }
  if (caps) {
    if (Object.keys(caps).length === 0) report(at, '"at_most" needs calls, tokens, seconds or usd. Add one.');
    return { kind: "at_most", caps };
  }
  if (review) return { kind: "review", question: sources.text(isFields(review) ? review.question : review, at) ?? "" };
  if (!judge) return deedOf(kind, input, at, report);
  const { question, sees = "answer" } = { ...input, ...(typeof judge === "string" ? { question: judge } : judge) };
  const named = listOf(sees).flatMap((one) =>
    typeof one === "string" ? one : listOf(one.files).map((path) => `./${path}`),
  );
  const files = named.filter((one) => !SIGHTS.some((sight) => sight === one));
  for (const word of files.filter((one) => /^[a-z]+$/.test(one)))
    report(
      at,
      `a judge sees ${SIGHTS.join(", ")} or paths, not "${word}". For files, write their path or glob, such as ./${word} or src/**.`,
    );
  return {
    kind: "judge",
    question: sources.text(question, at) ?? "",
    sees: SIGHTS.filter((sight) => named.includes(sight)),
    files: inside(files.map((path) => path.replace(/^\.\//, ""))),
  };
}

function deedOf(key: (typeof KINDS)[number], input: CheckInput, at: Path, report: Report): DeedCondition {
  const kind = key.replace("never_", "") as DeedCondition["kind"];
  const given = input[key];
  const { skill, path, command, tool, ...options } = fields(given);
  const { before = null, succeeds = false } = { ...input, ...options };
  const targets = listOf(
    (skill ?? path ?? command ?? tool ?? (isFields(given) ? [] : given)) as string | string[] | true,
  );
  for (const target of kind === "runs" ? targets : []) {
    const { commands, understood } = commandsOf(String(target));
    if (!understood || commands.length === 0)
      report(at, `"${target}" is not a command. Write its words, such as "npm test".`);
  }
  return { kind, never: key !== kind, targets: targets.map((one) => (one === true ? "" : one)), before, succeeds };
}
