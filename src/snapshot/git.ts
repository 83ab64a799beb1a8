import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { dirname, posix, relative } from "node:path";
import { BlockedError, errorCode } from "../model/errors.ts";
import { checkoutOf, isWithin, realPath } from "../model/paths.ts";
import { climbsOut, type Entry, fileEntry, type Tree, treeOf } from "./tree.ts";

/** Git said no. The message is git's own, or names the missing thing. */
export class GitError extends Error {}

/** Null if git says no. */
export function unlessGitFails<T>(ask: () => T): T | null {
  try {
    return ask();
  } catch (error) {
    if (error instanceof GitError) return null;
    throw error;
  }
}

interface GitOptions {
  /** A number is an open file. */
  input?: string | Buffer | number;
  /** The exit codes that are no failure. */
  codes?: readonly number[];
  env?: NodeJS.ProcessEnv;
  seconds?: number;
}

/** Git with none of the user's settings. */
export const plainGit = (): NodeJS.ProcessEnv => ({
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
});

/** The user's settings and ways to log in. Inside a git hook, GIT_DIR and its kin would lead to the caller's repository. */
export function usersGit(env: NodeJS.ProcessEnv = process.env): NodeJS.ProcessEnv {
  const isKept = (name: string): boolean => /^(?!GIT_)|^GIT_(SSH|SSL|ASKPASS|PROXY|HTTP|ALLOW|CONFIG_)/.test(name);
  return { ...Object.fromEntries(Object.entries(env).filter(([name]) => isKept(name))), LC_ALL: "C" };
}

export function git(
  folder: string,
  args: string[],
  { env = usersGit(), input, codes = [0], seconds }: GitOptions = {},
): Buffer {
  const timeout = seconds && seconds * 1000;
  const stdin = typeof input === "number" ? { stdio: [input] } : { input };
  const result = spawnSync("git", args, { cwd: folder, env, ...stdin, timeout, maxBuffer: 2 ** 31 });
  if (errorCode(result.error) === "ENOENT") throw new BlockedError("git was not found. Install it and run again.");
  if (errorCode(result.error) === "ETIMEDOUT") throw new GitError(`git had no answer in ${seconds} seconds`);
  if (result.error && errorCode(result.error) !== "EPIPE") throw result.error;
  if (!codes.includes(result.status ?? -1)) throw new GitError(result.stderr.toString().trim());
  return result.stdout;
}

export function commitOf(checkout: string, ref: string): string {
  try {
    return git(checkout, ["rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`])
      .toString()
      .trim();
  } catch (error) {
    if (!(error instanceof GitError) || !error.message.includes("single revision")) throw error;
    throw new GitError(`its repository has no branch, tag or commit "${ref}"`);
  }
}

export const LIKE_A_COMMIT = /^[0-9a-f]{4,64}$/;

/** Fetches `ref` into the empty repository at `folder`, and gives its commit. */
export function fetchRef(source: string, ref: string, folder: string, depth: number, env = usersGit()): string {
  const fetch = (...args: string[]): Buffer =>
    git(folder, ["-c", "protocol.ext.allow=never", "-c", "gc.auto=0", "fetch", "--quiet", ...args], { env });
  try {
    fetch(`--depth=${depth}`, "--", source, ref);
    return commitOf(folder, "FETCH_HEAD");
  } catch (error) {
    // A server gives no commit for a shortened id, and the simplest servers give no part of a history.
    if (!(error instanceof GitError) || !(LIKE_A_COMMIT.test(ref) || /shallow/.test(error.message))) throw error;
    fetch("--tags", "--", source, "+refs/heads/*:refs/remotes/origin/*", "+HEAD:refs/remotes/origin/HEAD");
    const isTag = git(folder, ["tag", "--list", "--", ref]).length > 0;
    return commitOf(folder, LIKE_A_COMMIT.test(ref) || isTag ? ref : `origin/${ref}`);
  }
}

/** Fetches `ref` of a repository, with some history, into a new folder. Nothing of the repository's is run. */
export function checkOut(source: string, ref: string, folder: string): void {
  mkdirSync(folder, { recursive: true });
  git(folder, ["init", "--quiet", "--template="]);
  git(folder, ["checkout", "--quiet", "--detach", fetchRef(source, ref, folder, 50)], { env: plainGit() });
}

/** A folder of a repository, as it is at one commit. */
export interface Revision {
  /** Where the objects are: a checkout, or a bare repository. */
  repository: string;
  commit: string;
  /** Relative to the repository's root, which is the empty path. */
  folder: string;
}

/** `folder` at `ref` of the repository around it. It need not exist in the working tree. */
export function revisionOf(folder: string, ref: string): Revision {
  const real = realPath(folder);
  const repository = checkoutOf(existsSync(real) ? real : dirname(real));
  if (!repository) throw new GitError("it is not in a git repository");
  return { repository, commit: commitOf(repository, ref), folder: relative(repository, real) };
}

export function scanRef(folder: string, ref: string, skip: (path: string) => boolean): Tree {
  const entries = entriesAt(revisionOf(folder, ref)).filter((entry) => !skip(entry.path));
  if (entries.length === 0) throw new GitError(`the folder does not exist at "${ref}"`);
  return treeOf(entries);
}

/** The folder's submodules, of which a commit holds only the ids. */
export function submodulesAt(revision: Revision): string[] {
  const modules = [...listingOf(revision).matchAll(/(?:^|\0)160000 commit \w+\t([^\0]+)/g)];
  return modules.map(([, path]) => posix.relative(`/${revision.folder}`, `/${path}`));
}

function listingOf({ repository, commit, folder }: Revision): string {
  return git(repository, ["--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", folder || "."]).toString();
}

/** The contents of many objects, by one call. */
export function readBlobs(repository: string, ids: readonly string[]): Buffer[] {
  const contents = git(repository, ["cat-file", "--batch"], { input: ids.map((id) => `${id}\n`).join("") });
  let offset = 0;
  return ids.map((id) => {
    const start = contents.indexOf("\n", offset) + 1;
    const end = start + Number(contents.toString("latin1", offset, start).split(" ")[2]);
    if (Number.isNaN(end)) throw new GitError(`its repository lacks the object ${id}`);
    offset = end + 1;
    return contents.subarray(start, end);
  });
}

/**
 * Paths are relative to the folder; a file or link in its place has the empty path. `skip` is given paths in the
 * repository, so that no link brings in what it keeps out.
 */
export function entriesAt(revision: Revision, skip: (source: string) => boolean = () => false, hops = 8): Entry[] {
  const { repository, folder: root } = revision;
  // Git itself refuses to check these out.
  const isSound = (source: string): boolean => !/(^|\/)(\.git|\.\.?)(\/|$)/i.test(source);
  const blobs = [...listingOf(revision).matchAll(/(?:^|\0)(\d+) blob (\w+)\t([^\0]+)/g)].filter(
    ([, , , source = ""]) => isSound(source) && !skip(source),
  );
  const contents = readBlobs(
    repository,
    blobs.map(([, , id = ""]) => id),
  );
  return blobs.flatMap(([, mode, , source = ""], index): Entry[] => {
    const bytes = contents[index] ?? Buffer.alloc(0);
    const path = posix.relative(`/${root}`, `/${source}`);
    if (mode !== "120000") return [fileEntry(path, bytes, mode === "100755")];

    // As in the working tree, a link that leaves the folder but not the repository is copied.
    const target = bytes.toString();
    const linked = posix.join(source, "..", target);
    const asLink = (to: string): Entry[] => [{ kind: "link", path, target: to }];
    if (posix.isAbsolute(target) || climbsOut(linked)) return asLink(target);
    if (path !== "" && isWithin(posix.resolve("/", linked), `/${root}`)) {
      const direct = posix.relative(`/${posix.dirname(source)}`, `/${linked}`) || ".";
      return asLink(climbsOut(posix.join(path, "..", target)) ? direct : target);
    }
    if (hops === 0 || isWithin(`/${root}`, posix.resolve("/", linked))) return asLink(target);
    const copied = entriesAt({ ...revision, folder: linked.replace(/\/$/, "") }, skip, hops - 1);
    if (copied.length === 0 && path !== "") return asLink(target);
    return copied.map((entry) => ({ ...entry, path: [path, entry.path].filter(Boolean).join("/") }));
  });
}
