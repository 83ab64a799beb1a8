import type { Case } from "../model/trial.ts";
import { seeded, shuffled } from "../stats/random.ts";
import type { Fields } from "../util/json.ts";
import { groupBy } from "../util/lists.ts";
import { suggestion } from "../util/suggest.ts";
import type { Report } from "./validate.ts";

export interface Sample {
  size: number | null;
  /** By case id. */
  strata: Map<string, string>;
}

/** Draws from each stratum in turn, so that a small one is not crowded out. A larger size only adds cases. */
export function sampleOf(
  ids: readonly string[],
  size: number,
  strata: ReadonlyMap<string, string>,
  seed: number,
): Set<string> {
  if (size >= ids.length) return new Set(ids);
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

/** With no `by`, a sample still keeps positive and negative cases apart. */
export function strataOf(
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
    report(["sample", "by"], `cases have no "${by}". ${suggestion(by, Object.keys(values[0] ?? {}), "fields")}`);
  }
  return new Map(cases.map(({ id }, index) => [id, JSON.stringify(values[index]?.[by] ?? null)]));
}
