import { hostNamed } from "../hosts/registry.ts";
import type { HostEntry } from "../model/trial.ts";
import type { Cost, ListPrices } from "../trace/cost.ts";
import type { Trace } from "../trace/trace.ts";
import type { Cell } from "../trial/cells.ts";
import { InputError } from "../util/errors.ts";

export interface Caps {
  /** US dollars for this batch. */
  maxCost?: number;
  /** Input and output, cached ones too. */
  maxTokens?: number;
}

const UNMETERED_IN_A_ROW = 3;

/** What a batch has spent so far, attempts under way included. */
export class Budget {
  tokens = 0;
  usd = 0;
  readonly #caps: Caps;
  #unmetered = 0;
  #blind: string | null = null;

  constructor(caps: Caps) {
    this.#caps = caps;
  }

  /** A meter for one attempt. Give it the attempt's trace so far; it says whether more was spent. */
  meter(): (trace: Pick<Trace, "tokens">, cost: Cost | null) => boolean {
    let [tokens, usd] = [0, 0];
    return (trace, cost) => {
      const now = trace.tokens ? trace.tokens.input + trace.tokens.output : 0;
      const grew = now > tokens;
      this.tokens += now - tokens;
      this.usd += (cost?.usd ?? 0) - usd;
      [tokens, usd] = [now, cost?.usd ?? 0];
      return grew;
    };
  }

  /** Counts a request that is over, such as the judge's. */
  charge(trace: Trace, cost: Cost | null, isPaid: boolean): void {
    this.meter()(trace, cost);
    this.#blind ??= this.blindSpot(trace, cost, isPaid);
  }

  /** Why nothing more may be spent, if so. */
  get reached(): string | null {
    const { maxCost, maxTokens } = this.#caps;
    if (maxCost !== undefined && this.usd >= maxCost)
      return `--max-cost ${maxCost} is reached: $${this.usd.toFixed(4)} spent.`;
    if (maxTokens === undefined || this.tokens < maxTokens) return this.#blind;
    return `--max-tokens ${maxTokens} is reached: ${this.tokens.toLocaleString("en-US")} spent.`;
  }

  /** Why the caps cannot be kept after an attempt like this one, if so. */
  blindSpot(trace: Trace, cost: Cost | null, isPaid: boolean): string | null {
    if (!trace.turns.some((turn) => turn.endedAt !== null)) return null;
    // A host that writes its usage down a moment later may be stopped before it has. That can happen now and then.
    this.#unmetered = trace.tokens ? 0 : this.#unmetered + 1;
    if (!trace.tokens && !trace.end && this.#unmetered < UNMETERED_IN_A_ROW) return null;
    const { maxCost, maxTokens } = this.#caps;
    if (maxTokens !== undefined && !trace.tokens)
      return "The provider reports no usage, so --max-tokens cannot be kept.";
    return maxCost !== undefined && isPaid && !cost ? "A run's cost is not known, so --max-cost cannot be kept." : null;
  }
}

export const PRICE_KEY = '"price: { input, cached, output }"';

/** Whether the cost of this entry's runs will be known. A host reports that of whole runs only. */
export function isPriced(entry: HostEntry, model: string, stopsEarly: boolean, listPrices: ListPrices): boolean {
  const sample = { input: 1000, cached: 0, cacheWrite: 0, output: 100 };
  return (
    entry.price !== null || (hostNamed(entry.host).reportsCost && !stopsEarly) || listPrices(model, sample) !== null
  );
}

/** Refuses a cost cap that could not be kept. `modelOf` gives the model that a cell's host really asks for. */
export function refuseBlindCap(cells: readonly Cell[], modelOf: (cell: Cell) => string, listPrices: ListPrices): void {
  const blind = new Map<string, string>();
  for (const cell of cells) {
    const { host, early_stop } = cell.job;
    const { reportsCost } = hostNamed(host.host);
    if (isPriced(host, modelOf(cell), early_stop, listPrices)) continue;
    const other = reportsCost
      ? "pass --no-early-stop (the host reports the cost of whole runs only), or use"
      : "or use";
    blind.set(
      cell.host,
      `${cell.host} has no known price for ${modelOf(cell)}, so the cap cannot be kept. Give its host entry a ${PRICE_KEY}, ${other} --max-tokens.`,
    );
  }
  if (blind.size > 0) throw new InputError(...[...blind.values()].map((message) => ({ place: "--max-cost", message })));
}
