// Reads a plugin's manifest and skills, for the importers.
import { readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { collectFromKnownHosts } from "../../hosts/known-hosts.ts";
import { allHosts } from "../../hosts/registry.ts";
import { decodeText } from "../../util/encoding.ts";
import { type Fields, fields, parseJson, text } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import { isFile } from "../../util/paths.ts";
import { toList } from "../../util/schema-values.ts";
import type { ArmInput } from "../schema/arm.ts";
import { isSkill, listFolderPaths, readDeclaredName, toRelativePath } from "./locate.ts";

export function readPluginManifest(folder: string): Fields | null {
  const path = collectFromKnownHosts((traits) => traits.plugins?.manifests)
    .map((one) => join(folder, one))
    .find(isFile);
  return path ? fields(parseJson(decodeText(readFileSync(path)))) : null;
}

function listPluginSkillFolders(plugin: string): string[] {
  const named = ["skills", ...[readPluginManifest(plugin)?.skills].flat().map(text).filter(Boolean)];
  const roots = named.map((root) => resolve(plugin, root));
  return distinct(roots.flatMap((root) => [root, ...listFolderPaths(root)]).filter(isSkill));
}

/** Lists the skills in a plugin or in a plain skill's folder, each with the plugin's name. */
export function listPluginSkills(folder: string): { name: string; plugin: string }[] {
  const manifest = readPluginManifest(folder);
  const found = isPlainSkill(folder) ? [folder] : listPluginSkillFolders(folder);
  return distinct(found.map(readDeclaredName)).map((name) => ({
    name,
    plugin: text(manifest?.name) || basename(folder),
  }));
}

/** Whether a folder is installed as a skill, and not as a plugin. */
export function isPlainSkill(folder: string): boolean {
  return isSkill(folder) && !readPluginManifest(folder)?.skills;
}

/** Some hosts cannot install another host's plugin. They get only its skills, in an arm named `NAME-no-plugin`. */
export function splitArmByHost(name: string, arm: ArmInput, base: string): [string, ArmInput][] {
  const plugins = toList(arm.plugins).map((one) => resolve(base, typeof one === "string" ? one : one.path));
  const makeReader = (plugin: string) => (path: string) =>
    isFile(join(plugin, path)) ? decodeText(readFileSync(join(plugin, path))) : null;
  const unable = allHosts().filter((host) =>
    plugins.some((plugin) => !host.can.plugins || host.refusePlugin?.(makeReader(plugin))),
  );
  const skills = plugins.flatMap(listPluginSkillFolders).map((folder) => toRelativePath(base, folder));
  if (unable.length === 0 || skills.length === 0 || arm.only?.hosts) return [[name, arm]];
  const limitHosts = (isUnable: boolean): ArmInput["only"] => ({
    ...arm.only,
    hosts: allHosts().flatMap((host) => (unable.includes(host) === isUnable ? host.name : [])),
  });
  const { plugins: _, ...rest } = arm;
  return [
    [name, { ...arm, only: limitHosts(false) }],
    [`${name}-no-plugin`, { ...rest, skills: [...toList(arm.skills), ...skills], only: limitHosts(true) }],
  ];
}
