import { existsSync } from "node:fs";
import type { Arm, Skill } from "../model/trial.ts";
import { suggestion } from "../util/suggest.ts";
import { findSkill } from "./library.ts";
import type { Mistakes } from "./mistakes.ts";
import type { Sources } from "./sources.ts";
import type { Path } from "./yaml.ts";

/** Finds a skill under test by its path, or by the name of one that the arms bring. */
export type SubjectFinder = (given: string | undefined, at: Path) => Skill | null;

export function subjectFinder(arms: readonly Arm[], sources: Sources, mistakes: Mistakes): SubjectFinder {
  const brought = arms.flatMap((arm) => arm.skills);
  const names = [...new Set(brought.map(({ name }) => name))];
  // After a mistake above, an arm may lack the skill only because it could not be read.
  const report: Mistakes["report"] = mistakes.count === 0 ? mistakes.report : () => {};
  const isAmbient = (name: string): boolean => arms.some(({ ambient }) => ambient?.some((one) => one.name === name));
  const found = new Map<string, Skill>();
  return (given, at) => {
    const wanted = given ?? (names.length === 1 ? names[0] : undefined);
    const named = brought.find(({ name, plugin }) => name === wanted || `${plugin?.name}:${name}` === wanted);
    if (named) return { name: named.name, input: named.input };
    // An ambient skill is always there, so it has no load to judge.
    if (given === undefined || isAmbient(given)) return null;
    const known = found.get(given);
    if (known) return known;
    if (!sources.library && !/[/@]/.test(given) && !existsSync(sources.resolve(given))) {
      report(
        at,
        `"${given}" is neither a folder nor a skill that an arm brings. ${suggestion(given, names, "skills")}`,
      );
      return null;
    }
    const skill = findSkill(given, undefined, at, sources, mistakes.report);
    if (skill && !names.includes(skill.name) && isAmbient(skill.name)) return null;
    if (skill && !names.includes(skill.name))
      report(at, `no arm has the skill "${skill.name}", so it could never load. Add it to an arm's "skills".`);
    else if (skill) found.set(given, skill);
    return skill;
  };
}
