// The rules about other copies of a skill: a host's cached copy of a plugin, and a skill of the same name in the home.
import { join, relative } from "node:path";
import type { User } from "../hosts/host.ts";
import { collectFromKnownHosts, findSkillRoots, type KnownHost } from "../hosts/known-hosts.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import { git } from "../snapshot/git.ts";
import { decodeText } from "../util/encoding.ts";
import { text } from "../util/json.ts";
import { findCheckout } from "../util/paths.ts";
import { readSmallFile, readSmallText, tryReadFolder, tryRealPath } from "./disk.ts";
import { parseDocument, readDescription } from "./document.ts";
import { addFinding, isListed } from "./findings.ts";
import { findManifest, findManifestLine, makeFileReader } from "./marketplace.ts";
import type { Collection, ExaminedSkill, FoundPlugin } from "./model.ts";

/** Some hosts keep their copy of a plugin until its version changes, so an edit alone reaches none of their users. */
export function lintPluginVersion(
  skills: readonly ExaminedSkill[],
  plugin: FoundPlugin,
  host: KnownHost,
  user: User,
): void {
  const { cache, manifests = [] } = host.traits.plugins ?? {};
  const manifest = findManifest(makeFileReader(plugin.folder), manifests);
  const version = text(manifest?.fields?.version);
  // If the manifest has no version, each commit counts as a new one.
  if (!cache || !manifest || !version || !plugin.marketplace) return;
  const copy = cache(user, { marketplace: plugin.marketplace.name, name: plugin.name, version });
  const changed = listChangedSinceVersion(plugin.folder, manifest.path);
  const [file, line] = [join(plugin.folder, manifest.path), findManifestLine(manifest, "version")];
  const fix = "Raise the version, or remove it so that each commit counts as one.";
  for (const skill of skills.filter(({ predictions }) => isListed(predictions[host.name]))) {
    const kept = readSmallFile(join(copy, relative(plugin.folder, skill.file)));
    const present = kept && readSmallFile(skill.file);
    const folder = relative(plugin.folder, skill.path);
    if (kept && present && decodeText(kept) !== decodeText(present)) {
      const message = `${skill.name} has changed but the version is still ${version}, so the model gets the old copy in ${copy}.`;
      skill.predictions[host.name] = { status: "shadowed", description: readDescription(parseDocument(kept)) };
      // No fresh install can confirm this, so it is not a finding about the listing.
      addFinding(skill, { rule: "plugin-version", file, line, message, fix }, [host.name]);
    } else if (
      changed.some((path) => (folder ? path.startsWith(`${folder}/`) : path === relative(skill.path, skill.file)))
    ) {
      const message = `Skills have changed since the version became ${version}, so whoever has installed it keeps the old copy.`;
      addFinding(skill, { rule: "plugin-version", file, line, message, fix, severity: "warning" }, [host.name]);
    }
  }
}

/** The plugin's files that have changed in commits after the one that last set its version. */
function listChangedSinceVersion(folder: string, manifest: string): string[] {
  if (!findCheckout(folder)) return [];
  const search = ["-1", "--format=%H", "--no-patch", '-G"version"', "--no-textconv"];
  const [commit] = readHistory(folder, "log", ...search, "--", manifest);
  if (!commit) return [];
  const version = (source: string | null): string => text(findManifest(() => source, [manifest])?.fields?.version);
  const committed = readHistory(folder, "cat-file", "blob", `HEAD:./${manifest}`).join("");
  if (version(committed) !== version(readSmallText(join(folder, manifest)))) return [];
  return readHistory(folder, "diff-tree", "-r", "-z", "--name-only", "--relative", commit.trim(), "HEAD");
}

/** Only commits are read, since comparing the work tree would run the filters that the repository names. */
function readHistory(folder: string, ...args: string[]): string[] {
  const settings = ["-c", "core.fsmonitor=false", "-c", "log.showSignature=false", "-c", "protocol.allow=never"];
  const env = { PATH: process.env.PATH, GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" };
  try {
    const output = git(folder, [...settings, ...args], { env, seconds: 10 });
    return output.toString().split("\0").filter(Boolean);
  } catch {
    // The other rules still apply where git is missing or cannot read the repository.
    return [];
  }
}

/** Installers overwrite a skill of the same name, and keep no copy of it. */
export function lintTakenNames(skills: readonly ExaminedSkill[], { plugin, installed }: Collection, user: User): void {
  if (plugin || installed) return;
  const roots = collectFromKnownHosts((traits) => findSkillRoots(traits, user).home).map((root) =>
    join(user.home, root),
  );
  const taken = new Map(
    roots.flatMap((root) => tryReadFolder(root).map(({ name }) => [name, join(root, name)] as const)),
  );
  for (const skill of skills) {
    const other = taken.get(skill.name);
    const bytes =
      other && tryRealPath(other) !== tryRealPath(skill.path) ? readSmallFile(join(other, SKILL_FILE)) : null;
    if (!bytes || readDescription(parseDocument(bytes)) === skill.description) continue;
    const message = `${other} has the same name and another description. Installing either one overwrites the other, with all its files.`;
    const fix = "Unless that is an older copy of this skill, rename one of them.";
    addFinding(skill, { rule: "name-taken", message, fix });
  }
}
