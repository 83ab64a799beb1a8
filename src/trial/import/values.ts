// Helpers for the values that importers read from other tools' files, and for those that they write into a trial.
import { z } from "zod";
import { type Fields, fields } from "../../util/json.ts";
import { oneOrMore, words } from "../../util/schema-values.ts";
import type { Located } from "../yaml.ts";

/** A value in another tool's file, with a way to find the line of anything inside it. */
export type SourceValue = Pick<Located, "value" | "place">;

export function getChild({ value, place }: SourceValue, key: string | number): SourceValue {
  const inner = Array.isArray(value) ? value[Number(key)] : fields(value)[key];
  return { value: inner, place: (path) => place([key, ...path]) };
}

/** Treats a part as a list: a single item is a list of one, and null is an empty list. */
export function listChildren(part: SourceValue): SourceValue[] {
  if (Array.isArray(part.value)) return part.value.map((_, index) => getChild(part, index));
  return part.value === undefined || part.value === null ? [] : [part];
}

/** The schema of a key that is read elsewhere, or is only a note for people. */
export const anything = z.unknown().optional();

export const optionalWords = oneOrMore(words).optional();

/** Copies a value as plain JSON, which turns each `Numeral` into a number. */
export const toPlainJson = (value: unknown): unknown =>
  value === undefined ? value : JSON.parse(JSON.stringify(value));

export function omitUndefined<T extends Fields>(map: T): T {
  return Object.fromEntries(Object.entries(map).filter(([, value]) => value !== undefined)) as T;
}

/** Returns undefined for an empty list or map, so that `omitUndefined` leaves its key out. */
export function unlessEmpty<T extends object>(value: T): T | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}
