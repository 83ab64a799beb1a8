import type { Fault, FaultKind } from "../model/event.ts";
import { LIMITS } from "../util/limits.ts";

/**
 * How long a host is told to wait for the server at a `base_url`: as long as any run may take. A local server can need
 * many minutes to read a prompt, or to get to it. Left alone, a host hangs up after one to ten, and starts again.
 */
export const SERVER_WAIT_MS = LIMITS.timeoutSeconds * 1000;

/** For a host that takes such a reply for an answer. The model might still have gone on to load a skill. */
export const REPLY_CUT_OFF: Fault = {
  kind: "request",
  message:
    "The model's last reply was cut off, at its limit on output or because its context was full. " +
    "Raise that limit, or give the server a larger context.",
};

/** What an HTTP status means where the host says no more. With none, the connection itself failed. */
export function faultOfStatus(status: number | null): FaultKind {
  if (status === 401 || status === 403) return "auth";
  if (status === 402) return "quota";
  if (status === 429) return "rate-limit";
  return status === null || status === 408 || status >= 500 ? "provider" : "request";
}
