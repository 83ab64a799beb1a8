// Reads the `value` of an assertion in the way that promptfoo 0.126.0 does.
import { literally } from "../../../model/text.ts";

/** An assertion that is written wrongly. Its message completes the type's name. */
export class Malformed extends Error {}

export function textOf(value: unknown): string {
  if (/^(string|number|boolean)$/.test(typeof value) && value !== "") return String(value);
  throw new Malformed('needs text as its "value".');
}

export function textsOf(value: unknown): string[] {
  const items = typeof value === "string" ? splitList(value) : value;
  if (items === null)
    throw new Malformed("has a quoted item that is not closed, or has no comma after it. Mend it, or write a list.");
  if (Array.isArray(items) && items.length > 0) return items.map(textOf);
  throw new Malformed('needs a list as its "value".');
}

/** A list that is written as text. An item in double quotes may hold commas. Null if its quotes are wrong. */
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

/** The source of a regular expression for one of their wildcards, in which * and ? stand for `anyCharacter`. */
export function wildcardSource(wildcard: string, anyCharacter = "."): string {
  return wildcard.replace(/[*?]|[^*?]+/g, (part) =>
    part === "*" ? `${anyCharacter}*` : part === "?" ? anyCharacter : literally(part),
  );
}
