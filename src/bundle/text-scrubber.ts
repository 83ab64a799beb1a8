// Applies the scrubbing rules to a text, so that a bundle holds a mark in place of each private thing.
import type { Kind, Rule } from "./rules.ts";

/** Replaces what the rules find, and counts it. All look at the text as it came, so none meets another's mark. */
export class TextScrubber {
  readonly counts: Partial<Record<Kind, number>> = {};
  /** The rules that have found something. */
  readonly used = new Set<Rule>();
  readonly #rulesFor: (text: string) => readonly Rule[];
  readonly #seen = new Map<string, Span[]>();

  constructor(rules: readonly Rule[]) {
    this.#rulesFor = indexRules(rules);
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

/** The index knows a string by this many of its first characters. No prompt that is shorter becomes a rule. */
const PREFIX_LENGTH = 16;
/** With fewer rules than this, trying them all is quicker than walking through a long text. */
const MIN_INDEXED_RULES = 200;

/**
 * Returns a function that lists, in their order, the rules that could find something in a text. Every prompt is a rule,
 * so without this index the time of `export` would grow with the square of the cases: by seconds at 5,000 cases.
 */
function indexRules(rules: readonly Rule[]): (text: string) => readonly Rule[] {
  if (rules.length < MIN_INDEXED_RULES) return () => rules;
  const always: number[] = [];
  const lengthsByPrefix = new Map<string, Set<number>>();
  const byText = new Map<string, number[]>();
  for (const [index, { find }] of rules.entries()) {
    if (typeof find !== "string" || find.length < PREFIX_LENGTH) always.push(index);
    else {
      const prefix = find.slice(0, PREFIX_LENGTH);
      lengthsByPrefix.set(prefix, (lengthsByPrefix.get(prefix) ?? new Set<number>()).add(find.length));
      byText.set(find, [...(byText.get(find) ?? []), index]);
    }
  }
  return (text) => {
    const found = new Set(always);
    for (let at = 0; at + PREFIX_LENGTH <= text.length; at++)
      for (const length of lengthsByPrefix.get(text.slice(at, at + PREFIX_LENGTH)) ?? [])
        for (const index of byText.get(text.slice(at, at + length)) ?? []) found.add(index);
    return [...found].sort((a, b) => a - b).map((index) => rules[index] as Rule);
  };
}
