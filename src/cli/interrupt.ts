import { INTERRUPTED, wasInterrupted } from "../batch/stops.ts";
import { answer, EXIT, json, say } from "./output.ts";

export const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Turns Ctrl-C and its kin into a signal, so that work can end cleanly. */
export function onInterrupt(): AbortController {
  const interruption = new AbortController();
  for (const signal of SIGNALS) process.on(signal, () => interruption.abort());
  return interruption;
}

/** What `work` gives. Null if an interruption left it with nothing: the command has then answered, with `known`. */
export async function unlessInterrupted<T>(
  work: Promise<T>,
  signal: AbortSignal,
  flags: { json?: boolean },
  known: object = {},
): Promise<T | null> {
  try {
    return await work;
  } catch (error) {
    if (!(await wasInterrupted(signal))) throw error;
    if (flags.json) answer(json({ ...known, stops: [INTERRUPTED] }));
    say(INTERRUPTED.message);
    process.exitCode = EXIT.interrupted;
    return null;
  }
}
