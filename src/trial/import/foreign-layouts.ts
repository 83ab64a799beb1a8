// Finds the tests that a skill or a project has in a form that is not read, so that they are named in place of "no evals".
import { basename, join } from "node:path";
import type { Problem } from "../../util/errors.ts";
import { isFile, isFolder, listEntries, shortPath } from "../../util/paths.ts";
import { listFoldersNamedFor, listTestFolders } from "./eval-yaml/layout.ts";
import { describeForeignFile, NOT_READ } from "./foreign.ts";
import { isSkill, listFolderPaths, listFoldersAround, tryReadDataFile } from "./locate.ts";

const MOST_LEVELS = 4;
const MOST_FILES = 2000;
/** Only so many files are parsed, since one is enough to name their format. */
const MOST_PARSED = 30;
const MOST_NAMED = 5;

const PROSE = `This is a scenario in prose, for a person or an agent to run: ${NOT_READ}`;
const SCRIPT = `This is a script, or a prompt for one, that tests the skill: ${NOT_READ}`;

export function listForeignEvals(folder: string): Problem[] {
  const own = isSkill(folder) ? [...listTestFolders(folder), ...listFoldersNamedFor(folder)] : listTestFolders(folder);
  const data = listFilesWithin(own).filter((path) => /\.ya?ml$|\/criteria\.json$/.test(path));
  for (const path of data.slice(0, MOST_PARSED)) {
    const known = describeForeignFile(tryReadDataFile(path, path)?.value);
    if (known) return [{ place: shortPath(path), message: `This ${known}` }];
  }
  if (!isSkill(folder)) return [];
  const pages = listFolderPaths(folder).filter((path) => /^test-.*\.md$/.test(basename(path)) && isFile(path));
  const tests = listFoldersAround(join(folder, "..")).flatMap(listTestFolders);
  const isNamedForSkill = (path: string): boolean =>
    `-${basename(path).replace(/\.\w+$/, "")}-`.includes(`-${basename(folder)}-`);
  const scripts = listFilesWithin(tests).filter((path) => /\.(sh|txt)$/.test(path) && isNamedForSkill(path));
  return [
    ...pages.map((path) => ({ place: shortPath(path), message: PROSE })),
    ...scripts.map((path) => ({ place: shortPath(path), message: SCRIPT })),
  ].slice(0, MOST_NAMED);
}

/** Lists the files nearest the top first, within the limits. */
function listFilesWithin(folders: readonly string[]): string[] {
  const files: string[] = [];
  const queue = folders.filter(isFolder).map((folder) => ({ folder, level: 1 }));
  for (const { folder, level } of queue) {
    if (files.length + queue.length > MOST_FILES) break;
    for (const entry of listEntries(folder).sort((a, b) => a.name.localeCompare(b.name))) {
      const path = join(folder, entry.name);
      if (entry.isFile()) files.push(path);
      else if (entry.isDirectory() && level < MOST_LEVELS && entry.name !== "node_modules")
        queue.push({ folder: path, level: level + 1 });
    }
  }
  return files;
}
