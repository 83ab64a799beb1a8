// The entry point of the static rules, which predict what each host lists of a skill without starting any host.
import { basename, join } from "node:path";
import type { User } from "../hosts/host.ts";
import { type KnownHost, knownHosts, namesOf } from "../hosts/known-hosts.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import { checkoutOf } from "../util/paths.ts";
import { judgeListing } from "./collisions.ts";
import { startOf } from "./disk.ts";
import { judgeFiles } from "./files.ts";
import { finding, lose } from "./findings.ts";
import { type Read, readerOf } from "./marketplace.ts";
import { type Collection, type Examined, type Finding, type FoundSkill, worstFirst } from "./model.ts";
import { judgeInPlace } from "./placement.ts";
import { canInstall, judgePlugin, manifestFaults, marketplaceFault } from "./plugin.ts";
import { judgeReferences } from "./references.ts";
import { judgeBytes, judgeFileName, unexamined, unreadable } from "./skill.ts";
import { judgeTakenNames, judgeVersion } from "./versions.ts";

export { RULES } from "./rules.ts";

/** Applies every rule to a collection, for every registered host. */
export function examine(collection: Collection, user: User): Examined[] {
  const { plugin } = collection;
  const known = knownHosts();
  const hosts = plugin ? known.filter((host) => canInstall(host, readerOf(plugin.folder))) : known;
  const skills = collection.skills.map((found) => examineOne(found, collection, hosts));
  const real = skills.filter((skill) => !isManifest(skill));
  if (plugin) for (const host of hosts) judgePlugin(real, plugin, host);
  else if (!collection.installed) judgeInPlace(real, collection.root, hosts);
  for (const host of hosts) {
    judgeListing(real, host, collection, user);
    if (plugin) judgeVersion(real, plugin, host, user);
  }
  judgeTakenNames(real, collection, user);
  for (const skill of skills) {
    for (const { name } of known) skill.predictions[name] ??= null;
    skill.findings.sort((a, b) => worstFirst(a, b) || a.line - b.line);
  }
  return skills;
}

/** What is wrong with a SKILL.md on one host, the worst first. `folder` is its folder's path, or just the name. */
export function explain({ folder, bytes }: { folder: string; bytes: Buffer }, host: string): Finding[] {
  const skill = unexamined({ path: folder, file: join(folder, SKILL_FILE), places: [] });
  const hosts = knownHosts().filter(({ name }) => name === host);
  judgeBytes(skill, bytes, basename(folder), hosts, () => null);
  return skill.findings.filter((found) => found.hosts.includes(host)).sort(worstFirst);
}

/** Why one host does not load a plugin. Files are relative to the plugin. */
export function explainPlugin(read: Read, host: string): Finding[] {
  const plugins = knownHosts().find(({ name }) => name === host)?.traits.plugins;
  return plugins ? manifestFaults(plugins, read).map((fault) => finding(fault, "", [host], true)) : [];
}

function isManifest({ file }: FoundSkill): boolean {
  return file.endsWith(".json");
}

function examineOne(found: FoundSkill, collection: Collection, hosts: readonly KnownHost[]): Examined {
  const skill = unexamined(found);
  const { plugin } = collection;
  if (plugin?.marketplace && isManifest(found)) {
    const readers = namesOf(knownHosts(), ({ plugins }) =>
      plugins?.marketplaces.some((path) => found.file.endsWith(path)),
    );
    skill.name = plugin.name;
    lose(skill, marketplaceFault(skill, plugin.marketplace.folder), readers);
    return skill;
  }
  const bytes = startOf(found.file);
  if (!bytes) {
    lose(skill, unreadable(found), namesOf(hosts));
    return skill;
  }
  // A clone or a plugin may lie in a folder of any name, so that name is not compared with the skill's.
  const anyName =
    found.path === plugin?.folder ||
    (found.path === collection.root && (collection.skills.length > 1 || checkoutOf(found.path) === found.path));
  const lone = found.path === found.file;
  judgeBytes(skill, bytes, anyName || lone ? null : basename(found.path), hosts, readerOf(found.path));
  judgeFileName(skill, hosts);
  if (!lone) judgeReferences(skill, judgeFiles(skill, collection, hosts), collection);
  return skill;
}
