// Builds the outline of a first trial for a collection: the evals that its skills have, and a placeholder for each other.
import { resolve } from "node:path";
import { isAmbient } from "../../skill/ambient.ts";
import { type Collection, findCollection } from "../../trial/collection.ts";
import { ALL, buildArmWithAllSkills } from "../../trial/import/collection.ts";
import { isSkill, toRelativePath } from "../../trial/import/locate.ts";
import { splitArmByHost } from "../../trial/import/plugin.ts";
import { reserveName } from "../../trial/import/suite.ts";
import { catchInputError } from "../../trial/mistakes.ts";
import type { ArmInput } from "../../trial/schema/arm.ts";
import type { TrialFile } from "../../trial/schema/trial.ts";
import { PLACEHOLDER } from "../../trial/wording.ts";
import { mapValues } from "../../util/json.ts";
import { isFolder } from "../../util/paths.ts";
import { toList } from "../../util/schema-values.ts";
import { clip } from "../../util/text.ts";
import { readSubject } from "./subject.ts";
import type { TrialOutline } from "./text.ts";

export type FoundCollection = Collection & { root: string };

/** Returns null unless the path is a folder with several skills under it. */
export function findInitCollection(given = "."): FoundCollection | null {
  const root = resolve(given);
  const collection = isFolder(root) && !isSkill(root) ? findCollection(root) : null;
  return collection && collection.skills.length > 1 ? { ...collection, root } : null;
}

/** `converted` holds the skills' evals, if they have any. Paths are written relative to `folder`. */
export function buildCollectionStarter(
  collection: FoundCollection,
  settings: Pick<TrialFile, "hosts" | "home">,
  folder: string,
  converted: TrialOutline | null,
): TrialOutline {
  const { root, skills } = collection;
  const written = converted?.cases ?? [];
  const tested = new Set(written.map(({ value }) => value?.skill));
  const ids = new Set(written.flatMap(({ value }) => value?.id ?? []));
  const placeholders = skills.flatMap(({ name, folder: path }) => {
    const isTested = tested.has(name) || tested.has(toRelativePath(folder, path));
    const subject = isTested ? null : catchInputError(() => readSubject(path));
    if (!subject || isAmbient(subject.source)) return [];
    const prompt = `${subject.isCalledOnly ? `/${name} ` : ""}${PLACEHOLDER} with a request that needs ${name}.`;
    const comments = subject.description ? [clip(subject.description, 110)] : [];
    return { comments, value: { id: reserveName(name, ids), prompt, should_trigger: true, skill: name } };
  });
  const added = placeholders.map(({ value }) => value.id);
  // The placeholders join the arm that has the collection, also where it is limited to the cases of the evals.
  const widen = (arm: ArmInput, name: string): ArmInput =>
    [ALL, `${ALL}-no-plugin`].includes(name) && arm.only?.cases
      ? { ...arm, only: { ...arm.only, cases: [...toList(arm.only.cases), ...added] } }
      : arm;
  const own = converted?.settings.map((one) =>
    one.value?.arms ? { ...one, value: { ...one.value, arms: mapValues(one.value.arms, widen) } } : one,
  );
  const whole = buildArmWithAllSkills(root, collection, folder);
  const hosts = toList(settings.hosts).map((one) => (typeof one === "string" ? one : one.host));
  const isUsed = ([, { only }]: [string, ArmInput]): boolean => toList(only?.hosts).some((one) => hosts.includes(one));
  const split = splitArmByHost(ALL, whole, folder);
  const arms = split.slice(1).some(isUsed) ? Object.fromEntries(split) : { [ALL]: whole };
  const hints = [
    'To compare each skill alone with the same skill among all, put this first under "arms":',
    `  alone: { skills: ${JSON.stringify(toRelativePath(folder, root))}, alone: true }`,
    "If a skill is meant to load before the others, name it:",
    "routers: [NAME]",
  ];
  const lead = "These prompts are placeholders. Write what a user would type, without the skill's name.";
  return {
    settings: [...(own ?? [{ value: { arms } }, { value: { repeats: 3, ...settings } }]), { comments: hints }],
    cases: [...written, ...(placeholders.length > 0 ? [{ comments: [lead] }] : []), ...placeholders],
  };
}
