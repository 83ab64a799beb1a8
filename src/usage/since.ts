import { InputError } from "../model/errors.ts";

const HOURS: Record<string, number> = { h: 1, d: 24, w: 7 * 24 };

/** Milliseconds since the epoch, from a date, a time, or a span such as `30d`. A date alone is in UTC, as in reports. */
export function sinceOf(given: string): number {
  const [, amount, unit = ""] = /^(\d{1,5}) ?([hdw])$/.exec(given.trim().toLowerCase()) ?? [];
  if (amount) return Date.now() - Number(amount) * (HOURS[unit] ?? 0) * 3_600_000;
  const day = /^\d{4}-\d\d-\d\d(?=$|[T ])/.exec(given.trim())?.[0] ?? "";
  const at = Date.parse(given.trim());
  // Date takes 30 February for a day in March.
  if (day && !Number.isNaN(at) && new Date(day).toISOString().startsWith(day)) return at;
  throw new InputError({
    place: "--since",
    message: `"${given}" is not a date or a span. Give one such as 2026-11-30, 12h, 30d or 8w.`,
  });
}
