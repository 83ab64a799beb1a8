import type { ListPrices } from "../trace/cost.ts";

/** By now the first host has been started, and has yet to ask anything of us. */
const DELAY_MS = 100;

/** Loads the price list and the report's code while there is nothing else to do. A failure shows where each is used. */
export function warmUp(listPrices: ListPrices | null): void {
  const load = async (): Promise<unknown> => {
    listPrices?.("", { input: 0, cached: 0, cacheWrite: 0, output: 0 });
    return import("../report/html/page.tsx");
  };
  setTimeout(() => load().catch(() => {}), DELAY_MS).unref();
}
