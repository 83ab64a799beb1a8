import type { Fault, HostEvent } from "../../model/event.ts";
import { contentText, count, type Fields, fields, list, text } from "../../util/json.ts";
import { faultOfStatus } from "../faults.ts";

/** A request failed, and the host will try it again. */
export function retryOf(line: Fields): HostEvent[] {
  const status = count(line.error_status);
  const fault = { kind: faultOfStatus(status), message: `${status ?? "no"} response: ${text(line.error)}` };
  // The delay is the provider's retry-after, or the host's own back-off, with some jitter added.
  const seconds = (count(line.retry_delay_ms) ?? 0) / 1000;
  return [
    { type: "notice", fault, at: null },
    { type: "retry-after", seconds },
  ];
}

/** The host gave up on a request, and says so in the place of a reply. */
export function faultOfReply(line: Fields): Fault {
  const message = contentText(fields(line.message).content);
  if (line.api_error === "usage_limit_reached" || line.error === "billing_error") return { kind: "quota", message };
  // The host has already asked the model to go on three times, so another attempt would meet the same cap.
  if (line.error === "max_output_tokens") return { kind: "request", message };
  const kind = line.error === "authentication_failed" ? "auth" : faultOfStatus(count(line.api_error_status));
  return { kind, message };
}

/** A forked skill's sub-agent hands back the host's words for a failed request as if they were its answer. */
export function faultOfFork(output: string): Fault | null {
  const [error, status] = /\bAPI Error\b(?:\D{0,24}(\d{3})\b)?/.exec(output) ?? [];
  return error ? { kind: faultOfStatus(status ? Number(status) : null), message: output } : null;
}

/** For a run that failed with no such reply. */
export function faultOfResult(line: Fields): Fault {
  const status = count(line.api_error_status);
  const kind = status !== null || line.terminal_reason === "api_error" ? faultOfStatus(status) : "host";
  return { kind, message: text(line.result) || list(line.errors).map(text).join("; ") || text(line.subtype) };
}
