// Which skill an eval file is about, and what a file holds.
import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { parseSkillFile, SKILL_FILE, skillName } from "../../skill/skill-file.ts";
import { decodeText } from "../../util/encoding.ts";
import { InputError } from "../../util/errors.ts";
import { checkoutOf, folderAt, isFile, isFolder, isWithin } from "../../util/paths.ts";
import { isData, readDataFile } from "../data-file.ts";
import type { Located } from "../yaml.ts";
import type { ImportOptions } from "./imported.ts";

/** How far above an eval file its skill or project may be. */
const MOST_LEVELS = 4;

export const TRIAL_FILES = ["trial.yaml", "trial.yml"];

export const isSkill = (folder: string): boolean => isFolder(folder) && isFile(join(folder, SKILL_FILE));

/** Empty for what is no folder, or is closed to us. */
export function pathsIn(folder: string): string[] {
  try {
    return readdirSync(folder)
      .sort()
      .map((name) => join(folder, name));
  } catch {
    return [];
  }
}

/** What a JSON, JSON Lines or YAML file holds. Null for any other path, and for one that does not parse. */
export function dataIn(path: string, name: string): Located | null {
  if (!isData(path)) return null;
  try {
    return readDataFile(path, name);
  } catch (error) {
    if (error instanceof InputError) return null;
    throw error;
  }
}

/** As a trial file writes it, so that it is never taken for a skill's name. */
export function pathFrom(base: string, path: string): string {
  const way = relative(base, resolve(path));
  return way === "" ? "." : /^\.\.(\/|$)/.test(way) ? way : `./${way}`;
}

/** The folder of the skill that is given, else of the one around `path`, else of one nearby that has one of `names` or is alone. */
export function skillFor(path: string, { skill }: ImportOptions, names: readonly string[] = []): string | null {
  if (skill !== undefined) {
    const folder = resolve(basename(skill) === SKILL_FILE ? dirname(skill) : skill);
    if (isSkill(folder)) return folder;
    throw new InputError({
      place: "--skill",
      message: `${skill} has no ${SKILL_FILE}. Name the folder that holds it.`,
    });
  }
  const around = foldersAround(path);
  const enclosing = around.find(isSkill);
  if (enclosing) return enclosing;
  // `evals/NAME/evals.json` and `evals/NAME.prompts.csv` name their skill too.
  const wanted = [...names, basename(path).split(".")[0], basename(dirname(path))];
  for (const folder of around) {
    const skills = skillsIn(folder);
    const named = wanted.flatMap((name) => skills.filter((one) => basename(one) === name || nameOf(one) === name));
    if (named[0]) return named[0];
  }
  const project = around.find((folder) => basename(folder) === "evals");
  const [only = null, other] = skillsIn(dirname(project ?? path));
  return other || names.some(Boolean) ? null : only;
}

/** The skills of a project: its own folders, those in `skills/`, and those installed for any host. */
export function skillsIn(project: string): string[] {
  const hidden = pathsIn(project).filter((path) => basename(path).startsWith("."));
  return [project, ...[project, ...hidden].map((one) => join(one, "skills"))].flatMap(pathsIn).filter(isSkill);
}

export function nameOf(skill: string): string {
  return skillName(parseSkillFile(decodeText(readFileSync(join(skill, SKILL_FILE)))), basename(skill));
}

/** The nearest first, and no further than its checkout. */
export function foldersAround(path: string, most = MOST_LEVELS): string[] {
  const folders = [folderAt(path)];
  const checkout = checkoutOf(path);
  for (let last = folders[0]; last && folders.length < most && dirname(last) !== last; last = dirname(last))
    folders.push(dirname(last));
  return folders.filter((folder) => !checkout || isWithin(folder, checkout));
}
