// Lets a command end cleanly when the user presses Ctrl-C, or when the process is told to stop.
import { INTERRUPTED, wasInterrupted } from "../batch/stop-controller.ts";
import { EXIT, formatJson, printMessage, printResult } from "./output.ts";

export const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Returns a controller that these signals abort. From then on they do not kill the process. */
export function listenForInterrupt(): AbortController {
  const interruption = new AbortController();
  for (const signal of SIGNALS) process.on(signal, () => interruption.abort());
  return interruption;
}

/**
 * Returns the result of `work`. If `work` fails because it was interrupted, this says so, sets the exit code and returns
 * null. With `--json` it also prints a document, which holds `partialResult`.
 */
export async function catchInterrupt<T>(
  work: Promise<T>,
  signal: AbortSignal,
  flags: { json?: boolean },
  partialResult: object = {},
): Promise<T | null> {
  try {
    return await work;
  } catch (error) {
    if (!(await wasInterrupted(signal))) throw error;
    if (flags.json) printResult(formatJson({ ...partialResult, stops: [INTERRUPTED] }));
    printMessage(INTERRUPTED.message);
    process.exitCode = EXIT.interrupted;
    return null;
  }
}
