// Resolves the address of a workspace's git repository, and hides its local copies from runs.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, resolve } from "node:path";
import { unescape as decoded } from "node:querystring";
import type { User } from "../hosts/host.ts";
import { git, unlessGitFails, userGitEnv } from "../snapshot/git.ts";
import { findCheckout, realPath } from "../util/paths.ts";
import { stripLogins } from "../util/url-logins.ts";
import type { Sources } from "./sources.ts";

const URL_LIKE = /^([a-z][\w+.-]*:\/\/|([\w.-]+@)?[\w.-]+:(?!\/\/))/i;
const FILE_URL = /^file:\/\/(localhost(?=\/))?/;

/** Returns a URL or an absolute path. */
export function resolveRepository(url: string, sources: Sources): string {
  const local = FILE_URL.test(url) ? decoded(url.replace(FILE_URL, "")) : url;
  return URL_LIKE.test(local) ? local : sources.resolve(local);
}

/** Hides the repository's local copies from runs, since they hold later commits. Returns their working trees. */
export function hideRepository(source: string, { base, folders }: Sources, user: User): string[] {
  const own = findCheckout(realPath(base));
  const checkouts = own && isCloneOf(own, source, user) ? [own] : [];
  const real = isAbsolute(source) && existsSync(source) ? realPath(source) : null;
  if (real && statSync(real).isDirectory()) {
    const checkout = basename(real) === ".git" ? dirname(real) : real;
    checkouts.push(checkout);
    // A linked worktree keeps its objects in another folder, which must be hidden too.
    const objects = resolve(real, askGit(real, ["rev-parse", "--git-common-dir"], user));
    if (dirname(objects) !== checkout) folders.add(objects);
  } else if (real) folders.add(dirname(real));
  for (const checkout of checkouts) folders.add(checkout);
  return checkouts;
}

export function adviseOnUnreachable(source: string): string {
  if (!isAbsolute(source))
    return 'Check the address and the network, and that "git ls-remote" reaches it with no prompt.';
  return existsSync(source)
    ? 'Name the root of a repository. For a folder inside one, write "{ path, ref }".'
    : "Check the path.";
}

/** Whether one of the checkout's remotes is `source`, by any protocol. */
function isCloneOf(checkout: string, source: string, user: User): boolean {
  const normalize = (url: string): string =>
    stripLogins(url)
      .replace(/^\w+:\/\/|^[\w.-]+@|(\.git)?\/?$/g, "")
      .replace(/:(\d+\/)?/, "/")
      .toLowerCase();
  const remotes = askGit(checkout, ["remote", "--verbose"], user).matchAll(/\t(.*) \(fetch\)/g);
  return [...remotes].some(([, url = ""]) => normalize(url) === normalize(source));
}

/** Returns git's output, or "" if the folder is not a repository. */
function askGit(folder: string, args: string[], { env }: User): string {
  return unlessGitFails(() => git(folder, args, { env: userGitEnv(env) }).toString())?.trim() ?? "";
}
