import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { BlockedError } from "../model/errors.ts";
import { scanFolder } from "./folder.ts";
import { removeFolder, type Tree, writeTree } from "./tree.ts";

/** Snapshots by hash. */
export interface Inputs {
  get(hash: string): Tree;
}

/** A folder of snapshots, each stored once. Runs read these, so later edits to the sources cannot reach them. */
export class InputStore implements Inputs {
  readonly #folder: string;
  readonly #trees = new Map<string, Tree>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  put(tree: Tree): void {
    const folder = join(this.#folder, tree.hash);
    if (this.#scan(tree.hash)) return;
    const partial = `${folder}.partial`;
    removeFolder(partial);
    writeTree(tree, partial);
    removeFolder(folder);
    renameSync(partial, folder);
  }

  get(hash: string): Tree {
    const tree = this.#trees.get(hash) ?? this.#scan(hash);
    if (tree) return tree;
    throw new BlockedError(
      `${join(this.#folder, hash)} has changed or gone since it was stored. Run the trial again to mend it.`,
    );
  }

  #scan(hash: string): Tree | null {
    if (!existsSync(join(this.#folder, hash))) return null;
    const tree = scanFolder(join(this.#folder, hash));
    if (tree.hash !== hash) return null;
    this.#trees.set(hash, tree);
    return tree;
  }
}
