// Finds an agent's edits on disk, in its workspace and in any git worktree of it. Changes that only prepare for the
// work, such as installed packages, are kept apart.

import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { BRANCH_PREFIX, type PreparedPath } from "../model/job.ts";
import { type Difference, type StoredDifference, WorkspaceDiffer } from "../snapshot/differ.ts";
import { tryLstat } from "../snapshot/folder.ts";
import { matchByProducts, REPOSITORY, readIgnoreRules } from "../snapshot/ignored.ts";
import { classifyDifference, findPrepared } from "../snapshot/preparation.ts";
import { buildTree, findTreeFile, listParents, type Tree } from "../snapshot/tree.ts";
import { findDirectWrites, isWrittenDirectly } from "../trace/edits.ts";
import type { Trace } from "../trace/trace.ts";
import { decodeText } from "../util/encoding.ts";
import { cachedFor, keepLastBy } from "../util/lists.ts";
import { isWithin } from "../util/paths.ts";
import type { RunDirs } from "./run-dirs.ts";
import { findEditedBranches, findWorktrees } from "./worktrees.ts";

/** The workspace, or one of its worktrees. Paths are relative to `root`, so a file has one path in all of them. */
interface Checkout {
  root: string;
  start: Tree;
  differ: WorkspaceDiffer;
  /** Gives a differ that also sees folders, modes and by-products. */
  whole(): WorkspaceDiffer;
}

export interface FinalChange {
  edits: StoredDifference[];
  /** Every difference, by-products and preparation included. Null if they were not asked for. */
  all: StoredDifference[] | null;
}

const MOST_PREPARED_PATHS = 200;

/** Caches, for each starting tree, the files of its first commit. A new worktree begins with those. */
const committedTrees = new WeakMap<Tree, Tree>();

export class EditFinder {
  /** Every worktree that has been found inside the workspace, by its path there. */
  readonly innerWorktrees = new Set<string>();
  readonly #dirs: RunDirs;
  readonly #startWithGit: Tree;
  readonly #buildDiffer: (root: string, start: Tree, seesAll?: boolean) => WorkspaceDiffer;
  readonly #main: Checkout;

  /** `startWithGit` is the starting tree with its .git folder. `stamp` is a file that was made after the workspace. */
  constructor(dirs: RunDirs, startWithGit: Tree, stamp: string, hostFiles: readonly string[] = []) {
    this.#dirs = dirs;
    this.#startWithGit = startWithGit;
    this.#buildDiffer = (root, start, seesAll) => new WorkspaceDiffer(root, start, stamp, hostFiles, seesAll);
    const [root, start] = [dirs.real.workspace, dirs.start];
    const whole = this.#buildDiffer(root, startWithGit, true);
    this.#main = { root, start, differ: this.#buildDiffer(root, start), whole: () => whole };
  }

  /** Finds the first few edits while the agent waits. Only the trace can tell if a `prepared` path is an edit too. */
  findSoFar(most: number): { changed: string[]; prepared: PreparedPath[] } {
    const checkouts = this.#listCheckouts();
    const prepared: PreparedPath[] = [];
    const changed = checkouts.flatMap((checkout) => {
      const { root, start, differ } = checkout;
      const setAside = (difference: Difference, isFolder: boolean): boolean => {
        if (isAnotherCheckout(checkout, difference.path, checkouts)) return true;
        const kind = classifyDifference(difference, isFolder, root, start);
        if (kind && prepared.length < MOST_PREPARED_PATHS) prepared.push({ path: difference.path, kind });
        return kind !== null || (!isFolder && this.#wasConvertedByGit(checkout, difference));
      };
      return differ.compare(most, setAside).map(({ path }) => path);
    });
    return { changed: changed.length > 0 ? [...new Set(changed)].slice(0, most) : this.findBranchEdits(), prepared };
  }

  /** Finds edits that exist only on a branch which is not checked out, as after `git worktree remove`. */
  findBranchEdits(): string[] {
    return findEditedBranches(this.#dirs.real.workspace, this.#startWithGit).map((name) => `${BRANCH_PREFIX}${name}`);
  }

  /** Finds every edit once the host has ended. For a file, the workspace's edit wins, then the newest worktree's. */
  findFinal(trace: Trace, wantsAll: boolean): FinalChange {
    const checkouts = this.#listCheckouts();
    const writes = findDirectWrites(trace);
    const found = checkouts.map((checkout) => {
      const { root, start, differ } = checkout;
      const isElsewhere = ({ path }: Difference): boolean => isAnotherCheckout(checkout, path, checkouts);
      const all = wantsAll ? checkout.whole().compare(Number.POSITIVE_INFINITY, isElsewhere) : null;
      const differences = all ? differ.pickFrom(all) : differ.compare(Number.POSITIVE_INFINITY, isElsewhere);
      const preparedIn = new Map<string, string>();
      const edits = differences.filter((difference) => {
        const prepared = findPrepared(difference, root, start);
        if (!prepared || isWrittenDirectly({ ...prepared, path: difference.path }, writes))
          return !this.#wasConvertedByGit(checkout, difference);
        preparedIn.set(difference.path, prepared.path);
        return false;
      });
      const locate = (one: Difference): StoredDifference => ({ ...one, root, preparedIn: preparedIn.get(one.path) });
      const rest = (all ?? []).map(locate);
      // What was installed or built in a worktree is kept with its edits, since a hidden test may need it.
      const kept =
        checkout === this.#main ? rest : rest.filter((one) => edits.length > 0 && isInstalledOrBuilt(one, start));
      return { edits: edits.map(locate), all: kept };
    });
    const changedAt = ({ root = "", path }: StoredDifference): number => tryLstat(join(root, path))?.mtimeMs ?? 0;
    const [own = [], ...others] = found.map((one) => one.edits);
    const edits = [...others.flat().sort((a, b) => changedAt(a) - changedAt(b)), ...own];
    return { edits: keepLastByPath(edits), all: wantsAll ? keepLastByPath(found.flatMap(({ all }) => all)) : null };
  }

  #listCheckouts(): Checkout[] {
    const worktrees = findWorktrees(this.#dirs).map((root): Checkout => {
      if (isWithin(root, this.#main.root)) this.innerWorktrees.add(relative(this.#main.root, root));
      const start = findCommittedTree(this.#dirs.start);
      return { root, start, differ: this.#buildDiffer(root, start), whole: () => this.#buildDiffer(root, start, true) };
    });
    return [this.#main, ...worktrees];
  }

  /** A .gitattributes file can make git check out a worktree with other line endings than the workspace has. */
  #wasConvertedByGit(checkout: Checkout, { path, change }: Difference): boolean {
    const { root, start } = checkout;
    if (checkout === this.#main || change !== "modified" || !findTreeFile(start, ".gitattributes")) return false;
    const [before, now] = [findTreeFile(start, path), tryLstat(join(root, path))];
    if (!before || !now?.isFile() || now.size === before.size || now.size > 2 * before.size) return false;
    return decodeText(readFileSync(join(root, path))) === decodeText(before.read());
  }
}

function isAnotherCheckout({ root }: Checkout, path: string, checkouts: readonly Checkout[]): boolean {
  return checkouts.length > 1 && checkouts.some((other) => other.root === `${root}/${path}`);
}

function isInstalledOrBuilt({ path, change, preparedIn }: StoredDifference, start: Tree): boolean {
  if (change === "deleted" || isWithin(path, REPOSITORY)) return false;
  const isByProduct = matchByProducts(start);
  return preparedIn !== undefined || listParents(path).some((parent) => isByProduct(parent, true));
}

function keepLastByPath(differences: readonly StoredDifference[]): StoredDifference[] {
  return keepLastBy(differences, ({ path }) => path);
}

function findCommittedTree(start: Tree): Tree {
  const isIgnored = readIgnoreRules(start);
  return cachedFor(committedTrees, start, () =>
    buildTree(start.entries.filter(({ kind, path }) => kind !== "folder" && !isIgnored(path, false))),
  );
}
