// Stores token counts by request and by account, so that a count which several files repeat is taken once.
import { hash } from "node:crypto";
import { sumTokens, type Tokens } from "../../model/event.ts";

/** How many numbers are stored for one request: the hash of its id, and its four counts. */
const WIDTH = 5;

export class Requests {
  #open = new Map<number, Tokens>();
  /** A home may hold millions of requests, so those of a file that has been read are packed into one array. */
  #packed = new Float64Array(0);

  /** A reply's count grows while it is written, so of two counts for one request the larger is the later. */
  note(id: string, tokens: Tokens): void {
    const key = Number.parseInt(hash("sha1", id).slice(0, 13), 16);
    const known = this.#open.get(key);
    if (!known || tokens.input + tokens.output > known.input + known.output) this.#open.set(key, tokens);
  }

  /** Call this after the last `note`, and before the requests are listed. */
  pack(): void {
    this.#packed = new Float64Array(this.#open.size * WIDTH);
    let offset = 0;
    for (const [key, { input, cached, cacheWrite, output }] of this.#open) {
      this.#packed.set([key, input, cached, cacheWrite, output], offset);
      offset += WIDTH;
    }
    this.#open = new Map();
  }

  *[Symbol.iterator](): Generator<[key: number, tokens: Tokens]> {
    for (let offset = 0; offset < this.#packed.length; offset += WIDTH) {
      const numbers = this.#packed.subarray(offset, offset + WIDTH);
      const [key = 0, input = 0, cached = 0, cacheWrite = 0, output = 0] = numbers;
      yield [key, { input, cached, cacheWrite, output }];
    }
  }
}

export const totalTokens = (tokens: Tokens | null | undefined): number => (tokens ? tokens.input + tokens.output : 0);

/** One session's token counts. Each account is a separate way to count all of them, so accounts are never added up. */
export class Accounts {
  readonly #accounts = new Map<string, Map<string, Tokens>>();

  /** Totals only grow, so of two counts under one key the larger is the later. */
  note(account: string, key: string, tokens: Tokens | null): void {
    // A host writes zeros where the provider sent no usage.
    if (!tokens?.input) return;
    const entries = this.#accounts.get(account) ?? new Map<string, Tokens>();
    if (totalTokens(tokens) > totalTokens(entries.get(key))) this.#accounts.set(account, entries.set(key, tokens));
  }

  merge(other: Accounts): void {
    for (const [account, entries] of other.#accounts)
      for (const [key, tokens] of entries) this.note(account, key, tokens);
  }

  sum(account: string): Tokens | null {
    return sumTokens([...(this.#accounts.get(account)?.values() ?? [])]);
  }

  /** The total of the account that has counted the most. */
  total(): Tokens | null {
    const totals = [...this.#accounts.keys()].map((account) => this.sum(account));
    return totals.sort((a, b) => totalTokens(b) - totalTokens(a))[0] ?? null;
  }
}
