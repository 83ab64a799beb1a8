// Matches a call's arguments to a mock's `when`, and fills them into its answer.
import { type Fields, isFields, mapValues } from "../util/json.ts";
import { compilePattern, findMatches } from "../util/patterns.ts";

/** Returns the regular expression of a value that is written `{ matches: REGEX }`. */
export function findPattern(value: unknown): string | null {
  return isFields(value) && Object.keys(value).length === 1 && typeof value.matches === "string" ? value.matches : null;
}

/** Lists the regular expressions in a value at any depth, each with its path. */
export function listPatterns(value: unknown, at: readonly PropertyKey[]): [string, PropertyKey[]][] {
  const pattern = findPattern(value);
  if (pattern !== null) return [[pattern, [...at, "matches"]]];
  if (Array.isArray(value)) return value.flatMap((item, index) => listPatterns(item, [...at, index]));
  return isFields(value) ? Object.entries(value).flatMap(([key, item]) => listPatterns(item, [...at, key])) : [];
}

const toText = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

/**
 * Whether `given` is as `wanted` says. A map may have more keys, and a list must have the same length. Other values are
 * compared as text, since a model sends 482 and "482" alike, and a query has only text.
 */
export function matchesValue(wanted: unknown, given: unknown): boolean {
  if (given === undefined) return wanted === null;
  const pattern = findPattern(wanted);
  if (pattern !== null) return Boolean(findMatches(compilePattern(pattern), toText(given), false)?.length);
  if (Array.isArray(wanted)) {
    const isSameLength = Array.isArray(given) && given.length === wanted.length;
    return isSameLength && wanted.every((item, index) => matchesValue(item, given[index]));
  }
  if (!isFields(wanted)) return toText(wanted) === toText(given);
  return isFields(given) && Object.entries(wanted).every(([key, item]) => matchesValue(item, readOwn(given, key)));
}

function readOwn(value: unknown, key: string): unknown {
  return typeof value === "object" && value !== null && Object.hasOwn(value, key) ? (value as Fields)[key] : undefined;
}

const PLACEHOLDER = /\{\{\s*(\w+)((?:\.[\w-]+)*)\s*\}\}/g;

const lookUp = (scope: Fields, root: string, path: string): unknown =>
  path.split(".").slice(1).reduce(readOwn, scope[root]);

/**
 * Fills in placeholders such as `{{input.id}}`. One whose first name is not a key of `scope` is left as it is, since it
 * may belong to another template.
 */
export function fillText(text: string, scope: Fields): string {
  return text.replace(PLACEHOLDER, (whole, root: string, path: string) =>
    Object.hasOwn(scope, root) ? toText(lookUp(scope, root, path)) : whole,
  );
}

/** As `fillText`, for each text in a JSON value. A text that is only a placeholder becomes that value, with its type. */
export function fillJson(value: unknown, scope: Fields): unknown {
  if (Array.isArray(value)) return value.map((item) => fillJson(item, scope));
  if (isFields(value)) return mapValues(value, (item) => fillJson(item, scope));
  if (typeof value !== "string") return value;
  const [[whole, root = "", path = ""] = []] = value.matchAll(PLACEHOLDER);
  return whole === value && Object.hasOwn(scope, root) ? (lookUp(scope, root, path) ?? null) : fillText(value, scope);
}
