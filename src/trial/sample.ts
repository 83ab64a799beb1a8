import { groupBy } from "../model/lists.ts";
import { seeded, shuffled } from "../stats/random.ts";

/** Draws from each stratum in turn, so that a small one is not crowded out. A larger size only adds cases. */
export function sampleOf(
  ids: readonly string[],
  size: number,
  strata: ReadonlyMap<string, string>,
  seed: number,
): Set<string> {
  const groups = [...groupBy(ids.toSorted(), (id) => strata.get(id) ?? "")].sort(([a], [b]) => (a < b ? -1 : 1));
  const ranked = groups.flatMap(([stratum, own]) =>
    shuffled(own, seeded("sample", seed, stratum)).map((id, round) => ({ id, round })),
  );
  return new Set(
    ranked
      .sort((a, b) => a.round - b.round)
      .slice(0, size)
      .map(({ id }) => id),
  );
}
