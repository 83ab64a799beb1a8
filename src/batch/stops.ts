import { setImmediate as nextTurn } from "node:timers/promises";
import { BlockedError, errorCode, errorMessage } from "../model/errors.ts";
import { clip } from "../model/text.ts";
import type { Stop } from "./progress.ts";

export const INTERRUPTED: Stop = { kind: "interrupted", message: "Interrupted." };

/** Ends a batch under way, for a reason that the results keep. */
export class StopError extends BlockedError {
  readonly kind: Stop["kind"];

  constructor({ kind, message }: Stop) {
    super(message);
    this.kind = kind;
  }
}

/** Ends only the runs of the host entry whose attempt throws it. The others go on. */
export class HostStopError extends StopError {}

/**
 * Ctrl-C also kills the helpers in our process group, such as git, and their failure can reach us before the signal
 * does. Two turns of the event loop always hold the phase in which signals are handled.
 */
export async function wasInterrupted(signal: AbortSignal | undefined): Promise<boolean> {
  await nextTurn();
  await nextTurn();
  return signal?.aborted ?? false;
}

export function isDiskFull(error: unknown): boolean {
  return (
    ["ENOSPC", "EDQUOT", "EFBIG"].includes(errorCode(error) ?? "") ||
    /No space left on device|Disk quota exceeded/.test(errorMessage(error))
  );
}

export function diskFull(error: unknown): Stop {
  const message = `The disk is full (${clip(errorMessage(error), 200)}). Finished runs are kept. Free some space, for the results and in the temporary folder.`;
  return { kind: "disk", message };
}
