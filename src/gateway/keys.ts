// Puts real keys into requests in place of their dummies, and takes them out of responses again.
import { escapeRegExp } from "../util/text.ts";
import { isAmong } from "./access.ts";
import type { Chunks } from "./compression.ts";
import type { Target } from "./entries.ts";
import type { SessionSpec } from "./session-spec.ts";

/** A shorter key is a placeholder for a local server, such as `ollama`. Replacing it would change what a model says. */
const SHORTEST_SECRET = 8;
/** A shorter key may be a word, such as `anything`, so it is replaced only in errors, which are what quote a key. */
const SHORTEST_IN_REPLIES = 20;

type Pair = readonly [from: string, to: string];

class Replacements {
  readonly table: ReadonlyMap<string, string>;
  readonly pattern: RegExp;

  constructor(pairs: readonly Pair[]) {
    // Of two pairs for one text, the first is used.
    this.table = new Map(pairs.toReversed());
    const longestFirst = [...this.table.keys()].sort((a, b) => b.length - a.length);
    this.pattern = new RegExp(longestFirst.map(escapeRegExp).join("|") || "(?!)", "g");
  }

  apply(text: string): string {
    return text.replace(this.pattern, (found) => this.table.get(found) ?? found);
  }
}

export class Keys {
  readonly #keys: SessionSpec["keys"];
  readonly #inHeaders: Replacements;
  readonly #inQuery: Replacements;
  readonly #inResponses: Replacements;

  constructor(keys: SessionSpec["keys"]) {
    this.#keys = keys;
    const swapped = keys.filter(({ dummy, key }) => dummy !== "" && dummy !== key);
    this.#inHeaders = new Replacements(swapped.map(({ dummy, key }) => [dummy, key]));
    this.#inQuery = new Replacements(
      swapped.flatMap(({ dummy, key }) =>
        [dummy, encodeURIComponent(dummy)].map((one) => [one, encodeURIComponent(key)]),
      ),
    );
    const spellings: ((text: string) => string)[] = [
      (text) => text,
      encodeURIComponent,
      (text) => JSON.stringify(text).slice(1, -1),
      (text) => JSON.stringify(text).slice(1, -1).replaceAll("/", "\\/"),
    ];
    this.#inResponses = new Replacements(
      swapped
        .filter(({ key }) => key.trim().length >= SHORTEST_SECRET)
        .flatMap(({ dummy, key }) => spellings.map((spell) => [spell(key.trim()), spell(dummy)])),
    );
  }

  /** The keys that may be sent to `target`. */
  pickFor(target: Target): Keys {
    const own = this.#keys.filter(({ origins }) => !origins || isAmong(target, origins));
    return own.length === this.#keys.length ? this : new Keys(own);
  }

  /** The keys to hide in a response with this status. */
  pickToHide(status: number): Keys {
    const long = this.#keys.filter(({ key }) => key.length >= SHORTEST_IN_REPLIES);
    return status >= 300 || long.length === this.#keys.length ? this : new Keys(long);
  }

  swapHeader(value: string): string {
    return this.#inHeaders.apply(value);
  }

  /** Swaps in the query only. */
  swapQuery(path: string): string {
    return path.replace(/\?.*/s, (query) => this.#inQuery.apply(query));
  }

  hide(text: string): string {
    return this.#inResponses.apply(text);
  }

  /**
   * Hides the keys in a stream. Only the end of a chunk that could be the start of a key is held back. A key never
   * starts with a line break, so a complete event is never delayed.
   */
  async *hideInStream(source: Chunks): Chunks {
    const { table, pattern } = this.#inResponses;
    if (table.size === 0) return yield* source;
    let held = "";
    for await (const chunk of source) {
      // Latin-1 keeps every byte as it is.
      const text = held + chunk.toString("latin1");
      let cut = this.#findOpenKey(text, 0);
      for (const { index, 0: key } of text.matchAll(pattern))
        if (index < cut && index + key.length > cut) cut = this.#findOpenKey(text, index + key.length);
      held = text.slice(cut);
      if (cut > 0) yield Buffer.from(this.hide(text.slice(0, cut)), "latin1");
    }
    if (held !== "") yield Buffer.from(this.hide(held), "latin1");
  }

  /** The first place, at `from` or later, from which the rest of `text` is the start of a key. */
  #findOpenKey(text: string, from: number): number {
    let first = text.length;
    for (const key of this.#inResponses.table.keys())
      for (let at = Math.max(from, text.length - key.length + 1); at < first; at++)
        if (text[at] === key[0] && key.startsWith(text.slice(at))) first = at;
    return first;
  }
}
