// Decides where a new trial file goes, writes it, and makes its JSON Schema available to editors.

import { accessSync, constants, existsSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { DEFAULT_FOLDER } from "../../results/default-folder.ts";
import { DEFAULT_TRIAL_FILE, toRelativePath } from "../../trial/import/locate.ts";
import { makeIgnoredFolder } from "../../util/atomic-write.ts";
import { errorCode, InputError } from "../../util/errors.ts";
import { getPackagePath } from "../../util/package.ts";
import { isFolder, shortPath } from "../../util/paths.ts";

const SCHEMA = "trial.schema.json";

const existsError = (path: string): InputError =>
  new InputError({
    place: shortPath(path),
    message: "exists, and init never overwrites. Name another file with --out FILE, or print it with --out -.",
  });

/** Returns the file's absolute path, or throws if it cannot be made. Call it before anything is spent on the text. */
export function resolveTarget(given: string): string {
  const path = resolve(isFolder(given) || given.endsWith("/") ? join(given, DEFAULT_TRIAL_FILE) : given);
  const refuse = (message: string): InputError => new InputError({ place: shortPath(path), message });
  const above = listAncestors(dirname(path)).find((folder) => existsSync(folder)) ?? "/";
  if (!isFolder(above)) throw refuse(`cannot be made, since ${shortPath(above)} is a file. Choose another --out.`);
  if (lstatSync(path, { throwIfNoEntry: false })) throw existsError(path);
  if (!/\.ya?ml$/i.test(path)) throw refuse("would hold YAML. Give --out a name that ends in .yaml.");
  try {
    accessSync(above, constants.W_OK);
  } catch {
    throw refuse("is in a folder that you may not write to. Choose another --out.");
  }
  return path;
}

function listAncestors(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...listAncestors(dirname(folder))];
}

/** Finds the schema of a skilltrial that the project itself has installed. */
export function findInstalledSchema(folder: string): string | null {
  const path = listAncestors(folder)
    .map((one) => join(one, "node_modules", "skilltrial", SCHEMA))
    .find((one) => existsSync(one));
  return path ? toRelativePath(folder, path) : null;
}

/** Otherwise a git-ignored copy is used: a global install's path suits only this machine, and npx's does not last. */
export const COPIED_SCHEMA = `./${DEFAULT_FOLDER}/${SCHEMA}`;

export function writeTrial(path: string, text: string, schema: string | null): void {
  mkdirSync(dirname(path), { recursive: true });
  if (schema === COPIED_SCHEMA) {
    const store = join(dirname(path), DEFAULT_FOLDER);
    makeIgnoredFolder(store);
    writeFileSync(join(store, SCHEMA), readFileSync(getPackagePath(SCHEMA)));
  }
  try {
    writeFileSync(path, text, { flag: "wx" });
  } catch (error) {
    throw errorCode(error) === "EEXIST" ? existsError(path) : error;
  }
}
