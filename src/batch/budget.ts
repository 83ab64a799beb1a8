// Counts what a batch spends, attempts under way included, and says when --max-cost or --max-tokens must stop it.

import { formatDollars } from "../analysis/format.ts";
import { getHost } from "../hosts/registry.ts";
import type { HostEntry } from "../model/trial.ts";
import { type Cost, type ListPrices, RATE_SAMPLES } from "../trace/cost.ts";
import type { Trace } from "../trace/trace.ts";
import type { Cell } from "../trial/cells.ts";
import { InputError, type Problem } from "../util/errors.ts";
import { keepLastBy, sum } from "../util/lists.ts";
import { clip, withCommas } from "../util/text.ts";

export interface Caps {
  /** The most that this batch may cost, in US dollars. */
  maxCost?: number;
  /** The most tokens that this batch may use. Input, cached input and output all count. */
  maxTokens?: number;
}

/** An amount to hold against the caps. A cost that is not known counts as zero. */
export interface Amount {
  usd: number;
  tokens: number;
}

export function addAmounts(amounts: readonly Amount[]): Amount {
  return { usd: sum(amounts.map(({ usd }) => usd)), tokens: sum(amounts.map(({ tokens }) => tokens)) };
}

const UNMETERED_IN_A_ROW = 3;

export class Budget {
  tokens = 0;
  usd = 0;
  readonly #caps: Caps;
  #unmetered = 0;
  #unmeasurable: string | null = null;

  constructor(caps: Caps) {
    this.#caps = caps;
  }

  get isCapped(): boolean {
    return this.#caps.maxCost !== undefined || this.#caps.maxTokens !== undefined;
  }

  /** Says what limits the spend, in a sentence that goes with an estimate. */
  describeCaps(): string {
    const { maxCost, maxTokens } = this.#caps;
    const caps = [
      ...(maxCost === undefined ? [] : [`${formatDollars(maxCost)} (--max-cost)`]),
      ...(maxTokens === undefined ? [] : [`${withCommas(maxTokens)} tokens (--max-tokens)`]),
    ];
    return caps.length > 0
      ? `This command stops at its cap of ${caps.join(" or ")}.`
      : "The runs may use more than this. To set a cap, use --max-cost or --max-tokens.";
  }

  /** Returns a function that counts one attempt. It takes the attempt's totals so far, and says if its tokens grew. */
  startMeter(): (trace: Pick<Trace, "tokens">, cost: Cost | null) => boolean {
    let [tokens, usd] = [0, 0];
    return (trace, cost) => {
      const now = trace.tokens ? trace.tokens.input + trace.tokens.output : 0;
      const grew = now > tokens;
      this.tokens += now - tokens;
      // Once a model with no price has answered, the cost is null. The last known cost still counts.
      this.usd += (cost?.usd ?? usd) - usd;
      [tokens, usd] = [now, cost?.usd ?? usd];
      return grew;
    };
  }

  /** Allows no more spending if this finished request, such as the judge's, shows that a cap cannot be kept. */
  requireMeasurable(trace: Trace, cost: Cost | null, isPaid: boolean): void {
    this.#unmeasurable ??= this.explainUnmeasurable(trace, cost, isPaid);
  }

  /** Allows no more spending under --max-cost, since a model with no price has answered a run that is under way. */
  noteUnpriced(model: string | null): void {
    if (this.#caps.maxCost === undefined) return;
    const step = `Give the host entry a ${PRICE_KEY}, or use --max-tokens.`;
    this.#unmeasurable ??= `A run's cost is not known${model ? ` (${clip(model, 120)} answered it)` : ""}, so --max-cost cannot be kept. ${step}`;
  }

  /** The reason why nothing more may be spent, or null if spending may go on. */
  get reached(): string | null {
    const { maxCost, maxTokens } = this.#caps;
    if (maxCost !== undefined && this.usd >= maxCost)
      return `--max-cost ${maxCost} is reached: $${this.usd.toFixed(4)} spent.`;
    if (maxTokens === undefined || this.tokens < maxTokens) return this.#unmeasurable;
    return `--max-tokens ${maxTokens} is reached: ${withCommas(this.tokens)} spent.`;
  }

  /** Says which cap would be passed if this much more were spent. Returns null if none would. */
  explainShortfall(more: Amount): string | null {
    const { maxCost = Infinity, maxTokens = Infinity } = this.#caps;
    const explain = (cap: string, spent: string, needed: string): string =>
      `${cap} leaves too little for the next case in all its arms: ${spent} spent, and that is likely to take ${needed}.`;
    if (this.usd + more.usd > maxCost)
      return explain(`--max-cost ${maxCost}`, formatDollars(this.usd), formatDollars(more.usd));
    if (this.tokens + more.tokens <= maxTokens) return null;
    return explain(`--max-tokens ${maxTokens}`, withCommas(this.tokens), withCommas(Math.round(more.tokens)));
  }

  /** If this attempt shows that spend cannot be measured against a cap, returns the message that says so. */
  explainUnmeasurable(trace: Trace, cost: Cost | null, isPaid: boolean): string | null {
    if (!trace.turns.some((turn) => turn.endedAt !== null)) return null;
    // Some hosts report usage a moment late, and may be stopped first. So only several such attempts in a row count.
    this.#unmetered = trace.tokens ? 0 : this.#unmetered + 1;
    if (!trace.tokens && !trace.end && this.#unmetered < UNMETERED_IN_A_ROW) return null;
    const { maxCost, maxTokens } = this.#caps;
    if (maxTokens !== undefined && !trace.tokens)
      return "The provider reports no usage, so --max-tokens cannot be kept.";
    return maxCost !== undefined && isPaid && !cost ? "A run's cost is not known, so --max-cost cannot be kept." : null;
  }
}

const PRICE_KEY = '"price: { input, cached, output }"';

/** Whether the cost of one prompt to this entry, such as the judge's, can be known once it has been answered. */
export function isPriced(entry: HostEntry, model: string, listPrices: ListPrices): boolean {
  return entry.price !== null || getHost(entry.host).reportsCost || listPrices(model, RATE_SAMPLES.input) !== null;
}

/** Says why --max-cost cannot be kept. `advice` is the start of a sentence that ends in the key to add. */
export function describeUnpricedModel(who: string, model: string, advice: string): Problem {
  const message = `${who} has no known price for ${model}, so the cap cannot be kept. ${advice} a ${PRICE_KEY}, or use --max-tokens.`;
  return { place: "--max-cost", message };
}

/** Refuses --max-cost for these cells, whose models have no known price. */
export function refuseUnpricedCap(unpriced: readonly Cell[], getModel: (cell: Cell) => string): void {
  const problems = unpriced.map((cell) => describeUnpricedModel(cell.host, getModel(cell), "Give its host entry"));
  if (problems.length > 0) throw new InputError(...keepLastBy(problems, ({ message }) => message));
}
