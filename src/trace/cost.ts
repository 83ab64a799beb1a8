// Works out what a run cost, and adds up the spending of several.
import type { Tokens } from "../model/event.ts";
import type { CostSource, Spend } from "../model/record.ts";
import type { Price } from "../model/trial.ts";
import { stableSum } from "../util/lists.ts";
import { loadOnDemand } from "../util/on-demand.ts";
import type { Trace } from "./trace.ts";

export interface Cost {
  usd: number;
  source: CostSource;
}

/** Prices a model's tokens by the public price list. Returns null for a model that the list lacks. */
export type ListPrices = (model: string, tokens: Tokens) => number | null;

const priceList = loadOnDemand<typeof import("@pydantic/genai-prices")>("@pydantic/genai-prices", {
  isNeededByBatches: true,
});

export const LIST_PRICES: ListPrices = (model, { input, cached, cacheWrite, output }) => {
  const { calcPrice } = priceList();
  // The list charges more for one very long request. These counts are sums over many, so price them in small parts.
  const parts = Math.max(1, Math.ceil(input / 100_000));
  const usage = {
    input_tokens: input / parts,
    cache_read_tokens: cached / parts,
    cache_write_tokens: cacheWrite / parts,
    output_tokens: output / parts,
  };
  try {
    const price = calcPrice(usage, model)?.total_price;
    return price ? price * parts : null;
  } catch {
    return null;
  }
};

export type Metered = Pick<Trace, "tokens" | "cost" | "model" | "tokensByModel">;

/** Computes a trace's cost. The host entry's `price` comes first, because a host cannot know what a gateway charges. */
export function computeCost(trace: Metered, price: Price | null, listPrices: ListPrices | null): Cost | null {
  const { tokens, cost, model } = trace;
  if (!tokens) return null;
  if (price) {
    const { input, cached, output } = tokens;
    const microdollars = Math.max(0, input - cached) * price.input + cached * price.cached + output * price.output;
    return { usd: microdollars / 1e6, source: "price" };
  }
  if (cost) return { usd: cost, source: "host" };
  const byModel = Object.entries(trace.tokensByModel ?? { [model ?? ""]: tokens });
  const listed = byModel.flatMap(([name, used]) => (name && listPrices?.(name, used)) || []);
  return listed.length === byModel.length ? { usd: stableSum(listed), source: "list" } : null;
}

export function sumSpends(spends: readonly Spend[]): Spend {
  const sumKnown = (values: (number | null)[]): number | null =>
    values.some((value) => value !== null) ? stableSum(values.map((value) => value ?? 0)) : null;
  const cost = sumKnown(spends.map((spend) => spend.cost_usd));
  const partial = spends.some(
    (spend) => spend.partial || (cost !== null && spend.tokens !== null && spend.cost_usd === null),
  );
  return { tokens: sumKnown(spends.map((spend) => spend.tokens)), cost_usd: cost, partial };
}
