// Draws a seeded, stratified sample of a trial's cases.
import type { Case } from "../model/trial.ts";
import { makeRandom, shuffle } from "../stats/random.ts";
import type { Fields } from "../util/json.ts";
import { groupBy } from "../util/lists.ts";
import { suggestName } from "../util/suggest.ts";
import type { Report } from "./yaml.ts";

export interface SampleSettings {
  size: number | null;
  /** Each case's stratum, by case id. */
  strata: Map<string, string>;
}

/** Draws from each stratum in turn, so that a small one is not crowded out. A larger size only adds cases. */
export function drawSample(
  ids: readonly string[],
  size: number,
  strata: ReadonlyMap<string, string>,
  seed: number,
): Set<string> {
  if (size >= ids.length) return new Set(ids);
  const groups = [...groupBy(ids.toSorted(), (id) => strata.get(id) ?? "")].sort(([a], [b]) => (a < b ? -1 : 1));
  const ranked = groups.flatMap(([stratum, own]) =>
    shuffle(own, makeRandom("sample", seed, stratum)).map((id, round) => ({ id, round })),
  );
  const drawn = ranked.sort((a, b) => a.round - b.round).slice(0, size);
  return new Set(drawn.map(({ id }) => id));
}

/** By default the strata are `should_trigger`, so that a sample has both positive and negative cases. */
export function assignStrata(
  by = "should_trigger",
  cases: readonly Case[],
  rows: readonly Fields[],
  report: Report,
): Map<string, string> {
  const values = cases.map((one, index): Fields => {
    const tags = one.tags.toSorted();
    return {
      ...rows[index],
      tags,
      tag: tags,
      should_trigger: one.expectation?.should_trigger ?? null,
      skill: one.skill?.name ?? null,
    };
  });
  if (values.length > 0 && !values.some((value) => Object.hasOwn(value, by))) {
    report(["sample", "by"], `cases have no "${by}". ${suggestName(by, Object.keys(values[0] ?? {}), "fields")}`);
  }
  return new Map(cases.map(({ id }, index) => [id, JSON.stringify(values[index]?.[by] ?? null)]));
}
