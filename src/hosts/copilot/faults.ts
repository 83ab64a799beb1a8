import type { Fault, FaultKind } from "../../model/event.ts";
import { count, type Fields, fields, parseJson, text } from "../../util/json.ts";
import { faultOfStatus } from "../faults.ts";

/** These come as a 429 too, which Copilot (1.0.102) would try again for a minute. */
const SPENT = /insufficient_quota|quota_exceeded|billing_not_configured|user_weekly_rate_limited/;

const KINDS: Record<string, FaultKind> = {
  authentication: "auth",
  authorization: "auth",
  policy: "request",
  quota: "quota",
  rate_limit: "rate-limit",
  context_limit: "request",
};

/** One request failed. `errorMessage` is JSON: the provider's error, or the transport's as a string. */
export function faultOfRequest({ statusCode, errorMessage, errorCode }: Fields): Fault {
  const status = count(statusCode);
  const error = parseJson(text(errorMessage));
  const words = text(error) || text(fields(error).message) || text(errorMessage);
  const message = `${status ?? "no"} response: ${words}`;
  if (SPENT.test(`${text(errorCode)} ${text(errorMessage)}`)) return { kind: "quota", message };
  // A stream that broke off began with a 200.
  return { kind: faultOfStatus(status !== null && status >= 400 ? status : null), message };
}

/** The host gave up. `last` is the failed request that led to it, if one did. */
export function faultOfSession({ errorType, errorCode, statusCode, message }: Fields, last: Fault | null): Fault {
  const status = count(statusCode);
  const isSpent = SPENT.test(text(errorCode)) || last?.kind === "quota";
  const kind = KINDS[text(errorType)] ?? last?.kind ?? (status === null ? "host" : faultOfStatus(status));
  return { kind: isSpent ? "quota" : kind, message: text(message) };
}

/** A login that GitHub refuses ends the host before its stream begins, with only these words on stderr. */
export function isLoginRefusal(line: string): boolean {
  return /^Error: (Authentication (failed|token found)|No authentication information|Classic Personal Access)/i.test(
    line,
  );
}
