// Validates the entries of a trial's `sandbox.network`.
import { findEntryFault } from "../attempt/network-list.ts";
import { distinct } from "../util/lists.ts";
import { toItemsWithPaths } from "../util/schema-values.ts";
import type { Mistakes } from "./mistakes.ts";

export function resolveNetwork(given: string | string[] | undefined, mistakes: Mistakes): string[] {
  const entries = toItemsWithPaths(given, ["sandbox", "network"]).flatMap(([entry, at]) => {
    // Validation has removed an item that is not a text.
    if (!entry) return [];
    const fault = findEntryFault(entry);
    if (fault) mistakes.report(at, fault);
    return fault ? [] : [entry];
  });
  return distinct(entries);
}
