// Builds the arms for imported cases whose files define none.
import { resolve } from "node:path";
import { mapValues, mergeFields } from "../../util/json.ts";
import { groupBy } from "../../util/lists.ts";
import { toList } from "../../util/schema-values.ts";
import type { ArmInput } from "../schema/arm.ts";
import type { CaseInput } from "../schema/case.ts";
import type { TrialFile } from "../schema/trial.ts";
import type { Imported } from "./imported.ts";
import { readDeclaredName } from "./locate.ts";
import { splitArmByHost } from "./plugin.ts";
import { unlessEmpty } from "./values.ts";

type Arms = Record<string, ArmInput>;

/** Tags a case whose file asks that the agent be told to use the skill. It also names the arm that runs such cases. */
export const TOLD = "told";

const isTold = ({ tags }: CaseInput): boolean => toList(tags).includes(TOLD);
const listIds = (cases: readonly CaseInput[]): string[] => cases.flatMap(({ id }) => id ?? []);

/** The call to the skill goes in the arm's prefix and not in the prompt, so that a told case keeps its baseline. */
function listDefaultArms(cases: readonly CaseInput[], skill: string, base: string): [string, ArmInput, string[]][] {
  const arms: [string, ArmInput, string[]][] = [
    ["none", {}, listIds(cases.filter(({ checks }) => toList(checks).length > 0))],
    ["skill", { skills: [skill] }, listIds(cases.filter((one) => !isTold(one)))],
    [
      TOLD,
      { skills: [skill], prompt_prefix: `/${readDeclaredName(resolve(base, skill))}` },
      listIds(cases.filter(isTold)),
    ],
  ];
  return arms.filter(([, , ids]) => ids.length > 0);
}

export function withToldArm(imported: Imported): Imported {
  const { file, base } = imported;
  const { skill, cases } = file;
  if (!skill || file.arms || !Array.isArray(cases) || !cases.some(isTold)) return imported;
  return { ...imported, file: { ...file, arms: withArmlessCases({}, [], cases, skill, base) } };
}

/** Limits a file's arms to its `own` cases. Cases from `armless` files join an equal arm, or else get a new one. */
export function withArmlessCases(
  given: Arms,
  own: readonly CaseInput[],
  armless: readonly CaseInput[],
  skill: string,
  base: string,
): Arms {
  const arms: Arms = mapValues(given, (arm) => ({ ...arm, only: { cases: listIds(own), ...arm.only } }));
  for (const [name, needed, ids] of listDefaultArms(armless, skill, base)) {
    const { only, ...equipment } = arms[name] ?? needed;
    if (JSON.stringify(equipment) === JSON.stringify(needed))
      arms[name] = { ...needed, only: { ...only, cases: [...toList(only?.cases), ...ids] } };
    else arms[`${name}-evals`] = { ...needed, only: { cases: ids } };
  }
  // The baseline goes first, since the other arms are compared with the first.
  const { none, ...others } = arms;
  return none ? { none, ...others } : others;
}

/** What one case equips the agent with, which here belongs to an arm. The baseline gets `shared`, but not `tested`. */
export interface CaseEquipment {
  id: string;
  tested: ArmInput;
  shared: ArmInput;
  isChecked: boolean;
}

/** Cases that are equipped alike share a pair of arms, and each pair is compared. */
export function buildArms(
  cases: readonly CaseEquipment[],
  base: string,
): Pick<TrialFile, "skill" | "every_arm" | "arms" | "compare"> {
  const groups = [...groupBy(cases, ({ tested, shared }) => [tested, shared]).values()];
  const [sole] = groups.length === 1 ? (groups[0] ?? []) : [];
  const [skill, rival] = toList(sole?.tested.skills);
  if (sole && typeof skill === "string" && !rival && !sole.tested.plugins)
    return { skill, every_arm: unlessEmpty(sole.shared) };
  const limitTo = (chosen: readonly CaseEquipment[]): ArmInput =>
    chosen.length < cases.length ? { only: { cases: chosen.map(({ id }) => id) } } : {};
  const pairs = groups.map((group): ArmPair => {
    const [{ tested, shared }] = group;
    const checked = group.filter(({ isChecked }) => isChecked);
    return {
      tested: { ...mergeFields(tested, shared), ...limitTo(group) },
      baseline: checked.length > 0 ? { ...shared, ...limitTo(checked) } : null,
    };
  });
  const { arms, compare } = nameArmPairs(pairs, "skill", base);
  return { arms, compare: groups.length > 1 ? compare : undefined };
}

/** An arm under test and its baseline. It has no baseline if none of its cases has a check. */
export interface ArmPair {
  tested: ArmInput;
  baseline: ArmInput | null;
}

/** Names the pairs' arms `none` and `name`, then `none-2` and `name-2` and so on, and compares the two of each pair. */
export function nameArmPairs(
  pairs: readonly ArmPair[],
  name: string,
  base: string,
): { arms: Arms; compare: { arm: string; over: string; measure: string }[] } {
  const arms: Arms = {};
  const compare = pairs.flatMap(({ tested, baseline }, index) => {
    const suffix = index > 0 ? `-${index + 1}` : "";
    const over = `none${suffix}`;
    if (baseline) arms[over] = baseline;
    const own = splitArmByHost(name + suffix, tested, base);
    Object.assign(arms, Object.fromEntries(own));
    return baseline ? own.map(([arm]) => ({ arm, over, measure: "pass" })) : [];
  });
  return { arms, compare };
}
