// Finds the skill that an eval file is about, and has the importers' helpers for files and folders.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import picomatch from "picomatch";
import { findSkillName, parseSkillFile, SKILL_FILE } from "../../skill/skill-file.ts";
import { decodeText } from "../../util/encoding.ts";
import { InputError } from "../../util/errors.ts";
import { findCheckout, isFile, isFolder, isWithin, toFolder } from "../../util/paths.ts";
import { isDataFile, readDataFile } from "../data-file.ts";
import { catchInputError } from "../mistakes.ts";
import type { Located } from "../yaml.ts";
import type { ImportOptions } from "./imported.ts";

/** How far above an eval file its skill or project may be. */
const MOST_LEVELS = 4;

export const DEFAULT_TRIAL_FILE = "trial.yaml";
export const TRIAL_FILES = [DEFAULT_TRIAL_FILE, "trial.yml"];

export const isSkill = (folder: string): boolean => isFolder(folder) && isFile(join(folder, SKILL_FILE));

/** Returns an empty list if the path is not a folder, or cannot be read. */
export function listFolderPaths(folder: string): string[] {
  try {
    return readdirSync(folder)
      .sort()
      .map((name) => join(folder, name));
  } catch {
    return [];
  }
}

export function listVisiblePaths(folder: string): string[] {
  return listFolderPaths(folder).filter((path) => !basename(path).startsWith("."));
}

export const isGlob = (text: string): boolean => /[*?[]/.test(text);

/** Lists the existing paths under a folder that match a path's parts, each of which is a name or a glob. */
export function listMatchingPaths(folder: string, parts: readonly string[]): string[] {
  const descend = (folders: string[], part: string): string[] =>
    isGlob(part)
      ? folders.flatMap(listFolderPaths).filter((path) => picomatch.isMatch(basename(path), part, { dot: true }))
      : folders.map((one) => join(one, part)).filter((path) => existsSync(path));
  return parts.reduce(descend, [folder]);
}

/** Lists the folder itself if it is a skill, and otherwise the skills directly inside it. */
export function listSkillsAt(folder: string): string[] {
  return isSkill(folder) ? [folder] : listFolderPaths(folder).filter(isSkill);
}

/** Reads a JSON, JSON Lines or YAML file. Returns null for any other path, and for one that does not parse. */
export function tryReadDataFile(path: string, name: string): Located | null {
  return isDataFile(path) ? catchInputError(() => readDataFile(path, name)) : null;
}

/** Returns a relative path that begins with a dot, so that a trial file never takes it for a skill's name. */
export function toRelativePath(base: string, path: string): string {
  const way = relative(base, resolve(path));
  return way === "" ? "." : /^\.\.(\/|$)/.test(way) ? way : `./${way}`;
}

/** Finds the given skill, else the one around `path`, else a nearby one that has one of `names` or is the only one. */
export function locateSkill(path: string, { skill }: ImportOptions, names: readonly string[] = []): string | null {
  if (skill !== undefined) {
    const folder = resolve(basename(skill) === SKILL_FILE ? dirname(skill) : skill);
    if (isSkill(folder)) return folder;
    throw new InputError({
      place: "--skill",
      message: `${skill} has no ${SKILL_FILE}. Name the folder that holds it.`,
    });
  }
  const around = listFoldersAround(path);
  const enclosing = around.find(isSkill);
  if (enclosing) return enclosing;
  // `evals/NAME/evals.json` and `evals/NAME.prompts.csv` name their skill too.
  const wanted = [...names, basename(path).split(".")[0], basename(dirname(path))];
  for (const folder of around) {
    const skills = listProjectSkills(folder);
    const named = wanted.flatMap((name) =>
      skills.filter((one) => basename(one) === name || readDeclaredName(one) === name),
    );
    if (named[0]) return named[0];
  }
  const project = around.find((folder) => basename(folder) === "evals");
  const [only = null, other] = listProjectSkills(dirname(project ?? path));
  return other || names.some(Boolean) ? null : only;
}

/** Lists a project's skills: its own folders, those in `skills/`, and those installed for any host. */
export function listProjectSkills(project: string): string[] {
  return [project, join(project, "skills"), ...listHostSkillFolders(project)].flatMap(listFolderPaths).filter(isSkill);
}

/** Lists the folders, such as `.claude/skills`, in which any host looks for a project's skills. */
export function listHostSkillFolders(project: string): string[] {
  const hidden = listFolderPaths(project).filter((path) => basename(path).startsWith("."));
  return hidden.map((path) => join(path, "skills")).filter((path) => existsSync(path));
}

export function readDeclaredName(skill: string): string {
  return findSkillName(parseSkillFile(decodeText(readFileSync(join(skill, SKILL_FILE)))), basename(skill));
}

/** Lists the folders around a path, nearest first, without leaving its checkout. */
export function listFoldersAround(path: string, most = MOST_LEVELS): string[] {
  const folders = [toFolder(path)];
  const checkout = findCheckout(path);
  for (let last = folders[0]; last && folders.length < most && dirname(last) !== last; last = dirname(last))
    folders.push(dirname(last));
  return folders.filter((folder) => !checkout || isWithin(folder, checkout));
}
