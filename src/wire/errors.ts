// Reads a provider's error, from an error status or from an event in mid-stream: its kind, and how long to wait.
import type { IncomingHttpHeaders } from "node:http";
import type { Fault, FaultKind } from "../model/event.ts";
import { count, type Fields, fields, isFields, list, text, time } from "../util/json.ts";
import { excerpt } from "./outcomes.ts";

/** Returns the kind of fault that an HTTP status means. A null status means that the connection itself failed. */
export function classifyStatus(status: number | null): FaultKind {
  if (status === 401 || status === 403) return "auth";
  if (status === 402) return "quota";
  if (status === 429) return "rate-limit";
  return status === null || status === 408 || status >= 500 ? "provider" : "request";
}

/** Returns the error that a body or an event holds, as an object, or null if it holds none. */
export function findError(event: Fields): Fields | null {
  const error = event.error || fields(event.response).error || fields(list(event.choices)[0]).error;
  // xAI and Ollama give the message as `error`, beside the code.
  if (typeof error === "string" && error) return { ...event, message: text(event.message) || error };
  if (isFields(error) && Object.values(error).some(Boolean)) return error;
  return event.type === "error" || event.object === "error" ? event : null;
}

/** These codes say more than the status that they come with. */
const DECISIVE_CODES: readonly [RegExp, FaultKind][] = [
  [/^(api_key_(invalid|expired)|invalid_api_key)$/, "auth"],
  [/^(insufficient_quota|quota_(exceeded|exhausted)|usage_not_included|user_weekly_rate_limited)$/, "quota"],
  [/^billing_(error|not_configured|not_active|hard_limit_reached)$/, "quota"],
  [/(usage|spend|spending)_limit_(reached|exceeded)$|spending_limit$|usage_exhausted$/, "quota"],
  [/credits?_(depleted|balance|balance_exhausted)$|^((free|go)usagelimit|credits)error$/, "quota"],
  [/^(content_filter|(cyber|bio)_policy|responsibleaipolicyviolation)$|_policy_violation$/, "refusal"],
];

/**
 * The errors that have no code of their own, by the statuses that they come with. "You exceeded your current quota" is
 * not among them, because Gemini says that of its limits for a minute too.
 */
const WORDINGS: readonly [statuses: readonly (number | null)[], RegExp, FaultKind][] = [
  [[400], /incorrect API key|API key (not valid|expired)/i, "auth"],
  [[400, 429, null], /credit balance is too low|reached your specified (\w+ )?API usage limits/i, "quota"],
  [
    [403, 429, null],
    /out of credits|used all available credits|(n't|not) have any credits|credits are depleted|spend(ing)?.limit|usage.exhausted|free Grok Build usage limit/i,
    "quota",
  ],
  [[400, 403, 429, null], /spend(ing)? cap/i, "quota"],
  [[429, 503], /daily quota|\blimit: 0(?!\.?\d)/i, "quota"],
  [
    [400, 403, null],
    /content filtering policy|violating our usage polic|violates usage guidelines|for safety reasons|input was flagged/i,
    "refusal",
  ],
];

/** These codes count only in mid-stream, where there is no status. Any other error there is the provider's. */
const STREAM_CODES: readonly [RegExp, FaultKind][] = [
  [/^(authentication_error|permission_error|unauthenticated|permission_denied)$/, "auth"],
  [/rate_limit|^(too_many_requests|resource_exhausted|slow_down)$/, "rate-limit"],
  [/^(server_error|server_is_overloaded)$/, "provider"],
  [/^invalid_|not_found|^(context_length_exceeded|request_too_large)$/, "request"],
];

/** `status` is null for an error in mid-stream. `now` is when the response came. */
export function parseFault(error: Fields, status: number | null, headers: IncomingHttpHeaders, now: number): Fault {
  const words = text(error.message) || text(error.detail) || text(error.code) || text(error.type);
  const kind = classify(error, words, status, headers);
  const what = status === null ? "The provider sent an error in its response" : `The provider answered ${status}`;
  const said = words.trim() ? `${what}: ${excerpt(words)}` : `${what}.`;
  const reset = kind === "quota" ? formatTime(findReset(error, headers, now)) : null;
  return { kind, message: reset ? `${said.replace(/(?<![.!?])$/, ".")} The quota resets at ${reset}.` : said };
}

function classify(error: Fields, words: string, sent: number | null, headers: IncomingHttpHeaders): FaultKind {
  // In mid-stream, OpenRouter, Gemini and local servers put the status into the error.
  const status = sent ?? [error.code, error.status, error.status_code].map(parseNumber).find(isErrorStatus) ?? null;
  const reasons = listDetails(error).map(({ reason }) => reason);
  const codes = [error.code, error.type, error.status, fields(error.innererror).code, ...reasons]
    .concat(status === 429 ? [headers["x-codex-rate-limit-reached-type"]] : [])
    .map((code) => text(code).toLowerCase().replaceAll("-", "_"));
  const findKind = (table: typeof STREAM_CODES): FaultKind | undefined =>
    table.find(([pattern]) => codes.some((code) => pattern.test(code)))?.[1];

  if (status === 429 && (headers["anthropic-ratelimit-unified-status"] === "rejected" || isDaily(error)))
    return "quota";
  return (
    findKind(DECISIVE_CODES) ??
    WORDINGS.find(([statuses, wording]) => statuses.includes(status) && wording.test(words))?.[2] ??
    (status === null ? findKind(STREAM_CODES) : undefined) ??
    classifyStatus(status)
  );
}

const isErrorStatus = (value: number | null): boolean => value !== null && value >= 400 && value < 600;

/** Lists the typed details of one of Google's errors: `ErrorInfo`, `QuotaFailure` and `RetryInfo`. */
const listDetails = (error: Fields): Fields[] => list(error.details).map(fields);

function isDaily(error: Fields): boolean {
  return listDetails(error)
    .flatMap(({ violations, metadata }) => [
      ...list(violations).map((violation) => fields(violation).quotaId),
      fields(metadata).quota_limit,
    ])
    .some((name) => /PerDay|Daily/.test(text(name)));
}

/** Returns when a spent quota resets, in milliseconds since the epoch. */
function findReset(error: Fields, headers: IncomingHttpHeaders, now: number): number | null {
  const at = parseNumber(error.resets_at ?? headers["anthropic-ratelimit-unified-reset"]);
  if (at) return at * 1000;
  const metadata = fields(listDetails(error).find((detail) => detail.metadata)?.metadata);
  // Gemini's `RetryInfo` is left out, since it asks for a wait of seconds even when the day's quota is spent.
  const wait =
    count(error.resets_in_seconds) ?? parseDuration(metadata.quotaResetDelay) ?? parseRetryHeaders(headers, now);
  return time(metadata.quotaResetTimeStamp) ?? (wait ? now + wait * 1000 : null);
}

function formatTime(at: number | null): string | null {
  const date = new Date(at ?? Number.NaN);
  return Number.isNaN(date.getTime()) ? null : date.toISOString().replace(/T(\d\d:\d\d).*/, " $1 UTC");
}

/** Returns how many seconds the provider asked the host to wait. */
export function parseRetryAfter(error: Fields, headers: IncomingHttpHeaders, now: number): number | null {
  const delay = listDetails(error).find((detail) => detail.retryDelay)?.retryDelay;
  const said = /\b(?:try again|retry) in ((?:[\d.]+ ?(?:ms|[hms]))+)/i.exec(text(error.message))?.[1];
  return parseRetryHeaders(headers, now) ?? parseDuration(delay) ?? parseDuration(said);
}

function parseRetryHeaders(headers: IncomingHttpHeaders, now: number): number | null {
  const milliseconds = parseNumber(headers["retry-after-ms"]);
  if (milliseconds !== null) return milliseconds / 1000;
  const header = text(headers["retry-after"]);
  const date = /[a-z]/i.test(header) ? time(header) : null;
  // A date is by the provider's clock, which may differ from ours.
  return date === null ? parseNumber(header) : Math.max(0, (date - (time(headers.date) ?? now)) / 1000);
}

function parseNumber(value: unknown): number | null {
  return count(typeof value === "string" && /^\d+(\.\d+)?$/.test(value) ? Number(value) : value);
}

const MILLISECONDS: Readonly<Record<string, number>> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** Parses a duration such as `34.5s` or `1h2m3s` into seconds. */
function parseDuration(value: unknown): number | null {
  const parts = [...text(value).matchAll(/(\d{1,12}(?:\.\d{1,12})?) ?(ms|[hms])/g)];
  const total = parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (MILLISECONDS[unit] ?? 0), 0);
  return parts.length > 0 ? total / 1000 : null;
}
