// Converts an `evals.json` assertion to the check that means the same.
import type { CheckInput } from "../../../checks/schema.ts";
import type { RulesInput } from "../../../checks/text/rules.ts";
import { fields, isFields } from "../../../util/json.ts";
import { compilePattern } from "../../../util/patterns.ts";
import { clip, escapeRegExp } from "../../../util/text.ts";
import { buildContainsRule, toCheckPattern } from "../check-patterns.ts";
import { EvalRow, toScalarText } from "./row.ts";
import { type ConvertedAssertion, convertStatement, type EvalContext } from "./statements.ts";

/** Builds a check from the keys that its type uses. Returns a falsy value if one is missing. */
type Build = (row: EvalRow) => CheckInput | "" | false;

/** Builds a check from one part, if the row has that part. */
const buildFrom =
  (take: (row: EvalRow) => string, build: (part: string, row: EvalRow) => ReturnType<Build>): Build =>
  (row) => {
    const part = take(row);
    return part && build(part, row);
  };

const takePath = (row: EvalRow): string => row.text("path", "file");
const takeCommand = (row: EvalRow): string => row.text("command");
const takeTool = (row: EvalRow): string => row.text("tool", "name");
const takePattern = (row: EvalRow): string => convertRegex(takeValue(row));

/** Spaces around the value are part of what is looked for. */
function takeValue(row: EvalRow): string {
  const value = row.take("contains", "value", "phrase", "pattern");
  return typeof value === "string" ? value : toScalarText(value);
}

/** agent-skill-eval 0.7.0 ignores capitals here, and reads the answer where no path is given. */
const searchFile = (rules: RulesInput): Build =>
  buildFrom(takeValue, (value, row) => {
    const [path, matches] = [takePath(row), toCheckPattern(escapeRegExp(value), "i")];
    return path ? { file: { path, matches, ...rules } } : { answer: { matches, ...rules } };
  });

const TYPES: Record<string, Build> = {
  file_exists: buildFrom(takePath, (path) => ({ file: { path } })),
  file_not_exists: buildFrom(takePath, (path) => ({ file: { path, exists: false } })),
  file_contains: searchFile({}),
  file_not_contains: searchFile({ times: 0 }),
  file_unchanged: buildFrom(takePath, (path) => ({ not: { diff: { path } } })),
  command_ran: buildFrom(takeCommand, (runs) => ({ runs })),
  command_not_ran: buildFrom(takeCommand, (command) => ({ never_runs: command })),
  contains: buildFrom(takeValue, (value) => ({ answer: buildContainsRule(value) })),
  not_contains: buildFrom(takeValue, (value) => ({
    answer: { matches: toCheckPattern(escapeRegExp(value)), times: 0 },
  })),
  regex: buildFrom(takePattern, (matches) => ({ answer: { matches } })),
  not_regex: buildFrom(takePattern, (matches) => ({ not: { answer: { matches } } })),
  tool_called: buildFrom(takeTool, (calls) => ({ calls })),
  tool_not_called: buildFrom(takeTool, (tool) => ({ never_calls: tool })),
  tool_call_count(row) {
    const [tool, min, max] = [takeTool(row), row.text("min"), row.text("max")];
    return !tool && !Number(min) && /^\d+$/.test(max) && { at_most: { calls: Number(max) } };
  },
};
const SYNONYMS: Record<string, string> = {
  contains_phrase: "contains",
  not_contains_phrase: "not_contains",
  contains_pattern: "regex",
  not_contains_pattern: "not_regex",
  matches: "regex",
};
/** Keys that may accompany an assertion without changing what it asks. */
const LABELS = ["id", "name", "category", "passed", "evidence"];
const STATEMENT_KEYS = ["text", "assertion", "statement", "criterion", "check", "description"];

export function convertEvalAssertion(given: unknown, context: EvalContext): ConvertedAssertion {
  if (!isFields(given) || toScalarText(given))
    return toScalarText(given) ? convertStatement(toScalarText(given), context) : lost(given);
  const row = new EvalRow(fields(given));
  const written = row.text("type", "kind").toLowerCase().replaceAll("-", "_");
  const type = Object.hasOwn(SYNONYMS, written) ? (SYNONYMS[written] ?? "") : written;
  const statement = row.text(...STATEMENT_KEYS);
  const weights = row.takeAll("weight", "severity").filter(([, value]) => value !== 1);
  const hasParts = row.rest().some(([key]) => !LABELS.includes(key.toLowerCase()));
  const isOutside = /^[/~]|(^|\/)\.\.(\/|$)/.test(takePath(new EvalRow(given)));
  const fits = Object.hasOwn(TYPES, type) && !isOutside && !(context.hasTools && type.startsWith("tool_"));
  const check = fits && TYPES[type]?.(row);
  row.takeAll(...LABELS);
  // An assertion such as `{ "type": "contains", "text": "Mentions the version" }` has only prose, for the judge.
  const prose = statement && !hasParts ? convertStatement(statement, context) : lost(given);
  const carried: ConvertedAssertion =
    check && row.rest().length === 0 ? { check, note: describeDifference(check) } : prose;
  const notes = weights.map(([key]) => `An assertion's "${key}" is not used: a run passes only if every check does.`);
  return { ...carried, note: [carried.note ?? [], notes].flat().join(" ") || undefined };
}

const lost = (given: unknown): ConvertedAssertion => ({
  lost: `No check means the same as ${clip(JSON.stringify(given), 300)}.`,
});

/** Says how a check on the agent's actions is stricter than the original assertion. */
function describeDifference({ runs, never_runs, calls, never_calls }: CheckInput): string | undefined {
  if (runs ?? never_runs) return "A command is recognised by its parsed words, and not as text anywhere in the log.";
  return (calls ?? never_calls) ? "Only a call of the tool that succeeded counts as a call." : undefined;
}

/**
 * Converts a pattern. Most were written for Python, where flags are a prefix such as (?i), and ^ and $ match only at
 * the text's ends. Returns "" if JavaScript cannot read it, or would read its \A or \Z as a letter.
 */
function convertRegex(given: string): string {
  const [, flags = "", source = given] = /^\(\?([ims]+)\)(.*)$/s.exec(given) ?? [];
  const pattern = toCheckPattern(source, /\\p\{/i.test(source) ? `${flags}u` : flags);
  try {
    compilePattern(pattern);
    return source === "" || /\\[AZ]/.test(source) ? "" : pattern;
  } catch {
    return "";
  }
}
