// Which skill an eval file is about, and what a file holds.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { InputError } from "../../model/errors.ts";
import { checkoutOf, isWithin } from "../../model/paths.ts";
import { decodeText } from "../../model/text.ts";
import { parseSkillFile, SKILL_FILE, skillName } from "../../skill/skill-file.ts";
import { readDataFile } from "../data-file.ts";
import { isFile } from "../sources.ts";
import type { Located } from "../yaml.ts";
import type { Given } from "./imported.ts";

/** How far above an eval file its skill or project may be. */
const MOST_LEVELS = 4;

export const isFolder = (path: string): boolean =>
  !isFile(path) && statSync(path, { throwIfNoEntry: false }) !== undefined;
export const isSkill = (folder: string): boolean => isFolder(folder) && isFile(join(folder, SKILL_FILE));

export function pathsIn(folder: string): string[] {
  return isFolder(folder)
    ? readdirSync(folder)
        .sort()
        .map((name) => join(folder, name))
    : [];
}

/** What a JSON, JSON Lines or YAML file holds. Null for any other path, and for one that does not parse. */
export function dataIn(path: string, name: string): Located | null {
  if (!/\.(json[cl]?|ndjson|ya?ml)$/i.test(path)) return null;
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
  return way === "" ? "." : way.startsWith("../") ? way : `./${way}`;
}

/** The folder of the skill that is given, else of the one around `path`, else of one nearby that has one of `names`. */
export function skillFor(path: string, { skill }: Given, names: readonly string[] = []): string | null {
  if (skill !== undefined) return basename(skill) === SKILL_FILE ? dirname(resolve(skill)) : resolve(skill);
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
  return null;
}

/** The skills of a project: its own folders, those in `skills/`, and those installed for any host. */
export function skillsIn(project: string): string[] {
  const hidden = pathsIn(project).filter((path) => basename(path).startsWith("."));
  return [project, ...[project, ...hidden].map((one) => join(one, "skills"))].flatMap(pathsIn).filter(isSkill);
}

export function nameOf(skill: string): string {
  return skillName(parseSkillFile(decodeText(readFileSync(join(skill, SKILL_FILE)))), basename(skill));
}

function foldersAround(path: string): string[] {
  const folders = [isFolder(path) ? path : dirname(path)];
  const checkout = checkoutOf(dirname(path));
  for (let last = folders[0]; last && folders.length < MOST_LEVELS && dirname(last) !== last; last = dirname(last))
    folders.push(dirname(last));
  return folders.filter((folder) => !checkout || isWithin(folder, checkout));
}
