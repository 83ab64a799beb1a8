// Each type of assertion that has an equivalent, as a check.

import { errorMessage } from "../../../model/errors.ts";
import { type Fields, fields, isFields, mapValues, parseJson, text } from "../../../model/json.ts";
import { literally } from "../../../model/text.ts";
import { yamlMap } from "../../../skill/skill-file.ts";
import type { CallPatternInput, CheckInput } from "../../schema/check.ts";
import { END, patternFor, START } from "../patterns.ts";
import { defined } from "../suite.ts";
import { Unsupported } from "./template.ts";

/** An assertion that is written wrongly. Its message completes the type's name. */
export class Malformed extends Error {}

interface Assertion {
  value: unknown;
  threshold: number | undefined;
  /** Hears of each tool that it names. */
  onTool(name: string): void;
}

type Build = (assertion: Assertion) => CheckInput;

function textOf(value: unknown): string {
  if (/^(string|number|boolean)$/.test(typeof value) && value !== "") return String(value);
  throw new Malformed('needs text as its "value".');
}

function textsOf(value: unknown): string[] {
  const items = typeof value === "string" ? value.split(",").map((one) => one.trim()) : value;
  if (Array.isArray(items) && items.length > 0) return items.map(textOf);
  throw new Malformed('needs a list as its "value".');
}

/** `contains` would refuse a blank, and take a name such as README.md for a slip. */
function holding(part: string, flags: string): CheckInput {
  const isPlain = flags === "" && /\S/.test(part) && !/^\S*[./]\S*$/.test(part);
  return { answer: isPlain ? { contains: part } : { matches: `/${literally(part)}/${flags}` } };
}

function limit(threshold: number | undefined): number {
  if (threshold === undefined) throw new Malformed('needs a "threshold".');
  return threshold;
}

const schemaIn = (value: unknown): Fields =>
  fields(typeof value === "string" ? (parseJson(value) ?? yamlMap(value)) : value);
/** `schema` alone lets prose or a fence stand around the JSON. */
const ALL_JSON = patternFor(String.raw`^\s*(\{.*\}|\[.*\]|".*"|[-+.\deE]+|true|false|null)\s*$`, "s");

const rubric = (value: unknown): string => (typeof value === "object" && value ? JSON.stringify(value) : textOf(value));
const judged =
  (lead: string, sees: string[] = ["answer"]): Build =>
  ({ value }) => ({ judge: { question: `${lead}\n\n${rubric(fields(value).goal ?? value)}`, sees } });

function callOf(value: unknown, { onTool }: Assertion): CallPatternInput {
  const { name, pattern, type = "tool" } = fields(value);
  if (type !== "tool") throw new Unsupported(`steps of the type "${String(type)}", which only their tracing has.`);
  const tool = textOf(isFields(value) ? (name ?? pattern) : value);
  onTool(tool);
  return { tool };
}

function boundsOf(value: unknown, least: number): { min: number; max?: number } {
  const { min = least, max } = fields(value);
  return defined({ min: Number(min), max: max === undefined ? max : Number(max) });
}

/** Maps may have more keys than these; lists must be as long. */
function partly(value: unknown): Fields {
  if (Array.isArray(value))
    return {
      type: "array",
      minItems: value.length,
      maxItems: value.length,
      ...(value.length > 0 && { prefixItems: value.map(partly) }),
    };
  if (!isFields(value)) return { const: value };
  return { type: "object", required: Object.keys(value), properties: mapValues(value, partly) };
}

const ON_ANSWER: Record<string, Build> = {
  equals: ({ value }) => ({
    answer:
      typeof value === "object" && value
        ? { matches: ALL_JSON, schema: { const: value } }
        : { matches: `/${START}${literally(textOf(value))}${END}/` },
  }),
  contains: ({ value }) => holding(textOf(value), ""),
  icontains: ({ value }) => holding(textOf(value), "i"),
  "contains-all": ({ value }) => ({ all: textsOf(value).map((one) => holding(one, "")) }),
  "icontains-all": ({ value }) => ({ all: textsOf(value).map((one) => holding(one, "i")) }),
  "contains-any": ({ value }) => ({ any: textsOf(value).map((one) => holding(one, "")) }),
  "icontains-any": ({ value }) => ({ any: textsOf(value).map((one) => holding(one, "i")) }),
  "starts-with": ({ value }) => ({ answer: { matches: `/${START}${literally(textOf(value))}/` } }),
  regex({ value }) {
    const source = textOf(value);
    try {
      new RegExp(source);
    } catch (error) {
      throw new Malformed(`cannot be read. ${errorMessage(error)}. Write it as JavaScript does.`);
    }
    return { answer: { matches: patternFor(source) } };
  },
  "is-json": ({ value }) => ({ answer: { matches: ALL_JSON, schema: schemaIn(value) } }),
  "contains-json": ({ value }) => ({ answer: { matches: "[[{]", schema: schemaIn(value) } }),
  "llm-rubric": judged("Does the answer meet this rubric?"),
  "model-graded-closedqa": judged("Does the answer meet this criterion?"),
  "agent-rubric": judged("Does the work meet this rubric?", ["answer", "diff"]),
};

const ON_RUN: Record<string, Build> = {
  cost: ({ threshold }) => ({ at_most: { usd: limit(threshold) } }),
  latency: ({ threshold }) => ({ at_most: { seconds: limit(threshold) / 1000 } }),
  "trajectory:goal-success": judged("Did the agent reach this goal?", ["trace", "answer"]),
  "trajectory:tool-used"(assertion) {
    const { value } = assertion;
    const least = fields(value).max === 0 ? 0 : 1;
    if (Array.isArray(value)) return { all: value.map((one) => ({ tries: callOf(one, assertion) })) };
    return { tries: { ...callOf(value, assertion), ...boundsOf(value, least) } };
  },
  "trajectory:tool-sequence"(assertion) {
    const { steps = assertion.value, mode } = fields(assertion.value);
    if (!Array.isArray(steps) || steps.length === 0) throw new Malformed('needs a list of tools as its "steps".');
    return { order: { steps: steps.map((one) => callOf(one, assertion)), mode: mode === "exact" ? mode : "loose" } };
  },
  "trajectory:tool-args-match"(assertion) {
    const { args, arguments: other, mode, name, pattern, type, ...more } = fields(assertion.value);
    const wanted = args ?? other;
    if (wanted === undefined) throw new Malformed('needs "args" in its "value".');
    if (Object.keys(more).length > 0) throw new Unsupported(`its option "${Object.keys(more)[0]}".`);
    const schema = mode === "exact" ? { const: wanted } : partly(wanted);
    return { tries: { ...callOf({ name, pattern, type }, assertion), input: { schema } } };
  },
  "trajectory:step-count"(assertion) {
    const { type, name, pattern, min, max } = fields(assertion.value);
    if (min === undefined && max === undefined) throw new Malformed('needs "min" or "max" in its "value".');
    const bounds = boundsOf(assertion.value, 0);
    if (type === "tool")
      return { tries: { ...((name ?? pattern) ? callOf(assertion.value, assertion) : {}), ...bounds } };
    if (type !== "command") throw new Unsupported("a count of steps that only their tracing has.");
    const glob = literally(JSON.stringify(text(pattern ?? name ?? "*")).slice(1, -1));
    const matches = `/"command":"${glob.replaceAll("\\*", String.raw`(?:[^"\\]|\\.)*`)}${pattern ? '"' : name ? '[ "]' : ""}/i`;
    return { tries: { tool: "Bash", input: { matches }, ...bounds } };
  },
};

/** Undefined for a type that has no equivalent. */
export function builderOf(type: string): { build: Build; readsAnswer: boolean } | undefined {
  const build = Object.hasOwn(ON_ANSWER, type) ? ON_ANSWER[type] : Object.hasOwn(ON_RUN, type) && ON_RUN[type];
  return build ? { build, readsAnswer: Object.hasOwn(ON_ANSWER, type) } : undefined;
}

const OTHERS =
  /^(skill-used|javascript|python|ruby|webhook|similar|factuality|g-eval|levenshtein|rouge-n|bleu|gleu|meteor|moderation|classifier|guardrails|perplexity(-score)?|answer-relevance|word-count|finish-reason|search-rubric|select-best|(is|contains)-(sql|xml|html|refusal|valid-.*)|(context|model-graded|trace)-.*)$/;

export function isAssertionType(type: string): boolean {
  const positive = type.replace(/^not-/, "");
  return builderOf(positive) !== undefined || OTHERS.test(positive);
}
