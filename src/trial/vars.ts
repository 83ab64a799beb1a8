// Fills a case's `vars` into its prompt, and passes them to the ambient skills that use them.
import type { Job } from "../model/job.ts";
import type { AmbientSkill, Arm, Case, Skill, Trial } from "../model/trial.ts";
import { fillTemplate, findVariableUses, isAmbient, listSkillVariables, type Vars } from "../skill/ambient.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { readTreeText } from "../snapshot/tree.ts";
import { cached, distinct } from "../util/lists.ts";
import { realPath } from "../util/paths.ts";
import { joinSome, plural } from "../util/text.ts";
import { allows } from "./hypotheses.ts";
import type { Sources } from "./sources.ts";
import type { Path, Report } from "./yaml.ts";

/** Returns null for a skill that is not ambient. */
export function toAmbientSkill(
  { name, input, altered }: Skill & Pick<AmbientSkill, "altered">,
  inputs: Inputs,
): AmbientSkill | null {
  const source = readTreeText(inputs.get(input), SKILL_FILE) ?? "";
  return isAmbient(source) ? { name, input, uses: listSkillVariables(source), ...(altered && { altered }) } : null;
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

/**
 * A missing value is a mistake, except that one skill of a collection must not stop the others: it is left out of a
 * case that is not about it and has none of its values. `getSkill` gives the `skill` of a case, as it is written.
 */
export function validateVars(
  { arms, cases }: Trial,
  getSkill: (index: number) => string | undefined,
  sources: Sources,
): void {
  const { report } = sources;
  const leftOut = new Map<string, { uses: string[]; cases: Set<string> }>();
  cases.forEach((one, index) => {
    const brought = arms.flatMap((arm) => (takesCase(arm, one) && arm.ambient?.map((skill) => ({ arm, skill }))) || []);
    for (const { arm, skill } of brought) {
      const missing = skill.uses.filter((use) => !Object.hasOwn(one.vars ?? {}, use.name));
      if (missing.length === 0) continue;
      const about = getSkill(index);
      const isAbout =
        about === skill.name || (about && realPath(sources.resolve(about)) === sources.origins.get(skill.input));
      const isSibling = arm.collection && arm.skills.length > 0 && sources.siblings.has(skill.input);
      if (isSibling && !isAbout && missing.length === skill.uses.length) {
        const uses = distinct(missing.map(({ name }) => `{{${name}}}`));
        cached(leftOut, skill.name, () => ({ uses, cases: new Set<string>() })).cases.add(one.id);
        continue;
      }
      for (const { name, line } of missing) {
        const cause = `the ambient skill "${skill.name}" uses {{${name}}} (${SKILL_FILE}:${line})`;
        report(
          ["cases", index],
          `${cause}, and "${one.id}" has no value for it. Add it to "vars", here or in "defaults".`,
        );
      }
    }
  });
  for (const [name, { uses, cases: ids }] of leftOut) {
    sources.note(
      `The ambient skill "${name}" is left out of ${plural(ids.size, "case")} with no value for ${joinSome(uses)}. To have it there, set "vars" under "defaults" in a trial file.`,
    );
  }
}

/** Keeps only the variables that the skills use, so that no other variable changes a run's id. */
export function buildJobAmbient(arm: Arm, { vars = {} }: Case): Job["ambient"] {
  const ambient = arm.ambient?.filter(({ uses }) => uses.every(({ name }) => Object.hasOwn(vars, name)));
  if (!ambient?.length) return undefined;
  const used = new Set(ambient.flatMap(({ uses }) => uses.map(({ name }) => name)));
  return {
    skills: ambient.map(({ name, input }) => ({ name, input })).sort((a, b) => (a.name < b.name ? -1 : 1)),
    vars: Object.fromEntries(Object.entries(vars).filter(([name]) => used.has(name))),
  };
}
