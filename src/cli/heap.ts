import { setFlagsFromString } from "node:v8";

/** These may hold a trial of any size. */
const HEAVY = ["plan", "run", "report"];

/**
 * Left alone, V8 lets the heap grow to four times what is in use before it collects. Only a program of its own may
 * change that, so the API does not.
 */
export function limitHeapGrowth(command: string): void {
  if (HEAVY.includes(command)) setFlagsFromString("--heap-growing-percent=20");
}
