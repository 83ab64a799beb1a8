import { existsSync } from "node:fs";
import type { Arm, ArmSkill, Skill } from "../model/trial.ts";
import type { Report } from "./conform.ts";
import { suggestion } from "./nearest.ts";
import { type ArmInput, itemsOf, type TrialFile } from "./schema.ts";
import type { Sources } from "./sources.ts";
import type { Path } from "./yaml.ts";

export function resolveArms(file: TrialFile, sources: Sources, report: Report): Arm[] {
  if (file.arms) {
    if (Object.keys(file.arms).length === 0) report(["arms"], '"arms" is empty. Add an arm, or remove the key.');
    return Object.entries(file.arms).map(([name, arm]) => resolveArm(name, arm, ["arms", name], sources, report));
  }
  const skill = file.skill === undefined ? null : sources.skill(file.skill, undefined, ["skill"]);
  return [{ name: "skill", skills: skill ? [{ ...skill, install: "home" }] : [] }];
}

function resolveArm(name: string, arm: ArmInput, at: Path, sources: Sources, report: Report): Arm {
  const skills: ArmSkill[] = [];
  if (arm.install && !arm.skills) report([...at, "install"], '"install" needs "skills" beside it.');
  for (const [input, place] of itemsOf(arm.skills, [...at, "skills"])) {
    const { path, ref, install } =
      typeof input === "object" ? input : { path: input, ref: undefined, install: undefined };
    const skill = path ? sources.skill(path, ref, place) : null;
    if (!skill) continue;
    if (skills.some((other) => other.name === skill.name)) {
      report(place, `the arm "${name}" has two skills called "${skill.name}". Put each in an arm of its own.`);
    } else skills.push({ ...skill, install: install ?? arm.install ?? "home" });
  }
  return { name, skills };
}

/** The skill under test: a path, or the name of one that the arms bring. If they bring only one, it need not be given. */
export function resolveSubject(
  given: string | undefined,
  at: Path,
  arms: readonly Arm[],
  armsAreWhole: boolean,
  sources: Sources,
  report: Report,
): Skill | null {
  const brought = arms.flatMap((arm) => arm.skills);
  const names = [...new Set(brought.map(({ name }) => name))];
  const wanted = given ?? (names.length === 1 ? names[0] : undefined);
  const named = brought.find(({ name }) => name === wanted);
  if (named) return { name: named.name, input: named.input };
  if (given === undefined) return null;
  if (names.length > 0 && !given.includes("/") && !existsSync(sources.resolve(given))) {
    if (armsAreWhole)
      report(
        at,
        `"${given}" is neither a folder nor a skill that an arm brings. ${suggestion(given, names, "skills")}`,
      );
    return null;
  }
  const skill = sources.skill(given, undefined, at);
  if (skill && armsAreWhole && !names.includes(skill.name)) {
    report(at, `no arm has the skill "${skill.name}", so it could never load. Add it to an arm's "skills".`);
  }
  return skill;
}
