// Works out what a run cost, and adds up the spending of several.
import type { Tokens } from "../model/event.ts";
import type { CostSource, Spend } from "../model/record.ts";
import type { HostRates, Price } from "../model/trial.ts";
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

export const LIST_PRICES: ListPrices = (model, { input, cached, cacheWrite, cacheWrite1h = 0, output }) => {
  const { calcPrice } = priceList();
  // The list charges more for one very long request. These counts are sums over many, so price them in small parts.
  const parts = Math.max(1, Math.ceil(input / 100_000));
  const usage = {
    input_tokens: input / parts,
    cache_read_tokens: cached / parts,
    cache_write_tokens: cacheWrite / parts,
    cache_write_1h_tokens: cacheWrite1h / parts,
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
export function computeCost(
  trace: Metered,
  price: Price | null,
  listPrices: ListPrices | null,
  rates: HostRates | null = null,
): Cost | null {
  const { tokens, cost, model } = trace;
  if (!tokens) return null;
  if (price) return { usd: applyPrice(price, tokens), source: "price" };
  if (cost) return { usd: cost, source: "host" };
  const byModel = Object.entries(trace.tokensByModel ?? { [model ?? ""]: tokens });
  // A provider may answer under the dated name of the model that it was asked for.
  const hasRates = (name: string): boolean => name === rates?.model || name.replace(/-\d{8}$/, "") === rates?.model;
  const costs = byModel.flatMap(([name, used]) =>
    rates && hasRates(name) ? applyPrice(rates.price, used) : (name && listPrices?.(name, used)) || [],
  );
  if (costs.length < byModel.length) return null;
  return { usd: stableSum(costs), source: byModel.some(([name]) => hasRates(name)) ? "host-rates" : "list" };
}

/** Returns what the tokens cost, in US dollars. */
export function applyPrice(price: Price, { input, cached, cacheWrite, cacheWrite1h = 0, output }: Tokens): number {
  const { cache_write: write = price.input, cache_write_1h: write1h = write } = price;
  const fresh = Math.max(0, input - cached - cacheWrite) * price.input;
  const written = (cacheWrite - cacheWrite1h) * write + cacheWrite1h * write1h;
  return (fresh + cached * price.cached + written + output * price.output) / 1e6;
}

/** Few enough tokens that no surcharge for a long request applies. */
const SAMPLE = 10_000;
const NO_TOKENS: Tokens = { input: 0, cached: 0, cacheWrite: 0, output: 0 };

/** For each rate of a price, tokens that are charged at it. Output comes with input, or no cost would be reported. */
export const RATE_SAMPLES: Record<keyof Price, Tokens> = {
  input: { ...NO_TOKENS, input: SAMPLE },
  cached: { ...NO_TOKENS, input: SAMPLE, cached: SAMPLE },
  cache_write: { ...NO_TOKENS, input: SAMPLE, cacheWrite: SAMPLE },
  cache_write_1h: { ...NO_TOKENS, input: SAMPLE, cacheWrite: SAMPLE, cacheWrite1h: SAMPLE },
  output: { ...NO_TOKENS, input: SAMPLE, output: SAMPLE },
};

/** Solves for a price, given what each of the `RATE_SAMPLES` costs. Returns null if one of those costs is not known. */
export function solvePrice(getCost: (sample: Tokens) => number | null): Price | null {
  const inputCost = getCost(RATE_SAMPLES.input);
  if (inputCost === null) return null;
  const rates = Object.entries(RATE_SAMPLES).map(([kind, sample]) => {
    const total = getCost(sample);
    const usd = total !== null && kind === "output" ? total - inputCost : total;
    return [kind, usd === null ? null : Number(((usd * 1e6) / SAMPLE).toPrecision(9))];
  });
  return rates.every(([, rate]) => rate !== null) ? Object.fromEntries(rates) : null;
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
