import { existsSync, readdirSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import { errorCode, errorMessage } from "../model/errors.ts";
import { LIMITS, megabytes } from "../model/limits.ts";
import { checkoutOf, expandHome, realPath } from "../model/paths.ts";
import { decodeText } from "../model/text.ts";
import type { Skill } from "../model/trial.ts";
import { DEFAULT_FOLDER } from "../results/read.ts";
import { parseSkillFile, SKILL_FILE, skillName } from "../skill/skill-file.ts";
import { scanFile, scanFolder } from "../snapshot/folder.ts";
import { GitError, scanRef } from "../snapshot/git.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { type Entry, fileAt, fileEntry, type Tree, treeOf } from "../snapshot/tree.ts";
import type { Report } from "./conform.ts";
import { suggestion } from "./nearest.ts";
import { type FilesInput, itemsOf } from "./schema.ts";
import type { Path } from "./yaml.ts";

const NEVER_COPIED = new Set([".git", ".DS_Store", "__pycache__", DEFAULT_FOLDER]);

/** Snapshots what a trial file names. A mistake is reported at its place in the file, and gives null. */
export class Sources implements Inputs {
  readonly trees = new Map<string, Tree>();
  /** The folders that snapshots came from. Runs must neither read nor change them. */
  readonly folders = new Set<string>();
  readonly #base: string;
  readonly #home: string;
  readonly #excluded: ReadonlySet<string>;
  readonly #report: Report;
  readonly #scans = new Map<string, Tree>();

  /** `excluded` are left out of every snapshot: the trial file tells the agent what is expected of it. */
  constructor(base: string, home: string, excluded: readonly string[], report: Report) {
    this.#base = base;
    this.#home = home;
    this.#excluded = new Set(excluded.map(realPath));
    this.#report = report;
  }

  get(hash: string): Tree {
    const tree = this.trees.get(hash);
    if (!tree) throw new Error(`No snapshot ${hash} was taken.`);
    return tree;
  }

  resolve(given: string): string {
    return resolve(this.#base, expandHome(given, this.#home));
  }

  /** What is at a path that must exist. */
  stat(given: string, at: Path): Stats | null {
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

  skill(given: string, ref: string | undefined, at: Path): Skill | null {
    if (ref === undefined && !this.stat(given, at)) return null;
    const folder = basename(given) === SKILL_FILE ? dirname(this.resolve(given)) : this.resolve(given);
    if (ref === undefined && !statSync(folder).isDirectory()) {
      return this.#fail(at, `${given} is a file. A skill is a folder with a ${SKILL_FILE} in it.`);
    }
    // Its evals hold the answers.
    const skip = (path: string): boolean => path.split("/")[0] === "evals";
    const tree = this.#scan(["skill", folder, ref], at, () => {
      if (ref === undefined) return existsSync(join(folder, SKILL_FILE)) ? this.#folder(folder, skip) : treeOf([]);
      this.folders.add(checkoutOf(folder) ?? folder);
      return scanRef(folder, ref, (path) => skip(path) || this.#excluded.has(join(realPath(folder), path)));
    });
    if (!tree) return null;
    const file = fileAt(tree, SKILL_FILE);
    if (!file) {
      const where = ref === undefined ? given : `${given} at ${ref}`;
      return this.#fail(at, `${where} has no ${SKILL_FILE} (in capitals). Name the folder that holds it.`);
    }
    if (file.size > LIMITS.documentBytes) {
      return this.#fail(at, `its ${SKILL_FILE} is larger than ${megabytes(LIMITS.documentBytes)}, which is the limit.`);
    }
    return { name: skillName(parseSkillFile(decodeText(file.read())), basename(folder)), input: this.keep(tree) };
  }

  workspace(given: string, at: Path): string | null {
    const stats = this.stat(given, at);
    if (!stats) return null;
    if (!stats.isDirectory()) return this.#fail(at, `${given} is a file. A workspace is a folder.`);
    const tree = this.#scan(["folder", this.resolve(given)], at, () => this.#folder(this.resolve(given)));
    return tree && this.keep(tree);
  }

  overlay(files: FilesInput, at: Path): string {
    const entries =
      typeof files === "string" || Array.isArray(files)
        ? itemsOf(files, at).flatMap(([given, place]) => (given ? this.#copied(given, null, place) : []))
        : Object.entries(files).flatMap(([path, content]) => this.#placed(path, content, [...at, path]));
    return this.keep(treeOf(entries));
  }

  keep(tree: Tree): string {
    this.trees.set(tree.hash, tree);
    return tree.hash;
  }

  #placed(given: string, content: string | { file: string }, at: Path): readonly Entry[] {
    const path = posix.normalize(given).replace(/\/$/, "");
    if (posix.isAbsolute(path) || path === "." || path.split("/").some((part) => part === ".." || part === ".git")) {
      return this.#fail(at, `"${given}" must be a path inside the workspace, and outside its .git.`) ?? [];
    }
    if (typeof content === "string") return [fileEntry(path, Buffer.from(content))];
    return content.file ? this.#copied(content.file, path, at) : [];
  }

  /** With no `target`, a folder's contents go to the workspace's root, and so does a file. */
  #copied(given: string, target: string | null, at: Path): readonly Entry[] {
    const source = this.resolve(given);
    const stats = this.stat(given, at);
    if (stats?.isFile()) return this.#reading(at, () => [scanFile(source, target ?? basename(source))]) ?? [];
    const tree = stats && this.#scan(["folder", source], at, () => this.#folder(source));
    return (tree?.entries ?? []).map((entry) => (target ? { ...entry, path: `${target}/${entry.path}` } : entry));
  }

  #folder(folder: string, skip: (path: string) => boolean = () => false): Tree {
    const real = realPath(folder);
    this.folders.add(real);
    const checkout = checkoutOf(real);
    const project = checkout && checkout !== realPath(this.#home) ? checkout : realPath(this.#base);
    return scanFolder(real, {
      project: project === realPath(this.#home) ? undefined : project,
      skip: (path, source) =>
        skip(path) || NEVER_COPIED.has(basename(path)) || this.#excluded.has(source) || isResults(source),
    });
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
