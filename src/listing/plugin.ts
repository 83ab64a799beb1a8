// The rules for plugins and marketplaces: a valid manifest, and skills that lie where a host looks for them.
import { basename, dirname, join, relative, resolve } from "node:path";
import type { KnownHost } from "../hosts/known-hosts.ts";
import type { PluginTraits } from "../hosts/listing-rules.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import { type Fields, list, text } from "../util/json.ts";
import { isWithin } from "../util/paths.ts";
import { tryRealPath, tryStat } from "./disk.ts";
import { markUnlisted, type RuleFault } from "./findings.ts";
import {
  findManifest,
  findManifestLine,
  listOfferedPlugins,
  listSkillPaths,
  makeFileReader,
  type PluginManifest,
  type ReadFile,
  readMarketplaces,
} from "./marketplace.ts";
import type { ExaminedSkill, FoundPlugin, PluginInstall } from "./model.ts";
import { findDepthFault } from "./placement.ts";

/** How a host installs a plugin. Returns null if it cannot, so that its users install the skills as plain ones. */
function planInstall(plugin: FoundPlugin, { traits: { plugins } }: KnownHost): PluginInstall | null {
  if (!plugins) return null;
  // A skill in a folder of skills may carry a manifest, for the hosts that take a single skill as a plugin.
  const isSkill = basename(dirname(plugin.folder)) === "skills" && tryStat(join(plugin.folder, SKILL_FILE));
  const offer = findOffer(plugin, plugins.marketplaces);
  if (isSkill && !plugins.rootSkill && !offer) return null;
  const manifest = findManifest(makeFileReader(plugin.folder), listManifests(plugins, offer !== null));
  if (manifest) return { isOffered: offer !== null, file: join(plugin.folder, manifest.path) };
  const isDescribed = Object.keys(offer?.entry ?? {}).some((key) => !["name", "source", "policy"].includes(key));
  if (offer && (isDescribed || !plugins.needsDescribedEntry)) {
    const isLost = plugins.ignoresEntryPaths && listSkillPaths(offer.entry).some((path) => !isInSkills(path));
    return isLost ? null : { isOffered: true, file: offer.file };
  }
  // Without its entry, a folder that several plugins share is not this plugin.
  if (plugins.needsManifest || listEntryPaths(plugin).length > 0) return null;
  return { isOffered: false, file: plugin.folder };
}

const isInSkills = (path: string): boolean => /^(\.\/)?skills(\/[^/]*\/?)?$/.test(path);

function listManifests({ manifests, offeredManifests = [] }: PluginTraits, isOffered: boolean): string[] {
  return isOffered ? [...manifests, ...offeredManifests] : manifests;
}

/** The plugin's entry in the first of these marketplace manifests that exists, which is the one that a host reads. */
function findOffer(
  { name, folder, marketplace }: FoundPlugin,
  paths: string[],
): { entry: Fields; file: string } | null {
  const manifest = marketplace && findManifest(makeFileReader(marketplace.folder), paths);
  if (!marketplace || !manifest) return null;
  const offer = listOfferedPlugins(manifest, marketplace.folder, name).find((one) => one.folder === folder);
  return offer ? { entry: offer.entry, file: join(marketplace.folder, manifest.path) } : null;
}

/** Why a host refuses a whole plugin. Files are relative to the plugin. */
export function findManifestFaults({ manifests, refuses }: PluginTraits, read: ReadFile): RuleFault[] {
  const manifest = findManifest(read, manifests);
  if (!manifest) return [];
  const { fields, path: file } = manifest;
  if (!fields) return [{ rule: "plugin-manifest", ...describeInvalidJson(manifest), file }];
  const faults: RuleFault[] = [];
  if (!text(fields.name))
    faults.push({
      rule: "plugin-manifest",
      message: "The manifest has no name, so the plugin is not loaded.",
      file,
      fix: 'Add "name".',
    });
  if (refuses.includes("author-text") && typeof fields.author === "string")
    faults.push({
      rule: "plugin-author",
      message: "The manifest gives author as a string. The install reports success, but the plugin is never loaded.",
      file,
      line: findManifestLine(manifest, "author"),
      fix: `Write "author": { "name": ${JSON.stringify(fields.author)} }.`,
    });
  for (const path of refuses.includes("undotted-path") ? listSkillPaths(fields) : [])
    if (!path.startsWith("./") && path !== ".")
      faults.push({
        rule: "plugin-skills-path",
        message: `The skills path "${path}" does not start with ./, so the install fails.`,
        file,
        line: findManifestLine(manifest, "skills"),
        fix: `Write "./${path.replace(/^[./]*\//, "")}", for a folder inside the plugin.`,
      });
  const agents = refuses.includes("agents-folder") ? [fields.agents, ...list(fields.agents)] : [];
  const folder = agents.find((path) => typeof path === "string" && !path.endsWith(".md"));
  if (folder !== undefined)
    faults.push({
      rule: "plugin-agents-path",
      message: `The agents path "${text(folder)}" is not a Markdown file, so the install fails.`,
      file,
      line: findManifestLine(manifest, "agents"),
      fix: 'List each agent\'s file, such as "./agents/NAME.md". Or remove "agents", since agents/ is read by default.',
    });
  return faults;
}

export function lintPlugin(skills: readonly ExaminedSkill[], plugin: FoundPlugin, host: KnownHost): void {
  const install = planInstall(plugin, host);
  for (const skill of skills) skill.installs[host.name] = install;
  if (!host.traits.plugins || !install) return;
  const plugins = { ...host.traits.plugins, manifests: listManifests(host.traits.plugins, install.isOffered) };
  const read = makeFileReader(plugin.folder);
  const faults = findManifestFaults(plugins, read).map((one) => ({
    ...one,
    file: join(plugin.folder, one.file ?? ""),
  }));
  const declared = [...listSkillPaths(findManifest(read, plugins.manifests)?.fields), ...listEntryPaths(plugin)];
  const roots = ["skills", ...declared].map((path) => resolve(plugin.folder, path));
  for (const skill of skills) {
    const misplaced = findLayoutFault(skill, plugin.folder, roots, host);
    for (const fault of misplaced ? [...faults, misplaced] : faults) markUnlisted(skill, fault, [host.name]);
  }
}

function listEntryPaths({ name, marketplace }: FoundPlugin): string[] {
  if (!marketplace) return [];
  const offers = readMarketplaces(marketplace.folder).flatMap((manifest) =>
    listOfferedPlugins(manifest, marketplace.folder, name),
  );
  return offers.flatMap(({ entry }) => listSkillPaths(entry));
}

function findLayoutFault(
  { path, name }: ExaminedSkill,
  folder: string,
  roots: string[],
  { traits }: KnownHost,
): RuleFault | null {
  const holding = roots.filter((root) => isWithin(path, root));
  if (holding.length === 0 && path === folder) {
    const message = `The ${SKILL_FILE} is at the plugin's root, and only skills/ is searched.`;
    return traits.plugins?.rootSkill ? null : { rule: "plugin-layout", message, fix: `Move it to skills/${name}/.` };
  }
  if (holding.length === 0) {
    const where = relative(folder, dirname(path));
    const message = `Skills lie in ${where ? `${where}/` : "the plugin's own folder"}, but only skills/ and the manifest's skills paths are searched.`;
    const fix = `Move them to skills/, or add "skills": "./${where}" to the manifest.`;
    return { rule: "plugin-layout", message, fix, file: dirname(path) };
  }
  if (!traits.plugins?.followsLinks && !isWithin(tryRealPath(path), tryRealPath(folder))) {
    const message =
      "The skill is reached through a symbolic link that leaves the plugin, and the install does not copy it.";
    const fix = "Put the skill itself in the plugin, or make the repository's root the plugin.";
    return { rule: "plugin-link", message, fix };
  }
  const faults = holding.map((root) => findDepthFault(traits, root, path));
  return faults.includes(null) ? null : (faults[0] ?? null);
}

/** Explains a marketplace's manifest, which `discoverSkills` returns in place of the skills that it cannot find. */
export function describeMarketplaceFault({ file, path }: ExaminedSkill, root: string): RuleFault {
  const manifest = readMarketplaces(root).find((found) => join(root, found.path) === file);
  if (!manifest?.fields) return { rule: "marketplace-manifest", ...describeInvalidJson(manifest) };
  const source = listOfferedPlugins(manifest, root).find(({ folder }) => folder === path)?.source ?? "";
  return {
    rule: "marketplace-manifest",
    message: `The source "${source}" is not a folder of the marketplace, so the plugin cannot be installed.`,
    line: findManifestLine(manifest, source),
    fix: "Give the plugin's folder, counted from the marketplace's root and starting with ./.",
  };
}

function describeInvalidJson(manifest: PluginManifest | undefined): Omit<RuleFault, "rule"> {
  const source = manifest?.source ?? "";
  let position = 0;
  try {
    JSON.parse(source);
  } catch (error) {
    position = Number(/position (\d+)/.exec(String(error))?.[1] ?? 0);
  }
  return {
    message: "The manifest is not a valid JSON object, so nothing is loaded from it.",
    line: source.slice(0, position).split("\n").length,
    fix: "Correct the JSON. It allows no comments and no trailing commas.",
  };
}
