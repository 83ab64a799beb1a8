import { existsSync, readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import type { Library } from "../library/library.ts";
import { LOCK_FILE } from "../model/registration.ts";
import type { Skill } from "../model/trial.ts";
import { DEFAULT_FOLDER } from "../results/default-folder.ts";
import { parseSkillFile, SKILL_FILE, skillName } from "../skill/skill-file.ts";
import { scanFile, scanFolder } from "../snapshot/folder.ts";
import { GitError } from "../snapshot/git.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { scanRef } from "../snapshot/revision.ts";
import { type Entry, fileAt, fileEntry, patched, type Tree, treeOf } from "../snapshot/tree.ts";
import { decodeText, findEncodingFault } from "../util/encoding.ts";
import { errorCode, errorMessage } from "../util/errors.ts";
import { LIMITS, megabytes } from "../util/limits.ts";
import { checkoutOf, expandHome, isFile, isWithin, realPath, shortPath } from "../util/paths.ts";
import { type FilesInput, itemsOf, type TextInput } from "../util/schema-values.ts";
import { suggestion } from "../util/suggest.ts";
import { some } from "../util/text.ts";
import { findIgnoredSecrets } from "./omissions.ts";
import type { Report } from "./validate.ts";
import type { Path } from "./yaml.ts";

const NEVER_COPIED = new Set([".git", ".DS_Store", "__pycache__", DEFAULT_FOLDER, LOCK_FILE]);
export const isNeverCopied = (name: string): boolean => NEVER_COPIED.has(name);
/** A batch reads each file several times: to search it, to store it, and for every run. */
const HELD_BYTES = 128 * 1024 * 1024;
const LIKE_A_PATH = /^(\.\.?\/\S+|\S+\.(md|txt))$/;

/** Snapshots what a trial file names. A mistake is reported at its place in the file, and gives null. */
export class Sources implements Inputs {
  readonly trees = new Map<string, Tree>();
  /** The folders that snapshots came from. Runs must neither read nor change them. */
  readonly folders = new Set<string>();
  /** The folder of each skill or plugin that was read from the working tree, by its hash. */
  readonly origins = new Map<string, string>();
  /** The real paths of the files and folders whose content the trial takes in. */
  readonly copied = new Set<string>();
  /** The real paths that the user's own flags named. */
  readonly flagged: string[] = [];
  /** What the trial's `sandbox` opens, which needs no snapshot. */
  readonly opened: string[] = [];
  /** The folders that runs start from. */
  readonly workspaces: string[] = [];
  /** By the name of the workspace that each makes. Planning runs none, and sees the `input` that it will start from. */
  readonly setups = new Map<string, { input: string; command: string }>();
  /** What the user should know, though it is no mistake. */
  readonly notes: string[] = [];
  /** The trial file's folder. */
  readonly base: string;
  /** What is for graders alone. */
  readonly withheld: Withheld;
  /** Null if the trial names none. */
  library: Library | "unreadable" | null = null;
  readonly #otherBases: string[] = [];
  readonly #home: string;
  readonly #excluded = new Set<string>();
  #isWithholding = false;
  readonly #report: Report;
  readonly #memory = { bytes: HELD_BYTES };
  readonly #scans = new Map<string, Tree>();

  constructor(base: string, home: string, report: Report, withheld: readonly string[] = []) {
    this.withheld = new Withheld(withheld);
    this.base = base;
    this.#home = home;
    this.#report = report;
  }

  /** Leaves a path out of every snapshot. A trial file would tell the agent what is expected of it. */
  exclude(path: string): void {
    this.#excluded.add(realPath(path));
  }

  /** What `read` snapshots is for graders alone. Runs can read neither its source nor a copy in another snapshot. */
  withholding<T>(read: () => T): T {
    this.#isWithholding = true;
    try {
      return read();
    } finally {
      this.#isWithholding = false;
    }
  }

  /** Asked of a path, and of each folder above it, that is about to go into a snapshot for an agent. */
  isExcluded(path: string): boolean {
    const real = realPath(path);
    return this.#isLeftOut(real, dirname(real));
  }

  /** Adds a note, unless it is there already. */
  note(message: string): void {
    if (!this.notes.includes(message)) this.notes.push(message);
  }

  /** For paths that are not found beside the trial file. */
  lookAlsoIn(folder: string): void {
    this.#otherBases.push(folder);
  }

  get(hash: string): Tree {
    const tree = this.trees.get(this.setups.get(hash)?.input ?? hash);
    if (!tree) throw new Error(`No snapshot ${hash} was taken.`);
    return tree;
  }

  resolve(given: string): string {
    const from = (base: string): string => resolve(base, expandHome(given, this.#home));
    return [this.base, ...this.#otherBases].map(from).find((path) => existsSync(path)) ?? from(this.base);
  }

  /** What is at a path that must exist, and whose content the trial takes in. */
  stat(given: string, at: Path): Stats | null {
    const stats = this.find(given, at);
    if (stats) this.copied.add(realPath(this.resolve(given)));
    return stats;
  }

  /** What is at a path that must exist. */
  find(given: string, at: Path): Stats | null {
    const path = this.resolve(given);
    if (existsSync(path)) return statSync(path);
    const siblings = this.#reading(at, () => (existsSync(dirname(path)) ? readdirSync(dirname(path)) : [])) ?? [];
    const near = suggestion(basename(path), siblings, "");
    this.#report(
      at,
      `${given} does not exist (looked for ${path}). ${near.startsWith("Did") ? near : "Check the path."}`,
    );
    return null;
  }

  text(given: TextInput | undefined, at: Path): string | null {
    if (typeof given === "string" && LIKE_A_PATH.test(given) && isFile(this.resolve(given)))
      return this.#fail(at, `"${given}" would be taken as the text itself. For the file, write { file: ${given} }.`);
    if (typeof given !== "object") return given ?? null;
    const stats = given.file ? this.stat(given.file, at) : null;
    if (!stats) return null;
    if (!stats.isFile() || stats.size > LIMITS.documentBytes) {
      return this.#fail(at, `${given.file} must be a text file of up to ${megabytes(LIMITS.documentBytes)}.`);
    }
    const bytes = this.#reading(at, () => readFileSync(this.resolve(given.file)));
    if (!bytes) return null;
    const fault = findEncodingFault(bytes);
    if (fault) return this.#fail(at, `${given.file}:${fault.line} ${fault.message}`);
    const text = decodeText(bytes).trimEnd();
    return text === "" ? this.#fail(at, `${given.file} is empty.`) : text;
  }

  /** A skill's or a plugin's folder, now or at a git ref, less its evals: they hold the answers. `former` is its path at the ref. */
  folder(given: string, ref: string | undefined, at: Path, former?: string): Tree | null {
    const folder = this.resolve(given);
    const stats = ref === undefined ? this.stat(given, at) : undefined;
    if (stats === null) return null;
    if (stats && !stats.isDirectory())
      return this.#fail(at, `${given} is a file. Name the folder of a skill or plugin.`);
    const skip = (path: string): boolean => /^(skills\/[^/]+\/)?evals(\/|$)/.test(path);
    return this.#scan(["installed", folder, ref], at, () => {
      if (ref === undefined) {
        const tree = this.#folder(folder, skip);
        this.origins.set(tree.hash, realPath(folder));
        return tree;
      }
      this.folders.add(checkoutOf(folder) ?? folder);
      const real = realPath(folder);
      this.copied.add(real);
      return scanRef(
        former ?? folder,
        ref,
        (path) => skip(path) || basename(path) === LOCK_FILE || this.#isLeftOut(join(real, path), real),
      );
    });
  }

  skill(path: string, ref: string | undefined, at: Path, former?: string): Skill | null {
    const given = basename(path) === SKILL_FILE ? dirname(path) : path;
    const folder = this.resolve(given);
    // A wrong folder may be a huge one.
    const isWrong =
      ref === undefined &&
      statSync(folder, { throwIfNoEntry: false })?.isDirectory() &&
      !existsSync(join(folder, SKILL_FILE));
    const tree = isWrong ? treeOf([]) : this.folder(given, ref, at, former);
    if (!tree) return null;
    const file = fileAt(tree, SKILL_FILE);
    if (!file) {
      const where = ref === undefined ? given : `${given} at ${ref}`;
      return this.#fail(at, `${where} has no ${SKILL_FILE} (in capitals). Name the folder that holds it.`);
    }
    if (file.size > LIMITS.documentBytes) {
      return this.#fail(at, `its ${SKILL_FILE} is larger than ${megabytes(LIMITS.documentBytes)}, which is the limit.`);
    }
    // The host reads the skill, and the trial measures what the host makes of it, so this is no reason to refuse.
    const fault = findEncodingFault(file.read());
    if (fault) this.note(`${join(given, SKILL_FILE)}:${fault.line} ${fault.message}`);
    return { name: skillName(parseSkillFile(decodeText(file.read())), basename(folder)), input: this.keep(tree) };
  }

  workspace(given: string, at: Path): Tree | null {
    const stats = this.stat(given, at);
    if (!stats) return null;
    if (!stats.isDirectory()) return this.#fail(at, `${given} is a file. A workspace is a folder.`);
    return this.#scan(["folder", this.resolve(given)], at, () => this.#folder(this.resolve(given)));
  }

  /** With no `target`, a folder's contents are at the root, and so is a file. */
  entries(given: string, target: string | null, at: Path): readonly Entry[] {
    const source = this.resolve(given);
    const stats = this.stat(given, at);
    if (stats && this.#isWithholding) {
      this.withheld.add(realPath(source));
      // A sandbox hides folders, not single files.
      if (stats.isFile()) this.folders.add(dirname(realPath(source)));
    }
    if (stats?.isFile()) return this.#reading(at, () => [scanFile(source, target ?? basename(source))]) ?? [];
    const tree =
      stats && this.#scan([this.#isWithholding ? "withheld" : "folder", source], at, () => this.#folder(source));
    return (tree?.entries ?? []).map((entry) => (target ? { ...entry, path: `${target}/${entry.path}` } : entry));
  }

  keep(tree: Tree): string {
    this.trees.set(tree.hash, tree);
    return tree.hash;
  }

  #folder(folder: string, skip: (path: string) => boolean = () => false): Tree {
    const real = realPath(folder);
    this.folders.add(real);
    const checkout = checkoutOf(real);
    const project = checkout && checkout !== realPath(this.#home) ? checkout : realPath(this.base);
    const tree = scanFolder(real, {
      project: project === realPath(this.#home) ? undefined : project,
      memory: this.#memory,
      skip: (path, source, isFolder) =>
        skip(path) || isNeverCopied(basename(path)) || this.#isLeftOut(source, real) || (isFolder && isResults(source)),
    });
    const secrets = findIgnoredSecrets(tree, real);
    if (secrets.length === 0) return tree;
    const next =
      'If a run needs such a file, name it by itself under "files", or pass its values with an arm\'s "env".';
    this.note(
      `Left out of ${shortPath(real)}, since git ignores them and they may hold secrets: ${some(secrets)}. ${next}`,
    );
    return patched(tree, { deleted: secrets, written: [] });
  }

  #isLeftOut(source: string, root: string): boolean {
    return this.#excluded.has(source) || (!this.#isWithholding && this.withheld.bars(source, root));
  }

  #scan(key: unknown[], at: Path, scan: () => Tree): Tree | null {
    const tree = this.#scans.get(JSON.stringify(key)) ?? this.#reading(at, scan);
    if (tree) this.#scans.set(JSON.stringify(key), tree);
    return tree;
  }

  #reading<T>(at: Path, read: () => T): T | null {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof GitError) && !errorCode(error)) throw error;
      return this.#fail(at, `cannot be read: ${errorMessage(error)}.`);
    }
  }

  #fail(at: Path, message: string): null {
    this.#report(at, message);
    return null;
  }
}

/** An earlier trial's --out, which would change the snapshot, and so every run's id. */
function isResults(path: string): boolean {
  return existsSync(`${path}/trial.json`) && existsSync(`${path}/inputs`);
}

/** Snapshots the `files` of a case or an arm, and gives the hash. */
export function overlayOf(files: FilesInput, at: Path, sources: Sources, report: Report): string {
  return sources.keep(overlayTree(files, at, sources, report));
}

export function overlayTree(files: FilesInput, at: Path, sources: Sources, report: Report): Tree {
  const entries =
    typeof files === "string" || Array.isArray(files)
      ? itemsOf(files, at).flatMap(([given, place]) => (given ? sources.entries(given, null, place) : []))
      : Object.entries(files).flatMap(([path, content]) => placed(path, content, [...at, path], sources, report));
  return treeOf(entries);
}

function placed(given: string, content: TextInput, at: Path, sources: Sources, report: Report): readonly Entry[] {
  const path = posix.normalize(given).replace(/\/$/, "");
  if (posix.isAbsolute(path) || path === "." || path.split("/").some((part) => part === ".." || part === ".git")) {
    report(at, `"${given}" must be a path inside the workspace, and outside its .git.`);
    return [];
  }
  if (typeof content !== "string") return content.file ? sources.entries(content.file, path, at) : [];
  if (given === "file" && content !== "" && existsSync(sources.resolve(content)))
    report(at, `this would make a file called "file". To copy ${content} in, write "files: ${content}".`);
  return [fileEntry(path, Buffer.from(content))];
}

/** Keeps what is for graders alone out of the snapshots that agents are given. All paths are real ones. */
export class Withheld {
  readonly #paths = new Set<string>();
  readonly #known: ReadonlySet<string>;
  /** The folders that agents' snapshots were taken of, and what links in them led to. */
  readonly #roots = new Set<string>();
  readonly #linked = new Set<string>();

  /** `known` is what an earlier reading of the trial found `exposed`. */
  constructor(known: readonly string[]) {
    this.#known = new Set(known);
  }

  add(path: string): void {
    this.#paths.add(path);
  }

  /** Asked of each path in a snapshot of `root` for an agent. A `root` that is itself withheld was given on purpose. */
  bars(path: string, root: string): boolean {
    if (isWithin(path, root)) this.#roots.add(root);
    else this.#linked.add(path);
    if (this.#known.size === 0) return false;
    for (let part = path; !isWithin(root, part); part = dirname(part)) if (this.#known.has(part)) return true;
    return false;
  }

  /** What a snapshot may hold, since it was taken before the path was known to be withheld. */
  get exposed(): string[] {
    const [roots, linked] = [[...this.#roots], [...this.#linked]];
    return [...this.#paths].filter(
      (path) =>
        roots.some((root) => root !== path && isWithin(path, root)) || linked.some((one) => isWithin(one, path)),
    );
  }

  /** A withheld path that a run could read if the sandbox opened `opened`, in the git history around it too. */
  reachedBy(opened: string): string | undefined {
    const real = realPath(opened);
    return [...this.#paths].find((path) => {
      const checkout = checkoutOf(path);
      return isWithin(path, real) || isWithin(real, path) || (checkout && isWithin(real, join(checkout, ".git")));
    });
  }
}
