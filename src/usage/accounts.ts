import type { Tokens } from "../model/event.ts";
import { sumTokens } from "../model/event.ts";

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
