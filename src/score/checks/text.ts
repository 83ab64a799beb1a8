import { runInNewContext } from "node:vm";
import type { TextRules } from "../../model/check.ts";
import { errorCode } from "../../model/errors.ts";
import { type Fields, parseJson } from "../../model/json.ts";
import { misfits } from "../../model/json-schema.ts";
import type { Assessment } from "../../model/record.ts";
import { clip, plural, some } from "../../model/text.ts";
import { allOf, anyOf, failed, held, unknown } from "./conduct.ts";
import { findJsonObjects } from "./json-objects.ts";

/** A pattern that backtracks must not hang a batch on one agent's answer. */
const MATCH_SECONDS = 2;

/** `^` and `$` match at each line. Flags may be written `/text/i` or `(?i)text`. Throws if it is no pattern. */
export function patternOf(given: string): RegExp {
  const slashed = /^\/(.+)\/([imsu]*)$/s.exec(given);
  const prefixed = /^\(\?([ims]+)\)(.*)$/s.exec(given);
  const [source = given, flags = ""] = slashed?.slice(1) ?? prefixed?.slice(1).reverse() ?? [];
  return new RegExp(source, [...new Set(`m${flags}${/\\p\{/i.test(source) ? "u" : ""}`)].join(""));
}

export function hasRules({ contains, excludes, matches, schema }: TextRules): boolean {
  return contains.length + excludes.length + matches.length > 0 || schema !== null;
}

/** `what` names the text in a sentence. `json` reads it for a schema, and gives undefined if it is not JSON. */
export function checkText(what: string, text: string, rules: TextRules, json: (text: string) => unknown): Assessment {
  const quoted = (part: string): string => `"${clip(part, 80)}"`;
  const holds = (part: string): boolean => text.includes(part);
  const lacks = (part: string): Assessment => {
    const hint = text.toLowerCase().includes(part.toLowerCase()) ? ", except in other capitals" : "";
    return failed(`${what} does not contain ${quoted(part)}${hint}`);
  };
  const checkSchema = (schema: Fields): Assessment =>
    rules.json === "any" ? fitAny(what, text, schema) : fit(what, (rules.json ? parseJson : json)(text), schema);
  return allOf([
    ...rules.contains.map((part) => (holds(part) ? held(`${what} contains ${quoted(part)}`) : lacks(part))),
    ...rules.excludes.map((part) =>
      holds(part) ? failed(`${what} contains ${quoted(part)}`) : held(`${what} does not contain ${quoted(part)}`),
    ),
    ...rules.matches.map((pattern) => match(what, text, pattern, rules.times)),
    ...(rules.schema ? [checkSchema(rules.schema)] : []),
  ]);
}

function match(what: string, text: string, given: string, times: number | undefined): Assessment {
  const context = { pattern: patternOf(given), text };
  const options = { timeout: MATCH_SECONDS * 1000 };
  try {
    if (times !== undefined) {
      const count: number = runInNewContext(
        'text.match(RegExp(pattern, pattern.flags + "g"))?.length ?? 0',
        context,
        options,
      );
      const told = `${what} matches ${clip(given, 80)} ${plural(count, "time")}`;
      return count === times ? held(told) : failed(`${told}, not ${times}`);
    }
    const found: string | undefined = runInNewContext("pattern.exec(text)?.[0]", context, options);
    if (found === undefined) return failed(`${what} does not match ${clip(given, 80)}`);
    return held(`${what} matches ${clip(given, 80)} at "${clip(found, 60)}"`);
  } catch (error) {
    if (errorCode(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT" && !/timed out/.test(String(error))) throw error;
    return unknown(`matching ${clip(given, 80)} took over ${MATCH_SECONDS} s. Simplify the pattern, and rescore`);
  }
}

function fit(what: string, value: unknown, schema: NonNullable<TextRules["schema"]>): Assessment {
  if (value === undefined) return failed(`${what} is not JSON`);
  const faults = misfits(value, schema).map((fault) => clip(fault, 120));
  return faults.length === 0
    ? held(`${what} fits the schema`)
    : failed(`${what} does not fit the schema: ${some(faults, 3)}`);
}

function fitAny(what: string, text: string, schema: Fields): Assessment {
  const { objects, isComplete } = findJsonObjects(text);
  const fits = objects.map((object, index) => fit(`JSON object ${index + 1} of ${what}`, object, schema));
  if (!isComplete) fits.push(unknown(`${what} has too many braces to search them all for JSON`));
  return fits.length > 0 ? anyOf(fits) : failed(`${what} holds no JSON object`);
}
