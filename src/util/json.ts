import { hash } from "node:crypto";

/** Hosts' output is read through these, so that a field of an unexpected shape is absent and never a crash. */
export type Fields = Readonly<Record<string, unknown>>;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function fields(value: unknown): Fields {
  return isFields(value) ? value : {};
}

export function list(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function text(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function count(value: unknown): number | null {
  return typeof value === "number" && Number.isFinite(value) && value >= 0 ? value : null;
}

/** Milliseconds since the epoch, from those or from an ISO time. */
export function time(value: unknown): number | null {
  return count(typeof value === "string" ? Date.parse(value) : value);
}

/** The text of a message's content, which every wire format gives as a string or as a list of blocks. */
export function contentText(content: unknown): string {
  if (typeof content === "string") return content;
  return list(content)
    .map((block) => text(fields(block).text))
    .filter(Boolean)
    .join("\n");
}

/** As a file holds it. */
export const jsonText = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

export function parseJson(source: string): unknown {
  try {
    return JSON.parse(source);
  } catch {
    return undefined;
  }
}

/** The JSON that a model's reply ends on: all of it, its last fenced block, or its last object. */
export function jsonIn(reply: string): unknown {
  const fenced = [...reply.matchAll(/^[ \t]*```[\w-]*[ \t]*\n(.*?)^[ \t]*```/gms)]
    .map(([, body = ""]) => body)
    .reverse();
  const end = reply.lastIndexOf("}") + 1;
  const starts = [...reply.slice(0, end).matchAll(/\{\s*["}]/g)].slice(0, 200);
  const objects = starts.map(({ index }) => reply.slice(index, end));
  for (const candidate of [reply, ...objects, ...fenced]) {
    const value = parseJson(candidate);
    // An object at the end may be the last item of a fenced list.
    if (value !== undefined) return parseJson(fenced.find((body) => body.includes(candidate)) ?? "") ?? value;
  }
  return undefined;
}

/** A 16-digit hash that ignores the order of keys, and keys that are null or undefined: a new option keeps old ids. */
export function hashOf(value: unknown): string {
  return hash("sha256", JSON.stringify(canonical(value))).slice(0, 16);
}

function canonical(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(canonical);
  if (!isFields(value)) return value;
  if (typeof value.toJSON === "function") return canonical(value.toJSON());
  const sorted: Record<string, unknown> = Object.hasOwn(value, "__proto__") ? Object.create(null) : {};
  for (const key of Object.keys(value).sort())
    if (value[key] !== null && value[key] !== undefined) sorted[key] = canonical(value[key]);
  return sorted;
}

/** `over` on top of `base`: maps are merged, lists joined, and anything else replaced. */
export function merged(base: Fields, over: Fields): Fields {
  const merge = (under: unknown, above: unknown): unknown => {
    if (Array.isArray(under) && Array.isArray(above)) return [...under, ...above];
    return isFields(under) && isFields(above) ? merged(under, above) : above;
  };
  return { ...base, ...Object.fromEntries(Object.entries(over).map(([key, value]) => [key, merge(base[key], value)])) };
}

export function mapValues<A, B>(
  record: Readonly<Record<string, A>>,
  map: (value: A, key: string) => B,
): Record<string, B> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));
}

export interface DataFence {
  /** The name of the blocks' tag, by which the prompt speaks of them. */
  tag: string;
  block(title: string, body: string): string;
}

/**
 * Sets other people's text apart in a prompt. `contents` is all that the blocks will hold: a text cannot hold its own
 * hash, so nothing in it can close a block. And the same contents give the same prompt.
 */
export function dataFence(contents: unknown): DataFence {
  const tag = `data-${hashOf(contents)}`;
  return { tag, block: (title, body) => `<${tag} is=${JSON.stringify(title)}>\n${body}\n</${tag}>` };
}
