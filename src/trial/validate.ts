// Validates what a user wrote against a zod schema, and reports every mistake in plain words.
// Zod parses each scalar. Maps, lists and unions are walked here, because one `safeParse` of the whole would
// - return nothing once a part is wrong, though the loader needs the sound parts to find the mistakes in them;
// - refuse `yes` for true and `id: 7` for text, which are no mistakes to the person who wrote them;
// - blame the wrong form of a union: for a mistake inside `hooks: { hooks: ... }`, it calls the inner key unknown.

import { z } from "zod";
import { isFields } from "../util/json.ts";
import { distinct } from "../util/lists.ts";
import { isTypoOf, suggestName } from "../util/suggest.ts";
import { clip } from "../util/text.ts";
import type { Path, Report } from "./yaml.ts";
import { MOST_PROBLEMS, Numeral } from "./yaml-values.ts";

const TRUE = /^(true|yes|on|1)$/i;
const FALSE = /^(false|no|off|0)$/i;
const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** The words that people write for a key, and that are spelled too differently to be taken for a typing mistake. */
const SYNONYMS: Record<string, readonly string[]> = {
  shell: ["bash", "sh", "run", "command", "cmd", "exec"],
  runs: ["ran", "executes", "executed"],
  never_runs: ["never_ran", "not_run", "does_not_run"],
};

/** Returns `value` in the schema's types, with undefined for each wrong part. Reports every mistake, up to a limit. */
export function validateInput<T>(schema: z.ZodType<T>, value: unknown, report: Report): T | undefined {
  let reported = 0;
  const counted: Report = (path, message) => {
    report(path, message);
    if (++reported >= MOST_PROBLEMS) throw new TooManyMistakes();
  };
  try {
    return walk(schema, value, [], counted) as T | undefined;
  } catch (error) {
    if (error instanceof TooManyMistakes) return undefined;
    throw error;
  }
}

/** Ends the walk early. Through aliases, a small file can hold a million mistakes. */
class TooManyMistakes extends Error {}

function walk(schema: z.core.$ZodType, value: unknown, path: Path, report: Report): unknown {
  if (schema instanceof z.ZodOptional) return walk(schema.unwrap(), value, path, report);
  // Where any value will do, as in a host's settings, a numeral is a number.
  if (schema instanceof z.ZodUnknown) return value === undefined ? value : JSON.parse(JSON.stringify(value));
  if (value instanceof Numeral) return walk(schema, value.written, path, report);
  if (value === null && takesShape(schema, "") && typeof path.at(-1) === "string") {
    report(path, `${describePath(path)} has no value. Give it ${describeSchema(schema)}.`);
    return undefined;
  }
  const chosen = schema instanceof z.ZodUnion ? chooseOption(schema, value) : schema;
  if (!chosen || !takesShape(chosen, value)) {
    const hint =
      isFields(value) && takesShape(schema, "") && Object.keys(value).length === 1
        ? ' If it is text with ": " in it, quote it.'
        : "";
    report(path, `${describePath(path)} must be ${describeSchema(schema)}, not ${describeValue(value)}.${hint}`);
    return undefined;
  }
  if (chosen instanceof z.ZodObject) return walkObject(chosen, dropUndefined(value), path, report);
  if (chosen instanceof z.ZodRecord) {
    const entries = Object.entries(dropUndefined(value)).filter(
      ([key]) => walk(chosen.keyType, key, [...path, key], report) !== undefined,
    );
    const walked = entries.map(([key, item]) => [key, walk(chosen.valueType, item, [...path, key], report)]);
    return Object.fromEntries(walked.filter(([, item]) => item !== undefined));
  }
  if (chosen instanceof z.ZodArray && Array.isArray(value)) {
    if (value.length === 0 && !chosen.safeParse([]).success)
      report(path, `${describePath(path)} is empty. Add at least one.`);
    return value.map((item, index) => walk(chosen.element, item, [...path, index], report));
  }
  return walkScalar(chosen, value, path, report);
}

/** A program that passes `workspace: undefined` has passed no workspace. */
function dropUndefined(value: unknown): Record<string, unknown> {
  return Object.fromEntries(Object.entries(value ?? {}).filter(([, item]) => item !== undefined));
}

function walkObject(schema: z.ZodObject, value: Record<string, unknown>, path: Path, report: Report): unknown {
  const keys = Object.keys(schema.shape).filter((key) => key !== "$schema");
  const result: Record<string, unknown> = {};
  const advice: string[] = [];
  for (const [key, item] of Object.entries(value)) {
    const field = Object.hasOwn(schema.shape, key) ? schema.shape[key] : undefined;
    if (!field) {
      // In braces, a comma ends a text that has no quotes, and the rest of it becomes a key with no value.
      const isRestOfText = item === null && /\s|[.?!]$/.test(key);
      advice.push(
        isRestOfText
          ? "If it is part of the text before it, put that whole text in quotes."
          : adviseOnKey(key, keys, schema),
      );
      report([...path, key], `unknown key "${clip(key, 60)}". ${advice.at(-1)}`);
    } else if (item === null) report([...path, key], `"${key}" has no value. Give it ${describeSchema(field)}.`);
    else result[key] = walk(field, item, [...path, key], report);
  }
  for (const key of keys) {
    const isMisspelled = advice.some((one) => one.startsWith(`Did you mean "${key}"?`));
    if (key in value || schema.shape[key] instanceof z.ZodOptional || isMisspelled) continue;
    report(path, `${describePath(path)} needs "${key}". Add it.`);
  }
  if (schema.meta()?.maxProperties === 1 && Object.keys(value).length !== 1 && advice.length === 0) {
    report(path, `${describePath(path)} must have exactly one of: ${keys.join(", ")}.`);
  }
  return result;
}

/** A key that is valid one level down is more likely misplaced than a distant misspelling of a key here. */
function adviseOnKey(key: string, keys: readonly string[], { shape }: z.ZodObject): string {
  const meant = keys.find((one) => SYNONYMS[one]?.includes(key.toLowerCase()));
  if (meant) return `Did you mean "${meant}"?`;
  const parents = keys.some((one) => isTypoOf(key, one)) ? [] : keys.filter((one) => takesKey(shape[one], key));
  return parents.length > 0
    ? `It belongs under ${parents.map((one) => `"${one}"`).join(" or ")}.`
    : suggestName(key, keys, "keys here", keys.length);
}

/** Whether the map that a schema describes has this key. For a list or a map of names, its items count. */
function takesKey(schema: z.core.$ZodType, key: string): boolean {
  if (schema instanceof z.ZodOptional) return takesKey(schema.unwrap(), key);
  if (schema instanceof z.ZodUnion) return schema.options.some((option) => takesKey(option, key));
  if (schema instanceof z.ZodArray) return takesKey(schema.element, key);
  if (schema instanceof z.ZodRecord) return takesKey(schema.valueType, key);
  return schema instanceof z.ZodObject && Object.hasOwn(schema.shape, key);
}

function walkScalar(schema: z.core.$ZodType, value: unknown, path: Path, report: Report): unknown {
  // A pattern brings its own message, which does not repeat the text: that may be a secret that was pasted in.
  const { data, error } = z.safeParse(schema, coerce(schema, value), {
    error: (issue) => `must be ${describeLimit(issue) ?? describeSchema(schema)}, not ${describeValue(value)}`,
  });
  if (!error) return data;
  const near = schema instanceof z.ZodEnum ? suggestName(String(value), schema.options.map(String), "values") : "";
  // The message lists the values already, so only the question is taken.
  const advice = /^Did you mean ".*?"\?/.exec(near)?.[0] ?? (schema instanceof z.ZodEnum && schema.description);
  report(path, `${describePath(path)} ${error.issues[0]?.message}.${advice ? ` ${advice}` : ""}`);
  return undefined;
}

function describeLimit(issue: z.core.$ZodRawIssue): string | null {
  if (issue.code === "too_small") return `${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
  return issue.code === "too_big" ? `at most ${issue.maximum}` : null;
}

/** Converts a scalar to the schema's type, where it is plain what the user meant. */
function coerce(schema: z.core.$ZodType, value: unknown): unknown {
  if (schema instanceof z.ZodString) return String(value);
  const word = String(value).trim();
  if (schema instanceof z.ZodBoolean) return TRUE.test(word) || (FALSE.test(word) ? false : value);
  if (typeof value !== "string") return value;
  if (schema instanceof z.ZodEnum || schema instanceof z.ZodLiteral) return word;
  return schema instanceof z.ZodNumber && DECIMAL.test(word) ? Number(word) : value;
}

/** Chooses the form of a union that the value was meant to have: by its shape, and then by its keys. */
function chooseOption(union: z.ZodUnion, value: unknown): z.core.$ZodType | undefined {
  const options = union.options.flatMap((option) =>
    option instanceof z.ZodUnion ? (chooseOption(option, value) ?? []) : [option],
  );
  const fitting = options.filter((option) => takesShape(option, value));
  if (!isFields(value)) return fitting.find((option) => z.safeParse(option, value).success) ?? fitting[0];
  // A map with free keys fits any value, but less well than one that names a key of it.
  const countSharedKeys = (option: z.core.$ZodType): number =>
    option instanceof z.ZodObject ? Object.keys(value).filter((key) => Object.hasOwn(option.shape, key)).length : 0.5;
  const [best] = fitting.toSorted((a, b) => countSharedKeys(b) - countSharedKeys(a));
  return best;
}

/** Whether the value has the shape (a map, a list, a scalar) that the schema takes. */
function takesShape(schema: z.core.$ZodType, value: unknown): boolean {
  if (schema instanceof z.ZodUnion) return schema.options.some((option) => takesShape(option, value));
  // `none:` with nothing after it is an arm with nothing in it.
  if (schema instanceof z.ZodObject || schema instanceof z.ZodRecord) return isFields(value) || value === null;
  return schema instanceof z.ZodArray ? Array.isArray(value) : /^(string|number|boolean)$/.test(typeof value);
}

function describeSchema(schema: z.core.$ZodType): string {
  if (schema instanceof z.ZodOptional) return describeSchema(schema.unwrap());
  if (schema instanceof z.ZodUnion) return distinct(schema.options.map(describeSchema)).join(", or ");
  if (schema instanceof z.ZodEnum) return schema.options.join(" or ");
  if (schema instanceof z.ZodLiteral) return String(schema.value);
  if (schema instanceof z.ZodBoolean) return "true or false";
  if (schema instanceof z.ZodNumber) return schema.format === "safeint" ? "a whole number" : "a number";
  if (schema instanceof z.ZodArray) return "a list";
  if (schema instanceof z.ZodString) return "text";
  const keys = schema instanceof z.ZodObject ? Object.keys(schema.shape) : [];
  const required = keys.filter((key) => !((schema as z.ZodObject).shape[key] instanceof z.ZodOptional));
  return required.length > 0 ? `a map with ${required.join(" and ")}` : "a map";
}

function describePath(path: Path): string {
  const [last, parent] = path.toReversed();
  if (last === undefined) return "the file";
  return typeof last === "number"
    ? `item ${last + 1}${typeof parent === "string" ? ` of "${parent}"` : ""}`
    : `"${clip(String(last), 60)}"`;
}

function describeValue(value: unknown): string {
  if (value === null || value === undefined) return "nothing";
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "a map";
  return typeof value === "string" ? `"${clip(value, 40)}"` : String(value);
}
