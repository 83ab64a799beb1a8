// A role's home: the user's own, seen through links, but for skills and the hosts' folders.

import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { dirname, join, posix } from "node:path";
import type { RoleHome } from "../../hosts/role.ts";
import type { User } from "../../hosts/user.ts";
import { errorCode } from "../../model/errors.ts";
import { hashOf } from "../../model/json.ts";
import { isWithin, realPath } from "../../model/paths.ts";
import { partialBeside, writeWhole } from "../../model/write-whole.ts";
import { linkTarget, ROLE_HOME_VARIABLE } from "../sync/home.ts";

const CONFIG = ".config";
/** For each settings file, a hash of what we last wrote. */
const WRITTEN = ".skilltrial-settings";

/** Links all of the user's home into `home` but the paths `apart`, so that git, ssh and the like stay set up. */
export function mirrorHome(home: string, user: User, apart: readonly string[]): void {
  const kept = [".agents", WRITTEN, ...apart];
  const visit = (folder: string, source: string): void => {
    const here = join(home, folder);
    // A link there leads to someone else's folder.
    if (linkTarget(here) !== null) return;
    mkdirSync(here, { recursive: true });
    for (const name of readdirSync(here)) {
      const isOurs = linkTarget(join(here, name)) === join(source, name);
      if (isOurs && !existsSync(join(source, name))) rmSync(join(here, name), { force: true });
    }
    for (const name of namesIn(source)) {
      const [path, from] = [posix.join(folder, name), join(source, name)];
      if (kept.includes(path) || path === CONFIG || realPath(from) === home) continue;
      if (kept.some((other) => isWithin(other, path))) visit(path, from);
      else link(from, join(home, path));
    }
  };
  visit("", user.home);
  visit(CONFIG, user.env.XDG_CONFIG_HOME || join(user.home, CONFIG));
}

/** The variables that lead programs to a mirrored home. */
export function homeVariables(home: string, { env }: User): NodeJS.ProcessEnv {
  return { HOME: home, [ROLE_HOME_VARIABLE]: home, XDG_CONFIG_HOME: env.XDG_CONFIG_HOME && join(home, CONFIG) };
}

/** Gives a host its settings and login. Call the result once it has ended. */
export function settleIn(home: string, user: User, { settings = {}, links = {}, logins = {} }: RoleHome): () => void {
  for (const [path, content] of Object.entries(settings)) follow(home, user, path, content);
  for (const [path, from] of Object.entries({ ...links, ...logins })) link(from, join(home, path));
  const shared = Object.entries(logins).filter(([path, from]) => linkTarget(join(home, path)) === from);
  return () => {
    for (const [path, from] of shared) handBack(join(home, path), from);
  };
}

/** A copy follows the user's file until someone changes it in the role's home. */
function follow(home: string, { read }: User, path: string, content: string | null): void {
  const [file, note] = [join(home, path), join(home, WRITTEN, hashOf(path))];
  const present = read(file);
  if (present === content || (present !== null && read(note) !== hashOf(present))) return;
  if (content === null) rmSync(file, { force: true });
  else {
    replace(file, content);
    replace(note, hashOf(content));
  }
}

/** The renewed login must be the only one: the user's old token may be spent. */
function handBack(file: string, original: string): void {
  const renewed = lstatSync(file, { throwIfNoEntry: false });
  if (!renewed?.isFile()) return;
  const theirs = statSync(original, { throwIfNoEntry: false });
  if (theirs && renewed.mtimeMs >= theirs.mtimeMs) replace(realPath(original), readFileSync(file));
  const partial = partialBeside(file);
  symlinkSync(original, partial);
  renameSync(partial, file);
}

/** In one step, since other launches are reading. */
function replace(file: string, content: string | Buffer): void {
  mkdirSync(dirname(file), { recursive: true });
  writeWhole(file, content, { mode: 0o600 });
}

/** Whatever is there already stays. */
function link(from: string, path: string): void {
  if (!existsSync(from) || lstatSync(path, { throwIfNoEntry: false })) return;
  mkdirSync(dirname(path), { recursive: true });
  try {
    symlinkSync(from, path);
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  }
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
