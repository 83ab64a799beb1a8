/** Plain text that YAML can only read as itself. */
const PLAIN = /^[\p{L}\p{N}(/$](?!.*(?:: | #|:$))[^\p{Cc}\u2028\u2029\ufeff]*$/u;
const NOT_TEXT = /^(?:null|true|false|[\d.]+(?:e[-+]?\d+)?|0[xo][\da-f]+)$/i;
const QUOTED = /^(?:"([^"\\\p{Cc}]*)"|'([^'\p{Cc}]*)')$/u;

/**
 * The value after `key:`, for the forms that nearly all skills use; else undefined. The YAML library takes a
 * millisecond for each file, which is all the time that a large collection has.
 */
export function simpleValue(raw: string): unknown {
  const [first = "", ...rest] = raw.split("\n");
  const head = first.replace(/^ +/, "");
  if (rest.length === 0) return head === "" ? null : inline(head);
  const indent = /^ */.exec(rest[0] ?? "")?.[0] ?? "";
  const lines = rest.map((line) => (line.startsWith(indent) ? line.slice(indent.length) : ""));
  if (!lines.every((line) => /^\S[^\p{Cc}]*$/u.test(line) && !line.endsWith(" "))) return undefined;
  if (indent && /^[>|]-?$/.test(head)) return lines.join(head[0] === ">" ? " " : "\n") + (head[1] ? "" : "\n");
  if (head !== "") return undefined;
  if (lines.every((line) => line.startsWith("- "))) return whole(lines.map((line) => scalar(line.slice(2))));
  const pairs = lines.map((line) => /^([a-z][\w-]*): (.+)$/.exec(line));
  const values = whole(
    pairs.map((pair) => (pair && !NOT_TEXT.test(pair[1] ?? "") ? inline(pair[2] ?? "") : undefined)),
  );
  if (!indent || !values || new Set(pairs.map((pair) => pair?.[1])).size < pairs.length) return undefined;
  return Object.fromEntries(pairs.map((pair, index) => [pair?.[1], values[index]]));
}

function whole(values: unknown[]): unknown[] | undefined {
  return values.includes(undefined) ? undefined : values;
}

function inline(source: string): unknown {
  const items = /^\[([^[\]{}:#]+)\]$/.exec(source)?.[1];
  return items ? whole(items.split(",").map((item) => scalar(item.replace(/^ /, "")))) : scalar(source);
}

function scalar(source: string): unknown {
  if (source === "true" || source === "false") return source === "true";
  if (/^\d{1,9}(\.\d{1,9})?$/.test(source)) return Number(source);
  if (PLAIN.test(source))
    return source.endsWith(" ") || (NOT_TEXT.test(source) && !/^\d+\.\d+\.\d+$/.test(source)) ? undefined : source;
  const quoted = QUOTED.exec(source);
  return quoted ? (quoted[1] ?? quoted[2]) : undefined;
}
