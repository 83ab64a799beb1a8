import { findStops, limitRepeats } from "../../src/analysis/stopping.ts";

/** What a sequential batch would have kept of these made-up results. */
export function runSequentially(whole) {
  const manifest = { ...whole.manifest, trial: { ...whole.manifest.trial, sequential: true } };
  const records = [];
  for (let round = 1; ; round++) {
    const getRepeats = limitRepeats(findStops(manifest, records));
    const next = whole.records.filter(
      ({ arm, host, repeat }) => repeat === round && getRepeats({ arm, host, repeats: round }) === round,
    );
    if (next.length === 0) return { ...whole, manifest, records };
    records.push(...next);
  }
}
