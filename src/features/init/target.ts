// Where a new trial file goes, and how an editor finds its schema from there.

import { accessSync, constants, existsSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { DEFAULT_FOLDER } from "../../results/default-folder.ts";
import { pathFrom } from "../../trial/import/locate.ts";
import { errorCode, InputError } from "../../util/errors.ts";
import { shipped } from "../../util/package.ts";
import { isFolder, shortPath } from "../../util/paths.ts";
import { makeIgnoredFolder } from "../../util/write-whole.ts";

const SCHEMA = "trial.schema.json";

const taken = (path: string): InputError =>
  new InputError({
    place: shortPath(path),
    message: "exists, and init never overwrites. Name another file with --out FILE, or print it with --out -.",
  });

/** The absolute path of a file that can be made. It is asked before anything is spent on its text. */
export function freeTarget(given: string): string {
  const path = resolve(isFolder(given) || given.endsWith("/") ? join(given, "trial.yaml") : given);
  const refuse = (message: string): InputError => new InputError({ place: shortPath(path), message });
  const above = foldersFrom(dirname(path)).find((folder) => existsSync(folder)) ?? "/";
  if (!isFolder(above)) throw refuse(`cannot be made, since ${shortPath(above)} is a file. Choose another --out.`);
  if (lstatSync(path, { throwIfNoEntry: false })) throw taken(path);
  if (!/\.ya?ml$/i.test(path)) throw refuse("would hold YAML. Give --out a name that ends in .yaml.");
  try {
    accessSync(above, constants.W_OK);
  } catch {
    throw refuse("is in a folder that you may not write to. Choose another --out.");
  }
  return path;
}

function foldersFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...foldersFrom(dirname(folder))];
}

/** The schema of a skilltrial that the project itself has installed. */
export function installedSchema(folder: string): string | null {
  const path = foldersFrom(folder)
    .map((one) => join(one, "node_modules", "skilltrial", SCHEMA))
    .find((one) => existsSync(one));
  return path ? pathFrom(folder, path) : null;
}

/** A global install's path is this machine's, and npx's does not last. So they leave a copy, which git ignores. */
export const COPIED_SCHEMA = `./${DEFAULT_FOLDER}/${SCHEMA}`;

export function writeTrial(path: string, text: string, schema: string | null): void {
  mkdirSync(dirname(path), { recursive: true });
  if (schema === COPIED_SCHEMA) {
    const store = join(dirname(path), DEFAULT_FOLDER);
    makeIgnoredFolder(store);
    writeFileSync(join(store, SCHEMA), readFileSync(shipped(SCHEMA)));
  }
  try {
    writeFileSync(path, text, { flag: "wx" });
  } catch (error) {
    throw errorCode(error) === "EEXIST" ? taken(path) : error;
  }
}
