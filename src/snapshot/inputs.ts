import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BlockedError } from "../model/errors.ts";
import { scanFolder, storedAt } from "./folder.ts";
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

  /** What a `setup` makes is known by the `name` of its recipe, since its hash cannot be told beforehand. */
  put(tree: Tree, name?: string): void {
    const folder = join(this.#folder, tree.hash);
    if (!this.#scan(tree.hash)) {
      const partial = `${folder}.partial`;
      removeFolder(partial);
      writeTree(tree, partial);
      removeFolder(folder);
      renameSync(partial, folder);
      const entries = tree.entries.map((one) => (one.kind === "file" ? storedAt(join(folder, one.path), one) : one));
      this.#trees.set(tree.hash, { hash: tree.hash, entries });
    }
    if (name) writeFileSync(this.#pointer(name), `${tree.hash}\n`);
  }

  /** Null if it was never stored, or has changed since. */
  find(name: string): Tree | null {
    const isKnown = this.#trees.has(name) || !existsSync(this.#pointer(name));
    const hash = isKnown ? name : readFileSync(this.#pointer(name), "utf8").trim();
    return this.#trees.get(hash) ?? (/^\w+$/.test(hash) ? this.#scan(hash) : null);
  }

  get(hash: string): Tree {
    const tree = this.find(hash);
    if (tree) return tree;
    throw new BlockedError(
      `${join(this.#folder, hash)} has changed or gone since it was stored. Run the trial again to mend it.`,
    );
  }

  #pointer(name: string): string {
    return join(this.#folder, `${name}.setup`);
  }

  #scan(hash: string): Tree | null {
    if (!existsSync(join(this.#folder, hash))) return null;
    const tree = scanFolder(join(this.#folder, hash));
    if (tree.hash !== hash) return null;
    this.#trees.set(hash, tree);
    return tree;
  }
}
