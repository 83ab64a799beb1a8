// Tells the changes that an agent's preparation makes, such as installing packages or running tests, from its edits.

import { posix } from "node:path";
import type { PreparedPath } from "../model/job.ts";
import { listEntries } from "../util/paths.ts";
import type { Difference } from "./differ.ts";
import { readIgnoreRules } from "./ignored.ts";
import { findTreeEntry, listParents, type Tree } from "./tree.ts";

/** Files that a package manager writes as it installs. The manifest beside them, such as package.json, is not one. */
const LOCK_FILES = new Set([
  ...["package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb", "deno.lock"],
  ...[".pnp.cjs", ".pnp.js", ".pnp.loader.mjs", "install-state.gz"],
  ...["uv.lock", "poetry.lock", "Pipfile.lock", "pdm.lock", "pixi.lock", ".pdm-python"],
  ...["Cargo.lock", "go.sum", "go.work.sum", "Gemfile.lock", "composer.lock", "mix.lock", "pubspec.lock"],
  ...["Podfile.lock", "Package.resolved", "packages.lock.json", "gradle.lockfile", "flake.lock", ".terraform.lock.hcl"],
]);

/** Folders that only a package manager makes. */
const PACKAGE_FOLDER =
  /(^|\/)(bower_components|\.pnpm-store|\.yarn|\.yarn\/(cache|unplugged)|\.husky\/_|\.bundle|vendor\/bundle|\.dart_tool|\.terraform|\.pixi|\.eggs|__pypackages__)$/;

/**
 * Folders of any name that a package manager has filled, known by an entry in them: a Python or conda environment,
 * Cargo's target, pip's build, Composer's or Go's vendor, and CocoaPods' Pods.
 */
const PACKAGE_MARKER = /^(pyvenv\.cfg|conda-meta|CACHEDIR\.TAG|bdist\..+|Manifest\.lock)$/;
const VENDOR_MARKER = /^(autoload\.php|modules\.txt)$/;

export const isLockFile = (path: string): boolean => LOCK_FILES.has(posix.basename(path));

/**
 * Says what kind of preparation a difference may be, in a folder at `root` that began as `start`. Returns null if it is
 * an edit, whoever made it. The ignore rules are those of the start, so an agent cannot hide an edit by adding one.
 */
export function classifyDifference(
  { path, change }: Difference,
  isFolder: boolean,
  root: string,
  start: Tree,
): PreparedPath["kind"] | null {
  const isIgnored = readIgnoreRules(start);
  if (change === "added" && isIgnored(path, isFolder)) return "left-behind";
  if (isFolder) return change === "added" && holdsPackages(root, path) ? "left-behind" : null;
  if (isLockFile(path)) return change === "deleted" ? null : "regenerated";
  const parents = listParents(path);
  if (change === "added" && parents.some((parent) => PACKAGE_FOLDER.test(parent))) return "regenerated";
  // A single ignored file, such as .env, is someone's settings. A whole ignored folder is a tool's output.
  return parents.some((parent) => isIgnored(parent, true)) ? "regenerated" : null;
}

/** As `classifyDifference`, for a file that may lie in a new folder which is preparation as a whole. */
export function findPrepared(difference: Difference, root: string, start: Tree): PreparedPath | null {
  for (const path of listParents(difference.path).filter((parent) => !findTreeEntry(start, parent))) {
    const kind = classifyDifference({ path, change: "added" }, true, root, start);
    if (kind) return { path, kind };
  }
  const kind = classifyDifference(difference, false, root, start);
  return kind && { path: difference.path, kind };
}

function holdsPackages(root: string, folder: string): boolean {
  if (PACKAGE_FOLDER.test(folder)) return true;
  const marker = posix.basename(folder) === "vendor" ? VENDOR_MARKER : PACKAGE_MARKER;
  return listEntries(`${root}/${folder}`).some(({ name }) => marker.test(name));
}
