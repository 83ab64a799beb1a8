// Estimates a range of tokens and cost for runs that are about to be made: from earlier runs where there are any, and
// otherwise from the size of the request that the preflight saw, with stated assumptions about what follows it.

import { formatCompact, formatDollars } from "../../analysis/format.ts";
import { getHost } from "../../hosts/registry.ts";
import { listLeaves } from "../../model/check.ts";
import type { Tokens } from "../../model/event.ts";
import type { CostSource, RunRecord, Spend } from "../../model/record.ts";
import type { Price } from "../../model/trial.ts";
import { applyPrice, LIST_PRICES, solvePrice } from "../../trace/cost.ts";
import type { Cell } from "../../trial/cells.ts";
import { cached, cachedFor, distinct, groupBy, sum } from "../../util/lists.ts";
import { escapeControls, plural, withCommas } from "../../util/text.ts";
import type { CellFacts } from "../preflight/facts.ts";
import type { EarlierRuns } from "./earlier.ts";
import { averageRuns } from "./estimate.ts";

type Range = [low: number, high: number];

/** The estimate for one run. */
export interface RunQuote {
  tokens: Range;
  cost_usd: Range | null;
  basis: "earlier" | "assumed";
}

/** The estimate for the runs of one host entry and model. A figure that is not known is null. */
export interface HostQuote {
  host: string;
  model: string | null;
  runs: number;
  tokens: Range | null;
  cost_usd: Range | null;
  /** It is `earlier` if earlier runs resemble all of these. */
  basis: "earlier" | "assumed";
  price_source: CostSource | null;
  /** Whether the login is a subscription, which is not charged by the token. */
  subscription: boolean;
}

export interface Quote {
  hosts: HostQuote[];
  /** What the ranges rest on, as sentences. */
  assumptions: string[];
  /** Set if the trial may stop before it has made all these runs. */
  sequential?: true;
}

/** What is assumed of a run at each end of the range. Nothing here has been measured. */
const LOW = { charsPerToken: 5, stoppedRequests: 1, wholeRequests: 2, requestsForReply: 1, added: 200, output: 100 };
const HIGH = { charsPerToken: 3, stoppedRequests: 4, wholeRequests: 12, requestsForReply: 3, added: 1500, output: 500 };
/** New runs are taken to differ from the mean of earlier ones by up to this share. */
const MARGIN = 0.2;

export class Quoter {
  readonly #earlier: EarlierRuns | null;
  readonly #getFacts: (cell: Cell) => CellFacts;
  readonly #listed = new Map<string, { price: Price | null }>();
  readonly #means = new WeakMap<readonly RunRecord[], Spend>();

  constructor(earlier: EarlierRuns | null, getFacts: (cell: Cell) => CellFacts) {
    this.#earlier = earlier;
    this.#getFacts = getFacts;
  }

  /** A host whose traffic cannot be read is never asked for its rates, but may report the cost of a whole run. */
  canKeepCostCap(cell: Cell): boolean {
    const { reportsCost, wire } = getHost(cell.job.host.host);
    return this.#findPrice(cell) !== null || (reportsCost && !wire && !cell.job.early_stop);
  }

  /** Returns null if nothing is known of the cell's runs. */
  quoteRun(cell: Cell): RunQuote | null {
    const { tokens, cost_usd } = this.#findMean(cell);
    const price = this.#findPrice(cell)?.price;
    const spread = (mean: number): Range => [mean * (1 - MARGIN), mean * (1 + MARGIN)];
    // Earlier runs that had no price do not hide a cost that can be estimated now.
    if (tokens !== null && (cost_usd !== null || !price))
      return { tokens: spread(tokens), cost_usd: cost_usd === null ? null : spread(cost_usd), basis: "earlier" };
    const { requestSize, isSubscription } = this.#getFacts(cell);
    if (requestSize === null) return null;
    const [size, { early_stop }] = [requestSize + cell.job.prompt.length, cell.job];
    const { replies = [], user } = cell.job.conversation ?? {};
    const low = assumeTokens(LOW, size, early_stop, early_stop ? 0 : replies.length);
    const high = assumeTokens(HIGH, size, early_stop, replies.length + (user?.max_replies ?? 0));
    // At best, another run has put the first request into the cache. A subscription writes the dearer kind of cache.
    const first = size / LOW.charsPerToken;
    const best = { ...low, cached: low.cached + first, cacheWrite: low.cacheWrite - first };
    const worst = { ...high, cacheWrite1h: isSubscription ? high.cacheWrite : 0 };
    return {
      tokens: [low.input + low.output, high.input + high.output],
      cost_usd: price ? [applyPrice(price, best), applyPrice(price, worst)] : null,
      basis: "assumed",
    };
  }

  /** Each cell's `repeats` is the number of runs to be made. */
  quote(cells: readonly Cell[]): Quote {
    const groups = groupBy(cells, (cell) => [cell.host, this.#getFacts(cell).model]);
    const hosts = [...groups.values()].map((own) => this.#quoteHost(own));
    const assumed = cells.filter((cell) => this.quoteRun(cell)?.basis === "assumed");
    const hasEarlier = cells.some((cell) => this.quoteRun(cell)?.basis === "earlier");
    const lacksWriteRate = (cell: Cell): boolean =>
      cell.job.host.price !== null &&
      cell.job.host.price.cache_write === undefined &&
      this.#getFacts(cell).model.includes("claude");
    const assumptions = [
      ...(hasEarlier ? [`Where earlier runs are alike, it is their mean, give or take ${MARGIN * 100}%.`] : []),
      ...(assumed.length > 0 ? describeAssumptions(assumed) : []),
      ...distinct(cells.filter(lacksWriteRate).map(({ host }) => host)).map(
        (host) =>
          `The price of ${host} counts writes to the cache as input. Anthropic charges more for them: add "cache_write" and "cache_write_1h".`,
      ),
    ];
    return { hosts, assumptions };
  }

  #quoteHost(cells: readonly [Cell, ...Cell[]]): HostQuote {
    const [first] = cells;
    const quotes = cells.map((cell) => ({ runs: cell.repeats, quote: this.quoteRun(cell) }));
    const total = (key: "tokens" | "cost_usd"): Range | null => {
      const add = (end: 0 | 1): number => sum(quotes.map(({ runs, quote }) => runs * (quote?.[key]?.[end] ?? 0)));
      return quotes.every(({ quote }) => quote?.[key]) ? [add(0), add(1)] : null;
    };
    const tokens = total("tokens");
    const { model, isSubscription } = this.#getFacts(first);
    return {
      host: first.host,
      model: model || first.job.host.model,
      runs: sum(cells.map(({ repeats }) => repeats)),
      tokens: tokens && [Math.floor(tokens[0]), Math.ceil(tokens[1])],
      cost_usd: total("cost_usd"),
      basis: quotes.every(({ quote }) => quote?.basis === "earlier") ? "earlier" : "assumed",
      price_source: this.#findPrice(first)?.source ?? null,
      subscription: isSubscription,
    };
  }

  #findMean(cell: Cell): Pick<Spend, "tokens" | "cost_usd"> {
    const like = this.#earlier?.like(cell) ?? [];
    if (like.length === 0) return { tokens: null, cost_usd: null };
    return cachedFor(this.#means, like, () => averageRuns(like));
  }

  #findPrice(cell: Cell): { price: Price; source: CostSource } | null {
    const { model, rates } = this.#getFacts(cell);
    if (cell.job.host.price) return { price: cell.job.host.price, source: "price" };
    if (rates) return { price: rates.price, source: "host-rates" };
    const { price } = cached(this.#listed, model, () => ({
      price: solvePrice((sample) => LIST_PRICES(model, sample)),
    }));
    return price && { price, source: "list" };
  }
}

/** Each request repeats the one before it, which is read from the cache, and writes what is new to the cache. */
function assumeTokens(end: typeof LOW, requestSize: number, stopsEarly: boolean, replies: number): Tokens {
  const requests = (stopsEarly ? end.stoppedRequests : end.wholeRequests) + replies * end.requestsForReply;
  const first = requestSize / end.charsPerToken;
  const last = first + (requests - 1) * (end.added + end.output);
  const input = (requests * (first + last)) / 2;
  return { input, cached: input - last, cacheWrite: last, output: requests * end.output };
}

function describeAssumptions(cells: readonly Cell[]): string[] {
  const span = (key: keyof typeof LOW): string => `${withCommas(LOW[key])} to ${withCommas(HIGH[key])}`;
  const requests = distinct(cells.map(({ job }) => job.early_stop)).map((stopsEarly) =>
    stopsEarly
      ? `${span("stoppedRequests")} requests in a run that stops early`
      : `${span("wholeRequests")} requests in a whole run`,
  );
  const asksJudge = ({ job }: Cell): boolean =>
    listLeaves([...job.checks, ...job.observe]).some(({ kind }) => kind === "judge");
  return [
    `Only the first request's size is measured. Assumed: ${HIGH.charsPerToken} to ${LOW.charsPerToken} characters a token; ${requests.join(", and ")}.`,
    `Each request is taken to add ${span("added")} tokens in and ${span("output")} out, and to find the rest in the cache. A long task takes more.`,
    ...(cells.some(({ job }) => job.conversation)
      ? [`Each reply of the user's is taken to add ${span("requestsForReply")} requests.`]
      : []),
    ...(cells.some(({ job }) => job.conversation?.user) ? ["The simulated user's share comes on top."] : []),
    ...(cells.some(asksJudge) ? ["The judge's share comes on top."] : []),
    ...(cells.some(({ job }) => job.pairwise)
      ? ["The pairwise judge's share comes on top: two requests for each pair of runs and question."]
      : []),
  ];
}

/** `remarks` are sentences that go between the figures and the assumptions. */
export function describeQuote({ hosts, assumptions, sequential }: Quote, remarks: readonly string[] = []): string[] {
  const formatRange = (range: Range, format: (amount: number) => string): string =>
    distinct(range.map(format)).join(" to ");
  const lines = hosts.map(({ host, model, runs, tokens, cost_usd, subscription }) => {
    const cost = cost_usd && formatRange(cost_usd, formatDollars);
    const parts = [
      `${sequential && runs > 1 ? "at most " : ""}${plural(runs, "run")}`,
      tokens
        ? `${formatRange(tokens, (amount) => formatCompact(Number(amount.toPrecision(2))))} tokens`
        : "tokens not known",
      cost
        ? `${cost}${subscription ? " at API prices (a subscription uses its quota instead)" : ""}`
        : "no known price",
    ];
    return `${host}${model ? ` (${escapeControls(model)})` : ""}: ${parts.join(", ")}`;
  });
  return ["An estimate of the spend:", ...[...lines, ...remarks, ...assumptions].map((line) => `  ${line}`)];
}
