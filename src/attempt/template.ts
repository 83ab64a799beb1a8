// Writes a starting workspace, and the installs of its `setup`, to disk once, so that each run only has to copy them.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { scanFolder } from "../snapshot/folder.ts";
import { initRepository } from "../snapshot/git.ts";
import { REPOSITORY } from "../snapshot/ignored.ts";
import { buildTree, moveUnder, type Tree, writeTree } from "../snapshot/tree.ts";
import type { Scratch } from "./scratch.ts";

/** A workspace with its git repository, made once and then copied for every run that begins with it. */
export interface Template {
  /** The workspace's files, without the repository. */
  start: Tree;
  /** The .git folder alone. */
  repository: Tree;
  /** The files and the .git folder together. */
  whole: Tree;
  copyTo(workspace: string): Promise<void>;
}

export interface SetupInstalls {
  tree: Tree;
  copyTo(home: string): Promise<unknown>;
}

export function makeSetupInstalls(tree: Tree, scratch: Scratch): SetupInstalls | null {
  if (tree.entries.length === 0) return null;
  const folder = scratch.newFolder("installs");
  writeTree(tree, folder);
  return { tree, copyTo: (home) => scratch.exec("cp", ["-a", `${folder}/.`, home]) };
}

export function makeTemplate(start: Tree, scratch: Scratch): Template {
  const folder = scratch.newFolder("template");
  writeTree(start, folder);
  initRepository(folder);
  const repository = buildTree(moveUnder(REPOSITORY, scanFolder(join(folder, REPOSITORY))));
  const copyTo = async (workspace: string): Promise<void> => {
    mkdirSync(workspace);
    await scratch.exec("cp", ["-a", `${folder}/.`, workspace]);
  };
  return { start, repository, whole: buildTree([...start.entries, ...repository.entries]), copyTo };
}
