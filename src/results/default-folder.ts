// Makes results folders, and finds the newest when none is named.
import { accessSync, constants, existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { makeIgnoredFolder } from "../util/atomic-write.ts";
import { BlockedError, errorCode, InputError } from "../util/errors.ts";
import { MANIFEST } from "./manifest.ts";

export const DEFAULT_FOLDER = ".skilltrial";

export function makeResultsFolder(): string {
  makeWritable(DEFAULT_FOLDER, () => makeIgnoredFolder(DEFAULT_FOLDER));
  const time = new Date().toISOString().slice(0, 19).replaceAll(":", "-");
  for (let n = 1; ; n++) {
    const folder = resolve(DEFAULT_FOLDER, n === 1 ? time : `${time}.${n}`);
    if (mkdirSync(folder, { recursive: true })) return folder;
  }
}

/**
 * Makes the folder that --out names, unless it holds results already. Results hold the hidden tests and whatever agents
 * printed, so git is told to ignore them. In a folder that has other files, only our own names are ignored.
 */
export function prepareOutFolder(folder: string, ownNames: readonly string[]): void {
  makeWritable(folder, () => {
    mkdirSync(folder, { recursive: true });
    const names = readdirSync(folder);
    if (names.length === 0) makeIgnoredFolder(folder);
    else if (!names.some((name) => name === ".gitignore" || ownNames.includes(name)))
      writeFileSync(join(folder, ".gitignore"), ownNames.map((name) => `/${name}\n`).join(""));
  });
}

function makeWritable(folder: string, make: () => void): void {
  try {
    make();
    accessSync(folder, constants.W_OK);
  } catch (error) {
    // Node reports ENOENT where a folder cannot be made on a read-only file system.
    if (!["EACCES", "EPERM", "EROFS", "ENOENT"].includes(errorCode(error) ?? "")) throw error;
    const cause = `Results cannot be written to ${resolve(folder)}: it is read-only, or you may not write there.`;
    throw new BlockedError(`${cause} Name a folder that you can write with --out DIR.`);
  }
}

export function findNewestFolder(): string {
  const names = existsSync(DEFAULT_FOLDER) ? readdirSync(DEFAULT_FOLDER).sort() : [];
  const newest = names.findLast((name) => existsSync(join(DEFAULT_FOLDER, name, MANIFEST)));
  if (newest) return join(DEFAULT_FOLDER, newest);
  const message = "holds no results. Name a results folder, or make one with `skilltrial run`.";
  throw new InputError({ place: DEFAULT_FOLDER, message });
}
