// Snapshots of the skills and plugins being linted, laid out as an installer would leave them.
import { accessSync, constants, existsSync, lstatSync, statSync } from "node:fs";
import { basename, join, posix } from "node:path";
import { SCRIPTS_FOLDER } from "../../../attempt/layout.ts";
import { collectFromKnownHosts } from "../../../hosts/known-hosts.ts";
import { findManifest, readLocalSource } from "../../../listing/marketplace.ts";
import type { Collection, FoundPlugin, FoundSkill } from "../../../listing/model.ts";
import { SKILL_FILE } from "../../../skill/skill-file.ts";
import { scanFile, scanFolder } from "../../../snapshot/folder.ts";
import type { Inputs } from "../../../snapshot/inputs.ts";
import {
  buildTree,
  makeFileEntry,
  moveUnder,
  readTreeText,
  type Tree,
  type TreeEntry,
} from "../../../snapshot/tree.ts";
import { InputError } from "../../../util/errors.ts";
import { fields, hashJson } from "../../../util/json.ts";
import { LIMITS } from "../../../util/limits.ts";
import { findCheckout, isWithin, realPath } from "../../../util/paths.ts";

export const nameMarketplace = (folder: string): string => `local-${hashJson(folder).slice(0, 6)}`;

export class Copies implements Inputs {
  readonly #trees = new Map<string, Tree>();
  readonly #made = new Map<string, { input: string; linked: string[] }>();
  readonly #faults = new Map<string, string>();

  get(hash: string): Tree {
    return this.#trees.get(hash) ?? buildTree([]);
  }

  keep(tree: Tree): string {
    this.#trees.set(tree.hash, tree);
    return tree.hash;
  }

  /** Links stay links, since hosts treat them differently. `linked` has copies of targets outside the skill. */
  copySkill({ path, file }: FoundSkill, { root }: Collection): { input: string; linked: string[] } {
    return this.#once(path, () => {
      if (path === file) return { input: this.keep(buildTree([scanFile(file, basename(file))])), linked: [] };
      const project = realPath(findCheckout(root) ?? join(root, ".."));
      const linked: string[] = [];
      const entries = scanFolder(path, { skip: isUnneeded }).entries.map((entry): TreeEntry => {
        const source = join(path, entry.path);
        const target = entry.kind === "link" && existsSync(source) ? realPath(source) : null;
        if (!target || isWithin(target, realPath(path)) || isWithin(realPath(path), target)) return entry;
        if (source !== file && !isWithin(target, project)) return entry;
        const copy = statSync(target).isFile()
          ? [scanFile(target, "target")]
          : moveUnder("target", scanFolder(target, { skip: isUnneeded }));
        const hash = this.keep(buildTree(copy));
        linked.push(hash);
        // A skill's folder is three levels below the home.
        const home = "../".repeat(3 + entry.path.split("/").length - 1);
        return { kind: "link", path: entry.path, target: posix.join(home, SCRIPTS_FOLDER, hash, "target") };
      });
      return { input: this.keep(buildTree(entries)), linked };
    });
  }

  /** Copies the plugin's folder, or its whole marketplace, which is given a local name. */
  copyPlugin({ folder, marketplace }: FoundPlugin): string {
    const name = marketplace && nameMarketplace(marketplace.folder);
    const root = marketplace?.folder ?? folder;
    return this.#once(`plugin ${root}`, () => {
      const tree = scanFolder(root, { skip: isUnneeded });
      // Hosts reserve some marketplace names for their official addresses, and would refuse them in a local copy.
      const renamed = collectFromKnownHosts((traits) => traits.plugins?.marketplaces).flatMap((path) => {
        const manifest = marketplace && findManifest((file) => readTreeText(tree, file), [path])?.fields;
        if (!manifest) return [];
        const plugins = Array.isArray(manifest.plugins) ? manifest.plugins.map(pointAtCopy) : manifest.plugins;
        return [makeFileEntry(path, Buffer.from(JSON.stringify({ ...manifest, name, plugins })))];
      });
      return { input: this.keep(buildTree([...tree.entries, ...renamed])), linked: [] };
    }).input;
  }

  /** Why the skill, or the plugin that brings it, cannot be copied. Returns null if it can. */
  findFault(skill: FoundSkill, collection: Collection, plugin: FoundPlugin | null): string | null {
    const key = plugin ? `plugin ${plugin.marketplace?.folder ?? plugin.folder}` : skill.path;
    try {
      if (this.#faults.has(key)) return this.#faults.get(key) ?? null;
      if (plugin) this.copyPlugin(plugin);
      else this.copySkill(skill, collection);
      return null;
    } catch (error) {
      if (!(error instanceof InputError || (error instanceof Error && "syscall" in error))) throw error;
      this.#faults.set(key, error.message);
      return error.message;
    }
  }

  #once(key: string, make: () => { input: string; linked: string[] }): { input: string; linked: string[] } {
    const made = this.#made.get(key) ?? make();
    this.#made.set(key, made);
    return made;
  }
}

/** The copy is no git repository, so an entry that clones the marketplace's own is given the folder instead. */
function pointAtCopy(entry: unknown): unknown {
  const path = fields(fields(entry).source).url !== undefined && readLocalSource(fields(entry));
  return path ? { ...fields(entry), source: path } : entry;
}

/** Whether a path can be left out of a copy, because no listing depends on it. */
function isUnneeded(path: string, source: string): boolean {
  const stats = lstatSync(source);
  if (basename(path) === ".git" || stats.size > LIMITS.documentBytes) return true;
  if (stats.isSymbolicLink()) return false;
  try {
    accessSync(source, constants.R_OK);
  } catch {
    return true;
  }
  return stats.isFile() && /(^|\/)node_modules\//.test(path) && basename(path) !== SKILL_FILE;
}
