// A workspace with its git repository, made once and then copied for every run that begins with it.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "../snapshot/by-products.ts";
import { scanFolder } from "../snapshot/folder.ts";
import { initRepository } from "../snapshot/repository.ts";
import { type Tree, treeOf, under, writeTree } from "../snapshot/tree.ts";
import type { Scratch } from "./scratch.ts";

export class Template {
  /** The workspace's files, without the repository. */
  readonly start: Tree;
  /** The .git folder alone. */
  readonly repository: Tree;
  /** Both together. */
  readonly whole: Tree;
  readonly #scratch: Scratch;
  readonly #folder: string;

  constructor(start: Tree, scratch: Scratch) {
    this.#scratch = scratch;
    this.#folder = scratch.newFolder("template");
    writeTree(start, this.#folder);
    initRepository(this.#folder);
    this.start = start;
    this.repository = treeOf(under(REPOSITORY, scanFolder(join(this.#folder, REPOSITORY))));
    this.whole = treeOf([...start.entries, ...this.repository.entries]);
  }

  async copyTo(workspace: string): Promise<void> {
    mkdirSync(workspace);
    await this.#scratch.chore("cp", ["-a", `${this.#folder}/.`, workspace]);
  }
}
