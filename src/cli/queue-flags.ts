// The flags with which `run` and `ablate` send their runs to workers, and the address that `worker` shares.
import { QUEUE_VARIABLE } from "../features/queue/address.ts";
import type { BatchResult, Plan, RunOptions } from "../index.ts";
import { InputError } from "../util/errors.ts";
import { parseCount } from "./flags.ts";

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

interface QueueFlags {
  queue?: string | true;
  queueWait?: number;
  queueLock?: number;
}

/** Returns `runTrial`, or with `--queue` its counterpart that uses workers. */
export async function chooseRunFunction({
  queue: queueFlag,
  queueWait: wait,
  queueLock: lock,
}: QueueFlags): Promise<(plan: Plan, options: RunOptions) => Promise<BatchResult>> {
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

/**
 * Returns the address that `--queue` gives, or else the one in the environment. It may hold a password, so it is removed
 * from the process title, which `ps` shows, and from the environment, which child processes inherit.
 */
export function takeQueueAddress(flag: string | true): string {
  const queue = flag === true ? process.env[QUEUE_VARIABLE] : flag;
  if (!queue) {
    const message = `needs an address, such as redis://:PASSWORD@HOST:6379. Give it here, or in ${QUEUE_VARIABLE}.`;
    throw new InputError({ place: "--queue", message });
  }
  delete process.env[QUEUE_VARIABLE];
  if (flag !== true) process.title = `skilltrial ${process.argv[2]}`;
  return queue;
}
