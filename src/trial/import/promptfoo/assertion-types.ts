// Builds a check for each type of promptfoo assertion that has an equivalent. It reads an assertion's `value` as
// promptfoo 0.126.0 does.
import type { CallPatternInput } from "../../../checks/calls/call-pattern.ts";
import { isCommonTool } from "../../../checks/calls/tool-names.ts";
import type { CheckInput } from "../../../checks/schema.ts";
import { parseYamlMap } from "../../../skill/skill-file.ts";
import { errorMessage } from "../../../util/errors.ts";
import { count, type Fields, fields, isFields, mapValues, parseJson, text } from "../../../util/json.ts";
import { escapeRegExp } from "../../../util/text.ts";
import { buildContainsRule, toCheckPattern } from "../check-patterns.ts";
import { omitUndefined } from "../values.ts";
import { Unsupported } from "./template.ts";

interface Assertion {
  value: unknown;
  threshold: number | undefined;
  /** Called for each tool that the assertion names. */
  onTool(name: string): void;
  /** Records a way in which the check differs from the assertion. */
  note(what: string): void;
  /** Records a part of the assertion that cannot be checked, and returns the review that replaces that part. */
  review(what: string): CheckInput;
}

type Build = (assertion: Assertion) => CheckInput;

/** An assertion that is written wrongly. Its message follows the type's name in the error. */
export class Malformed extends Error {}

const buildContains = (part: string, flags: "" | "i"): CheckInput => ({ answer: buildContainsRule(part, flags) });

function requireThreshold(threshold: number | undefined): number {
  if (threshold === undefined) throw new Malformed('needs a "threshold".');
  return threshold;
}

/** promptfoo enforces a schema's `format`, and a `schema` rule does not, so formats are left to a review. */
function buildJsonCheck({ value, review }: Assertion, json: "whole" | "any"): CheckInput {
  const schema = typeof value === "string" && value.trim() ? (parseJson(value) ?? parseYamlMap(value)) : value || {};
  if (!isFields(schema)) throw new Malformed('needs a JSON Schema as its "value", or no "value".');
  const check = { answer: { schema, json } };
  const formats = JSON.stringify(schema).match(/(?<="format":)"[^"]+"/g);
  return formats ? { all: [check, review(`the formats in a JSON Schema (${formats.join(", ")}).`)] } : check;
}

function buildJudgeCheck(lead: string, rubric: unknown, sees: string[] = ["answer"]): CheckInput {
  if (rubric === undefined) throw new Unsupported('it has no "value", and a "rubricPrompt" is not read.');
  const written = typeof rubric === "object" ? JSON.stringify(rubric) : requireText(rubric);
  return { judge: { question: `${lead}\n\n${written}`, sees } };
}

/** promptfoo treats every tool's name as a wildcard, and ignores capitals. */
function toCallPattern(value: unknown, { onTool }: Assertion): CallPatternInput {
  const { name, pattern, type = "tool" } = fields(value);
  if (String(type) !== "tool") throw new Unsupported(`steps of the type "${type}", which only their tracing has.`);
  const tool = requireText(isFields(value) ? pattern || name : value);
  onTool(tool);
  return { tool: isCommonTool(tool) && !/[_*?]/.test(tool) ? tool : [tool, `/^${convertWildcard(tool)}$/i`] };
}

function readBounds(value: unknown, least: number): { min: number; max?: number } {
  const min = count(fields(value).min) ?? least;
  // A `tries` check needs some bound, and promptfoo's assertion does not.
  const max = count(fields(value).max) ?? (min === 0 ? Number.MAX_SAFE_INTEGER : undefined);
  return omitUndefined({ min, max });
}

/** promptfoo's wildcard must match a whole command, or its first word. */
function buildCommandPattern(wildcard: string): string {
  const inJson = JSON.stringify(wildcard).slice(1, -1);
  const whole = `${convertWildcard(inJson, String.raw`(?:[^"\\]|\\[^n])`)}"`;
  const program = String.raw`${convertWildcard(inJson, String.raw`[^"\\ ]`)}(?:[ "]|\\[nt])`;
  return `/"command":"(?:${wildcard === "*" ? "" : /\s/.test(wildcard) ? whole : `${whole}|${program}`})/i`;
}

const SHELL_CALLS = "promptfoo's line between tools and commands: here a shell command is both, on every host.";

/** Builds a schema for a partial match: maps may have extra keys, but lists must have the same length. */
function buildPartialSchema(value: unknown): Fields {
  if (Array.isArray(value))
    return {
      type: "array",
      minItems: value.length,
      maxItems: value.length,
      ...(value.length > 0 && { prefixItems: value.map(buildPartialSchema) }),
    };
  if (!isFields(value)) return { const: value };
  return { type: "object", required: Object.keys(value), properties: mapValues(value, buildPartialSchema) };
}

const ON_ANSWER: Record<string, Build> = {
  equals: ({ value }) => ({
    answer:
      typeof value === "object" && value
        ? { schema: { const: value }, json: "whole" }
        : { matches: toCheckPattern(`^${value === "" ? "" : escapeRegExp(requireText(value))}$`) },
  }),
  contains: ({ value }) => buildContains(requireText(value), ""),
  icontains: ({ value }) => buildContains(requireText(value), "i"),
  "contains-all": ({ value }) => ({ all: requireTexts(value).map((one) => buildContains(one, "")) }),
  "icontains-all": ({ value }) => ({ all: requireTexts(value).map((one) => buildContains(one, "i")) }),
  "contains-any": ({ value }) => ({ any: requireTexts(value).map((one) => buildContains(one, "")) }),
  "icontains-any": ({ value }) => ({ any: requireTexts(value).map((one) => buildContains(one, "i")) }),
  "starts-with": ({ value }) => ({ answer: { matches: toCheckPattern(`^${escapeRegExp(requireText(value))}`) } }),
  regex({ value }) {
    const source = requireText(value);
    try {
      new RegExp(source);
    } catch (error) {
      throw new Malformed(`cannot be read. ${errorMessage(error)}. Write it as JavaScript does.`);
    }
    return { answer: { matches: toCheckPattern(source) } };
  },
  "is-json": (assertion) => buildJsonCheck(assertion, "whole"),
  "contains-json": (assertion) => buildJsonCheck(assertion, "any"),
  "llm-rubric": ({ value }) => buildJudgeCheck("Does the answer meet this rubric?", value),
  "model-graded-closedqa": ({ value }) => buildJudgeCheck("Does the answer meet this criterion?", value),
  "agent-rubric": ({ value }) => buildJudgeCheck("Does the work meet this rubric?", value, ["answer", "diff"]),
  "trajectory:goal-success": ({ value }) =>
    buildJudgeCheck("Did the agent reach this goal?", fields(value).goal ?? value, ["trace", "answer"]),
};

const ON_RUN: Record<string, Build> = {
  cost: ({ threshold }) => ({ at_most: { usd: requireThreshold(threshold) } }),
  latency: ({ threshold }) => ({ at_most: { seconds: requireThreshold(threshold) / 1000 } }),
  "trajectory:tool-used"(assertion) {
    const { value } = assertion;
    const least = fields(value).max === 0 ? 0 : 1;
    if (least === 0 && fields(value).min === undefined)
      assertion.note('"min: 1", the default, with which "max: 0" never passes. It is read as 0.');
    if (Array.isArray(value)) return { all: value.map((one) => ({ tries: toCallPattern(one, assertion) })) };
    return { tries: { ...toCallPattern(value, assertion), ...readBounds(value, least) } };
  },
  "trajectory:tool-sequence"(assertion) {
    const { steps = assertion.value, mode } = fields(assertion.value);
    if (!Array.isArray(steps) || steps.length === 0) throw new Malformed('needs a list of tools as its "steps".');
    if (mode === "exact") assertion.note(SHELL_CALLS);
    return {
      order: { steps: steps.map((one) => toCallPattern(one, assertion)), mode: mode === "exact" ? mode : "loose" },
    };
  },
  "trajectory:tool-args-match"(assertion) {
    const { args, arguments: other, mode, name, pattern, type, ...more } = fields(assertion.value);
    const wanted = args ?? other;
    if (wanted === undefined) throw new Malformed('needs "args" in its "value".');
    if (mode !== undefined && mode !== "partial" && mode !== "exact")
      throw new Malformed('needs partial or exact as its "mode".');
    if (Object.keys(more).length > 0) throw new Unsupported(`its option "${Object.keys(more)[0]}".`);
    const schema = mode === "exact" ? { const: wanted } : buildPartialSchema(wanted);
    return { tries: { ...toCallPattern({ name, pattern, type }, assertion), input: { schema } } };
  },
  "trajectory:step-count"(assertion) {
    const { type, name, pattern, min, max } = fields(assertion.value);
    if (min === undefined && max === undefined) throw new Malformed('needs "min" or "max" in its "value".');
    const bounds = readBounds(assertion.value, 0);
    if (type === "tool" || type === "command") assertion.note(SHELL_CALLS);
    if (type === "tool")
      return { tries: { ...((name ?? pattern) ? toCallPattern(assertion.value, assertion) : {}), ...bounds } };
    if (type !== "command") throw new Unsupported("a count of steps that only their tracing has.");
    const matches = buildCommandPattern(text(pattern || name) || "*");
    return { tries: { tool: "Bash", input: { matches }, ...bounds } };
  },
};

/** Returns undefined for a type that has no equivalent. */
export function findBuilder(type: string): { build: Build; readsAnswer: boolean } | undefined {
  const build = Object.hasOwn(ON_ANSWER, type) ? ON_ANSWER[type] : Object.hasOwn(ON_RUN, type) && ON_RUN[type];
  return build ? { build, readsAnswer: Object.hasOwn(ON_ANSWER, type) } : undefined;
}

/** The other types that promptfoo 0.126.0 knows in a CSV cell. A cell that begins with any other word is plain text. */
const OTHERS = new Set(
  `answer-relevance bleu classifier contains-html contains-sql contains-xml context-faithfulness context-recall
  context-relevance conversation-relevance factuality finish-reason g-eval gleu guardrails is-html is-refusal is-sql
  is-valid-function-call is-valid-openai-function-call is-valid-openai-tools-call is-xml javascript levenshtein meteor
  model-graded-factuality moderation perplexity perplexity-score pi python rouge-l rouge-n rouge-s ruby search-rubric
  similar similar:cosine similar:dot similar:euclidean skill-used tool-call-f1 trace-error-spans trace-span-count
  trace-span-duration webhook word-count`.split(/\s+/),
);

export function isAssertionType(type: string): boolean {
  const positive = type.replace(/^not-/, "");
  return findBuilder(positive) !== undefined || OTHERS.has(positive);
}

function requireText(value: unknown): string {
  if (/^(string|number|boolean)$/.test(typeof value) && value !== "") return String(value);
  throw new Malformed('needs text as its "value".');
}

function requireTexts(value: unknown): string[] {
  const items = typeof value === "string" ? splitList(value) : value;
  if (items === null)
    throw new Malformed("has a quoted item that is not closed, or has no comma after it. Mend it, or write a list.");
  if (Array.isArray(items) && items.length > 0) return items.map(requireText);
  throw new Malformed('needs a list as its "value".');
}

/** Splits a list that is written as text. A quoted item may hold commas. Returns null if the quotes are wrong. */
export function splitList(written: string): string[] | null {
  const items: string[] = [];
  const item = /[\s,]*(?:"((?:\\["\\]|""|\\(?!["\\])|[^"\\])*)"\s*(?=,|$)|([^"\s,][^,]*)|$)/y;
  while (item.lastIndex < written.length) {
    const match = item.exec(written);
    if (!match) return null;
    const [, quoted, bare] = match;
    if (quoted !== undefined) items.push(quoted.replace(/\\["\\]|""/g, (escaped) => escaped.slice(1)));
    if (bare !== undefined) items.push(bare.trim());
  }
  return items;
}

/** Converts a promptfoo wildcard to the source of a regular expression. * and ? stand for `anyCharacter`. */
export function convertWildcard(wildcard: string, anyCharacter = "."): string {
  return wildcard.replace(/[*?]|[^*?]+/g, (part) =>
    part === "*" ? `${anyCharacter}*` : part === "?" ? anyCharacter : escapeRegExp(part),
  );
}
