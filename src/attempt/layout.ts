// Builds the trees of a run's home and workspace as they are before the agent starts. Nothing here writes to disk, so
// scoring can rebuild the same trees from the snapshots.
import { posix } from "node:path";
import type { Host } from "../hosts/host.ts";
import type { Job } from "../model/job.ts";
import type { ArmSkill, Install, Plugin } from "../model/trial.ts";
import { AMBIENT_FOLDER } from "../skill/ambient.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { type Entry, fileAt, fileEntry, type Tree, treeOf, under } from "../snapshot/tree.ts";
import { decodeText } from "../util/encoding.ts";

const SHARED_FOLDER = ".agents/skills";
/** Skills with `install: none` go here, where no host looks. */
const UNINSTALLED_FOLDER = "skills";
const PLUGINS_FOLDER = "plugins";
/** This folder and the next two are under the run's home. */
export const SCRIPTS_FOLDER = ".run/scripts";
/** Holds the ambient skills' files. `skill prompt` calls it the run's folder. */
export const RUN_FOLDER = ".run/prompt";
export const STUBS_FOLDER = ".run/bin";

export interface Place {
  root: "home" | "workspace";
  path: string;
}

/** Finds where a skill's files are. A skill that the arm lacks is given the place that it would have had. */
export function skillPlace(name: string, skills: readonly ArmSkill[]): Place {
  const { install = "home", plugin } = skills.find((skill) => skill.name === name) ?? {};
  if (plugin) {
    const { root, path } = pluginPlace({ name: plugin.name, install });
    return { root, path: posix.join(path, plugin.path) };
  }
  return { root: chooseRoot(install), path: `${install === "none" ? UNINSTALLED_FOLDER : SHARED_FOLDER}/${name}` };
}

/** Finds where a plugin's files are. With `install: none` they are in the home too, but the host is not told. */
export function pluginPlace({ name, install, marketplace }: Omit<Plugin, "input">): Place {
  return { root: chooseRoot(install), path: `${PLUGINS_FOLDER}/${marketplace?.name ?? name}` };
}

const chooseRoot = (install: Install): Place["root"] => (install === "project" ? "workspace" : "home");

/** Lays skills out as `npx skills` does: the files in the shared folder, and a link for a host that has its own. */
function listSkillEntries(root: Place["root"], job: Job, host: Host, inputs: Inputs): Entry[] {
  const plugins = job.plugins.filter(({ install }) => chooseRoot(install) === root);
  const skills = job.skills.flatMap((skill): Entry[] => {
    const place = skillPlace(skill.name, job.skills);
    if (place.root !== root || skill.plugin) return [];
    const files = under(place.path, inputs.get(skill.input));
    if (skill.install === "none" || host.skills.folder === SHARED_FOLDER) return files;
    const target = posix.relative(host.skills.folder, place.path);
    return [...files, { kind: "link", path: `${host.skills.folder}/${skill.name}`, target }];
  });
  return [...skills, ...plugins.flatMap((plugin) => under(pluginPlace(plugin).path, inputs.get(plugin.input)))];
}

export function homeTree(job: Job, host: Host, inputs: Inputs): Tree {
  const scripts = job.scripts.flatMap((hash) => under(`${SCRIPTS_FOLDER}/${hash}`, inputs.get(hash)));
  const stubs = Object.entries(job.stubs).map(([name, script]) =>
    fileEntry(`${STUBS_FOLDER}/${name}`, Buffer.from(script), true),
  );
  const ambient = (job.ambient?.skills ?? []).flatMap(({ name, input }) => {
    const folder = `${RUN_FOLDER}/${AMBIENT_FOLDER}/${name}`;
    return under(folder, inputs.get(input)).map(
      (entry): Entry => (entry.path === `${folder}/${SKILL_FILE}` ? { kind: "folder", path: folder } : entry),
    );
  });
  return treeOf([...listSkillEntries("home", job, host, inputs), ...scripts, ...stubs, ...ambient]);
}

/** Two jobs with the same key have the same workspace. */
export function workspaceKey({ workspace, skills, plugins, instructions, host }: Job): unknown {
  const installed = [...skills, ...plugins].filter(({ install }) => install === "project");
  return [workspace, installed, instructions, (installed.length > 0 || instructions !== null) && host.host];
}

export function workspaceTree(job: Job, host: Host, inputs: Inputs): Tree {
  const layers = job.workspace.flatMap((hash) => inputs.get(hash).entries);
  const tree = treeOf([...layers, ...listSkillEntries("workspace", job, host, inputs)]);
  if (job.instructions === null) return tree;
  const existing = host.instructions.map((path) => fileAt(tree, path)).find((file) => file !== undefined);
  const before = existing ? `${decodeText(existing.read()).trimEnd()}\n\n` : "";
  const path = existing?.path ?? host.instructions.at(-1) ?? "";
  return treeOf([...tree.entries, fileEntry(path, Buffer.from(`${before}${job.instructions.trimEnd()}\n`))]);
}
