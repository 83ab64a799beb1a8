// Packs collections of skills into batches, so that a host is started as few times as possible.
import type { Collection, ExaminedSkill } from "../../../listing/model.ts";
import { listPossibleNames } from "../../../listing/status.ts";
import { sum } from "../../../util/lists.ts";

export interface SkillGroup {
  collection: Collection;
  /** The collection's skills that can be given to a host. */
  skills: ExaminedSkill[];
}

/** Hosts add paths and labels to each entry. */
const ENTRY_CHARACTERS = 160;
/** The share of a host's budget that a batch may fill. An unrelated collection must never get a description cut. */
const SAFE_SHARE = 0.75;

/**
 * No two collections in a batch share a name, and together they stay within the budget of the host's listing.
 * A collection is never split, since its skills really do ship together.
 */
export function packBatches(groups: readonly SkillGroup[], budget: number | null): SkillGroup[][] {
  const batches: { groups: SkillGroup[]; names: Set<string>; size: number }[] = [];
  for (const group of groups) {
    const { collection, skills } = group;
    const names = [
      ...skills.flatMap(listPossibleNames),
      ...(collection.plugin ? [`plugin ${collection.plugin.name}`] : []),
    ];
    const entrySize = ({ name, description, addition }: ExaminedSkill): number =>
      name.length + (description?.length ?? 200) + (addition?.length ?? 0) + ENTRY_CHARACTERS;
    const size = sum(skills.map(entrySize));
    // A skill inside a skill is listed under a name that is not known here, so its collection gets its own batch.
    const isAlone = skills.some(({ findings }) =>
      findings.some(({ rule }) => rule === "nested-skill" || rule === "root-skill"),
    );
    const fits = (batch: (typeof batches)[number]): boolean =>
      batch.size + size <= (budget ?? Number.MAX_SAFE_INTEGER) * SAFE_SHARE &&
      names.every((name) => !batch.names.has(name));
    const batch = (!isAlone && batches.find(fits)) || {
      groups: [],
      names: new Set<string>(),
      size: isAlone ? Number.POSITIVE_INFINITY : 0,
    };
    if (batch.groups.length === 0) batches.push(batch);
    batch.groups.push(group);
    batch.size += size;
    for (const name of names) batch.names.add(name);
  }
  return batches.map((batch) => batch.groups);
}
