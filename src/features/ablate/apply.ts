// Writes the trimmed skill beside the results, and with `--apply` over the skill's own files.
import { existsSync, readdirSync, readFileSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { findTreeFile, listParents, listTreeFiles, removeFolder, type Tree, writeTree } from "../../snapshot/tree.ts";
import { getSkillFile } from "../../trial/altered.ts";
import { makePartialPath, rewriteAtomically } from "../../util/atomic-write.ts";
import { InputError } from "../../util/errors.ts";
import { isFile, isWithin, realPath, shortPath } from "../../util/paths.ts";

/** Puts a snapshot in the place of whatever `folder` held, and never leaves half of it there. */
export function saveSkill(tree: Tree, folder: string): void {
  const partial = makePartialPath(folder);
  writeTree(tree, partial);
  removeFolder(folder);
  renameSync(partial, folder);
}

export function changedSkillError(skill: string, folder: string): InputError {
  const message = `has changed since the ablation in ${shortPath(folder)} began, and was left as it is. Undo that change, or ablate it again with a new --out.`;
  return new InputError({ place: shortPath(skill), message });
}

/** Saves the whole skill as `backup`, and then cuts. Files that the snapshot never held, such as evals, are not touched. */
export function applyTrimmed(
  whole: Tree,
  trimmed: Tree,
  paths: { source: string; backup: string; folder: string },
): void {
  const { source, backup, folder } = paths;
  const files = listTreeFiles(whole);
  if (!files.every(({ path, read }) => isFile(join(source, path)) && readFileSync(join(source, path)).equals(read())))
    throw changedSkillError(source, folder);
  const cut = files.filter(({ path }) => !findTreeFile(trimmed, path)).map(({ path }) => path);
  const shared = cut.find((path) => !isWithin(realPath(dirname(join(source, path))), source));
  if (shared) {
    const message =
      "lies behind a link, where other skills may use it, so nothing was written. Trim the skill by hand.";
    throw new InputError({ place: shortPath(join(source, shared)), message });
  }
  saveSkill(whole, backup);
  const main = getSkillFile(trimmed);
  rewriteAtomically(realPath(join(source, main.path)), main.read());
  for (const path of cut) {
    rmSync(join(source, path));
    for (const parent of listParents(path)
      .map((one) => join(source, one))
      .reverse())
      if (existsSync(parent) && realPath(parent) === parent && readdirSync(parent).length === 0) rmdirSync(parent);
  }
}
