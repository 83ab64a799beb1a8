// Builds a role's home. It links to everything in the user's own home, except the skills and the hosts' folders.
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
import type { RoleHome } from "../../../hosts/role.ts";
import type { User } from "../../../hosts/user.ts";
import { makePartialPath, writeAtomically } from "../../../util/atomic-write.ts";
import { errorCode } from "../../../util/errors.ts";
import { hashJson } from "../../../util/json.ts";
import { isWithin, listEntries, realPath } from "../../../util/paths.ts";
import { ROLE_HOME_VARIABLE, readLinkTarget } from "../sync/home.ts";

const CONFIG = ".config";
/** This folder holds, for each settings file, a hash of what was last copied to it. */
const WRITTEN = ".skilltrial-settings";

/**
 * Links everything in the user's home into `home`, except the paths `apart`, so that git, ssh and the like stay set up.
 */
export function mirrorHome(home: string, user: User, apart: readonly string[]): void {
  const kept = [".agents", WRITTEN, ...apart];
  const visit = (folder: string, source: string): void => {
    const here = join(home, folder);
    // If this folder is a link, it leads to someone else's folder, which must not be changed.
    if (readLinkTarget(here) !== null) return;
    mkdirSync(here, { recursive: true });
    for (const name of readdirSync(here)) {
      const isOurs = readLinkTarget(join(here, name)) === join(source, name);
      if (isOurs && !existsSync(join(source, name))) rmSync(join(here, name), { force: true });
    }
    for (const { name } of listEntries(source)) {
      const [path, from] = [posix.join(folder, name), join(source, name)];
      if (kept.includes(path) || path === CONFIG || realPath(from) === home) continue;
      if (kept.some((other) => isWithin(other, path))) visit(path, from);
      else link(from, join(home, path));
    }
  };
  visit("", user.home);
  visit(CONFIG, user.env.XDG_CONFIG_HOME || join(user.home, CONFIG));
}

/** Returns the variables that point programs at a role's home. */
export function makeHomeVariables(home: string, { env }: User): NodeJS.ProcessEnv {
  return { HOME: home, [ROLE_HOME_VARIABLE]: home, XDG_CONFIG_HOME: env.XDG_CONFIG_HOME && join(home, CONFIG) };
}

/** Gives a host its settings and login. Call the returned function once the host has ended. */
export function installHostFiles(
  home: string,
  user: User,
  { settings = {}, links = {}, logins = {} }: RoleHome,
): () => void {
  for (const [path, content] of Object.entries(settings)) copySettings(home, user, path, content);
  for (const [path, from] of Object.entries({ ...links, ...logins })) link(from, join(home, path));
  const shared = Object.entries(logins).filter(([path, from]) => readLinkTarget(join(home, path)) === from);
  return () => {
    for (const [path, from] of shared) returnRenewedLogin(join(home, path), from);
  };
}

/** Keeps a copy equal to the user's file, until someone changes the copy in the role's home. */
function copySettings(home: string, { read }: User, path: string, content: string | null): void {
  const [file, note] = [join(home, path), join(home, WRITTEN, hashJson(path))];
  const present = read(file);
  if (present === content || (present !== null && read(note) !== hashJson(present))) return;
  if (content === null) rmSync(file, { force: true });
  else {
    replace(file, content);
    replace(note, hashJson(content));
  }
}

/** If the host replaced the link by a renewed login, moves that to the user's home, where the old token may be spent. */
function returnRenewedLogin(file: string, original: string): void {
  const renewed = lstatSync(file, { throwIfNoEntry: false });
  if (!renewed?.isFile()) return;
  const theirs = statSync(original, { throwIfNoEntry: false });
  if (theirs && renewed.mtimeMs >= theirs.mtimeMs) replace(realPath(original), readFileSync(file));
  const partial = makePartialPath(file);
  symlinkSync(original, partial);
  renameSync(partial, file);
}

/** Replaces a file in one step, since other launches may be reading it. */
function replace(file: string, content: string | Buffer): void {
  mkdirSync(dirname(file), { recursive: true });
  writeAtomically(file, content, { mode: 0o600 });
}

/** Makes a link, unless something is at `path` already. */
function link(from: string, path: string): void {
  if (!existsSync(from) || lstatSync(path, { throwIfNoEntry: false })) return;
  mkdirSync(dirname(path), { recursive: true });
  try {
    symlinkSync(from, path);
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  }
}
