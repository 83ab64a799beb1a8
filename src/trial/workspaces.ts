import { basename, isAbsolute, join, posix } from "node:path";
import { cacheFolder } from "../attempt/user.ts";
import type { User } from "../hosts/host.ts";
import type { Origin } from "../model/trial.ts";
import { readManifest } from "../results/manifest.ts";
import { GitError } from "../snapshot/git.ts";
import { InputStore } from "../snapshot/inputs.ts";
import { Remote, Unreachable } from "../snapshot/remote.ts";
import { entriesAt, type Revision, revisionOf, submodulesAt } from "../snapshot/revision.ts";
import { climbsOut, filesOf, patched, type Tree, treeOf } from "../snapshot/tree.ts";
import { BlockedError, errorCode, errorMessage } from "../util/errors.ts";
import { hashOf } from "../util/json.ts";
import { isWithin, realPath, shortPath } from "../util/paths.ts";
import { some } from "../util/text.ts";
import { withoutLogins } from "../util/url-logins.ts";
import { findSkillCopies, isInstalledSkill } from "./omissions.ts";
import { hideRepository, nextStep, sourceOf } from "./repositories.ts";
import type { WorkspaceInput } from "./schema/case.ts";
import { isNeverCopied, type Sources } from "./sources.ts";
import type { Report } from "./validate.ts";
import type { Path } from "./yaml.ts";

type Given = Exclude<WorkspaceInput, string>;
type Found = Pick<Origin, "commit" | "input">;

export interface Workspace {
  /** The name of its snapshot. With a `setup` that is the name of the recipe, whatever the command then makes. */
  name: string;
  origin?: Origin;
}

export interface Surroundings {
  user: User;
  /** The results folder. */
  out: string | undefined;
  /** By source. A trial may be loaded twice over, and each remote is asked once. */
  remotes: Map<string, Remote>;
}

const SETUP_SECONDS = 900;
const LFS_POINTER = "version https://git-lfs.github.com/spec/";

/** Turns each `workspace` of a trial into a snapshot. It fetches what the cache lacks, and runs nothing. */
export class Workspaces {
  readonly #sources: Sources;
  readonly #user: User;
  readonly #out: string | undefined;
  readonly #remotes: Map<string, Remote>;
  readonly #report: Report;
  readonly #skills: ReadonlySet<string>;
  readonly #found = new Map<string, Found | null>();

  /** `skills` names those that the arms bring. */
  constructor(sources: Sources, { user, out, remotes }: Surroundings, skills: readonly string[], report: Report) {
    this.#skills = new Set(skills);
    this.#remotes = remotes;
    this.#sources = sources;
    this.#user = user;
    this.#out = out;
    this.#report = report;
  }

  resolve(input: WorkspaceInput, at: Path): Workspace | null {
    const given = typeof input === "string" ? { path: input } : input;
    const { git: url, ref, path, setup } = given;
    if (!url && !path) {
      const isMistyped = "git" in given || "path" in given;
      return isMistyped
        ? null
        : this.#fail(at, 'a workspace needs "git" (a repository) or "path" (a folder). Add one.');
    }
    if (!url && path && /:\/\/|^[\w.-]+@[\w.-]+:/.test(path))
      return this.#fail(at, 'this is a URL. For a repository, write "workspace: { git: URL, ref: main }".');
    const key = JSON.stringify([url, ref, path]);
    if (!this.#found.has(key)) this.#found.set(key, this.#find(given, at));
    const found = this.#found.get(key);
    if (!found) return null;
    if (!found.commit && !setup) return { name: found.input };
    const origin: Origin = {
      ...placeOf(given),
      ...found,
      setup: setup ? withoutLogins(setup) : null,
      setup_timeout: given.setup_timeout ?? SETUP_SECONDS,
    };
    if (!setup) return { name: found.input, origin };
    const name = hashOf([found.input, setup]);
    this.#sources.setups.set(name, { input: found.input, command: setup });
    return { name, origin };
  }

  #find(given: Given, at: Path): Found | null {
    const { git: url, ref, path = "" } = given;
    try {
      if (url) return this.#fromRemote(url, given, at);
      if (ref) {
        this.#sources.copied.add(realPath(this.#sources.resolve(path)));
        const revision = revisionOf(this.#sources.resolve(path), ref);
        return this.#snapshot(
          revision,
          hideRepository(revision.repository, this.#sources, this.#user),
          `${path} at ${ref}`,
        );
      }
      const tree = this.#sources.workspace(path, at);
      return tree && { commit: null, input: this.#keepWithoutSkills(tree, this.#sources.resolve(path), path, true) };
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      const next =
        error instanceof Unreachable ? nextStep(sourceOf(url ?? path, this.#sources)) : 'Check "ref" and "path".';
      return this.#fail(at, `${withoutLogins(url ?? path)} cannot be read: ${error.message}. ${next}`);
    }
  }

  #fromRemote(url: string, given: Given, at: Path): Found | null {
    const folder = posix.normalize(`./${given.path ?? ""}`).replace(/^\.?\/$|\/$/, "");
    if (climbsOut(folder)) return this.#fail(at, 'beside "git", "path" must be a folder inside that repository.');
    const { ref = "HEAD" } = given;
    const [source, shown, cache] = [sourceOf(url, this.#sources), withoutLogins(url), cacheFolder(this.#user)];
    if (isAbsolute(source)) this.#sources.copied.add(realPath(source));
    const sayStale = (cause: string, commit: string, where: string): number =>
      this.#sources.notes.push(
        `${shown} cannot be reached (${cause}), so ${ref} is taken to be ${commit.slice(0, 12)}, ${where}.`,
      );
    try {
      const remote = this.#remotes.get(source) ?? new Remote(source, cache, this.#user.env);
      this.#remotes.set(source, remote);
      const { repository, commit, stale } = remote.fetch(ref);
      if (stale) sayStale(stale, commit, "the last commit fetched");
      return this.#snapshot(
        { repository, commit, folder },
        hideRepository(source, this.#sources, this.#user),
        `${shown} at ${ref}`,
      );
    } catch (error) {
      if (errorCode(error))
        throw new BlockedError(
          `${shown} cannot be kept in ${cache}: ${errorMessage(error)}. Set XDG_CACHE_HOME to a folder that you can write.`,
        );
      const stored = error instanceof Unreachable && this.#stored(given);
      if (!stored) throw error;
      sayStale(error.message, stored.commit ?? "", `as in ${shortPath(this.#out ?? "")}`);
      return stored;
    }
  }

  #snapshot(revision: Revision, checkouts: readonly string[], label: string): Found {
    const sources = this.#sources;
    const known = new Map([[".", false]]);
    const isKeptOut = (path: string): boolean => {
      const isOut =
        known.get(path) ??
        (isKeptOut(posix.dirname(path)) ||
          isNeverCopied(posix.basename(path)) ||
          checkouts.some((checkout) => sources.isExcluded(join(checkout, path))));
      known.set(path, isOut);
      return isOut;
    };
    const entries = entriesAt(revision, isKeptOut);
    if (revision.folder && (entries.length === 0 || entries.some(({ path }) => path === "")))
      throw new GitError(`${revision.commit.slice(0, 12)} has no folder ${revision.folder}`);
    const modules = submodulesAt(revision);
    const tree = treeOf([...entries, ...modules.map((path) => ({ kind: "folder" as const, path }))]);
    const next = 'If the task needs them, make a full checkout and name its folder as the "workspace".';
    const pointers = lfsPointers(tree);
    if (modules.length > 0) sources.notes.push(`${label} has submodules, which stay empty: ${some(modules)}. ${next}`);
    if (pointers.length > 0)
      sources.notes.push(`${label} has Git LFS files, which stay pointers: ${some(pointers)}. ${next}`);
    const folder = revision.folder || (checkouts[0] ?? revision.repository);
    return { commit: revision.commit, input: this.#keepWithoutSkills(tree, folder, label, false) };
  }

  /**
   * Each arm installs its own skills, so a copy in the workspace would reach the baseline too. One exception is left to
   * preflight, which refuses it: a fixture folder that does not hold the skill's source, yet has the skill installed.
   * That may be another skill of the same name, or a mistake that its owner should mend.
   */
  #keepWithoutSkills(tree: Tree, folder: string, label: string, isOnDisk: boolean): string {
    const sources = this.#sources;
    const holdsSource = [...sources.origins.values()].some((origin) => isWithin(origin, realPath(folder)));
    const found = findSkillCopies(tree, this.#skills, basename(folder));
    const deleted = isOnDisk && !holdsSource && found.some(isInstalledSkill) ? [] : found;
    if (deleted.length === 0) return sources.keep(tree);
    sources.note(`The workspace ${label} holds skills that the arms install, so runs get it without ${some(deleted)}.`);
    return sources.keep(patched(tree, { deleted, written: [] }));
  }

  /** The same workspace as an earlier batch stored it. */
  #stored(given: Given): Found | null {
    if (!this.#out) return null;
    const wanted = hashOf(placeOf(given));
    const origins = readManifest(this.#out)?.trial.cases.flatMap(({ origin }) => origin ?? []);
    const origin = origins?.find(({ git, ref, path }) => hashOf({ git, ref, path }) === wanted);
    const tree = origin && new InputStore(join(this.#out, "inputs")).find(origin.input);
    return tree ? { commit: origin.commit, input: this.#sources.keep(tree) } : null;
  }

  #fail(at: Path, message: string): null {
    this.#report(at, message);
    return null;
  }
}

function placeOf({ git: url, ref, path }: Given): Pick<Origin, "git" | "ref" | "path"> {
  return { git: url ? withoutLogins(url) : null, ref: ref ?? null, path: path ?? null };
}

function lfsPointers(tree: Tree): string[] {
  const small = filesOf(tree).filter(({ size }) => size < 1024);
  return small.filter((file) => file.read().toString().startsWith(LFS_POINTER)).map(({ path }) => path);
}
