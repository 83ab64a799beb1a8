// The arms of cases whose files have none.
import { resolve } from "node:path";
import { mapValues } from "../../util/json.ts";
import { listOf } from "../../util/schema-values.ts";
import type { ArmInput } from "../schema/arm.ts";
import type { CaseInput } from "../schema/case.ts";
import type { Imported } from "./imported.ts";
import { nameOf } from "./locate.ts";

type Arms = Record<string, ArmInput>;

/** The tag of a case whose file asks that the agent be told to use the skill, and the arm that it runs in. */
export const TOLD = "told";

const isTold = ({ tags }: CaseInput): boolean => listOf(tags).includes(TOLD);
const idsOf = (cases: readonly CaseInput[]): string[] => cases.flatMap(({ id }) => id ?? []);

/** The call is the arm's and not the prompt's, so that a told case keeps its baseline. */
function usualArms(cases: readonly CaseInput[], skill: string, base: string): [string, ArmInput, string[]][] {
  const arms: [string, ArmInput, string[]][] = [
    ["none", {}, idsOf(cases.filter(({ checks }) => listOf(checks).length > 0))],
    ["skill", { skills: [skill] }, idsOf(cases.filter((one) => !isTold(one)))],
    [TOLD, { skills: [skill], prompt_prefix: `/${nameOf(resolve(base, skill))}` }, idsOf(cases.filter(isTold))],
  ];
  return arms.filter(([, , ids]) => ids.length > 0);
}

export function withToldArm(imported: Imported): Imported {
  const { file, base } = imported;
  const { skill, cases } = file;
  if (!skill || file.arms || !Array.isArray(cases) || !cases.some(isTold)) return imported;
  return { ...imported, file: { ...file, arms: withGuests({}, [], cases, skill, base) } };
}

/** One file's arms keep to its `own` cases. `guests` join those that give what they need and no more, or get others. */
export function withGuests(
  given: Arms,
  own: readonly CaseInput[],
  guests: readonly CaseInput[],
  skill: string,
  base: string,
): Arms {
  const arms: Arms = mapValues(given, (arm) => ({ ...arm, only: { cases: idsOf(own), ...arm.only } }));
  for (const [name, needed, ids] of usualArms(guests, skill, base)) {
    const { only, ...equipment } = arms[name] ?? needed;
    if (JSON.stringify(equipment) === JSON.stringify(needed))
      arms[name] = { ...needed, only: { ...only, cases: [...listOf(only?.cases), ...ids] } };
    else arms[`${name}-evals`] = { ...needed, only: { cases: ids } };
  }
  // Arms are compared with the first.
  const { none, ...others } = arms;
  return none ? { none, ...others } : others;
}
