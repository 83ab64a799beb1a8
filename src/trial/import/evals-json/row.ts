// One object of their JSON. No program checks these files, so a key may be spelled in many ways.

import type { Fields } from "../../../util/json.ts";
import { plainHeading } from "../../../util/table.ts";
import { Numeral } from "../../yaml-values.ts";

/** Text, or a number or truth value as it was written. Else empty. */
export function textOf(value: unknown): string {
  if (value instanceof Numeral) return value.written;
  return /^(string|number|boolean)$/.test(typeof value) ? String(value).trim() : "";
}

/** Null, and the other ways to write that there is nothing. */
export function isEmpty(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.keys(value).length === 0;
  return /^(|none|null|n\/a)$/i.test(textOf(value));
}

/** Remembers which keys were asked for, so that the rest can be listed. */
export class Row {
  readonly #left: Map<string, unknown>;

  constructor(given: Fields) {
    this.#left = new Map(Object.entries(given));
  }

  /** Every entry under one of these names, in the order of the names. */
  takeAll(...names: string[]): [key: string, value: unknown][] {
    const entries = names.flatMap((name) => this.#named(name));
    for (const [key] of entries) this.#left.delete(key);
    return entries;
  }

  /** The value under the first of these names that it has. */
  take(...names: string[]): unknown {
    const name = names.find((one) => this.#named(one).length > 0);
    const [key, value] = (name !== undefined && this.#named(name)[0]) || [];
    if (key !== undefined) this.#left.delete(key);
    return value;
  }

  text(...names: string[]): string {
    return textOf(this.take(...names));
  }

  /** What holds something and was never asked for, less notes for people. */
  rest(): [key: string, value: unknown][] {
    return [...this.#left].filter(
      ([key, value]) => !isEmpty(value) && !/^[_$]/.test(key) && !NOTE.test(plainHeading(key)),
    );
  }

  #named(name: string): [string, unknown][] {
    return [...this.#left].filter(([key]) => plainHeading(key) === plainHeading(name));
  }
}

const NOTE = /^(description|title|summary|comments?|reason(ing)?|rationale|why|purpose|metadata|.*version|.*notes?)$/;
