// Tells which host wrote a file, from a sample of its records.
import { allHosts } from "../hosts/registry.ts";
import type { SavedFile, SavedReader } from "../hosts/saved.ts";
import type { Fields } from "../model/json.ts";

export interface Recognition {
  host: string;
  /** A reader that has read nothing yet. */
  read: SavedReader;
  /** The index in the sample of the first record that the reader is to get. */
  start: number;
}

export function isClaimed(record: Fields, file: SavedFile): boolean {
  return allHosts().some(({ saved }) => saved?.open(record, file));
}

/**
 * One record can look like another host's, so each host that claims any record reads the sample, and the one that
 * understands most of it has the file. Of two that understand as much, the one that was registered later has it.
 */
export function recognizeHost(sample: readonly Fields[], file: SavedFile): Recognition | null {
  const claims = allHosts().flatMap(({ name: host, saved }) => {
    const start = sample.findIndex((record) => saved?.open(record, file));
    const first = sample[start];
    return saved && first ? [{ host, start, open: () => saved.open(first, file) }] : [];
  });
  const scored = claims.map((claim) => {
    const read = claims.length > 1 ? claim.open() : null;
    return { ...claim, understood: sample.slice(claim.start).filter((record) => read?.(record)).length };
  });
  const [best] = scored.reverse().sort((a, b) => b.understood - a.understood);
  const read = best?.open();
  return best && read ? { host: best.host, start: best.start, read } : null;
}
