import { accessSync, constants, readFileSync, readlinkSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { SKILL_FOLDERS } from "../../hosts/skill-folders.ts";
import { InputError } from "../../model/errors.ts";
import { realPath } from "../../model/paths.ts";

const SKILLS = ".agents/skills";

/** Where sync works in one home. Links are resolved, so two ways to one folder are one folder. */
export interface Home {
  skills: string;
  /** The other folders that hosts read, by their names under the home. */
  linkFolders: ReadonlyMap<string, string>;
  /** Claims, staging and spare copies: on the skills' file system, so that a rename reaches them. */
  work: string;
  /** Where an edited copy is kept when it is overwritten. */
  edits: string;
}

export function homeAt(path: string): Home {
  const skills = destination(join(path, SKILLS));
  if (statSync(skills, { throwIfNoEntry: false })?.isDirectory() === false) {
    throw new InputError({ place: join(path, SKILLS), message: "is not a folder. Move it away, then sync again." });
  }
  const linkFolders = new Map<string, string>();
  for (const name of SKILL_FOLDERS) {
    const folder = destination(join(path, name));
    if (![skills, ...linkFolders.values()].includes(folder)) linkFolders.set(name, folder);
  }
  // Some hosts look for a SKILL.md at any depth, so work is done beside the skills wherever a rename allows it.
  const work = join(standsAlone(skills) ? skills : dirname(skills), `.${basename(skills)}.skilltrial`);
  return { skills, linkFolders, work, edits: resolve(path, ".agents/.skills.skilltrial/edited") };
}

export function manifestPath({ skills }: Pick<Home, "skills">): string {
  return join(skills, ".skilltrial.json");
}

/** Where a path leads, even through links to what does not exist yet. */
export function destination(path: string, hops = 32): string {
  const real = realPath(path);
  for (let part = real; hops > 0 && part !== dirname(part); part = dirname(part)) {
    const target = linkTarget(part);
    if (target !== null) return destination(resolve(dirname(part), target) + real.slice(part.length), hops - 1);
  }
  return real;
}

export function linkTarget(path: string): string | null {
  try {
    return readlinkSync(path);
  } catch {
    return null;
  }
}

/** A mount, such as a container's volume, or a folder in one that we may not write. */
function standsAlone(folder: string): boolean {
  const stats = statSync(folder, { throwIfNoEntry: false });
  if (!stats) return false;
  try {
    accessSync(dirname(folder), constants.W_OK);
  } catch {
    return true;
  }
  return stats.dev !== statSync(dirname(folder)).dev || mounts().includes(` ${folder.replaceAll(" ", "\\040")} `);
}

function mounts(): string {
  try {
    return readFileSync("/proc/self/mounts", "utf8");
  } catch {
    return "";
  }
}
