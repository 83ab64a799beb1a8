// Quotes the lines in which a text rule found something, each with its file and number.
import type { Excerpt } from "../../model/record.ts";

/** Gives the place of a text's line, from its index. */
export type LocateLine = (index: number) => Omit<Excerpt, "text">;

/** The most matches of one rule that are quoted. */
export const MOST_FINDS = 5;
/** The most characters that are quoted of a match, and on each side of it. */
const CONTEXT = 160;

/** The start and the end of what a rule found. */
export type Span = readonly [start: number, end: number];

/** Finds a plain text, once in each line that has it. */
export function findLiteralSpans(text: string, part: string): Span[] {
  const spans: Span[] = [];
  for (let at = text.indexOf(part); at >= 0 && spans.length < MOST_FINDS; ) {
    spans.push([at, at + part.length]);
    const lineEnd = text.indexOf("\n", at);
    at = lineEnd < 0 ? -1 : text.indexOf(part, lineEnd + 1);
  }
  return spans;
}

export function quoteSpans(text: string, spans: readonly Span[], locate: LocateLine): Excerpt[] {
  return spans.map(([start, end]) => {
    let [index, lineStart] = [0, 0];
    for (let at = text.indexOf("\n"); at >= 0 && at < start; at = text.indexOf("\n", at + 1))
      [index, lineStart] = [index + 1, at + 1];
    const next = text.indexOf("\n", Math.max(start, end - 1));
    const lineEnd = next < 0 ? text.length : next;
    const from = Math.max(lineStart, start - CONTEXT);
    const to = Math.min(lineEnd, Math.min(end, start + CONTEXT) + CONTEXT);
    const shown = text.slice(from, to).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$|\r(?=\n|$)/g, "");
    // A slice would keep its whole source in memory for as long as the record lives, so it is copied.
    const copy = Buffer.from(shown).toString();
    return { ...locate(index), text: `${from > lineStart ? "…" : ""}${copy}${to < lineEnd ? "…" : ""}` };
  });
}

/** Locates the lines of these files' unified diffs when they are joined, or with `addedOnly` their added lines. */
export function locateInDiffs(diffs: readonly { path: string; text: string }[], addedOnly: boolean): LocateLine {
  return (index) => {
    let left = index;
    for (const { path, text } of diffs) {
      let next: { before: number; after: number } | null = null;
      for (const line of text.split("\n").slice(0, -1)) {
        const hunk = /^@@ -(\d+),\d+ \+(\d+)/.exec(line);
        if (hunk) next = { before: Number(hunk[1]), after: Number(hunk[2]) };
        const mark = next && /^[-+ ]/.exec(line)?.[0];
        if ((!addedOnly || mark === "+") && left-- === 0) {
          if (!next || !mark) return { path, line: null };
          return mark === "-" ? { path, line: next.before, removed: true } : { path, line: next.after };
        }
        if (next && mark && mark !== "+") next.before++;
        if (next && mark && mark !== "-") next.after++;
      }
    }
    return { path: diffs.at(-1)?.path ?? "the diff", line: null };
  };
}
