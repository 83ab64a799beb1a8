// Where results go when no folder is named.
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError } from "../model/errors.ts";
import { makeIgnoredFolder } from "../model/ignored-folder.ts";
import { MANIFEST } from "./manifest.ts";

export const DEFAULT_FOLDER = ".skilltrial";

export function newFolder(): string {
  makeIgnoredFolder(DEFAULT_FOLDER);
  const time = new Date().toISOString().slice(0, 19).replaceAll(":", "-");
  for (let n = 1; ; n++) {
    const folder = resolve(DEFAULT_FOLDER, n === 1 ? time : `${time}.${n}`);
    if (mkdirSync(folder, { recursive: true })) return folder;
  }
}

export function newestFolder(): string {
  const names = existsSync(DEFAULT_FOLDER) ? readdirSync(DEFAULT_FOLDER).sort() : [];
  const newest = names.findLast((name) => existsSync(join(DEFAULT_FOLDER, name, MANIFEST)));
  if (newest) return join(DEFAULT_FOLDER, newest);
  const message = "holds no results. Name a results folder, or make one with `skilltrial run`.";
  throw new InputError({ place: DEFAULT_FOLDER, message });
}
