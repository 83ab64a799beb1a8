// Says which paths of a workspace are by-products, such as caches and build output, and which are ignored by git.

import { readFileSync } from "node:fs";
import { posix } from "node:path";
import ignore, { type Ignore } from "ignore";
import picomatch from "picomatch";
import { decodeText } from "../util/encoding.ts";
import { cachedFor } from "../util/lists.ts";
import { isFile } from "../util/paths.ts";
import { listParents, readTreeText, type Tree } from "./tree.ts";

export const REPOSITORY = ".git";

/** Caches, which tools leave behind when they are merely run, and make again when they are gone. */
const CACHES = new Set([
  ".DS_Store",
  ".cache",
  ".coverage",
  ".eslintcache",
  ".gradle",
  ".hypothesis",
  ".mypy_cache",
  ".nox",
  ".nyc_output",
  ".parcel-cache",
  ".pytest_cache",
  ".ruff_cache",
  ".tox",
  ".turbo",
  "__pycache__",
]);
const CACHE_ENDINGS = /\.(pyc|pyo|tsbuildinfo)$/;

/** These are not edits either, but unlike caches they are stored, since a later command may need them. */
const INSTALLED = new Set([REPOSITORY, ".next", ".venv", "node_modules"]);

/** These may be someone's work, so they are by-products only where the workspace's own .gitignore says so. */
const BUILD_OUTPUT = new Set(["bin", "build", "coverage", "dist", "htmlcov", "obj", "out", "target", "tmp", "venv"]);
const BUILD_ENDINGS = new Set(["*.class", "*.log", "*.o"]);

/** A line of a .gitignore that ignores build output, or a line that begins with `!`. */
interface Rule {
  /** The .gitignore's folder, with its slash. */
  base: string;
  ignores: boolean;
  foldersOnly: boolean;
  matches(path: string): boolean;
}

const rulesByTree = new WeakMap<Tree, Rule[]>();

/**
 * Returns a function that says whether a file or folder, with all that it holds, is a by-product in a workspace that
 * began as `tree`. The rules are those of the start, so the agent cannot hide an edit by ignoring it. Other ignored
 * files, such as `.env`, are edits.
 */
export function matchByProducts(tree: Tree): (path: string, isFolder: boolean) => boolean {
  const rules = cachedFor(rulesByTree, tree, () =>
    listIgnoreFiles(tree)
      .sort((a, b) => a.length - b.length)
      .flatMap((path) => readBuildRules(tree, path))
      .concat(listVenvRules(tree)),
  );
  return (path, isFolder) => {
    if (isToolOutput(path.slice(path.lastIndexOf("/") + 1))) return true;
    const applies = ({ base, foldersOnly, matches }: Rule): boolean =>
      (isFolder || !foldersOnly) && path.startsWith(base) && matches(path.slice(base.length));
    return rules.findLast(applies)?.ignores ?? false;
  };
}

export const isCache = (name: string): boolean => CACHES.has(name) || CACHE_ENDINGS.test(name);

export const isToolOutput = (name: string): boolean =>
  isCache(name) || INSTALLED.has(name) || name.endsWith(".egg-info");

function listIgnoreFiles({ entries }: Tree): string[] {
  const files = entries.filter(({ path }) => posix.basename(path) === ".gitignore");
  return files.map(({ path }) => path).filter((path) => !path.split("/").some(isToolOutput));
}

/** A virtual environment at the top of the workspace is a by-product, whatever it is called. */
function listVenvRules({ entries }: Tree): Rule[] {
  return entries.flatMap(({ path }): Rule | [] => {
    const name = /^([^/]+)\/pyvenv\.cfg$/.exec(path)?.[1];
    return name ? { base: "", ignores: true, foldersOnly: true, matches: (one) => one === name } : [];
  });
}

function readBuildRules(tree: Tree, file: string): Rule[] {
  const base = file.slice(0, -".gitignore".length);
  const lines = (readTreeText(tree, file) ?? "").split("\n");
  return lines.flatMap((line): Rule[] => {
    const ignores = !line.startsWith("!");
    const pattern = line.slice(ignores ? 0 : 1).trim();
    const glob = pattern.replace(/\/$/, "").replace(/\/\*\*$/, "/*");
    const name = posix.basename(glob.replace(/\/\*$/, ""));
    if (name === "" || line.startsWith("#") || glob.length > 1000) return [];
    if (ignores && !BUILD_OUTPUT.has(name) && !BUILD_ENDINGS.has(name)) return [];
    // As in git, a slash ties a pattern to its folder: `/build` says nothing about `src/build`.
    const placed = glob.includes("/") ? glob.replace(/^\//, "") : `**/${glob}`;
    const matches = picomatch(placed, { dot: true, nobrace: true, noext: true, nonegate: true });
    return [{ base, ignores, foldersOnly: pattern.endsWith("/"), matches }];
  });
}

/** Says whether git would ignore the file or folder at `path`, either itself or because of a folder above it. */
type IsIgnored = (path: string, isFolder: boolean) => boolean;

const matchers = new WeakMap<Tree, IsIgnored>();

export function readIgnoreRules(tree: Tree): IsIgnored {
  return cachedFor(matchers, tree, () => compileIgnoreRules(tree));
}

function compileIgnoreRules(tree: Tree): IsIgnored {
  const rulesByFolder = new Map<string, Ignore>();
  for (const path of listIgnoreFiles(tree))
    rulesByFolder.set(path.slice(0, -".gitignore".length), parseRules(readTreeText(tree, path) ?? ""));
  // As in git, the nearest file that has a rule for the path decides.
  const matches: IsIgnored = (path, isFolder) => {
    for (const folder of ["", ...listParents(path).map((parent) => `${parent}/`)].reverse()) {
      const result = rulesByFolder.get(folder)?.test(path.slice(folder.length) + (isFolder ? "/" : ""));
      if (result?.ignored || result?.unignored) return result.ignored;
    }
    return false;
  };
  return (path, isFolder) =>
    rulesByFolder.size > 0 && (listParents(path).some((parent) => matches(parent, true)) || matches(path, isFolder));
}

/** Says whether a .gitignore above `folder` ignores a file in it. This serves where git cannot be asked. */
export function readIgnoreRulesAbove(folder: string): (path: string) => boolean {
  const above = listParents(folder.slice(1)).flatMap((parent) => {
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
