// What a snapshot's own .gitignore files ignore.

import { readFileSync } from "node:fs";
import { posix } from "node:path";
import ignore, { type Ignore } from "ignore";
import { decodeText } from "../model/encoding.ts";
import { isFile } from "../model/paths.ts";
import { isToolsOwn } from "./by-products.ts";
import { parentsOf, type Tree, textAt } from "./tree.ts";

/** Says whether git would ignore the file or folder at `path`, either itself or because of a folder above it. */
export type IsIgnored = (path: string, isFolder: boolean) => boolean;

const matchers = new WeakMap<Tree, IsIgnored>();

export function readIgnoreRules(tree: Tree): IsIgnored {
  const known = matchers.get(tree);
  if (known) return known;
  const rulesByFolder = new Map<string, Ignore>();
  for (const { path } of tree.entries) {
    if (posix.basename(path) !== ".gitignore" || path.split("/").some(isToolsOwn)) continue;
    const rules = parseRules(textAt(tree, path) ?? "");
    rulesByFolder.set(path.slice(0, -".gitignore".length), rules);
  }
  // As in git, the nearest file that has a rule for the path decides.
  const matches: IsIgnored = (path, isFolder) => {
    for (const folder of ["", ...parentsOf(path).map((parent) => `${parent}/`)].reverse()) {
      const result = rulesByFolder.get(folder)?.test(path.slice(folder.length) + (isFolder ? "/" : ""));
      if (result?.ignored || result?.unignored) return result.ignored;
    }
    return false;
  };
  const isIgnored: IsIgnored = (path, isFolder) =>
    rulesByFolder.size > 0 && (parentsOf(path).some((parent) => matches(parent, true)) || matches(path, isFolder));
  matchers.set(tree, isIgnored);
  return isIgnored;
}

/** Says whether a file under `folder` is ignored by a .gitignore in a folder above it, for where there is no git to ask. */
export function readIgnoreRulesAbove(folder: string): (path: string) => boolean {
  const above = parentsOf(folder.slice(1)).flatMap((parent) => {
    const file = `/${parent}/.gitignore`;
    return isFile(file)
      ? { rules: parseRules(decodeText(readFileSync(file))), prefix: folder.slice(parent.length + 2) }
      : [];
  });
  return (path) => above.some(({ rules, prefix }) => rules.ignores(`${prefix}/${path}`));
}

function parseRules(source: string): Ignore {
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(source);
}
