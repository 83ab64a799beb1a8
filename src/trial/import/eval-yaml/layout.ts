// Finds the eval folders of a skill and the skill of an eval file, in repositories that keep the two apart.
import { basename, dirname, join, resolve, sep } from "node:path";
import { fields, text } from "../../../util/json.ts";
import { distinct } from "../../../util/lists.ts";
import { findCheckout, isFile, isFolder, isWithin, listEntries } from "../../../util/paths.ts";
import { isSkill, listFolderPaths, listFoldersAround, readDeclaredName, tryReadDataFile } from "../locate.ts";

const TEST_FOLDERS = ["evals", "eval", "tests", "test"];
const CONFIGS = [".vally.yaml", ".waza.yaml"];
/** How far apart a skill and its repository's root may be, as with plugins/PLUGIN/skills/SKILL. */
const MOST_LEVELS = 7;
const MOST_FOLDERS = 20_000;
/** These hold no skills, or only copies that tests use. */
const NO_SKILLS = /^(\.git|node_modules|evals?|tests?|fixtures?|testdata)$/;

export const isYaml = (path: string): boolean => /\.ya?ml$/i.test(path);
const isNamedLikeSpec = (path: string): boolean => /eval[^/]*\.ya?ml$/i.test(basename(path));
const holdsSpec = (folder: string): boolean => listFolderPaths(folder).some(isNamedLikeSpec);

/** Lists the skills at any depth of a project, nearest its root first. */
export function listSkillsWithin(project: string): string[] {
  const skills: string[] = [];
  const queue = [{ folder: project, level: 0 }];
  for (const { folder, level } of queue) {
    if (isSkill(folder)) skills.push(folder);
    else if (level < MOST_LEVELS && queue.length < MOST_FOLDERS) {
      const inner = listEntries(folder).filter((entry) => entry.isDirectory() && !NO_SKILLS.test(entry.name));
      queue.push(...inner.map(({ name }) => ({ folder: join(folder, name), level: level + 1 })));
    }
  }
  return skills;
}

/** Finds skills by name in the project around `path`, which is searched only when it is first needed. */
export class SkillFinder {
  /** The checkout, or else the folder that holds the evals' or tests' folder. */
  readonly project: string;
  readonly #path: string;
  #skills: { folder: string; names: string[] }[] | undefined;

  constructor(path: string) {
    const tests = listFoldersAround(path, MOST_LEVELS).findLast((folder) => TEST_FOLDERS.includes(basename(folder)));
    this.project = findCheckout(path) ?? dirname(tests ?? path);
    this.#path = path;
  }

  get all(): { folder: string; names: string[] }[] {
    this.#skills ??= listSkillsWithin(this.project).map((folder) => ({
      folder,
      names: [basename(folder), readDeclaredName(folder)],
    }));
    return this.#skills;
  }

  /** Of several skills with one name, the one whose path shares the most folder names with the evals' is meant. */
  find(name: string): string | undefined {
    const named = this.all.filter(({ names }) => names.includes(name)).map(({ folder }) => folder);
    return named.toSorted((a, b) => this.countShared(b) - this.countShared(a) || a.localeCompare(b))[0];
  }

  countShared(skill: string): number {
    const own = this.#path.split(sep);
    return distinct(skill.split(sep)).filter((name) => own.includes(name)).length;
  }
}

/** Reads the `paths.evals` of a folder's configuration for Vally or waza. */
function listConfiguredFolders(folder: string): string[] {
  return CONFIGS.map((name) => join(folder, name))
    .filter(isFile)
    .flatMap((path) => [fields(fields(tryReadDataFile(path, path)?.value).paths).evals].flat())
    .filter((one) => text(one) !== "")
    .map((one) => resolve(folder, text(one)))
    .filter((one) => isWithin(one, folder));
}

export const listTestFolders = (folder: string): string[] =>
  distinct([...TEST_FOLDERS.map((name) => join(folder, name)), ...listConfiguredFolders(folder)]).filter(isFolder);

/** Lists the folders that a project's tests and evals have under a skill's name, as in tests/PLUGIN/SKILL. */
export function listFoldersNamedFor(skill: string): string[] {
  const names = distinct([basename(skill), readDeclaredName(skill)]);
  const testFolders = listFoldersAround(skill, MOST_LEVELS).flatMap(listTestFolders);
  const named = testFolders
    .flatMap((one) => [one, ...listFolderPaths(one)])
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .filter((folder) => isFolder(folder) && !isSkill(folder) && !isWithin(skill, folder));
  return distinct(named).filter((folder) => {
    if (skill.split(sep).includes(basename(dirname(folder))) || testFolders.includes(dirname(folder))) return true;
    const finder = new SkillFinder(folder);
    return finder.countShared(finder.find(basename(folder)) ?? skill) <= finder.countShared(skill);
  });
}

/** Lists the folders that hold a skill's `eval.yaml` files, inside it and elsewhere in its project. */
export function listSpecFolders(skill: string): string[] {
  const inside = [...listTestFolders(skill), ...listFolderPaths(skill).filter(isFolder).flatMap(listConfiguredFolders)];
  return distinct([...inside, ...listFoldersNamedFor(skill)]).filter(holdsSpec);
}
