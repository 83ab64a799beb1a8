// Reads, writes, merges and hashes JSON. The readers (`fields`, `list`, `text`, `count`, `time`) return an empty value
// for anything of another shape, so that unexpected output from a host is never a crash.
import { hash } from "node:crypto";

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

/** Reads a time, given as an ISO string or in milliseconds since the epoch, as those milliseconds. */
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

/** Formats a value for a file: indented, and with a final newline. */
export const formatJsonFile = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

export function parseJson(source: string): unknown {
  try {
    return JSON.parse(source);
  } catch {
    return undefined;
  }
}

/** Parses the JSON that a model's reply ends on: the whole reply, its last object, or its last fenced block. */
export function extractJson(reply: string): unknown {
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

/** Returns 16 hex digits. Key order and null or undefined keys are ignored, so that a new option keeps old ids. */
export function hashJson(value: unknown): string {
  return hash("sha256", JSON.stringify(canonicalize(value))).slice(0, 16);
}

function canonicalize(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(canonicalize);
  if (!isFields(value)) return value;
  if (typeof value.toJSON === "function") return canonicalize(value.toJSON());
  const sorted: Record<string, unknown> = Object.hasOwn(value, "__proto__") ? Object.create(null) : {};
  for (const key of Object.keys(value).sort())
    if (value[key] !== null && value[key] !== undefined) sorted[key] = canonicalize(value[key]);
  return sorted;
}

/** Lays `over` on top of `base`: maps are merged, lists are joined, and anything else is replaced. */
export function mergeFields(base: Fields, over: Fields): Fields {
  const merge = (under: unknown, above: unknown): unknown => {
    if (Array.isArray(under) && Array.isArray(above)) return [...under, ...above];
    return isFields(under) && isFields(above) ? mergeFields(under, above) : above;
  };
  return { ...base, ...Object.fromEntries(Object.entries(over).map(([key, value]) => [key, merge(base[key], value)])) };
}

export function mapValues<A, B>(
  record: Readonly<Record<string, A>>,
  map: (value: A, key: string) => B,
): Record<string, B> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));
}
