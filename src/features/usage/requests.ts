// The tokens of each model request, kept by the request's id so that one which several files repeat counts once.
import { hash } from "node:crypto";
import { sumTokens, type Tokens } from "../../model/event.ts";

/** The numbers that are stored for one request: the hash of its id, and its four counts. */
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
      const [key = 0, input = 0, cached = 0, cacheWrite = 0, output = 0] = this.#packed.subarray(
        offset,
        offset + WIDTH,
      );
      yield [key, { input, cached, cacheWrite, output }];
    }
  }
}

export const sizeOf = (tokens: Tokens | null | undefined): number => (tokens ? tokens.input + tokens.output : 0);

/** Counts of one session's tokens. Each account is a way to count them all, so accounts never add up. */
export class Accounts {
  readonly #accounts = new Map<string, Map<string, Tokens>>();

  /** Totals only grow, so of two under one key the larger is the later. */
  note(account: string, key: string, tokens: Tokens | null): void {
    // A host writes zeros where the provider sent no usage.
    if (!tokens?.input) return;
    const entries = this.#accounts.get(account) ?? new Map<string, Tokens>();
    if (sizeOf(tokens) > sizeOf(entries.get(key))) this.#accounts.set(account, entries.set(key, tokens));
  }

  take(other: Accounts): void {
    for (const [account, entries] of other.#accounts)
      for (const [key, tokens] of entries) this.note(account, key, tokens);
  }

  of(account: string): Tokens | null {
    return sumTokens([...(this.#accounts.get(account)?.values() ?? [])]);
  }

  /** The fullest account. */
  total(): Tokens | null {
    return (
      [...this.#accounts.keys()].map((account) => this.of(account)).sort((a, b) => sizeOf(b) - sizeOf(a))[0] ?? null
    );
  }
}
