// Snapshots the files and folders that a trial file names, and records where each came from.

import { existsSync, readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Library } from "../library/library.ts";
import { LOCK_FILE } from "../model/registration.ts";
import type { Skill } from "../model/trial.ts";
import { DEFAULT_FOLDER } from "../results/default-folder.ts";
import { MANIFEST } from "../results/manifest.ts";
import { findSkillName, parseSkillFile, SKILL_FILE } from "../skill/skill-file.ts";
import { scanFile, scanFolder } from "../snapshot/folder.ts";
import { GitError } from "../snapshot/git.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { scanRef } from "../snapshot/revision.ts";
import { buildTree, findTreeFile, patchTree, type Tree, type TreeEntry } from "../snapshot/tree.ts";
import { decodeText, findEncodingFault } from "../util/encoding.ts";
import { errorCode, errorMessage } from "../util/errors.ts";
import { formatMegabytes, LIMITS } from "../util/limits.ts";
import { expandHome, findCheckout, isFile, realPath, shortPath } from "../util/paths.ts";
import type { TextInput } from "../util/schema-values.ts";
import { suggestName } from "../util/suggest.ts";
import { joinSome } from "../util/text.ts";
import { findIgnoredSecrets, Withheld } from "./omissions.ts";
import type { Path, Report } from "./yaml.ts";

const NEVER_COPIED = new Set([".git", ".DS_Store", "__pycache__", DEFAULT_FOLDER, LOCK_FILE]);
export const isNeverCopied = (name: string): boolean => NEVER_COPIED.has(name);
/** Up to this many bytes stay in memory, as a batch reads each file to search it, to store it and for every run. */
const HELD_BYTES = 128 * 1024 * 1024;
const LIKE_A_PATH = /^(\.\.?\/\S+|\S+\.(md|txt))$/;

/** Where a method meets a mistake, it reports that at its place in the trial file, and returns null. */
export class Sources implements Inputs {
  readonly trees = new Map<string, Tree>();
  /** The folders that snapshots came from. Runs must neither read nor change them. */
  readonly folders = new Set<string>();
  /** The folder of each skill or plugin that was read from the working tree, by its hash. */
  readonly origins = new Map<string, string>();
  /** The hashes of the skills that an arm has as members of a collection, and does not name. */
  readonly siblings = new Set<string>();
  /** The real paths of the files and folders whose content the trial takes in. */
  readonly copied = new Set<string>();
  /** The real paths that the user named with flags, which need no grant. */
  readonly flagged: string[] = [];
  /** The paths that the trial's `sandbox` opens, which need no snapshot. */
  readonly opened: string[] = [];
  /** The folders that runs start from. */
  readonly workspaces: string[] = [];
  /** Setup commands, by the name of the workspace that each makes. Planning runs none, and uses `input` instead. */
  readonly setups = new Map<string, { input: string; command: string }>();
  /** The file and line of each mocked tool, for a mistake that shows only once its real server has been asked. */
  readonly mockPlaces = new Map<string, string>();
  /** Messages for the user that are not mistakes. */
  readonly notes: string[] = [];
  /** The trial file's folder. */
  readonly base: string;
  readonly withheld: Withheld;
  readonly report: Report;
  library: Library | "unreadable" | null = null;
  /** Maps each path that the trial names to where it is read. `--since` reads an earlier copy of the checkout. */
  relocate: (path: string) => string = (path) => path;
  readonly #otherBases: string[] = [];
  readonly #home: string;
  readonly #excluded = new Set<string>();
  #isWithholding = false;
  #onFailure: ((message: string) => void) | null = null;
  readonly #memory = { bytes: HELD_BYTES };
  readonly #scans = new Map<string, Tree>();

  constructor(base: string, home: string, report: Report, withheld: readonly string[] = []) {
    this.withheld = new Withheld(withheld);
    this.base = base;
    this.#home = home;
    this.report = report;
  }

  /** Leaves a path out of every snapshot. The trial file, for example, would tell the agent what is expected. */
  exclude(path: string): void {
    this.#excluded.add(realPath(path));
  }

  /** Withholds whatever `read` snapshots: runs can read neither its source nor a copy in another snapshot. */
  runWithheld<T>(read: () => T): T {
    this.#isWithholding = true;
    try {
      return read();
    } finally {
      this.#isWithholding = false;
    }
  }

  /** Whether a path must stay out of an agent's snapshot. The caller must also ask about each folder above it. */
  isExcluded(path: string): boolean {
    const real = realPath(path);
    return this.#isLeftOut(real, dirname(real));
  }

  /** Adds a note, unless it is there already. */
  note(message: string): void {
    if (!this.notes.includes(message)) this.notes.push(message);
  }

  /** Adds a folder in which to look for paths that are not found beside the trial file. */
  lookAlsoIn(folder: string): void {
    this.#otherBases.push(folder);
  }

  get(hash: string): Tree {
    const tree = this.trees.get(this.setups.get(hash)?.input ?? hash);
    if (!tree) throw new Error(`No snapshot ${hash} was taken.`);
    return tree;
  }

  resolve(given: string): string {
    const from = (base: string): string => this.relocate(resolve(base, expandHome(given, this.#home)));
    return [this.base, ...this.#otherBases].map(from).find((path) => existsSync(path)) ?? from(this.base);
  }

  /** Like `find`, and also records that the trial copies the path's content. */
  stat(given: string, at: Path): Stats | null {
    const stats = this.find(given, at);
    if (stats) this.copied.add(realPath(this.resolve(given)));
    return stats;
  }

  /** Returns the stats of a path, or reports that it does not exist. */
  find(given: string, at: Path): Stats | null {
    const path = this.resolve(given);
    if (existsSync(path)) return statSync(path);
    const siblings = this.#readOrReport(at, () => (existsSync(dirname(path)) ? readdirSync(dirname(path)) : [])) ?? [];
    const near = suggestName(basename(path), siblings, "names in that folder", 10);
    this.report(
      at,
      `${given} does not exist (looked for ${path}). ${near.startsWith("Did") ? near : "Check the path."}`,
    );
    return null;
  }

  readText(given: TextInput | undefined, at: Path): string | null {
    if (typeof given === "string" && LIKE_A_PATH.test(given) && isFile(this.resolve(given)))
      return this.fail(at, `"${given}" would be taken as the text itself. For the file, write { file: ${given} }.`);
    if (typeof given !== "object") return given ?? null;
    const stats = given.file ? this.stat(given.file, at) : null;
    if (!stats) return null;
    if (!stats.isFile() || stats.size > LIMITS.documentBytes) {
      return this.fail(at, `${given.file} must be a text file of up to ${formatMegabytes(LIMITS.documentBytes)}.`);
    }
    const bytes = this.#readOrReport(at, () => readFileSync(this.resolve(given.file)));
    if (!bytes) return null;
    const fault = findEncodingFault(bytes);
    if (fault) return this.fail(at, `${given.file}:${fault.line} ${fault.message}`);
    const text = decodeText(bytes).trimEnd();
    return text === "" ? this.fail(at, `${given.file} is empty.`) : text;
  }

  /** Scans a skill or plugin without its evals, which hold the answers. `former` is the folder's path at `ref`. */
  scanInstallable(given: string, ref: string | undefined, at: Path, former?: string): Tree | null {
    const folder = this.resolve(given);
    const stats = ref === undefined ? this.stat(given, at) : undefined;
    if (stats === null) return null;
    if (stats && !stats.isDirectory())
      return this.fail(at, `${given} is a file. Name the folder of a skill or plugin.`);
    const skip = (path: string): boolean => /^(skills\/[^/]+\/)?evals(\/|$)/.test(path);
    return this.#scanOnce(["installed", folder, ref], at, () => {
      if (ref === undefined) {
        const tree = this.#scanFromDisk(folder, skip);
        this.origins.set(tree.hash, realPath(folder));
        return tree;
      }
      this.folders.add(findCheckout(folder) ?? folder);
      const real = realPath(folder);
      this.copied.add(real);
      return scanRef(
        former ?? folder,
        ref,
        (path) => skip(path) || basename(path) === LOCK_FILE || this.#isLeftOut(join(real, path), real),
      );
    });
  }

  snapshotSkill(path: string, ref: string | undefined, at: Path, former?: string): Skill | null {
    const given = basename(path) === SKILL_FILE ? dirname(path) : path;
    const folder = this.resolve(given);
    // A folder with no SKILL.md is not scanned, since a wrong folder may be huge.
    const isWrong =
      ref === undefined &&
      statSync(folder, { throwIfNoEntry: false })?.isDirectory() &&
      !existsSync(join(folder, SKILL_FILE));
    const tree = isWrong ? buildTree([]) : this.scanInstallable(given, ref, at, former);
    if (!tree) return null;
    const file = findTreeFile(tree, SKILL_FILE);
    if (!file) {
      const where = ref === undefined ? given : `${given} at ${ref}`;
      return this.fail(at, `${where} has no ${SKILL_FILE} (in capitals). Name the folder that holds it.`);
    }
    if (file.size > LIMITS.documentBytes) {
      return this.fail(
        at,
        `its ${SKILL_FILE} is larger than ${formatMegabytes(LIMITS.documentBytes)}, which is the limit.`,
      );
    }
    // A bad encoding is only noted, because the trial measures what the host makes of the skill.
    const fault = findEncodingFault(file.read());
    if (fault) this.note(`${join(given, SKILL_FILE)}:${fault.line} ${fault.message}`);
    return { name: findSkillName(parseSkillFile(decodeText(file.read())), basename(folder)), input: this.keep(tree) };
  }

  /** Snapshots one skill of a collection. If that fails it is only noted, so that the others can still be tried. */
  snapshotSibling(path: string, ref: string | undefined, at: Path): Skill | null {
    this.#onFailure = (message) => this.note(`${path} is left out: ${message}`);
    try {
      return this.snapshotSkill(path, ref, at);
    } finally {
      this.#onFailure = null;
    }
  }

  scanWorkspace(given: string, at: Path): Tree | null {
    const stats = this.stat(given, at);
    if (!stats) return null;
    if (!stats.isDirectory()) return this.fail(at, `${given} is a file. A workspace is a folder.`);
    return this.#scanOnce(["folder", this.resolve(given)], at, () => this.#scanFromDisk(this.resolve(given)));
  }

  /** Scans a file or a folder, and puts it at `target`. With none, the file or the folder's contents go at the root. */
  scanEntries(given: string, target: string | null, at: Path): readonly TreeEntry[] {
    const source = this.resolve(given);
    const stats = this.stat(given, at);
    if (stats && this.#isWithholding) {
      this.withheld.add(realPath(source));
      // A sandbox hides folders, not single files.
      if (stats.isFile()) this.folders.add(dirname(realPath(source)));
    }
    if (stats?.isFile()) return this.#readOrReport(at, () => [scanFile(source, target ?? basename(source))]) ?? [];
    const tree =
      stats &&
      this.#scanOnce([this.#isWithholding ? "withheld" : "folder", source], at, () => this.#scanFromDisk(source));
    return (tree?.entries ?? []).map((entry) => (target ? { ...entry, path: `${target}/${entry.path}` } : entry));
  }

  keep(tree: Tree): string {
    this.trees.set(tree.hash, tree);
    return tree.hash;
  }

  fail(at: Path, message: string): null {
    if (this.#onFailure) this.#onFailure(message);
    else this.report(at, message);
    return null;
  }

  #scanFromDisk(folder: string, skip: (path: string) => boolean = () => false): Tree {
    const real = realPath(folder);
    this.folders.add(real);
    const checkout = findCheckout(real);
    const project = checkout && checkout !== realPath(this.#home) ? checkout : realPath(this.base);
    const tree = scanFolder(real, {
      project: project === realPath(this.#home) ? undefined : project,
      memory: this.#memory,
      skip: (path, source, isFolder) =>
        skip(path) ||
        isNeverCopied(basename(path)) ||
        this.#isLeftOut(source, real) ||
        (isFolder && isResultsFolder(source)),
    });
    const secrets = findIgnoredSecrets(tree, real);
    if (secrets.length === 0) return tree;
    const next =
      'If a run needs such a file, name it by itself under "files", or pass its values with an arm\'s "env".';
    this.note(
      `Left out of ${shortPath(real)}, since git ignores them and they may hold secrets: ${joinSome(secrets)}. ${next}`,
    );
    return patchTree(tree, { deleted: secrets, written: [] });
  }

  #isLeftOut(source: string, root: string): boolean {
    return this.#excluded.has(source) || (!this.#isWithholding && this.withheld.shouldOmit(source, root));
  }

  #scanOnce(key: unknown[], at: Path, scan: () => Tree): Tree | null {
    const tree = this.#scans.get(JSON.stringify(key)) ?? this.#readOrReport(at, scan);
    if (tree) this.#scans.set(JSON.stringify(key), tree);
    return tree;
  }

  #readOrReport<T>(at: Path, read: () => T): T | null {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof GitError) && !errorCode(error)) throw error;
      return this.fail(at, `cannot be read: ${errorMessage(error)}.`);
    }
  }
}

/** Whether a folder is an earlier trial's --out. Copying that would change the snapshot, and so every run's id. */
function isResultsFolder(path: string): boolean {
  return existsSync(join(path, MANIFEST)) && existsSync(join(path, "inputs"));
}
