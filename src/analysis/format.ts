// Formats names, rates, intervals, amounts and p-values for every report, with rounding that never misleads.
import type { Spend } from "../model/record.ts";
import type { Effect } from "../stats/effect.ts";
import type { Interval, Rate } from "../stats/rate.ts";
import { ALPHA } from "../stats/sign-flip.ts";
import { distinct } from "../util/lists.ts";
import { joinSome } from "../util/text.ts";

export function quoteNames(names: readonly string[], most?: number): string {
  const quoted = distinct(names).map((name) => `"${name}"`);
  return joinSome(quoted, most);
}

const LIST = new Intl.ListFormat("en-GB");

/** Joins words as a sentence does: `a, b and c`. */
export const joinWithAnd = (words: readonly string[]): string => LIST.format(words);

/** Only exactly 0 and 1 are shown as 0% and 100%. */
export function formatPercent(share: number): string {
  return `${share === 0 || share === 1 ? share * 100 : Math.min(99, Math.max(1, Math.round(share * 100)))}%`;
}

/** A rate's interval, rounded outwards so that it is never narrower than measured. */
export function formatInterval({ interval }: Rate): string {
  return interval ? `${Math.floor(interval[0] * 100 + 1e-9)}–${Math.ceil(interval[1] * 100 - 1e-9)}%` : "";
}

/** A rate's interval that is wider than this leaves nearly every rate open. */
const WIDEST_INTERVAL = 0.75;

/** Whether a rate's interval rules out enough to be worth printing. */
export const hasUsefulInterval = ({ interval }: Rate): boolean =>
  interval !== null && interval[1] - interval[0] <= WIDEST_INTERVAL;

/** Whether a summary shows the interval of a difference in points. It leaves out one that holds most of the possible values. */
export const isInformative = ([low, high]: Interval): boolean => high - low < 1.2;

/** Whether a difference's interval rules out anything at all. A gate may be decided by one that is very wide. */
export const hasUsefulRange = ({ interval, scale }: Pick<Effect, "interval" | "scale">): boolean =>
  interval !== null && (scale === "ratio" || interval[0] > -0.99 || interval[1] < 0.99);

const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** Shortens an amount to three digits, as in `12.3K`. */
export const formatCompact = (amount: number): string => COMPACT.format(amount);

/** An amount above zero is never shown as zero. */
export function formatDollars(usd: number): string {
  return usd > 0 && usd < 0.00005 ? "<$0.0001" : `$${usd.toFixed(usd < 0.1 ? 4 : 2)}`;
}

export function formatTokens({ tokens, partial }: Spend): string {
  return tokens === null ? "unknown" : `${formatCompact(tokens)}${partial ? "+" : ""}`;
}

export function formatCost({ cost_usd, partial }: Spend): string {
  return cost_usd === null ? "unknown" : `${formatDollars(cost_usd)}${partial ? "+" : ""}`;
}

/** A measure's value in its own unit. */
export function formatValue(measure: string, value: number): string {
  if (measure === "usd" || measure === "cost_per_pass") return formatDollars(value);
  if (measure === "tokens" || measure === "seconds") return formatCompact(value) + (measure === "seconds" ? " s" : "");
  const rounded = Number((value * 100).toFixed(1));
  // One miss in 10,000 runs must not read as none.
  const isAtAnEnd = rounded === 0 || rounded === 100;
  return `${isAtAnEnd ? Number((value * 100).toFixed(4)) : rounded}%`;
}

const signed = (amount: number): string => (amount > 0 ? `+${amount}` : amount < 0 ? `−${-amount}` : "0");

export function formatEffect(difference: number, scale: Effect["scale"]): string {
  const hundredths = Number((difference * 100).toFixed(Math.abs(difference) < 0.01 ? 1 : 0));
  return signed(hundredths) + (scale === "ratio" ? "%" : Math.abs(hundredths) === 1 ? " point" : " points");
}

/** A difference's interval, rounded outwards. */
export function formatRange(effect: Pick<Effect, "interval" | "excludes_zero" | "scale">): string {
  const { interval, excludes_zero, scale } = effect;
  if (!interval) return "";
  const [low, high] = [Math.floor(interval[0] * 100 + 1e-9), Math.ceil(interval[1] * 100 - 1e-9)];
  const end = (value: number, open: string): string =>
    value === 0 && excludes_zero ? `${open} 0` : signed(value) + (scale === "ratio" ? "%" : "");
  return `${end(low, "above")} to ${end(high, "below")}`;
}

/** Gives `= 0.031` or `< 0.001`. A p above 0.05 is never rounded down to 0.05. */
export function formatP(p: number): string {
  const rounded = Math.round(p * 1000) / 1000;
  return p < 0.001 ? "< 0.001" : `= ${rounded === ALPHA && p > ALPHA ? 0.051 : rounded}`;
}
