import type { FaultKind } from "../model/event.ts";

/** What an HTTP status means where the host says no more. With none, the connection itself failed. */
export function faultOfStatus(status: number | null): FaultKind {
  if (status === 401 || status === 403) return "auth";
  if (status === 402) return "quota";
  if (status === 429) return "rate-limit";
  return status === null || status === 408 || status >= 500 ? "provider" : "request";
}
