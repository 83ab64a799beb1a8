import type { Fault, FaultKind } from "../../model/event.ts";
import { faultOfStatus } from "../faults.ts";

/** These outrank the status: a bad key is a 400, and a spent quota is a 429 like any other. */
const WORDINGS: [RegExp, FaultKind][] = [
  [
    /API key (not valid|expired)|API_KEY_INVALID|invalid_grant|authoriz\w+ is required|must specify (the GEMINI|either)|set an Auth method|Error authenticating/i,
    "auth",
  ],
  [/daily quota|quota will reset|QUOTA_EXHAUSTED|PerDay|spend(ing)? cap|limit: 0(?![\d.])|credits/i, "quota"],
];

/** For a message that comes with no status. */
const HINTS: [RegExp, FaultKind][] = [
  [/UNAUTHENTICATED|PERMISSION_DENIED|invalid authentication/i, "auth"],
  [/RESOURCE_EXHAUSTED|rate limit|quota|retry (in|after)/i, "rate-limit"],
];

export function faultOf(message: string, status: number | null): Fault {
  const among = (wordings: typeof HINTS): FaultKind | undefined => wordings.find(([words]) => words.test(message))?.[1];
  const code = status ?? statusIn(message);
  return { kind: among(WORDINGS) ?? (code === null ? among(HINTS) : undefined) ?? faultOfStatus(code), message };
}

function statusIn(message: string): number | null {
  const digits = /\b(?:status|code|error)\\?"?:? ?([45]\d\d)\b/i.exec(message)?.[1];
  return digits ? Number(digits) : null;
}

const RETRY = /^Attempt \d+ failed\b.*Retrying/;
const NO_LOGIN = /^(When using (Gemini API|Vertex AI), you must|Please set an Auth method|Error authenticating)/;
/** The field of an error object that is printed with its stack. */
const STATUS = /^\s+(?:status|code): ([45]\d\d),?$/;

/**
 * Only stderr tells of a retry, or gives the status of the error that ended a run, and it does so in prose and without
 * a time. Such a line is kept as JSON, with the time at which it came.
 */
export function noted(line: string, now: number): string {
  if (RETRY.test(line) || NO_LOGIN.test(line)) return JSON.stringify({ notice: line, at: now });
  const status = STATUS.exec(line)?.[1];
  return status ? JSON.stringify({ status: Number(status), at: now }) : line;
}
