// Runs git, and has the operations that several folders need: fetching a ref, and making a workspace's repository.
import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { BlockedError, errorCode } from "../util/errors.ts";
import type { TreeEntry } from "./tree.ts";

/** Git failed. The message is git's own, or names the thing that is missing. */
export class GitError extends Error {}

export function unlessGitFails<T>(ask: () => T): T | null {
  try {
    return ask();
  } catch (error) {
    if (error instanceof GitError) return null;
    throw error;
  }
}

interface GitOptions {
  input?: string | Buffer;
  /** The exit codes that count as success. */
  codes?: readonly number[];
  env?: NodeJS.ProcessEnv;
  seconds?: number;
}

/** The environment for running git with none of the user's settings. */
export const plainGitEnv = (): NodeJS.ProcessEnv => ({
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
});

/** Keeps the user's settings and logins, but not GIT_DIR and its like, which in a git hook name another repository. */
export function userGitEnv(env: NodeJS.ProcessEnv = process.env): NodeJS.ProcessEnv {
  const isKept = (name: string): boolean => /^(?!GIT_)|^GIT_(SSH|SSL|ASKPASS|PROXY|HTTP|ALLOW|CONFIG_)/.test(name);
  return { ...Object.fromEntries(Object.entries(env).filter(([name]) => isKept(name))), LC_ALL: "C" };
}

/** The user's environment, in which git neither asks for a password nor waits for ever. */
export function unattendedGitEnv(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const stalls = { GIT_HTTP_LOW_SPEED_LIMIT: "1", GIT_HTTP_LOW_SPEED_TIME: "120" };
  return { ...stalls, ...userGitEnv(env), GIT_TERMINAL_PROMPT: "0" };
}

export function git(
  folder: string,
  args: string[],
  { env = userGitEnv(), input, codes = [0], seconds }: GitOptions = {},
): Buffer {
  const timeout = seconds && seconds * 1000;
  const result = spawnSync("git", args, { cwd: folder, env, input, timeout, maxBuffer: 2 ** 31 });
  if (errorCode(result.error) === "ENOENT") throw new BlockedError("git was not found. Install it and run again.");
  if (errorCode(result.error) === "ETIMEDOUT") throw new GitError(`git had no answer in ${seconds} seconds`);
  if (result.error && errorCode(result.error) !== "EPIPE") throw result.error;
  if (!codes.includes(result.status ?? -1)) throw new GitError(result.stderr.toString().trim());
  return result.stdout;
}

export function resolveCommit(checkout: string, ref: string): string {
  try {
    return git(checkout, ["rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`])
      .toString()
      .trim();
  } catch (error) {
    if (!(error instanceof GitError) || !error.message.includes("single revision")) throw error;
    throw new GitError(`its repository has no branch, tag or commit "${ref}"`);
  }
}

/**
 * Settings for every command that talks to another repository. An `ext::` address would run a program, garbage
 * collection would take objects from under a reader, and a reflog would keep the URL with its login.
 */
export const TRANSFER_SETTINGS = [
  "protocol.ext.allow=never",
  "gc.auto=0",
  "maintenance.auto=false",
  "core.logAllRefUpdates=false",
].flatMap((setting) => ["-c", setting]);

export const LIKE_A_COMMIT = /^[0-9a-f]{4,64}$/;

/** Fetches `ref` into the empty repository at `folder`, and returns its commit. */
export function fetchRef(source: string, ref: string, folder: string, depth: number, env = userGitEnv()): string {
  const fetch = (...args: string[]): Buffer =>
    git(folder, [...TRANSFER_SETTINGS, "fetch", "--quiet", ...args], { env });
  try {
    fetch(`--depth=${depth}`, "--", source, ref);
    return resolveCommit(folder, "FETCH_HEAD");
  } catch (error) {
    // Servers refuse a shortened commit id, and the simplest refuse a shallow fetch. Then everything is fetched.
    if (!(error instanceof GitError) || !(LIKE_A_COMMIT.test(ref) || /shallow/.test(error.message))) throw error;
    fetch("--tags", "--", source, "+refs/heads/*:refs/remotes/origin/*", "+HEAD:refs/remotes/origin/HEAD");
    const isTag = git(folder, ["tag", "--list", "--", ref]).length > 0;
    return resolveCommit(folder, LIKE_A_COMMIT.test(ref) || isTag ? ref : `origin/${ref}`);
  }
}

/** Fetches `ref` of a repository, with some history, into a new folder. Nothing of the repository's is run. */
export function checkOut(source: string, ref: string, folder: string): void {
  mkdirSync(folder, { recursive: true });
  git(folder, ["init", "--quiet", "--template="]);
  git(folder, ["checkout", "--quiet", "--detach", fetchRef(source, ref, folder, 50)], { env: plainGitEnv() });
}

/** Git LFS never takes a larger file for a pointer. */
const LFS_POINTER_BYTES = 1024;
const LFS_POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n(?:.*\r?\n)*?oid sha256:([0-9a-f]{64})\s/;

/** If an entry is a Git LFS pointer, returns the digest of the file that it stands for. */
export function readLfsPointer(entry: TreeEntry | undefined): string | null {
  if (entry?.kind !== "file" || entry.size >= LFS_POINTER_BYTES) return null;
  return LFS_POINTER.exec(entry.read().toString("latin1"))?.[1] ?? null;
}

const AUTHOR = { name: "Developer", email: "developer@example.invalid", date: "1735689600 +0000" };

/** Makes `folder` a repository of one commit, whose id depends on the files alone. */
export function initRepository(folder: string): void {
  const env = { ...plainGitEnv(), GIT_AUTHOR_DATE: AUTHOR.date, GIT_COMMITTER_DATE: AUTHOR.date };
  const run = (...args: string[]): Buffer =>
    git(folder, ["-c", "core.fsync=none", "-c", "gc.auto=0", ...args], { env });
  run("init", "--quiet", "--template=", "--initial-branch=main");
  // These go into the repository's own settings, so that the agent can commit too.
  run("config", "user.name", AUTHOR.name);
  run("config", "user.email", AUTHOR.email);
  // One pack takes the place of a file for each object, since every run copies the repository.
  run("-c", "core.bigFileThreshold=1", "-c", "pack.compression=1", "add", "--all");
  run("commit", "--quiet", "--allow-empty", "--message", "Initial commit");
}
