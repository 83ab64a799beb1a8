// Finds where a library is and which commit it is at, whether it is a folder, a checkout, a bare repository or a URL.
import { existsSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { getCacheFolder } from "../attempt/user.ts";
import type { User } from "../hosts/user.ts";
import { GitError, git, unattendedGitEnv } from "../snapshot/git.ts";
import { Remote } from "../snapshot/remote.ts";
import { BlockedError, InputError } from "../util/errors.ts";
import { expandHome, findCheckout, realPath } from "../util/paths.ts";
import { findGitCause, stripLogins } from "../util/url-logins.ts";

export interface LibrarySource {
  /** The path or the URL, with no login in it, for messages. */
  location: string;
  /** The working folder, the bare repository or the mirror. */
  folder: string;
  /** Whether `folder` has working files. */
  hasFiles: boolean;
  /** Where git runs. Null for a plain folder. */
  repository: string | null;
  /** The library's folder in the repository: empty, or ending in a slash. */
  prefix: string;
  commit: string | null;
  /** A full ref. Null if none is checked out. */
  branch: string | null;
  /** A remote's URL, with its login, and its refs, which the mirror keeps under other names. */
  remote: { url: string; refs: ReadonlyMap<string, string>; down: string | null } | null;
  /** Paths in the library that differ from the commit. */
  edited: string[];
  notes: string[];
  env: NodeJS.ProcessEnv;
}

export function isUrl(location: string): boolean {
  return /^[a-z][a-z\d+.-]*:\/\//i.test(location) || (/^[^/\s:]{2,}:[^:]/.test(location) && !existsSync(location));
}

export function locateLibrary(location: string, user: User): LibrarySource {
  const env = unattendedGitEnv(user.env);
  const blank = { prefix: "", commit: null, branch: null, remote: null, edited: [], notes: [], env };
  try {
    if (isUrl(location)) {
      const { folder, listing, stale } = new Remote(location, getCacheFolder(user), user.env).updateMirror();
      const { refs, head } = parseRefs(listing);
      const place = { location: stripLogins(location), folder, repository: folder, hasFiles: false };
      const date = stale?.date.toISOString().slice(0, 16).replace("T", " ");
      const notes = stale
        ? [`${place.location} could not be reached (${stale.cause}). Using the last good copy, of ${date} UTC.`]
        : [];
      const remote = { url: location, refs, down: stale?.cause ?? null };
      return { ...blank, ...place, ...chooseBranch(refs, head), remote, notes };
    }
    const folder = realPath(expandHome(location, user.home));
    if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
      const message = "is not a folder. Check --library, or start a library there with `skilltrial skill add DIR`.";
      throw new InputError({ place: location, message });
    }
    const local = { ...blank, location: folder, folder };
    if (isBare(folder)) return { ...local, repository: folder, hasFiles: false, ...readBareHead(folder, env) };
    const repository = findCheckout(folder);
    if (!repository) return { ...local, repository, hasFiles: true };
    const prefix = folder === repository ? "" : `${relative(repository, folder)}/`;
    return { ...local, repository, hasFiles: true, prefix, ...readStatus(repository, prefix, env) };
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const cause = findGitCause(error.message, location);
    const next = "Check its address, and that git itself can read it.";
    throw new BlockedError(`The library ${stripLogins(location)} cannot be read: ${cause}. ${next}`);
  }
}

/** Runs git in the library's repository. Paths are never patterns. */
export function runGit({ repository, folder, env }: LibrarySource, args: string[], input?: string | Buffer): string {
  return git(repository ?? folder, ["--literal-pathspecs", ...args], { env, input }).toString();
}

function isBare(folder: string): boolean {
  return ["HEAD", "objects", "refs"].every((name) => existsSync(join(folder, name)));
}

function readBareHead(folder: string, env: NodeJS.ProcessEnv): Pick<LibrarySource, "commit" | "branch"> {
  const format = "--format=%(objectname)%09%(refname)%(if)%(HEAD)%(then)%0aref: %(refname)%09HEAD%(end)";
  const { refs, head } = parseRefs(git(folder, ["for-each-ref", format, "refs/heads"], { env }).toString());
  return chooseBranch(refs, head ?? git(folder, ["symbolic-ref", "HEAD"], { env }).toString().trim());
}

/** Reads the commit, the branch and the edited paths with one call of git. */
function readStatus(
  repository: string,
  prefix: string,
  env: NodeJS.ProcessEnv,
): Pick<LibrarySource, "commit" | "branch" | "edited"> {
  const options = ["--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=normal", "-z"];
  const args = [
    "--no-optional-locks",
    "--literal-pathspecs",
    "status",
    ...options,
    "--",
    `${prefix}skills`,
    `${prefix}roles`,
  ];
  const lines = git(repository, args, { env }).toString().split("\0");
  const header = (key: string): string | null => {
    const value = lines.find((line) => line.startsWith(`# branch.${key} `))?.split(" ")[2];
    return value && !/^\((initial|detached)\)$/.test(value) ? value : null;
  };
  const paths = lines.flatMap((line) => /^(?:\?|1(?: \S+){7}|u(?: \S+){9}) (.*)/s.exec(line)?.[1] ?? []);
  const branch = header("head");
  return {
    commit: header("oid"),
    branch: branch && `refs/heads/${branch}`,
    edited: paths.map((path) => path.slice(prefix.length)),
  };
}

/** Parses the output of `git ls-remote --symref`. An annotated tag maps to its commit. */
function parseRefs(listing: string): { refs: Map<string, string>; head: string | null } {
  const lines = [...listing.matchAll(/^([0-9a-f]+)\t(\S+?)(?:\^\{\})?$/gm)];
  const refs = new Map(lines.map(([, commit = "", name = ""]) => [name, commit]));
  return { refs, head: /^ref: (\S+)\tHEAD$/m.exec(listing)?.[1] ?? null };
}

/** Chooses the library's branch. A bare repository's HEAD often names `master` while the team pushes `main`. */
function chooseBranch(
  refs: ReadonlyMap<string, string>,
  head: string | null,
): { commit: string | null; branch: string } {
  const branches = [...refs.keys()].filter((name) => name.startsWith("refs/heads/"));
  const found = [head, "refs/heads/main", "refs/heads/master", ...branches].find((name) => name && refs.has(name));
  const branch = found ?? head ?? "refs/heads/main";
  return { commit: refs.get(branch) ?? null, branch };
}

/** Adds a note for the user, unless it is there already. */
export function addNote({ notes }: LibrarySource, note: string): void {
  if (!notes.includes(note)) notes.push(note);
}
