import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { REPOSITORY } from "../snapshot/by-products.ts";
import { scanFolder } from "../snapshot/folder.ts";
import { bulkOf, importRepository, initRepository } from "../snapshot/repository.ts";
import { type Entry, type Tree, treeOf, under, writeEntry, writeTree } from "../snapshot/tree.ts";
import type { Scratch } from "./scratch.ts";

/** How long a hook of another run may have to wait while files are written. */
const SLICE_MS = 3;

/**
 * A workspace with its repository, made once for all the runs that begin with it. Most of a large one is not on disk
 * here: writing a small file is cheaper than copying it, and this copy would have to be made and removed as well.
 */
export class Template {
  /** Without the repository. */
  readonly start: Tree;
  readonly #scratch: Scratch;
  readonly #folder: string;
  /** What the folder lacks. */
  readonly #unwritten: readonly Entry[] = [];
  /** The repository has its commit. */
  readonly #committed: Promise<void> = Promise.resolve();
  #repository: Tree | undefined;
  #whole: Tree | undefined;

  constructor(start: Tree, scratch: Scratch) {
    this.start = start;
    this.#scratch = scratch;
    this.#folder = scratch.newFolder("template");
    const bulk = bulkOf(start);
    if (bulk.length === 0) {
      writeTree(start, this.#folder);
      initRepository(this.#folder);
      return;
    }
    const inBulk = new Set<Entry>(bulk);
    const isUnwritten = (entry: Entry): boolean => inBulk.has(entry) || entry.kind === "folder";
    this.#unwritten = start.entries.filter(isUnwritten);
    writeTree(treeOf(start.entries.filter((entry) => !isUnwritten(entry))), this.#folder);
    this.#committed = importRepository(this.#folder, bulk, (...command) => scratch.chore(...command));
    // A failure is for whoever waits for it.
    this.#committed.catch(() => {});
  }

  /** The .git folder. */
  async repository(): Promise<Tree> {
    await this.#committed;
    this.#repository ??= treeOf(under(REPOSITORY, scanFolder(join(this.#folder, REPOSITORY))));
    return this.#repository;
  }

  /** `start` with the repository. */
  async whole(): Promise<Tree> {
    const repository = await this.repository();
    this.#whole ??= treeOf([...this.start.entries, ...repository.entries]);
    return this.#whole;
  }

  /** The first copy's files are written while git still makes the commit. */
  async copyTo(workspace: string): Promise<void> {
    mkdirSync(workspace);
    let began = performance.now();
    for (const entry of this.#unwritten) {
      writeEntry(entry, workspace);
      if (performance.now() - began < SLICE_MS) continue;
      await nextTurn();
      this.#scratch.throwIfClosed();
      began = performance.now();
    }
    await this.#committed;
    await this.#scratch.chore("cp", ["-a", `${this.#folder}/.`, workspace]);
  }
}
