// Finds an agent's edits on disk, in its workspace and in any worktree of that repository, and sets its preparation apart.
import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { BRANCH_PREFIX, type Prepared } from "../model/job.ts";
import { type Difference, type StoredDifference, WorkspaceDiffer } from "../snapshot/differ.ts";
import { statOf } from "../snapshot/folder.ts";
import { byProducts, REPOSITORY, readIgnoreRules } from "../snapshot/ignored.ts";
import { classifyDifference, findPrepared } from "../snapshot/preparation.ts";
import { fileAt, parentsOf, type Tree, treeOf } from "../snapshot/tree.ts";
import { findDirectWrites, isWrittenDirectly } from "../trace/edits.ts";
import type { Trace } from "../trace/trace.ts";
import { decodeText } from "../util/encoding.ts";
import { isWithin } from "../util/paths.ts";
import type { RunDirs } from "./run-dirs.ts";
import { findEditedBranches, findWorktrees } from "./worktrees.ts";

/** The workspace, or one of its worktrees. Paths are relative to `root`, so a file has one path in all of them. */
interface Checkout {
  root: string;
  start: Tree;
  witness: WorkspaceDiffer;
  /** Also sees folders, modes and by-products. */
  whole(): WorkspaceDiffer;
}

export interface FinalChange {
  edits: StoredDifference[];
  /** All that differs, by-products and preparation included. Null if it was not asked for. */
  all: StoredDifference[] | null;
}

const MOST_PREPARED = 200;

/** By the tree that a workspace began as: what its first commit holds, and so what a new worktree begins as. */
const committedTrees = new WeakMap<Tree, Tree>();

export class EditFinder {
  /** Every worktree that has been found inside the workspace, by its path there. */
  readonly innerWorktrees = new Set<string>();
  readonly #dirs: RunDirs;
  readonly #all: Tree;
  readonly #stamp: string;
  readonly #hostFiles: readonly string[];
  readonly #main: Checkout;

  /** `all` is what the workspace began as, with its .git. `stamp` is a file that was made after the workspace. */
  constructor(dirs: RunDirs, all: Tree, stamp: string, hostFiles: readonly string[] = []) {
    this.#dirs = dirs;
    this.#all = all;
    this.#stamp = stamp;
    this.#hostFiles = hostFiles;
    const { real, start } = dirs;
    const whole = new WorkspaceDiffer(real.workspace, all, stamp, hostFiles, true);
    const witness = new WorkspaceDiffer(real.workspace, start, stamp, hostFiles);
    this.#main = { root: real.workspace, start, witness, whole: () => whole };
  }

  /** While the agent waits: the first few edits. Only the trace can tell whether what is `prepared` is an edit too. */
  findSoFar(most: number): { changed: string[]; prepared: Prepared[] } {
    const checkouts = this.#checkouts();
    const prepared: Prepared[] = [];
    const changed = checkouts.flatMap((checkout) => {
      const { root, start, witness } = checkout;
      const setAside = (difference: Difference, isFolder: boolean): boolean => {
        if (isAnotherCheckout(checkout, difference.path, checkouts)) return true;
        const kind = classifyDifference(difference, isFolder, root, start);
        if (kind && prepared.length < MOST_PREPARED) prepared.push({ path: difference.path, kind });
        return kind !== null || (!isFolder && this.#wasConvertedByGit(checkout, difference));
      };
      return witness.compare(most, setAside).map(({ path }) => path);
    });
    return { changed: changed.length > 0 ? [...new Set(changed)].slice(0, most) : this.findBranchEdits(), prepared };
  }

  /** Commits that changed files on a branch which is checked out nowhere, as after `git worktree remove`. */
  findBranchEdits(): string[] {
    return findEditedBranches(this.#dirs.real.workspace, this.#all).map((name) => `${BRANCH_PREFIX}${name}`);
  }

  /** After the host has ended. The workspace's own edit of a file wins over a worktree's, and of those the newest. */
  findFinal(trace: Trace, wantsAll: boolean): FinalChange {
    const checkouts = this.#checkouts();
    const writes = findDirectWrites(trace);
    const found = checkouts.map((checkout) => {
      const { root, start, witness } = checkout;
      const isElsewhere = ({ path }: Difference): boolean => isAnotherCheckout(checkout, path, checkouts);
      const all = wantsAll ? checkout.whole().compare(Number.POSITIVE_INFINITY, isElsewhere) : null;
      const differences = all ? witness.among(all) : witness.compare(Number.POSITIVE_INFINITY, isElsewhere);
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
      // What was installed or built in a worktree goes with its edits, since a hidden test may need it.
      const kept = checkout === this.#main ? rest : rest.filter((one) => edits.length > 0 && isToolOutput(one, start));
      return { edits: edits.map(locate), all: kept };
    });
    const changedAt = ({ root = "", path }: StoredDifference): number => statOf(join(root, path))?.mtimeMs ?? 0;
    const [own = [], ...others] = found.map((one) => one.edits);
    const edits = [...others.flat().sort((a, b) => changedAt(a) - changedAt(b)), ...own];
    return { edits: lastOfEachPath(edits), all: wantsAll ? lastOfEachPath(found.flatMap(({ all }) => all)) : null };
  }

  #checkouts(): Checkout[] {
    const worktrees = findWorktrees(this.#dirs).map((root): Checkout => {
      if (isWithin(root, this.#main.root)) this.innerWorktrees.add(relative(this.#main.root, root));
      const start = committedPart(this.#dirs.start);
      const witness = new WorkspaceDiffer(root, start, this.#stamp, this.#hostFiles);
      return {
        root,
        start,
        witness,
        whole: () => new WorkspaceDiffer(root, start, this.#stamp, this.#hostFiles, true),
      };
    });
    return [this.#main, ...worktrees];
  }

  /** A .gitattributes file can have git check a worktree out with other line ends than the workspace has. */
  #wasConvertedByGit(checkout: Checkout, { path, change }: Difference): boolean {
    const { root, start } = checkout;
    if (checkout === this.#main || change !== "modified" || !fileAt(start, ".gitattributes")) return false;
    const [before, now] = [fileAt(start, path), statOf(join(root, path))];
    if (!before || !now?.isFile() || now.size === before.size || now.size > 2 * before.size) return false;
    return decodeText(readFileSync(join(root, path))) === decodeText(before.read());
  }
}

function isAnotherCheckout({ root }: Checkout, path: string, checkouts: readonly Checkout[]): boolean {
  return checkouts.length > 1 && checkouts.some((other) => other.root === `${root}/${path}`);
}

function isToolOutput({ path, change, preparedIn }: StoredDifference, start: Tree): boolean {
  if (change === "deleted" || isWithin(path, REPOSITORY)) return false;
  const isByProduct = byProducts(start);
  return preparedIn !== undefined || parentsOf(path).some((parent) => isByProduct(parent, true));
}

function lastOfEachPath(differences: readonly StoredDifference[]): StoredDifference[] {
  return [...new Map(differences.map((one) => [one.path, one])).values()];
}

function committedPart(start: Tree): Tree {
  const isIgnored = readIgnoreRules(start);
  const tree =
    committedTrees.get(start) ??
    treeOf(start.entries.filter(({ kind, path }) => kind !== "folder" && !isIgnored(path, false)));
  committedTrees.set(start, tree);
  return tree;
}
