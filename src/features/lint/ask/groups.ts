import type { Collection, Examined } from "../../../listing/model.ts";
import { namesOf } from "../../../listing/status.ts";
import { sum } from "../../../util/lists.ts";

export interface Group {
  collection: Collection;
  /** Those that can be given to a host. */
  skills: Examined[];
}

/** Hosts add paths and labels to each entry. */
const ENTRY_CHARACTERS = 160;
/** Of a host's budget. Strangers must never be the reason for a cut. */
const SAFE_SHARE = 0.75;

/**
 * Packs collections into as few starts of a host as can hold them without meeting: no two share a name, and together
 * they stay within its listing's budget. A collection is never split, since its skills really do ship together.
 */
export function wavesOf(groups: readonly Group[], budget: number | null): Group[][] {
  const waves: { groups: Group[]; names: Set<string>; size: number }[] = [];
  for (const group of groups) {
    const { collection, skills } = group;
    const names = [...skills.flatMap(namesOf), ...(collection.plugin ? [`plugin ${collection.plugin.name}`] : [])];
    const size = sum(
      skills.map(
        ({ name, description, addition }) =>
          name.length + (description?.length ?? 200) + (addition?.length ?? 0) + ENTRY_CHARACTERS,
      ),
    );
    // A skill inside a skill would be listed under a name that we do not know here.
    const isAlone = skills.some(({ findings }) =>
      findings.some(({ rule }) => rule === "nested-skill" || rule === "root-skill"),
    );
    const fits = (wave: (typeof waves)[number]): boolean =>
      wave.size + size <= (budget ?? Number.MAX_SAFE_INTEGER) * SAFE_SHARE &&
      names.every((name) => !wave.names.has(name));
    const wave = (!isAlone && waves.find(fits)) || {
      groups: [],
      names: new Set<string>(),
      size: isAlone ? Number.POSITIVE_INFINITY : 0,
    };
    if (wave.groups.length === 0) waves.push(wave);
    wave.groups.push(group);
    wave.size += size;
    for (const name of names) wave.names.add(name);
  }
  return waves.map((wave) => wave.groups);
}
