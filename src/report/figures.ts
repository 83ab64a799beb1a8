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

export function tokensText({ tokens, partial }: Spend): string {
  return tokens === null ? "unknown" : `${COMPACT.format(tokens)}${partial ? "+" : ""}`;
}

export function costText({ cost_usd, partial }: Spend): string {
  return cost_usd === null ? "unknown" : `$${cost_usd.toFixed(cost_usd < 0.1 ? 4 : 2)}${partial ? "+" : ""}`;
}
