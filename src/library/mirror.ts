// A remote library's history in the user's cache. Processes share no ref and so no lock, and any may be killed.

import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { cacheFolder } from "../attempt/user.ts";
import type { User } from "../hosts/user.ts";
import { hashOf } from "../model/json.ts";
import { writeWhole } from "../model/write-whole.ts";
import { GitError, git, unattendedGit } from "../snapshot/git.ts";
import { ANSWER_SECONDS } from "../snapshot/remote.ts";
import { removeFolder } from "../snapshot/tree.ts";
import { causeIn, withoutLogins } from "../snapshot/url-logins.ts";

interface Mirror {
  folder: string;
  /** The remote's refs, all of whose objects are in `folder`. */
  listing: string;
  /** Why the remote did not answer. */
  down: string | null;
  notes: string[];
}

/** A reflog would keep the URL with its login, and a collection would take objects from under a reader. */
export const TRANSFER = [
  "protocol.ext.allow=never",
  "gc.auto=0",
  "maintenance.auto=false",
  "core.logAllRefUpdates=false",
].flatMap((setting) => ["-c", setting]);

const OUTDATED_MS = 60 * 60 * 1000;

export function mirrorFolder(url: string, user: User): string {
  return join(cacheFolder(user), "libraries", hashOf(withoutLogins(url)));
}

export function mirror(url: string, user: User): Mirror {
  const env = unattendedGit(user.env);
  const folder = mirrorFolder(url, user);
  const file = join(folder, "listing");
  const last = user.read(file);
  try {
    const args = [...TRANSFER, "ls-remote", "--symref", "--", url, "HEAD", "refs/heads/*", "refs/tags/*"];
    const listing = git("/", args, { env, seconds: ANSWER_SECONDS }).toString();
    if (listing === last) touch(file);
    else {
      fetchAll(url, folder, env);
      writeWhole(file, listing);
    }
    return { folder, listing, down: null, notes: [] };
  } catch (error) {
    if (!(error instanceof GitError) || last === null) throw error;
    const down = causeIn(error.message, url);
    const date = statSync(file).mtime.toISOString().slice(0, 16).replace("T", " ");
    const note = `${withoutLogins(url)} could not be reached (${down}). Using the last good copy, of ${date} UTC.`;
    return { folder, listing: last, down, notes: [note] };
  }
}

function touch(file: string): void {
  try {
    utimesSync(file, new Date(), new Date());
  } catch {
    // A read-only cache still serves.
  }
}

function fetchAll(url: string, folder: string, env: NodeJS.ProcessEnv): void {
  if (!existsSync(folder)) create(folder, env);
  const own = `refs/fetched/${randomUUID()}`;
  const refspecs = ["heads", "tags"].map((kind) => `+refs/${kind}/*:${own}/${kind}/*`);
  const options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
  git(folder, ["--git-dir=.", ...TRANSFER, "fetch", ...options, "--", url, ...refspecs], { env });
  // Earlier fetches' refs served only to keep this one small.
  const all = join(folder, "refs/fetched");
  for (const name of existsSync(all) ? readdirSync(all) : []) {
    const made = statSync(join(all, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - made > OUTDATED_MS) removeFolder(join(all, name));
  }
}

function create(folder: string, env: NodeJS.ProcessEnv): void {
  mkdirSync(dirname(folder), { recursive: true });
  const partial = mkdtempSync(`${folder}.`);
  try {
    git(partial, ["init", "--quiet", "--bare", "--template="], { env });
    renameSync(partial, folder);
  } catch (error) {
    // Another process was quicker.
    if (!existsSync(folder)) throw error;
  } finally {
    removeFolder(partial);
  }
}
