// Caches other git repositories: one commit of a workspace's, which may be huge, or the whole history of a library's.
// Processes share no ref and each folder arrives by one rename, so they need no lock and may be killed at any point.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, statSync, utimesSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { renameUnlessThere, writeAtomically } from "../util/atomic-write.ts";
import { hashJson } from "../util/json.ts";
import { findGitCause, stripLogins } from "../util/url-logins.ts";
import {
  fetchRef,
  GitError,
  git,
  LIKE_A_COMMIT,
  resolveCommit,
  TRANSFER_SETTINGS,
  unattendedGitEnv,
  unlessGitFails,
} from "./git.ts";
import { removeFolder } from "./tree.ts";

/** The repository did not answer, as opposed to lacking what was asked for. */
export class UnreachableError extends GitError {}

interface Fetched {
  /** A bare repository that holds the commit. */
  repository: string;
  commit: string;
  /** Set if the ref could not be looked up, so that this is only the commit that it last had. It gives the cause. */
  stale: string | null;
}

interface Mirror {
  /** A bare repository with the history of every branch and tag. It keeps their refs under other names. */
  folder: string;
  /** What `git ls-remote --symref` printed. */
  listing: string;
  /** Set if the repository did not answer, so that this is only the last good copy. */
  stale: { cause: string; date: Date } | null;
}

const ANSWER_SECONDS = 30;
const HOUR_MS = 60 * 60 * 1000;
const PARTIAL = "partial-";

/** The cached copies of one repository, which is named by a URL or an absolute path. */
export class Remote {
  readonly mirrorFolder: string;
  readonly #source: string;
  readonly #folder: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #fetched = new Map<string, Fetched>();

  constructor(source: string, cache: string, env: NodeJS.ProcessEnv) {
    this.#source = source;
    this.#folder = join(cache, "repositories", hashJson(stripLogins(source)));
    this.mirrorFolder = join(this.#folder, "mirror");
    this.#env = unattendedGitEnv(env);
  }

  /** Brings the copy of the whole history up to date. */
  updateMirror(): Mirror {
    const folder = this.mirrorFolder;
    const file = join(folder, "listing");
    const last = existsSync(file) ? readFileSync(file, "utf8") : null;
    try {
      const listing = this.#listRefs(["--symref"], ["HEAD", "refs/heads/*", "refs/tags/*"]);
      if (listing === last) touch(file);
      else {
        this.#downloadHistory();
        writeAtomically(file, listing);
      }
      return { folder, listing, stale: null };
    } catch (error) {
      if (!(error instanceof GitError) || last === null) throw error;
      const stale = { cause: findGitCause(error.message, this.#source), date: statSync(file).mtime };
      return { folder, listing: last, stale };
    }
  }

  /** Fetches the commit that `ref` names, without its history. */
  fetch(ref: string): Fetched {
    const fetched = this.#fetched.get(ref) ?? this.#fetch(ref);
    this.#fetched.set(ref, fetched);
    return fetched;
  }

  #fetch(ref: string): Fetched {
    const pointer = join(this.#folder, `${hashJson(ref)}.ref`);
    const [commit = "", name = ""] = existsSync(pointer) ? readFileSync(pointer, "utf8").split(" ") : [];
    const last = this.#findCached(commit);
    // A commit cannot move and a tag is not meant to, so neither is worth a trip to the network.
    const isFixed = LIKE_A_COMMIT.test(name) || name.startsWith("refs/tags/");
    if (last && (name === commit || (isFixed && !isAbsolute(this.#source)))) return last;
    try {
      const target = this.#lookUp(ref);
      const fetched = this.#findCached(target.commit) ?? this.#downloadCommit(target.name);
      if (fetched.commit !== commit) writeAtomically(pointer, `${fetched.commit} ${target.name}`);
      return fetched;
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      const message = findGitCause(error.message, this.#source);
      if (/no branch, tag or commit/.test(message)) throw new GitError(message);
      if (last) return { ...last, stale: message };
      throw new UnreachableError(message);
    }
  }

  #findCached(commit: string | null): Fetched | null {
    if (!commit || !existsSync(join(this.#folder, commit))) return null;
    const repository = join(this.#folder, commit);
    const verify = ["--git-dir=.", "rev-list", "--quiet", "--objects", "--max-count=1", commit];
    if (unlessGitFails(() => git(repository, verify))) return { repository, commit, stale: null };
    // A program that cleans caches has removed some of its files.
    removeFolder(repository);
    return null;
  }

  /** Returns the name to fetch for a ref, and its commit if that can be known without fetching. */
  #lookUp(ref: string): { name: string; commit: string | null } {
    if (LIKE_A_COMMIT.test(ref) && ref.length >= 40) return { name: ref, commit: ref };
    const lines = this.#listRefs([], [ref, `${ref}^{}`]).split("\n");
    const commits = new Map(lines.map((line) => line.split("\t")).map(([commit, name]) => [name, commit]));
    const name = ["", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"]
      .map((prefix) => prefix + ref)
      .find((one) => commits.has(one));
    if (name) return { name, commit: commits.get(`${name}^{}`) ?? commits.get(name) ?? null };
    // A repository on this disk can also be asked about a revision such as `main~3`.
    if (isAbsolute(this.#source) && statSync(this.#source).isDirectory())
      return this.#lookUp(resolveCommit(this.#source, ref));
    if (LIKE_A_COMMIT.test(ref)) return { name: ref, commit: null };
    throw new GitError(`it has no branch, tag or commit "${ref}"`);
  }

  #listRefs(options: string[], patterns: string[]): string {
    const args = [...TRANSFER_SETTINGS, "ls-remote", ...options, "--", this.#source, ...patterns];
    return git("/", args, { env: this.#env, seconds: ANSWER_SECONDS }).toString();
  }

  #downloadCommit(name: string): Fetched {
    return this.#withNewRepository((partial) => {
      const commit = fetchRef(this.#source, name, partial, 1, { ...this.#env, GIT_DIR: partial });
      removeFolder(join(partial, "FETCH_HEAD"));
      const repository = join(this.#folder, commit);
      renameUnlessThere(partial, repository);
      return { repository, commit, stale: null };
    });
  }

  #downloadHistory(): void {
    const folder = this.mirrorFolder;
    if (!existsSync(folder)) this.#withNewRepository((partial) => renameUnlessThere(partial, folder));
    const own = `refs/fetched/${randomUUID()}`;
    const refspecs = ["heads", "tags"].map((kind) => `+refs/${kind}/*:${own}/${kind}/*`);
    const fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
    git(folder, ["--git-dir=.", ...TRANSFER_SETTINGS, ...fetch, "--", this.#source, ...refspecs], { env: this.#env });
    // The refs of earlier fetches served only to keep this one small.
    removeOld(join(folder, "refs/fetched"), "", HOUR_MS);
  }

  /** Gives `work` an empty bare repository, which is removed afterwards unless `work` has renamed it. */
  #withNewRepository<T>(work: (partial: string) => T): T {
    mkdirSync(this.#folder, { recursive: true });
    // Processes that were killed may have left their partial repositories behind.
    removeOld(this.#folder, PARTIAL, 24 * HOUR_MS);
    const partial = mkdtempSync(join(this.#folder, PARTIAL));
    try {
      git(partial, ["init", "--quiet", "--bare", "--template="], { env: this.#env });
      return work(partial);
    } finally {
      removeFolder(partial);
    }
  }
}

function removeOld(folder: string, prefix: string, ageMs: number): void {
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    const made = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (name.startsWith(prefix) && Date.now() - made > ageMs) removeFolder(join(folder, name));
  }
}

/** The listing's time says when the mirror was last known to be up to date. */
function touch(file: string): void {
  try {
    utimesSync(file, new Date(), new Date());
  } catch {
    // A cache that is read-only can still be used.
  }
}
