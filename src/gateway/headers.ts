// Which headers pass through the gateway. They are kept as a list, with their order, case and repeats.
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";

export type Header = readonly [name: string, value: string];

/** These concern one connection. `expect` is among them because the gateway answers it itself. */
const HOP_BY_HOP = ["connection", "expect", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"];

/** The headers that are meant for the other end, without those that `dropped` names in lower case. */
export function listEndToEnd({ rawHeaders, headers }: IncomingMessage, ...dropped: string[]): Header[] {
  const named = (headers.connection ?? "").toLowerCase().split(/\s*,\s*/);
  // Without its length, a body would be read as the next request.
  const gone = new Set([...HOP_BY_HOP, ...dropped, ...named.filter((name) => name !== "content-length")]);
  return rawHeaders.flatMap((name, index): Header[] => {
    const lower = name.toLowerCase();
    return index % 2 === 1 || gone.has(lower) || lower.startsWith("proxy-")
      ? []
      : [[name, rawHeaders[index + 1] ?? ""]];
  });
}

export function omitHeader(headers: readonly Header[], lowerName: string): Header[] {
  return headers.filter(([name]) => name.toLowerCase() !== lowerName);
}

export function toHeaderFields(headers: readonly Header[]): IncomingHttpHeaders {
  const fields = new Map<string, string[]>();
  for (const [name, value] of headers)
    fields.set(name.toLowerCase(), [...(fields.get(name.toLowerCase()) ?? []), value]);
  return Object.fromEntries([...fields].map(([name, all]) => [name, name === "set-cookie" ? all : all.join(", ")]));
}
