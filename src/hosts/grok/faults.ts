import type { Fault, FaultKind } from "../../model/event.ts";
import { faultOfStatus } from "../faults.ts";

/** xAI answers a spent quota with 429 or 403, so only the words tell. */
const SPENT =
  /usage.exhausted|spending.limit|r[au]n out of credits|used all available credits|free Grok Build usage limit|insufficient_quota|exceeded your current quota/i;

const WORDINGS: [RegExp, FaultKind][] = [
  [/not signed in|grok login|unauthorized|authentication/i, "auth"],
  [/rate.limit|\b429\b/i, "rate-limit"],
  [/overloaded|reqwest|transport|connect|stream|timed? ?out|empty response|server error/i, "provider"],
];

/** The status is only in the message's text, if at all. */
export function faultOf(said: string): Fault {
  const message = said.replace(/^Internal error: /, "").replace(/(\\n|\s)+/g, " ");
  if (SPENT.test(message)) return { kind: "quota", message };
  const status = /(?:\(status |\w \((?=\d{3}\) from)|"http_status": )(\d{3})\b/.exec(message)?.[1];
  if (status && Number(status) >= 400) return { kind: faultOfStatus(Number(status)), message };
  return { kind: WORDINGS.find(([wording]) => wording.test(message))?.[1] ?? "request", message };
}
