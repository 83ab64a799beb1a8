// Compares the skills that a host listed to its model with those that the arm installs.
import type { Host, Listed } from "../../hosts/host.ts";
import { explainPlugin, explainSkill } from "../../listing/index.ts";
import type { Finding } from "../../listing/model.ts";
import { compareDescription, keepLetters } from "../../listing/status.ts";
import type { Job } from "../../model/job.ts";
import type { ArmSkill } from "../../model/trial.ts";
import { parseSkillFile, SKILL_FILE } from "../../skill/skill-file.ts";
import type { Inputs } from "../../snapshot/inputs.ts";
import { findTreeFile, readTreeText } from "../../snapshot/tree.ts";
import { findSkillCopies, isInstalledSkill } from "../../trial/omissions.ts";
import { text } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";

/** Finds a skill's entries in a listing. A host may put a plugin's or a folder's name and a colon before its name. */
export function findListedEntries(name: string, listed: readonly Listed[]): Listed[] {
  return listed.filter((entry) => keepLetters(entry.name.slice(entry.name.lastIndexOf(":") + 1)) === keepLetters(name));
}

export function getInstalledSkills(job: Job): ArmSkill[] {
  return job.skills.filter(({ install }) => install !== "none");
}

export function isHiddenOnPurpose(skill: ArmSkill, host: Host, inputs: Inputs): boolean {
  const read = (path: string): string | null => readTreeText(inputs.get(skill.input), path);
  return host.skills.hidden(parseSkillFile(read(SKILL_FILE) ?? ""), read);
}

/** Says what is wrong with the skills that the model is shown in this job's arm, each fault with its fix. */
export function findListingFaults(job: Job, listed: readonly Listed[], host: Host, inputs: Inputs): string[] {
  const source = job.home === "own" ? "the workspace or your own home" : "the workspace";
  const faults = getInstalledSkills(job).flatMap((skill): string[] => {
    const [entry, duplicate] = findListedEntries(skill.name, listed);
    const fix = `Remove the one in ${source}, or rename the skill if ${host.title} has a built-in of that name.`;
    if (duplicate)
      return [`"${skill.name}" is listed twice, so the model may load a copy that is not the arm's. ${fix}`];
    const [cause] = findLintCauses(skill, job, host, inputs);
    if (entry)
      return !cause && isOtherSkill(entry, skill, inputs)
        ? [`another skill called "${skill.name}" is listed in place of the arm's. ${fix}`]
        : [];
    if (isHiddenOnPurpose(skill, host, inputs)) return [];
    const why = cause ? `${cause.message} Fix: ${cause.fix}` : "`skilltrial check` on its folder may say why.";
    return [`"${skill.name}" is installed, but is not listed to the model. ${why}`];
  });
  // Every skill that the arm holds without installing it, and the one under test, must be absent.
  const absent = distinct([job.subject, ...job.skills].map((skill) => skill?.name)).filter(
    (name) => !getInstalledSkills(job).some((skill) => skill.name === name),
  );
  for (const subject of absent.filter((name) => findListedEntries(name, listed).length > 0)) {
    faults.push(
      `"${subject}" is listed to the model, though this arm does not install it. It leaks in from ${source}, or is a built-in, so the arm is no baseline. Remove that copy, or rename the skill.`,
    );
  }
  // A copy in another host's folder is not listed, but the agent can still read it.
  const unlisted = new Set(absent.filter((name) => findListedEntries(name, listed).length === 0));
  const copies = job.workspace.flatMap((hash) => findSkillCopies(inputs.get(hash), unlisted, ""));
  for (const path of copies.filter(isInstalledSkill)) {
    faults.push(
      `the skill leaks in from the workspace's ${path}, though this arm does not install it, so the arm is no baseline. Remove that copy, or name it under "withhold".`,
    );
  }
  return faults;
}

/** Returns the findings of `skilltrial check` that bear on how the host lists this skill. */
function findLintCauses({ name, input, plugin }: ArmSkill, job: Job, host: Host, inputs: Inputs): Finding[] {
  const bytes = findTreeFile(inputs.get(input), SKILL_FILE)?.read() ?? Buffer.alloc(0);
  const armPlugin = job.plugins.find((one) => one.name === plugin?.name);
  const ofPlugin = armPlugin ? explainPlugin((path) => readTreeText(inputs.get(armPlugin.input), path), host.name) : [];
  return [...ofPlugin, ...explainSkill({ folder: name, bytes }, host.name)].filter(({ listing }) => listing);
}

/** Whether the listed entry has the description of another skill than the arm's. */
function isOtherSkill(entry: Listed, { input }: ArmSkill, inputs: Inputs): boolean {
  const { description, when_to_use } = parseSkillFile(readTreeText(inputs.get(input), SKILL_FILE) ?? "").frontmatter;
  return (
    typeof description === "string" &&
    compareDescription(entry, { description, addition: text(when_to_use) }).status === "replaced"
  );
}
