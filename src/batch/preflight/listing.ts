import type { Host, Listed } from "../../hosts/host.ts";
import type { Job } from "../../model/job.ts";
import { distinct } from "../../model/lists.ts";
import { decodeText } from "../../model/text.ts";
import type { ArmSkill } from "../../model/trial.ts";
import { parseSkillFile, SKILL_FILE } from "../../skill/skill-file.ts";
import type { Inputs } from "../../snapshot/inputs.ts";
import { fileAt, textAt } from "../../snapshot/tree.ts";

/** Hosts put a plugin's or a folder's name before a skill's. */
export function entriesFor(name: string, listed: readonly Listed[]): Listed[] {
  return listed.filter(
    (entry) => entry.name.slice(entry.name.lastIndexOf(":") + 1).toLowerCase() === name.toLowerCase(),
  );
}

export function installedSkills(job: Job): ArmSkill[] {
  return job.skills.filter(({ install }) => install !== "none");
}

export function isHiddenOnPurpose(skill: ArmSkill, host: Host, inputs: Inputs): boolean {
  const read = (path: string): string | null => textAt(inputs.get(skill.input), path);
  return host.skills.hidden(parseSkillFile(read(SKILL_FILE) ?? ""), read);
}

/** What is wrong with the skills that the model is shown in this job's arm, each with its fix. */
export function listingFaults(job: Job, listed: readonly Listed[], host: Host, inputs: Inputs): string[] {
  const source = job.home === "own" ? "the workspace or your own home" : "the workspace";
  const faults = installedSkills(job).flatMap((skill): string[] => {
    const copies = entriesFor(skill.name, listed).length;
    if (copies > 1) {
      return [
        `"${skill.name}" is listed twice, so the model may load a copy that is not the arm's. Remove the one in ${source}, or rename the skill if ${host.title} has a built-in of that name.`,
      ];
    }
    if (copies === 1 || isHiddenOnPurpose(skill, host, inputs)) return [];
    return [`"${skill.name}" is installed, but is not listed to the model. ${whyAbsent(skill, inputs)}`];
  });
  // Every skill that the arm holds without installing it, and the one under test, must be absent.
  const absent = distinct([job.subject, ...job.skills].map((skill) => skill?.name)).filter(
    (name) => !installedSkills(job).some((skill) => skill.name === name),
  );
  for (const subject of absent.filter((name) => entriesFor(name, listed).length > 0)) {
    faults.push(
      `"${subject}" is listed to the model, though this arm does not install it. It leaks in from ${source}, or is a built-in, so the arm is no baseline. Remove that copy, or rename the skill.`,
    );
  }
  return faults;
}

function whyAbsent(skill: ArmSkill, inputs: Inputs): string {
  const bytes = fileAt(inputs.get(skill.input), SKILL_FILE)?.read() ?? Buffer.alloc(0);
  const { frontmatter, header } = parseSkillFile(decodeText(bytes));
  if ([0xef, 0xfe, 0xff].includes(bytes[0] ?? 0))
    return `Its ${SKILL_FILE} begins with a byte-order mark: save it as plain UTF-8.`;
  if (skill.plugin && header !== "" && frontmatter.description) {
    return `The host did not take it from the plugin "${skill.plugin.name}". Check the plugin's manifest: "author" must be an object.`;
  }
  if (header === "") return `Its ${SKILL_FILE} must begin with frontmatter, between two lines of "---".`;
  const missing = ["description", "name"].find((key) => !frontmatter[key]);
  if (missing) return `Its frontmatter has no "${missing}": add one.`;
  if (frontmatter.paths) return 'Its "paths" hides it until a matching file is touched: remove that key for the trial.';
  return `Check that the frontmatter of its ${SKILL_FILE} is valid YAML.`;
}
