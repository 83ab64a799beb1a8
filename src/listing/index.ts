// The entry point of the static rules, which predict what each host lists of a skill without starting any host.
import { basename, join } from "node:path";
import type { User } from "../hosts/host.ts";
import { type KnownHost, listHostNames, listKnownHosts } from "../hosts/known-hosts.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import { findCheckout } from "../util/paths.ts";
import { predictListing } from "./collisions.ts";
import { readFileStart } from "./disk.ts";
import { lintFiles } from "./files.ts";
import { buildFinding, markUnlisted } from "./findings.ts";
import { makeFileReader, type ReadFile } from "./marketplace.ts";
import { type Collection, compareSeverity, type ExaminedSkill, type Finding, type FoundSkill } from "./model.ts";
import { lintInPlace } from "./placement.ts";
import { describeMarketplaceFault, findManifestFaults, lintPlugin } from "./plugin.ts";
import { lintReferences } from "./references.ts";
import { describeUnreadable, lintBytes, lintFileName, makeUnexamined } from "./skill.ts";
import { lintPluginVersion, lintTakenNames } from "./versions.ts";

export { RULES } from "./rules.ts";

/** Applies every rule to a collection, for every registered host. */
export function examineCollection(collection: Collection, user: User): ExaminedSkill[] {
  const { plugin } = collection;
  const hosts = listKnownHosts();
  const listHolders = ({ owner }: FoundSkill): KnownHost[] =>
    hosts.filter(({ name }) => owner?.hosts.includes(name) ?? true);
  const skills = collection.skills.map((found) => examineOne(found, collection, listHolders(found)));
  const withoutManifests = skills.filter((skill) => !isManifest(skill));
  if (plugin) for (const host of hosts) lintPlugin(withoutManifests, plugin, host);
  else if (!collection.installed) lintInPlace(withoutManifests, collection.root, hosts);
  for (const host of hosts) {
    const held = withoutManifests.filter(({ owner }) => owner?.hosts.includes(host.name) ?? true);
    predictListing(held, host, collection, user);
    if (plugin) lintPluginVersion(withoutManifests, plugin, host, user);
  }
  lintTakenNames(withoutManifests, collection, user);
  for (const skill of skills) {
    for (const { name } of hosts) skill.predictions[name] ??= null;
    skill.findings.sort((a, b) => compareSeverity(a, b) || a.line - b.line);
  }
  return skills;
}

/** What is wrong with a SKILL.md on one host, the worst first. `folder` is its folder's path, or just the name. */
export function explainSkill({ folder, bytes }: { folder: string; bytes: Buffer }, host: string): Finding[] {
  const skill = makeUnexamined({ path: folder, file: join(folder, SKILL_FILE), places: [] });
  const hosts = listKnownHosts().filter(({ name }) => name === host);
  lintBytes(skill, bytes, basename(folder), hosts, () => null);
  return skill.findings.filter((found) => found.hosts.includes(host)).sort(compareSeverity);
}

/** Why one host does not load a plugin. Files are relative to the plugin. */
export function explainPlugin(read: ReadFile, host: string): Finding[] {
  const plugins = listKnownHosts().find(({ name }) => name === host)?.traits.plugins;
  return plugins ? findManifestFaults(plugins, read).map((fault) => buildFinding(fault, "", [host], true)) : [];
}

function isManifest({ file }: FoundSkill): boolean {
  return file.endsWith(".json");
}

function examineOne(found: FoundSkill, collection: Collection, hosts: readonly KnownHost[]): ExaminedSkill {
  const skill = makeUnexamined(found);
  const { plugin } = collection;
  if (plugin?.marketplace && isManifest(found)) {
    const readers = listHostNames(listKnownHosts(), ({ plugins }) =>
      plugins?.marketplaces.some((path) => found.file.endsWith(path)),
    );
    skill.name = plugin.name;
    markUnlisted(skill, describeMarketplaceFault(skill, plugin.marketplace.folder), readers);
    return skill;
  }
  const bytes = readFileStart(found.file);
  if (!bytes) {
    markUnlisted(skill, describeUnreadable(found), listHostNames(hosts));
    return skill;
  }
  // A clone or a plugin may lie in a folder of any name, so that name is not compared with the skill's.
  const anyName =
    found.path === plugin?.folder ||
    (found.path === collection.root && (collection.skills.length > 1 || findCheckout(found.path) === found.path));
  const lone = found.path === found.file;
  lintBytes(skill, bytes, anyName || lone ? null : basename(found.path), hosts, makeFileReader(found.path));
  lintFileName(skill, hosts);
  if (!lone) lintReferences(skill, lintFiles(skill, collection, hosts), collection);
  return skill;
}
