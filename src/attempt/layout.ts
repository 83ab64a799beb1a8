// What a run's home and workspace hold before the agent starts. Pure: scoring rebuilds it from the snapshots.
import { posix } from "node:path";
import type { Host } from "../hosts/host.ts";
import type { Job } from "../model/job.ts";
import type { ArmSkill } from "../model/trial.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { type Entry, type Tree, treeOf, under } from "../snapshot/tree.ts";

const SHARED_FOLDER = ".agents/skills";
/** No host looks here. */
const UNINSTALLED_FOLDER = "skills";

export interface Place {
  root: "home" | "workspace";
  path: string;
}

/** Where a skill's files are. One that the arm lacks is given the place that it would have had. */
export function skillPlace(name: string, skills: readonly ArmSkill[]): Place {
  const install = skills.find((skill) => skill.name === name)?.install ?? "home";
  const folder = install === "none" ? UNINSTALLED_FOLDER : SHARED_FOLDER;
  return { root: install === "project" ? "workspace" : "home", path: `${folder}/${name}` };
}

/** As `npx skills` installs them: the files in the folder that hosts share, and a link for a host that has its own. */
function skillEntries(root: Place["root"], job: Job, host: Host, inputs: Inputs): Entry[] {
  return job.skills.flatMap((skill): Entry[] => {
    const place = skillPlace(skill.name, job.skills);
    if (place.root !== root) return [];
    const files = under(place.path, inputs.get(skill.input));
    if (skill.install === "none" || host.skills.folder === SHARED_FOLDER) return files;
    const target = posix.relative(host.skills.folder, place.path);
    return [...files, { kind: "link", path: `${host.skills.folder}/${skill.name}`, target }];
  });
}

export function homeTree(job: Job, host: Host, inputs: Inputs): Tree {
  return treeOf(skillEntries("home", job, host, inputs));
}

/** Two jobs with the same key have the same workspace. */
export function workspaceKey(job: Job): unknown {
  const installed = job.skills.filter((skill) => skill.install === "project");
  return [job.workspace, installed, installed.length > 0 && job.host.host];
}

export function workspaceTree(job: Job, host: Host, inputs: Inputs): Tree {
  const layers = job.workspace.flatMap((hash) => inputs.get(hash).entries);
  return treeOf([...layers, ...skillEntries("workspace", job, host, inputs)]);
}
