// Reads one object of an `evals.json`. No program validates these files, so a key may be spelled in many ways.
import type { Fields } from "../../../util/json.ts";
import { normalizeHeading } from "../../../util/table.ts";
import { Numeral } from "../../yaml-values.ts";

const NOTE = /^(description|title|summary|comments?|reason(ing)?|rationale|why|purpose|metadata|.*version|.*notes?)$/;

/** Returns a string, number or boolean as it was written, and "" for anything else. */
export function toScalarText(value: unknown): string {
  if (value instanceof Numeral) return value.written;
  return /^(string|number|boolean)$/.test(typeof value) ? String(value).trim() : "";
}

/** Whether a value is null, empty, or a word such as "none" or "n/a". */
export function isEmptyValue(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.keys(value).length === 0;
  return /^(|none|null|n\/a)$/i.test(toScalarText(value));
}

/** Remembers which keys were asked for, so that the rest can be listed. */
export class EvalRow {
  readonly #left: Map<string, unknown>;

  constructor(given: Fields) {
    this.#left = new Map(Object.entries(given));
  }

  /** Takes every entry under one of these names, in the order of the names. */
  takeAll(...names: string[]): [key: string, value: unknown][] {
    const entries = names.flatMap((name) => this.#findEntries(name));
    for (const [key] of entries) this.#left.delete(key);
    return entries;
  }

  /** Takes the value under the first of these names that the row has. */
  take(...names: string[]): unknown {
    const [key, value] = names.flatMap((name) => this.#findEntries(name))[0] ?? [];
    if (key !== undefined) this.#left.delete(key);
    return value;
  }

  text(...names: string[]): string {
    return toScalarText(this.take(...names));
  }

  /** Lists the entries that were never taken, except empty ones and notes for people. */
  rest(): [key: string, value: unknown][] {
    return [...this.#left].filter(
      ([key, value]) => !isEmptyValue(value) && !/^[_$]/.test(key) && !NOTE.test(normalizeHeading(key)),
    );
  }

  #findEntries(name: string): [string, unknown][] {
    return [...this.#left].filter(([key]) => normalizeHeading(key) === normalizeHeading(name));
  }
}
