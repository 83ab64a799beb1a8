// Finds and reads the evals that a skill or a project has, in any format.
import { basename, dirname, join } from "node:path";
import { LOCK_FILE } from "../../model/registration.ts";
import { InputError } from "../../util/errors.ts";
import { distinct } from "../../util/lists.ts";
import { isFile, isFolder, isWithin, shortPath } from "../../util/paths.ts";
import { isTable } from "../../util/table.ts";
import { isDataFile, readDataFile } from "../data-file.ts";
import { listSpecFolders } from "./eval-yaml/layout.ts";
import { describeForeignFile } from "./foreign.ts";
import { buildGeneralLoss, type Imported, type Uncarried } from "./imported.ts";
import { isSkill, listFolderPaths, listFoldersAround, readDeclaredName, TRIAL_FILES } from "./locate.ts";
import { isPromptsCsv } from "./prompts-csv.ts";

export interface ImportedFile {
  path: string;
  imported: Imported;
}

/** Beside a SKILL.md or in a project's root, only files with such names are read. */
const isNamedLikeEvals = (path: string): boolean => /eval|trigger|quer(y|ies)|prompts|promptfoo/i.test(basename(path));
/** Folders among the evals that hold inputs or results. */
const NO_EVALS = /^(results|mocks|files|fixtures|inputs?|node_modules|\..*)$/;

/**
 * `unread` lists the files that look like evals but were not read, each with the reason. `attempt` may keep the error
 * of such a file from ending the search.
 */
export function discoverEvals(
  folder: string,
  read: (path: string) => Imported | null,
  attempt: (path: string, work: () => unknown) => unknown = (_, work) => work(),
): { parts: ImportedFile[]; unread: Uncarried[] } {
  const evalPaths = listEvalPaths(folder);
  const parts: ImportedFile[] = [];
  const tryPath = (path: string): boolean => {
    const imported = isTable(path) && !isPromptsCsv(path) ? null : read(path);
    if (imported) parts.push({ path, imported });
    return imported !== null;
  };
  if (!tryPath(folder)) for (const path of evalPaths.filter((one) => one !== folder && isFolder(one))) tryPath(path);

  const amongEvals = evalPaths.flatMap((path) => (isFolder(path) ? listFolderPaths(path) : path));
  const loose = listFolderPaths(folder).filter((path) => isNamedLikeEvals(path) && !amongEvals.includes(path));
  const files = [...amongEvals, ...loose].filter(
    (path) =>
      (isDataFile(path) || isTable(path)) && isFile(path) && ![...TRIAL_FILES, LOCK_FILE].includes(basename(path)),
  );
  const isRead = (path: string): boolean => parts.some(({ imported }) => imported.withheld.includes(path));
  const others = files.filter((path) => !isRead(path) && !tryPath(path));
  const inputs = JSON.stringify(parts.map(({ imported }) => imported.file));
  const isUnread = (path: string): boolean => !inputs.includes(`/${basename(path)}"`) && !isRead(path);
  // A file that is named like evals but was not read may have a mistake. Reading it again throws that error.
  for (const path of others.filter((one) => isUnread(one) && amongEvals.includes(one) && isNamedLikeEvals(one))) {
    if (isDataFile(path)) attempt(path, () => readDataFile(path, shortPath(path)));
    else if (parts.length === 0) read(path);
  }
  const otherKinds = amongEvals.filter((path) => isNamedLikeEvals(path) && /\.(md|txt|toml|xml|xlsx?)$/i.test(path));
  const deeper = amongEvals
    .filter((path) => !NO_EVALS.test(basename(path)) && !isSkill(path) && !isRead(path))
    .flatMap(listFolderPaths)
    .filter(
      (path) => (isDataFile(path) || isTable(path)) && (isNamedLikeEvals(path) || isNamedLikeEvals(dirname(path))),
    );
  const explain = (path: string): string =>
    deeper.includes(path)
      ? explainUnread(path, "This file is in a subfolder, so it is read only if you name it.")
      : explainUnread(path, "This file is in no format that skilltrial reads.");
  const unread = [...others, ...otherKinds, ...deeper].filter((path) => isFile(path) && isUnread(path));
  return {
    parts,
    unread: unread.map((path) => buildGeneralLoss(shortPath(path), explain(path))),
  };
}

function explainUnread(path: string, otherwise: string): string {
  try {
    const known = isDataFile(path) && describeForeignFile(readDataFile(path, shortPath(path)).value);
    return known ? `This ${known}` : otherwise;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return `This file cannot be read. ${error.message.split("\n")[0]}`;
  }
}

const isNamedEvals = (folder: string): boolean => /^evals?$/.test(basename(folder));
/** Whether a folder is `evals/` or directly inside it, as one skill's evals may be. */
export const isEvalFolder = (folder: string): boolean => [folder, dirname(folder)].some(isNamedEvals);

/** Lists a folder's own `evals/` and, for a skill, what its project's `evals/` holds under the skill's name. */
function listEvalPaths(folder: string): string[] {
  const own = listFolderPaths(folder).filter((path) => isNamedEvals(path) && isFolder(path));
  if (!isSkill(folder)) return isEvalFolder(folder) ? [folder, ...own] : own;
  const names = [basename(folder), readDeclaredName(folder)];
  const shared = listFoldersAround(dirname(folder)).flatMap((project) => listFolderPaths(join(project, "evals")));
  return distinct([
    ...own,
    ...shared.filter((path) => names.includes(basename(path).split(".")[0] ?? "") && !isWithin(folder, path)),
    ...listSpecFolders(folder),
  ]);
}

export const hasEvals = (skill: string): boolean => listEvalPaths(skill).length > 0;
