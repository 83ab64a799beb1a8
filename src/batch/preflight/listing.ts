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

/** What is wrong with how one of the arm's skills is listed, with its fix. */
export interface SkillFault {
  name: string;
  kind: "twice" | "replaced" | "unlisted";
  message: string;
}

/** Whether the job has a collection, in which one broken skill must not keep the others from being tried. */
export const hasCollection = (job: Job): boolean =>
  job.collection !== undefined || job.skills.filter(({ plugin }) => plugin).length > 1;

const describeSource = (job: Job): string => (job.home === "own" ? "the workspace or your own home" : "the workspace");

/** Lists the faults of the listing that make this job's runs meaningless. */
export function findListingFaults(job: Job, listed: readonly Listed[], host: Host, inputs: Inputs): string[] {
  const faults = findSkillFaults(job, listed, host, inputs);
  const isFatal = ({ name, kind }: SkillFault): boolean =>
    name === job.subject?.name ||
    (hasCollection(job) ? faults.length === getInstalledSkills(job).length : kind !== "twice" || !job.subject);
  return [...faults.filter(isFatal).map(({ message }) => message), ...findLeaks(job, listed, inputs)];
}

export function findSkillFaults(job: Job, listed: readonly Listed[], host: Host, inputs: Inputs): SkillFault[] {
  const fix =
    job.workspace.length === 0 && job.home !== "own"
      ? `The run has no workspace and a fresh home, so the other is probably built into ${host.title}. Rename the skill.`
      : `Remove the one in ${describeSource(job)}, or rename the skill if ${host.title} has a built-in of that name.`;
  return getInstalledSkills(job).flatMap((skill): SkillFault | [] => {
    const { name } = skill;
    const [entry, duplicate] = findListedEntries(name, listed);
    if (duplicate) {
      const message = `"${name}" is listed twice, so the model may load a copy that is not the arm's. ${fix}`;
      return { name, kind: "twice", message };
    }
    const [cause] = findLintCauses(skill, job, host, inputs);
    if (entry) {
      const message = `another skill called "${name}" is listed in place of the arm's. ${fix}`;
      return !cause && isOtherSkill(entry, skill, inputs) ? { name, kind: "replaced", message } : [];
    }
    if (isHiddenOnPurpose(skill, host, inputs)) return [];
    const why = cause ? `${cause.message} Fix: ${cause.fix}` : "`skilltrial check` on its folder may say why.";
    return { name, kind: "unlisted", message: `"${name}" is installed, but is not listed to the model. ${why}` };
  });
}

/** Finds the skills that the model can reach though the arm does not install them. */
export function findLeaks(job: Job, listed: readonly Listed[], inputs: Inputs): string[] {
  const source = describeSource(job);
  const faults: string[] = [];
  const installed = new Set(getInstalledSkills(job).map(({ name }) => name));
  // Every skill that the arm holds without installing it, and the one under test, must be absent.
  const absent = distinct([job.subject, ...job.skills].map((skill) => skill?.name)).filter(
    (name) => !installed.has(name),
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
