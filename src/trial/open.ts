// Opens a command's TRIAL argument: a trial file, another tool's evals, or a folder that holds either.

import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { SKILL_FILE } from "../skill/skill-file.ts";
import { InputError } from "../util/errors.ts";
import { fields } from "../util/json.ts";
import { isFolder, shortPath } from "../util/paths.ts";
import { shellJoin, shellQuote } from "../util/text.ts";
import { findCollection } from "./collection.ts";
import { explainForeignFile, readNamedFile } from "./import/foreign.ts";
import { type Imported, type ImportOptions, importTrial, listUnreadFiles } from "./import/index.ts";
import { DEFAULT_TRIAL_FILE, isSkill, TRIAL_FILES } from "./import/locate.ts";
import type { TrialFile } from "./schema/trial.ts";
import type { Located, Path } from "./yaml.ts";

/** A path, or the contents of a trial file with paths relative to the working folder. */
export type TrialSource = string | TrialFile;

export interface OpenedTrial {
  /** The file or folder that was opened. Null for a trial that was passed as an object. */
  path: string | null;
  base: string;
  located: Located;
  imported: Imported | null;
}

const PROMPTS = '--should "a prompt that needs it" --should-not "one that does not"';

export function openTrial(source: TrialSource, given: ImportOptions): OpenedTrial {
  if (typeof source !== "string") {
    const value = { ...source, ...Object.fromEntries(Object.entries(given).filter(([, path]) => path !== undefined)) };
    return {
      path: null,
      base: process.cwd(),
      located: { value, place: formatObjectPlace, problems: [] },
      imported: null,
    };
  }
  const named = basename(source) === SKILL_FILE && existsSync(source) ? dirname(source) : source;
  const name = findTrialFile(named) ?? named;
  const path = resolve(name);
  const imported = importTrial(name, given);
  if (imported) return openImported(path, imported);
  const located = readTrialFile(name);
  const isOurs = "cases" in fields(located.value);
  const foreign = explainForeignFile(located.value, name);
  if (foreign) throw new InputError({ place: name, message: foreign });
  for (const [key] of Object.entries(given).filter(([, value]) => isOurs && value !== undefined))
    throw new InputError({
      place: `--${key}`,
      message: `is for other tools' files, and ${name} is a trial file. Set its "${key}".`,
    });
  return { path, base: dirname(path), located, imported };
}

export function openImported(path: string | null, imported: Imported): OpenedTrial {
  const { base, file: value, place } = imported;
  return { path, base, located: { value, place, problems: [] }, imported };
}

export function findTrialFile(folder: string): string | undefined {
  return TRIAL_FILES.map((name) => join(folder, name)).find((path) => existsSync(path));
}

/** Spells a command for a trial file. The file is named only if the command would not find it by itself. */
export function formatTrialCommand(command: string, file: string | null): string {
  const named = file === null || shortPath(file) === DEFAULT_TRIAL_FILE ? [] : [shortPath(file)];
  return shellJoin(["skilltrial", command, ...named]);
}

/** The default arm is built from `skill`, so all its mistakes are placed at that key, and each is reported once. */
function formatObjectPlace(at: Path): string {
  return at[0] === "skill" ? "skill" : at.join(".") || "trial";
}

function readTrialFile(name: string): Located {
  const unread = listUnreadFiles(name);
  if (isSkill(name))
    throw new InputError(...unread, {
      place: name,
      message: `is a skill, and a trial needs prompts too. Give them here, or start a trial file:\n  skilltrial run ${shellQuote(name)} ${PROMPTS}\n  skilltrial init ${shellQuote(name)}`,
    });
  if (existsSync(name) && !isFolder(name)) return readNamedFile(name);
  const { length } = isFolder(name) ? findCollection(resolve(name)).skills : [];
  if (length > 1)
    throw new InputError(...unread, {
      place: name,
      message: `has ${length} skills, and neither a trial.yaml nor evals that skilltrial reads. Start a trial for all of them:\n  skilltrial init ${shellQuote(name)}`,
    });
  throw new InputError(...unread, {
    place: isFolder(name) ? join(name, DEFAULT_TRIAL_FILE) : name,
    message: `does not exist. Name a trial file or a file of evals, write one with \`skilltrial init\`, or try a skill with none:\n  skilltrial run SKILL ${PROMPTS}`,
  });
}
