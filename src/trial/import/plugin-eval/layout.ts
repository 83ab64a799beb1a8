// Finds the plugin, the eval folder and the case folders of a `claude plugin eval` suite.
import { basename, dirname, join, resolve } from "node:path";
import { fields, text } from "../../../util/json.ts";
import { isFile, isFolder, isWithin } from "../../../util/paths.ts";
import { isSkill, listFolderPaths, listFoldersAround } from "../locate.ts";
import { readPluginManifest } from "../plugin.ts";

export const [PROMPT_FILE, CASE_FILE] = ["prompt.md", "case.yaml"];
const NO_CASES = /^(results|mocks|node_modules|\..*)$/;
const MOST_LEVELS = 6;

export interface SuiteLayout {
  /** The plugin or skill around the evals, if there is one. */
  root: string | null;
  evals: string;
  /** `chosen` is the cases under the path that was named, and `all` is every case in the eval folder. */
  chosen: string[];
  all: string[];
  /** Folders under the path that was named that have graders and no prompt. */
  promptless: string[];
}

export function findSuiteLayout(path: string): SuiteLayout | null {
  const isOwnFile = [PROMPT_FILE, CASE_FILE].includes(basename(path));
  if (!isOwnFile && !isFolder(path)) return null;
  const folder = isOwnFile ? dirname(path) : path;
  const around = listFoldersAround(folder, MOST_LEVELS);
  const root = around.find(
    (one) => isSkill(one) || readPluginManifest(one) || (one !== folder && holdsSkills(one, folder)),
  );
  const usual = resolve(
    root ?? folder,
    text(fields(readPluginManifest(root ?? folder)?.experimental).evals) || "evals",
  );
  const start = root === folder || (isFolder(usual) && isWithin(usual, folder)) ? usual : folder;
  const named = around.find((one) => basename(one) === "evals" && (!root || isWithin(one, root)));
  // Any other folder may be a whole project with several plugins' evals deep inside, so only one level is searched.
  const levels = named || isWithin(start, usual) ? MOST_LEVELS : 1;
  const chosen = findCaseFolders(start, levels);
  if (chosen.length === 0) return null;
  const other = chosen[0] === start && dirname(start) !== root ? dirname(start) : start;
  const evals = isWithin(start, usual) ? usual : (named ?? other);
  const owner = root ?? (holdsSkills(folder, start) ? folder : null);
  const isGraded = (one: string): boolean => isCase(one) || isFolder(join(one, "graders"));
  const promptless = findCaseFolders(start, levels, isGraded).filter((one) => !isCase(one));
  return {
    root: owner,
    evals,
    chosen,
    promptless,
    all: [...new Set([...chosen, ...findCaseFolders(evals, MOST_LEVELS)])],
  };
}

/** A plugin needs no manifest, so a folder with `skills/` beside its `evals/` counts as one. */
function holdsSkills(folder: string, evals: string): boolean {
  return isWithin(evals, join(folder, "evals")) && listFolderPaths(join(folder, "skills")).some(isSkill);
}

/** `prompt.md` is a common name, so without graders it makes a case only inside a folder of evals. */
function isCase(folder: string): boolean {
  const has = (name: string): boolean => isFile(join(folder, name));
  const isGraded = isFolder(join(folder, "graders")) || /\/evals\/./.test(folder);
  return has(CASE_FILE) || (has(PROMPT_FILE) && isGraded);
}

function findCaseFolders(folder: string, levels: number, isWanted = isCase): string[] {
  if (isWanted(folder)) return [folder];
  if (levels === 0) return [];
  return listFolderPaths(folder)
    .filter((path) => !NO_CASES.test(basename(path)) && !isSkill(path))
    .flatMap((path) => (isFolder(path) ? findCaseFolders(path, levels - 1, isWanted) : []));
}
