// Walks a value beside its zod schema. Zod alone stops at a union and cannot name the valid keys; it also refuses
// `yes` for true and `id: 7` for text, which are not mistakes to the person who wrote them.
import { z } from "zod";
import { isFields } from "../model/json.ts";
import { clip } from "../model/text.ts";
import { suggestion } from "./nearest.ts";
import { Numeral } from "./numeral.ts";
import type { Path } from "./yaml.ts";
import { MOST_PROBLEMS } from "./yaml-values.ts";

export type Report = (path: Path, message: string) => void;

const BOOLEANS: Record<string, boolean> = {
  true: true,
  yes: true,
  on: true,
  1: true,
  false: false,
  no: false,
  off: false,
  0: false,
};

/** `value` as the schema wants it, less whatever is wrong. Every mistake is reported, up to a limit. */
export function conform<T>(schema: z.ZodType<T>, value: unknown, report: Report): T | undefined {
  let reported = 0;
  const counted: Report = (path, message) => {
    report(path, message);
    if (++reported >= MOST_PROBLEMS) throw new Enough();
  };
  try {
    return walk(schema, value, [], counted) as T | undefined;
  } catch (error) {
    if (error instanceof Enough) return undefined;
    throw error;
  }
}

/** Through aliases, a small file can hold a million mistakes. */
class Enough extends Error {}

function walk(schema: z.core.$ZodType, value: unknown, path: Path, report: Report): unknown {
  if (schema instanceof z.ZodOptional) return walk(schema.unwrap(), value, path, report);
  // Where any value will do, as in a host's settings, a numeral is a number.
  if (schema instanceof z.ZodUnknown) return value === undefined ? value : JSON.parse(JSON.stringify(value));
  if (value instanceof Numeral) return walk(schema, value.written, path, report);
  if (value === null && accepts(schema, "") && typeof path.at(-1) === "string") {
    report(path, `${subject(path)} has no value. Give it ${expected(schema)}.`);
    return undefined;
  }
  const chosen = schema instanceof z.ZodUnion ? choose(schema, value) : schema;
  if (!chosen || !accepts(chosen, value)) {
    const hint =
      isFields(value) && accepts(schema, "") && Object.keys(value).length === 1
        ? ' If it is text with ": " in it, quote it.'
        : "";
    report(path, `${subject(path)} must be ${expected(schema)}, not ${shown(value)}.${hint}`);
    return undefined;
  }
  if (chosen instanceof z.ZodObject) return walkObject(chosen, given(value), path, report);
  if (chosen instanceof z.ZodRecord) {
    const entries = Object.entries(given(value)).filter(
      ([key]) => walk(chosen.keyType, key, [...path, key], report) !== undefined,
    );
    const walked = entries.map(([key, item]) => [key, walk(chosen.valueType, item, [...path, key], report)]);
    return Object.fromEntries(walked.filter(([, item]) => item !== undefined));
  }
  if (chosen instanceof z.ZodArray && Array.isArray(value)) {
    if (value.length === 0 && !chosen.safeParse([]).success)
      report(path, `${subject(path)} is empty. Add at least one.`);
    return value.map((item, index) => walk(chosen.element, item, [...path, index], report));
  }
  return walkScalar(chosen, value, path, report);
}

/** A program that passes `workspace: undefined` has passed no workspace. */
function given(value: unknown): Record<string, unknown> {
  return Object.fromEntries(Object.entries(value ?? {}).filter(([, item]) => item !== undefined));
}

function walkObject(schema: z.ZodObject, value: Record<string, unknown>, path: Path, report: Report): unknown {
  const keys = Object.keys(schema.shape).filter((key) => key !== "$schema");
  const result: Record<string, unknown> = {};
  const advice: string[] = [];
  for (const [key, item] of Object.entries(value)) {
    const field = Object.hasOwn(schema.shape, key) ? schema.shape[key] : undefined;
    if (!field) {
      advice.push(suggestion(key, keys, "keys here"));
      report([...path, key], `unknown key "${clip(key, 60)}". ${advice.at(-1)}`);
    } else if (item === null) report([...path, key], `"${key}" has no value. Give it ${expected(field)}.`);
    else result[key] = walk(field, item, [...path, key], report);
  }
  for (const key of keys) {
    const isMisspelled = advice.includes(`Did you mean "${key}"?`);
    if (key in value || schema.shape[key] instanceof z.ZodOptional || isMisspelled) continue;
    report(path, `${subject(path)} needs "${key}". Add it.`);
  }
  if (schema.meta()?.maxProperties === 1 && Object.keys(value).length !== 1 && advice.length === 0) {
    report(path, `${subject(path)} must have exactly one of: ${keys.join(", ")}.`);
  }
  return result;
}

function walkScalar(schema: z.core.$ZodType, value: unknown, path: Path, report: Report): unknown {
  const converted = convert(schema, value);
  const [issue] = z.safeParse(schema, converted).error?.issues ?? [];
  if (!issue) return converted;
  const limit =
    issue.code === "too_small"
      ? `${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`
      : issue.code === "too_big"
        ? `at most ${issue.maximum}`
        : expected(schema);
  const near = schema instanceof z.ZodEnum ? suggestion(String(value), schema.options.map(String), "values") : "";
  // Text that fails a pattern is not repeated: it may be a key that was pasted in.
  const cause =
    issue.code === "invalid_format" || issue.code === "custom"
      ? issue.message
      : `must be ${limit}, not ${shown(value)}`;
  const advice = near.startsWith("Did") ? near : schema instanceof z.ZodEnum && schema.description;
  report(path, `${subject(path)} ${cause}.${advice ? ` ${advice}` : ""}`);
  return undefined;
}

function convert(schema: z.core.$ZodType, value: unknown): unknown {
  if (schema instanceof z.ZodString) return String(value);
  if (typeof value === "string" && (schema instanceof z.ZodEnum || schema instanceof z.ZodLiteral)) return value.trim();
  if (schema instanceof z.ZodBoolean) return BOOLEANS[String(value).trim().toLowerCase()] ?? value;
  const isNumeral = typeof value === "string" && /^\s*[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?\s*$/i.test(value);
  return schema instanceof z.ZodNumber && isNumeral ? Number(value) : value;
}

/** The one form of a union that the value was meant to have: by its shape, then by its keys. */
function choose(union: z.ZodUnion, value: unknown): z.core.$ZodType | undefined {
  const options = union.options.flatMap((option) =>
    option instanceof z.ZodUnion ? (choose(option, value) ?? []) : [option],
  );
  const fitting = options.filter((option) => accepts(option, value));
  if (!isFields(value)) return fitting.find((option) => z.safeParse(option, value).success) ?? fitting[0];
  // A map with free keys fits any value, but less well than one that names a key of it.
  const shared = (option: z.core.$ZodType): number =>
    option instanceof z.ZodObject ? Object.keys(value).filter((key) => Object.hasOwn(option.shape, key)).length : 0.5;
  const [best] = fitting.toSorted((a, b) => shared(b) - shared(a));
  return best;
}

/** Whether the value has the shape (a map, a list, a scalar) that the schema takes. */
function accepts(schema: z.core.$ZodType, value: unknown): boolean {
  if (schema instanceof z.ZodUnion) return schema.options.some((option) => accepts(option, value));
  // `none:` with nothing after it is an arm with nothing in it.
  if (schema instanceof z.ZodObject || schema instanceof z.ZodRecord) return isFields(value) || value === null;
  return schema instanceof z.ZodArray ? Array.isArray(value) : /^(string|number|boolean)$/.test(typeof value);
}

function expected(schema: z.core.$ZodType): string {
  if (schema instanceof z.ZodOptional) return expected(schema.unwrap());
  if (schema instanceof z.ZodUnion) return [...new Set(schema.options.map(expected))].join(", or ");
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

function subject(path: Path): string {
  const [last, parent] = path.toReversed();
  if (last === undefined) return "the file";
  return typeof last === "number"
    ? `item ${last + 1}${typeof parent === "string" ? ` of "${parent}"` : ""}`
    : `"${clip(String(last), 60)}"`;
}

function shown(value: unknown): string {
  if (value === null || value === undefined) return "nothing";
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "a map";
  return typeof value === "string" ? `"${clip(value, 40)}"` : String(value);
}
