// Works out which folders of a home sync uses: for the skills, for the links that hosts read, and for its own work.
import { accessSync, constants, readFileSync, readlinkSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { MOVED_SKILL_FOLDERS, SKILL_FOLDERS } from "../../../hosts/skill-folders.ts";
import type { User } from "../../../hosts/user.ts";
import { InputError } from "../../../util/errors.ts";
import { isWithin, realPath } from "../../../util/paths.ts";

const SKILLS = ".agents/skills";
/** `skill launch` sets this where it points HOME at a role's home, so that a sync by the agent knows that. */
export const ROLE_HOME_VARIABLE = "SKILLTRIAL_ROLE_HOME";

/** Where sync works in one home. Links are resolved, so two ways to one folder are one folder. */
export interface Home {
  skills: string;
  /** The other folders that hosts read, by their names under the home, or by their paths if a variable moved them. */
  linkFolders: ReadonlyMap<string, string>;
  /**
   * Holds the locks, staged skills and spare manifest. It is on the skills' file system, so that a rename reaches them.
   */
  work: string;
  /** Where an edited copy is kept when it is overwritten. */
  edits: string;
}

/** With `user`, skills are also linked from the folders to which that user's variables have moved a host. */
export function resolveHome(path: string, user?: User): Home {
  const skills = resolveLinks(join(path, SKILLS));
  if (statSync(skills, { throwIfNoEntry: false })?.isDirectory() === false) {
    throw new InputError({ place: join(path, SKILLS), message: "is not a folder. Move it away, then sync again." });
  }
  const linkFolders = new Map<string, string>();
  for (const name of [...SKILL_FOLDERS, ...(user ? findMovedFolders(path, user) : [])]) {
    const folder = resolveLinks(resolve(path, name));
    if (![skills, ...linkFolders.values()].includes(folder)) linkFolders.set(name, folder);
  }
  // Some hosts look for a SKILL.md at any depth, so work is done beside the skills wherever a rename allows it.
  const work = join(mustWorkInside(skills) ? skills : dirname(skills), `.${basename(skills)}.skilltrial`);
  return { skills, linkFolders, work, edits: resolve(path, ".agents/.skills.skilltrial/edited") };
}

/** The variables are about the user's own home. For any other, such as a role's, only those that point into it count. */
function findMovedFolders(home: string, user: User): string[] {
  const isOwn = realPath(home) === realPath(user.home) && user.env[ROLE_HOME_VARIABLE] !== realPath(home);
  return Object.entries(MOVED_SKILL_FOLDERS)
    .flatMap(([variable, folder]) => (user.env[variable] ? resolveLinks(resolve(user.env[variable], folder)) : []))
    .filter((folder) => isOwn || isWithin(folder, realPath(home)));
}

export function manifestPath({ skills }: Pick<Home, "skills">): string {
  return join(skills, ".skilltrial.json");
}

/** Resolves a path, even through links to what does not exist yet. */
export function resolveLinks(path: string, hops = 32): string {
  const real = realPath(path);
  for (let part = real; hops > 0 && part !== dirname(part); part = dirname(part)) {
    const target = readLinkTarget(part);
    if (target !== null) return resolveLinks(resolve(dirname(part), target) + real.slice(part.length), hops - 1);
  }
  return real;
}

export function readLinkTarget(path: string): string | null {
  try {
    return readlinkSync(path);
  } catch {
    return null;
  }
}

/** Whether the folder is a mount, such as a container's volume, or lies in a folder that may not be written. */
function mustWorkInside(folder: string): boolean {
  const stats = statSync(folder, { throwIfNoEntry: false });
  if (!stats) return false;
  try {
    accessSync(dirname(folder), constants.W_OK);
  } catch {
    return true;
  }
  return stats.dev !== statSync(dirname(folder)).dev || readMounts().includes(` ${folder.replaceAll(" ", "\\040")} `);
}

function readMounts(): string {
  try {
    return readFileSync("/proc/self/mounts", "utf8");
  } catch {
    return "";
  }
}
