import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { dirname, posix, relative } from "node:path";
import { BlockedError, errorCode } from "../model/errors.ts";
import { checkoutOf, isWithin, realPath } from "../model/paths.ts";
import { climbsOut, type Entry, fileEntry, type Tree, treeOf } from "./tree.ts";

/** Git said no. The message is git's own, or names the missing thing. */
export class GitError extends Error {}

function git(folder: string, args: string[], options: { input?: string; env?: NodeJS.ProcessEnv } = {}): Buffer {
  // Inside a git hook, GIT_DIR and its kin would point every command at the caller's repository.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_"));
  const { env = Object.fromEntries(inherited), input } = options;
  const result = spawnSync("git", args, { cwd: folder, env, input, maxBuffer: 2 ** 31 });
  if (errorCode(result.error) === "ENOENT") throw new BlockedError("git was not found. Install it and run again.");
  if (result.error) throw result.error;
  if (result.status !== 0) throw new GitError(result.stderr.toString().trim());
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

/** Fetches `ref` of a repository, with some history, into a new folder. Nothing of the repository's is run. */
export function checkOut(source: string, ref: string, folder: string): void {
  mkdirSync(folder, { recursive: true });
  git(folder, ["init", "--quiet", "--template="]);
  let commit = "FETCH_HEAD";
  const fetch = (...args: string[]): Buffer =>
    git(folder, ["-c", "protocol.ext.allow=never", "fetch", "--quiet", ...args]);
  try {
    fetch("--depth=50", "--", source, ref);
  } catch (error) {
    // A server gives no commit for a shortened id, and the simplest servers give no part of a history.
    if (!(error instanceof GitError) || !(/^[0-9a-f]{4,40}$/.test(ref) || /shallow/.test(error.message))) throw error;
    fetch("--tags", "--", source, "+refs/heads/*:refs/remotes/origin/*", "+HEAD:refs/remotes/origin/HEAD");
    commit = commitOf(
      folder,
      /^[0-9a-f]{4,40}$/.test(ref) || existsSync(`${folder}/.git/refs/tags/${ref}`) ? ref : `origin/${ref}`,
    );
  }
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  git(folder, ["checkout", "--quiet", "--detach", commit], { env });
}

/** `folder` as it is at `ref` of the repository around it. It need not exist in the working tree. */
export function scanRef(folder: string, ref: string, skip: (path: string) => boolean): Tree {
  const real = realPath(folder);
  const checkout = checkoutOf(existsSync(real) ? real : dirname(real));
  if (!checkout) throw new GitError("it is not in a git repository");
  const commit = commitOf(checkout, ref);
  const entries = entriesAt(checkout, commit, relative(checkout, real), 8).filter((entry) => !skip(entry.path));
  if (entries.length === 0) throw new GitError(`the folder does not exist at "${ref}"`);
  return treeOf(entries);
}

/** Paths are relative to `root`; a file or link at `root` itself has the empty path. */
function entriesAt(checkout: string, commit: string, root: string, hops: number): Entry[] {
  const listing = git(checkout, ["--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", root || "."]).toString();
  const blobs = [...listing.matchAll(/(\d+) blob (\w+)\t([^\0]+)\0/g)];
  const contents = git(checkout, ["cat-file", "--batch"], { input: blobs.map((blob) => `${blob[2]}\n`).join("") });
  let offset = 0;
  return blobs.flatMap(([, mode, , source = ""]): Entry[] => {
    const start = contents.indexOf("\n", offset) + 1;
    const end = start + Number(contents.toString("latin1", offset, start).split(" ")[2]);
    offset = end + 1;
    const bytes = contents.subarray(start, end);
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
    const copied = entriesAt(checkout, commit, linked.replace(/\/$/, ""), hops - 1);
    if (copied.length === 0 && path !== "") return asLink(target);
    return copied.map((entry) => ({ ...entry, path: [path, entry.path].filter(Boolean).join("/") }));
  });
}

/** Makes `folder` a repository of one commit, whose id depends on the files alone. */
export function initRepository(folder: string): void {
  const date = "2025-01-01T00:00:00Z";
  const env = {
    PATH: process.env.PATH,
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_AUTHOR_DATE: date,
    GIT_COMMITTER_DATE: date,
  };
  git(folder, ["init", "--quiet", "--template=", "--initial-branch=main"], { env });
  // In the repository's own settings, so that the agent can commit too.
  git(folder, ["config", "user.name", "Developer"], { env });
  git(folder, ["config", "user.email", "developer@example.invalid"], { env });
  // One pack in place of a file for each object: every run copies this folder.
  git(folder, ["-c", "core.bigFileThreshold=1", "add", "--all"], { env });
  git(folder, ["-c", "gc.auto=0", "commit", "--quiet", "--allow-empty", "--message", "Initial commit"], { env });
}
