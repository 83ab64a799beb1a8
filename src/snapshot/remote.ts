// Commits of other repositories, each fetched once into the user's cache folder.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { hashOf } from "../model/json.ts";
import { renameUnlessThere, writeWhole } from "../model/write-whole.ts";
import { commitOf, fetchRef, GitError, git, LIKE_A_COMMIT, unattendedGit } from "./git.ts";
import { removeFolder } from "./tree.ts";
import { causeIn, withoutLogins } from "./url-logins.ts";

/** The repository did not answer, as opposed to lacking what was asked for. */
export class Unreachable extends GitError {}

export interface Fetched {
  /** A bare repository that holds the commit. */
  repository: string;
  commit: string;
  /** Why the ref could not be looked up, if this is only the commit that it last had. */
  stale: string | null;
}

interface Target {
  /** What to fetch. */
  name: string;
  commit: string | null;
}

export const ANSWER_SECONDS = 30;
const ABANDONED_MS = 24 * 60 * 60 * 1000;
const PARTIAL = "partial-";

/** One repository, by URL or absolute path. Folders arrive by one rename, so processes need no lock, and may be killed. */
export class Remote {
  readonly #source: string;
  readonly #folder: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #fetched = new Map<string, Fetched>();

  constructor(source: string, cache: string, env: NodeJS.ProcessEnv) {
    this.#source = source;
    this.#folder = join(cache, "repositories", hashOf(withoutLogins(source)));
    this.#env = unattendedGit(env);
  }

  fetch(ref: string): Fetched {
    const fetched = this.#fetched.get(ref) ?? this.#fetch(ref);
    this.#fetched.set(ref, fetched);
    return fetched;
  }

  #fetch(ref: string): Fetched {
    const pointer = join(this.#folder, `${hashOf(ref)}.ref`);
    const [commit = "", name = ""] = existsSync(pointer) ? readFileSync(pointer, "utf8").split(" ") : [];
    const last = this.#cached(commit);
    // A commit cannot move and a tag is not meant to, so neither is worth a trip to the network.
    const isFixed = LIKE_A_COMMIT.test(name) || name.startsWith("refs/tags/");
    if (last && (name === commit || (isFixed && !isAbsolute(this.#source)))) return last;
    try {
      const target = this.#lookUp(ref);
      const fetched = this.#cached(target.commit) ?? this.#download(target.name);
      if (fetched.commit !== commit) writeWhole(pointer, `${fetched.commit} ${target.name}`);
      return fetched;
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      const message = causeIn(error.message, this.#source);
      if (/no branch, tag or commit/.test(message)) throw new GitError(message);
      if (last) return { ...last, stale: message };
      throw new Unreachable(message);
    }
  }

  #cached(commit: string | null): Fetched | null {
    if (!commit || !existsSync(join(this.#folder, commit))) return null;
    const repository = join(this.#folder, commit);
    try {
      git(repository, ["--git-dir=.", "rev-list", "--quiet", "--objects", "--max-count=1", commit]);
      return { repository, commit, stale: null };
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      // A cleaner has taken some of its files.
      removeFolder(repository);
      return null;
    }
  }

  #lookUp(ref: string): Target {
    if (LIKE_A_COMMIT.test(ref) && ref.length >= 40) return { name: ref, commit: ref };
    const args = ["-c", "protocol.ext.allow=never", "ls-remote", "--", this.#source, ref, `${ref}^{}`];
    const lines = git("/", args, { env: this.#env, seconds: ANSWER_SECONDS }).toString().split("\n");
    const commits = new Map(lines.map((line) => line.split("\t")).map(([commit, name]) => [name, commit]));
    const name = ["", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"]
      .map((prefix) => prefix + ref)
      .find((one) => commits.has(one));
    if (name) return { name, commit: commits.get(`${name}^{}`) ?? commits.get(name) ?? null };
    // On this disk, git can be asked about `main~3` too.
    if (isAbsolute(this.#source) && statSync(this.#source).isDirectory())
      return this.#lookUp(commitOf(this.#source, ref));
    if (LIKE_A_COMMIT.test(ref)) return { name: ref, commit: null };
    throw new GitError(`it has no branch, tag or commit "${ref}"`);
  }

  #download(name: string): Fetched {
    mkdirSync(this.#folder, { recursive: true });
    this.#sweep();
    const partial = mkdtempSync(join(this.#folder, PARTIAL));
    try {
      git(partial, ["init", "--quiet", "--bare", "--template="]);
      const commit = fetchRef(this.#source, name, partial, 1, { ...this.#env, GIT_DIR: partial });
      removeFolder(join(partial, "FETCH_HEAD"));
      const repository = join(this.#folder, commit);
      renameUnlessThere(partial, repository);
      return { repository, commit, stale: null };
    } finally {
      removeFolder(partial);
    }
  }

  /** Removes what killed processes left. */
  #sweep(): void {
    for (const name of readdirSync(this.#folder).filter((one) => one.startsWith(PARTIAL))) {
      const made = statSync(join(this.#folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
      if (Date.now() - made > ABANDONED_MS) removeFolder(join(this.#folder, name));
    }
  }
}
