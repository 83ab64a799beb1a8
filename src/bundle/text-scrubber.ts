import type { Kind, Rule } from "./rules.ts";
import { shortlist } from "./shortlist.ts";

/** Replaces what the rules find, and counts it. All look at the text as it came, so none meets another's mark. */
export class TextScrubber {
  readonly counts: Partial<Record<Kind, number>> = {};
  /** The rules that have found something. */
  readonly used = new Set<Rule>();
  readonly #rulesFor: (text: string) => readonly Rule[];
  readonly #seen = new Map<string, Span[]>();

  constructor(rules: readonly Rule[]) {
    this.#rulesFor = shortlist(rules);
  }

  hits(text: string): boolean {
    return this.#spansIn(text).length > 0;
  }

  scrub(text: string): string {
    let [scrubbed, done] = ["", 0];
    for (const { start, end, by } of this.#spansIn(text)) {
      const { kind, mark } = by;
      this.used.add(by);
      // Where two overlap, both go, under the first one's mark.
      if (start >= done) {
        scrubbed += text.slice(done, start) + mark;
        this.counts[kind] = (this.counts[kind] ?? 0) + 1;
      }
      done = Math.max(done, end);
    }
    return scrubbed + text.slice(done);
  }

  #spansIn(text: string): Span[] {
    const spans =
      this.#seen.get(text) ??
      this.#rulesFor(text)
        .flatMap((one) => spansOf(one, text))
        .sort((a, b) => a.start - b.start || b.end - a.end);
    // Records repeat their short strings thousands of times.
    if (text.length <= 200) this.#seen.set(text, spans);
    return spans;
  }
}

type Span = { by: Rule; start: number; end: number };

function spansOf(by: Rule, text: string): Span[] {
  const { find } = by;
  const spans: Span[] = [];
  if (typeof find === "string") {
    for (let at = text.indexOf(find); at >= 0; at = text.indexOf(find, at + find.length))
      spans.push({ by, start: at, end: at + find.length });
  } else {
    for (const { 0: found, index } of text.matchAll(find))
      if (found) spans.push({ by, start: index, end: index + found.length });
  }
  return spans;
}
