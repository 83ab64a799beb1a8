// What keeps a trial of 100,000 runs small in memory.
import type { Job } from "./job.ts";
import { isFields, parseJson } from "./json.ts";
import type { RunRecord } from "./record.ts";
import type { Case } from "./trial.ts";

type Parts = Record<string, unknown>;

/** `last` if the two are equal. Otherwise `value`, which then holds those parts of `last` that are equal to its own. */
function reusing(value: unknown, last: unknown): unknown {
  if (value === last) return last;
  if (typeof value !== "object" || typeof last !== "object" || !value || !last) return value;
  if (Array.isArray(value) || Array.isArray(last)) {
    if (!Array.isArray(value) || !Array.isArray(last)) return value;
    for (let index = 0; index < value.length; index++) value[index] = reusing(value[index], last[index]);
    return value.length === last.length && value.every((item, index) => item === last[index]) ? last : value;
  }
  const own = value as Parts;
  const other = last as Parts;
  const keys = Object.keys(other);
  let [index, equal] = [0, 0];
  for (const key in own) {
    if (key !== keys[index++]) continue;
    own[key] = reusing(own[key], other[key]);
    if (own[key] === other[key]) equal++;
  }
  return equal === index && equal === keys.length ? last : value;
}

/**
 * Changes each object that it is given, so that what it has in common with the one before, under these keys, is held
 * once. What is shared must not be changed afterwards.
 */
function sharing<T extends object>(...keys: (keyof T)[]): (made: T) => T {
  let last: T | undefined;
  return (made) => {
    if (last) for (const key of keys) if (made[key]) made[key] = reusing(made[key], last[key]) as T[keyof T];
    last = made;
    return made;
  };
}

/** Below this many cases or records, sharing would only cost time. */
export const MANY = 20_000;

/** For so many objects, what each is to be passed through. */
export function sharerOf<T extends object>(...keys: (keyof T)[]): (count: number) => (made: T) => T {
  return (count) => (count < MANY ? (made) => made : sharing(...keys));
}

export const caseSharer = sharerOf<Case>("tags", "workspace", "skill", "expectation", "checks", "stubs", "scripts");
export const jobSharer = sharerOf<Job>("host", "workspace", "settings", "subject");
export const recordSharer = sharerOf<RunRecord>(
  "reason",
  "skills",
  "pages",
  "checks",
  "observed",
  "observed_details",
  "model",
);

const LONG_LIST = 1000;
const isLong = (value: unknown): boolean =>
  Array.isArray(value) ? value.length > LONG_LIST : isFields(value) && Object.values(value).some(isLong);

/** A document of indented JSON, in pieces. A long list has an item a line, and is never one string. */
export function* jsonPieces(value: unknown, indent = ""): Generator<string> {
  const inner = `${indent}  `;
  if (!isLong(value)) yield JSON.stringify(value, null, 2).replaceAll("\n", `\n${indent}`);
  else if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield `${index ? "," : "["}\n${inner}${JSON.stringify(item ?? null)}`;
    yield `\n${indent}]`;
  } else {
    const entries = Object.entries(value as object).filter(([, item]) => item !== undefined);
    for (const [index, [key, item]] of entries.entries()) {
      yield `${index ? "," : "{"}\n${inner}${JSON.stringify(key)}: `;
      yield* jsonPieces(item, inner);
    }
    yield `\n${indent}}`;
  }
  if (indent === "") yield "\n";
}

/** Stands for an item while the rest of a document is parsed. No key of ours or of a user's is this. */
const ITEM = "\0item";

/**
 * Reads what `jsonPieces` wrote, or any other JSON. Each object that has a line of its own goes through `each` as soon
 * as it is parsed, so that neither the whole text nor all of its duplicates are ever held. Undefined if it is no JSON.
 */
export function parseInPieces(bytes: Buffer, each: (item: object) => object): unknown {
  const items: object[] = [];
  const rest: string[] = [];
  for (let start = 0; start < bytes.length; ) {
    const end = bytes.indexOf("\n", start) + 1 || bytes.length;
    const line = bytes.toString("utf8", start, end);
    const comma = line.endsWith(",\n") ? "," : "";
    const item = /^ +\{"/.test(line) && parseJson(line.slice(0, comma ? -2 : undefined));
    rest.push(isFields(item) ? `{"\\u0000item":${items.push(each(item)) - 1}}${comma}` : line);
    start = end;
  }
  try {
    return JSON.parse(rest.join(""), (_, value) =>
      isFields(value) && ITEM in value ? items[Number(value[ITEM])] : value,
    );
  } catch {
    return undefined;
  }
}

export function* jsonLines(values: Iterable<unknown>): Generator<string> {
  for (const value of values) yield `${JSON.stringify(value)}\n`;
}

const BLOCK = 32 * 1024;

/** Small pieces of text, joined into blocks that are each worth a write. */
export function* inBlocks(pieces: Iterable<string>): Generator<string> {
  let block = "";
  for (const piece of pieces) {
    block += piece;
    if (block.length < BLOCK) continue;
    yield block;
    block = "";
  }
  if (block) yield block;
}
