// The flags with which `run` and `ablate` send their runs to workers.
import type { BatchResult, Plan, RunOptions } from "../index.ts";
import { InputError } from "../util/errors.ts";
import { parseCount, takeQueueAddress } from "./flags.ts";

export const QUEUE_FLAG = [
  "--queue [url]",
  "run the agents on workers, through this Redis (default: $SKILLTRIAL_QUEUE)",
] as const;
export const QUEUE_WAIT_FLAG = [
  "--queue-wait <seconds>",
  "how long to wait for a worker, or for Redis (default: 60)",
  parseCount,
] as const;
export const QUEUE_LOCK_FLAG = [
  "--queue-lock <seconds>",
  "how long a silent worker keeps its runs (default: 15)",
  parseCount,
] as const;

/** Returns `runTrial`, or with `--queue` its counterpart that uses workers. */
export async function chooseRunFunction(
  queueFlag?: string | true,
  wait?: number,
  lock?: number,
): Promise<(plan: Plan, options: RunOptions) => Promise<BatchResult>> {
  if (queueFlag !== undefined) {
    const queue = takeQueueAddress(queueFlag);
    const { runQueued } = await import("../features/queue/coordinator.ts");
    return (plan, options) => runQueued(plan, { ...options, queue, wait, lock });
  }
  if (wait || lock) {
    const place = wait ? "--queue-wait" : "--queue-lock";
    throw new InputError({ place, message: "applies only to a queue. Add --queue, or leave it out." });
  }
  const { runTrial } = await import("../batch/run.ts");
  return runTrial;
}
