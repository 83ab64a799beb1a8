import { readOutcome } from "../attempt/evidence.ts";
import type { RunRecord } from "../model/record.ts";
import { attemptFolder } from "../results/read.ts";

/** The attempt that a record rests on: the last that was not interrupted. */
export function scoredAttempt(folder: string, { id, attempts }: RunRecord): number {
  let attempt = attempts;
  while (attempt > 1 && readOutcome(attemptFolder(folder, id, attempt)).ending === "interrupted") attempt--;
  return attempt;
}
