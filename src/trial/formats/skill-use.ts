// Assertions that a skill was used, or was not, as a case's trigger expectation.
import type { CaseInput } from "../schema/case.ts";
import type { PlacedCheck } from "./suite.ts";

/** One of `skills` was used, or with `wanted: false` none. */
export interface SkillUse {
  skills: string[];
  wanted: boolean;
  place: string;
}

/**
 * A case has one trigger verdict: for the first skill that must load, else for what must not. `rest` is what that
 * leaves unsaid. `all` names every skill that the arms bring.
 */
export function triggerOf<T extends SkillUse>(
  uses: readonly T[],
  all: readonly string[],
): { trigger: Pick<CaseInput, "should_trigger" | "skill">; rest: T[] } {
  const positive = uses.find(({ wanted, skills }) => wanted && skills.length === 1);
  const unwanted = uses.flatMap(({ wanted, skills }) => (wanted ? [] : skills));
  const isAboutAll = !positive && all.length > 1 && all.every((name) => unwanted.includes(name));
  const covered = positive?.skills ?? (isAboutAll ? all : unwanted.slice(0, 1));
  if (covered.length === 0) return { trigger: {}, rest: [...uses] };
  const should_trigger = positive !== undefined;
  const rest = uses.filter(
    ({ wanted, skills }) => wanted !== should_trigger || skills.some((name) => !covered.includes(name)),
  );
  return { trigger: { should_trigger, ...(!isAboutAll && { skill: covered[0] }) }, rest };
}

export function checkOfUse({ skills, wanted, place }: SkillUse): PlacedCheck {
  const loads = skills.map((name) => ({ loads: name }));
  return { place, check: wanted ? (loads.length === 1 && loads[0]) || { any: loads } : { never_loads: skills } };
}
