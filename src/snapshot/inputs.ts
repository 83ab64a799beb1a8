// Stores the snapshots that runs are given, each once. Runs read these copies, so later edits cannot reach them.
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, renameSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writeAtomically } from "../util/atomic-write.ts";
import { BlockedError } from "../util/errors.ts";
import { loadEntries, scanFolder, toLazyEntry } from "./folder.ts";
import { buildTree, removeFolder, type Tree, type TreeEntry, writeTree } from "./tree.ts";

const ARCHIVE = ".tar";

/** Gives snapshots by their hash. */
export interface Inputs {
  get(hash: string): Tree;
}

export class InputStore implements Inputs {
  readonly #folder: string;
  readonly #trees = new Map<string, Tree>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  /**
   * A `setup`'s result is stored with a `name` to find it by, since its hash cannot be known before the command runs.
   */
  put(tree: Tree, name?: string): void {
    if (!this.#scan(tree.hash)) this.#trees.set(tree.hash, { hash: tree.hash, entries: this.#write(tree) });
    if (name) writeAtomically(this.#getPointerPath(name), `${tree.hash}\n`);
  }

  /** Finds a snapshot by its hash or name. Returns null if it was never stored, or has changed since. */
  find(name: string): Tree | null {
    const isKnown = this.#trees.has(name) || !existsSync(this.#getPointerPath(name));
    const hash = isKnown ? name : readFileSync(this.#getPointerPath(name), "utf8").trim();
    return this.#trees.get(hash) ?? (/^\w+$/.test(hash) ? this.#scan(hash) : null);
  }

  get(hash: string): Tree {
    const tree = this.find(hash);
    if (tree) return tree;
    const folder = join(this.#folder, hash);
    const stored = existsSync(folder + ARCHIVE) ? folder + ARCHIVE : folder;
    throw new BlockedError(`${stored} has changed or gone since it was stored. Run the trial again to mend it.`);
  }

  #getPointerPath(name: string): string {
    return join(this.#folder, `${name}.setup`);
  }

  /** Writes the tree, and returns entries that read from the stored copy. */
  #write(tree: Tree): TreeEntry[] {
    const folder = join(this.#folder, tree.hash);
    // The partial copy always has one name, so that the next try removes what a killed process left.
    const partial = `${folder}.partial`;
    for (const path of [partial, folder, folder + ARCHIVE]) removeFolder(path);
    writeTree(tree, partial);
    renameSync(partial, folder);
    return tree.entries.map((one) =>
      one.kind === "file" && !one.held ? toLazyEntry(join(folder, one.path), one) : one,
    );
  }

  #scan(hash: string): Tree | null {
    const folder = join(this.#folder, hash);
    const tree = existsSync(folder + ARCHIVE)
      ? readArchive(folder + ARCHIVE)
      : existsSync(folder) && scanFolder(folder);
    if (!tree || tree.hash !== hash) return null;
    this.#trees.set(hash, tree);
    return tree;
  }
}

/** Format 1 allows a snapshot to be stored as one tar file. This reads it into memory. Null if it is damaged. */
function readArchive(file: string): Tree | null {
  const folder = mkdtempSync(join(tmpdir(), "skilltrial-input-"));
  try {
    const { error, status } = spawnSync("tar", ["-xf", file, "--no-same-owner", "-C", folder]);
    if (error) throw new BlockedError(`${file} cannot be opened without tar. Install it and run again.`);
    return status === 0 ? buildTree(loadEntries(scanFolder(folder))) : null;
  } finally {
    removeFolder(folder);
  }
}
