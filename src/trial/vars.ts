// Fills a case's `vars` into its prompt, and passes them to the ambient skills that use them.
import type { Job } from "../model/job.ts";
import type { AmbientSkill, Arm, Case, Skill, Trial } from "../model/trial.ts";
import { fillTemplate, findVariableUses, isAmbient, listSkillVariables, type Vars } from "../skill/ambient.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { readTreeText } from "../snapshot/tree.ts";
import { allows } from "./hypotheses.ts";
import type { Path, Report } from "./yaml.ts";

/** Returns null for a skill that is not ambient. */
export function toAmbientSkill({ name, input }: Skill, inputs: Inputs): AmbientSkill | null {
  const source = readTreeText(inputs.get(input), SKILL_FILE) ?? "";
  return isAmbient(source) ? { name, input, uses: listSkillVariables(source) } : null;
}

/** A prompt is a template only in a case that has `vars`. */
export function fillCasePrompt(prompt: string, vars: Vars | undefined, at: Path, report: Report): string {
  if (!vars) return prompt;
  for (const { name } of findVariableUses(prompt).filter((use) => !Object.hasOwn(vars, use.name)))
    report(at, `{{${name}}} has no value. Add it to "vars", or write \\{{${name}}} for the braces themselves.`);
  return fillTemplate(prompt, vars);
}

export function takesCase({ only }: Arm, { id, tags }: Case): boolean {
  return allows(only.cases, id) && allows(only.tags, ...tags);
}

export function validateVars({ arms, cases }: Trial, report: Report): void {
  cases.forEach((one, index) => {
    for (const skill of arms.flatMap((arm) => (takesCase(arm, one) && arm.ambient) || [])) {
      for (const { name, line } of skill.uses.filter((use) => !Object.hasOwn(one.vars ?? {}, use.name))) {
        const cause = `the ambient skill "${skill.name}" uses {{${name}}} (${SKILL_FILE}:${line})`;
        report(
          ["cases", index],
          `${cause}, and "${one.id}" has no value for it. Add it to "vars", here or in "defaults".`,
        );
      }
    }
  });
}

/** Keeps only the variables that the skills use, so that no other variable changes a run's id. */
export function buildJobAmbient({ ambient }: Arm, { vars = {} }: Case): Job["ambient"] {
  if (!ambient?.length) return undefined;
  const used = new Set(ambient.flatMap(({ uses }) => uses.map(({ name }) => name)));
  return {
    skills: ambient.map(({ name, input }) => ({ name, input })).sort((a, b) => (a.name < b.name ? -1 : 1)),
    vars: Object.fromEntries(Object.entries(vars).filter(([name]) => used.has(name))),
  };
}
