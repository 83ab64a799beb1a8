import type { Spend } from "../model/record.ts";
import type { Rate } from "../stats/rate.ts";

/** Never rounds to 0% or 100% what is neither. */
export function percent(share: number): string {
  return `${share === 0 || share === 1 ? share * 100 : Math.min(99, Math.max(1, Math.round(share * 100)))}%`;
}

/** Rounded outwards, so that it is never narrower than measured. */
export function intervalText({ interval }: Rate): string {
  return interval ? `${Math.floor(interval[0] * 100 + 1e-9)}–${Math.ceil(interval[1] * 100 - 1e-9)}%` : "";
}

const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

export const compact = (amount: number): string => COMPACT.format(amount);

export const dollars = (usd: number): string => `$${usd.toFixed(usd < 0.1 ? 4 : 2)}`;

export function tokensText({ tokens, partial }: Spend): string {
  return tokens === null ? "unknown" : `${compact(tokens)}${partial ? "+" : ""}`;
}

export function costText({ cost_usd, partial }: Spend): string {
  return cost_usd === null ? "unknown" : `${dollars(cost_usd)}${partial ? "+" : ""}`;
}
