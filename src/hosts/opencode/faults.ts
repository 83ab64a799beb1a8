import type { Fault, FaultKind, HostEvent } from "../../model/event.ts";
import { count, type Fields, fields, text } from "../../util/json.ts";
import { faultOfStatus } from "../faults.ts";

const SPENT =
  /insufficient_quota|usage_limit_reached|usage_not_included|(Free|Go)UsageLimitError|CreditsError|credit balance is too low/;

const KINDS: Readonly<Record<string, FaultKind>> = {
  ProviderAuthError: "auth",
  ContextOverflowError: "request",
  ContentFilterError: "request",
  BridgeError: "host",
};

export function faultOf({ name, data }: Fields): Fault {
  const { statusCode, message, responseBody } = fields(data);
  const status = count(statusCode);
  const said = text(message) || text(name);
  return {
    kind: SPENT.test(`${said} ${text(responseBody)}`) ? "quota" : kindOf(text(name), status, said),
    message: status === null ? said : `${status} response: ${said}`,
  };
}

function kindOf(name: string, status: number | null, message: string): FaultKind {
  if (name === "APIError") return faultOfStatus(status);
  // A lent login that has run out has no refresh token to renew it with.
  if (/token refresh failed|API key (is missing|expired)/i.test(message)) return "auth";
  return KINDS[name] ?? (/^Model not found/.test(message) ? "request" : "host");
}

/** `at` is when the provider said so. */
export function retryAfter({ data }: Fields, at: number | null): HostEvent[] {
  const header = text(fields(fields(data).responseHeaders)["retry-after"]);
  const seconds = count(/^[\d.]+$/.test(header) ? Number(header) : (Date.parse(header) - (at ?? Number.NaN)) / 1000);
  return seconds === null ? [] : [{ type: "retry-after", seconds }];
}

const CLASH = /message="duplicate skill name" .*\bexisting=("[^"]*"|\S+) duplicate=("[^"]*"|\S+)/;
const ARMS = /\/home\/(\.agents\/skills|plugins)\//;

/**
 * Of two skills with one name it lists one, by chance (1.19.5), and only its log tells. Where one is the arm's, the run
 * would not measure the arm. Returns the fault's message.
 */
export function clashIn(logLine: string): string | null {
  const files = CLASH.exec(logLine)?.slice(1) ?? [];
  if (!files.some((file) => ARMS.test(file)) || files.some((file) => file.includes("<built-in>"))) return null;
  return `Two skills have one name, and OpenCode takes either by chance: ${files.join(" and ")}. Remove or rename one.`;
}
