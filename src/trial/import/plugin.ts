// What a plugin's folder says of itself.

import { readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { everyHosts } from "../../hosts/known-hosts.ts";
import { allHosts } from "../../hosts/registry.ts";
import { decodeText } from "../../util/encoding.ts";
import { type Fields, fields, parseJson, text } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import { isFile } from "../../util/paths.ts";
import { listOf } from "../../util/schema-values.ts";
import type { ArmInput } from "../schema/arm.ts";
import { isSkill, nameOf, pathFrom, pathsIn } from "./locate.ts";

/** Null if the folder has none. */
export function manifestOf(folder: string): Fields | null {
  const path = everyHosts((traits) => traits.plugins?.manifests)
    .map((one) => join(folder, one))
    .find(isFile);
  return path ? fields(parseJson(decodeText(readFileSync(path)))) : null;
}

function skillFoldersOf(plugin: string): string[] {
  const named = ["skills", ...[manifestOf(plugin)?.skills].flat().map(text).filter(Boolean)];
  const roots = named.map((root) => resolve(plugin, root));
  return distinct(roots.flatMap((root) => [root, ...pathsIn(root)]).filter(isSkill));
}

/** The skills that a plugin brings, or a plain skill's folder does, each with the plugin's name. */
export function skillsOf(folder: string): { name: string; plugin: string }[] {
  const manifest = manifestOf(folder);
  const found = isPlainSkill(folder) ? [folder] : skillFoldersOf(folder);
  return distinct(found.map(nameOf)).map((name) => ({ name, plugin: text(manifest?.name) || basename(folder) }));
}

/** A folder that is installed as a skill, and not as a plugin. */
export function isPlainSkill(folder: string): boolean {
  return isSkill(folder) && !manifestOf(folder)?.skills;
}

/** Some hosts cannot install a plugin that was made for another. They get its skills alone, in an arm whose name says so. */
export function onEveryHost(name: string, arm: ArmInput, base: string): [string, ArmInput][] {
  const plugins = listOf(arm.plugins).map((one) => resolve(base, typeof one === "string" ? one : one.path));
  const reader = (plugin: string) => (path: string) =>
    isFile(join(plugin, path)) ? decodeText(readFileSync(join(plugin, path))) : null;
  const unable = allHosts().filter((host) =>
    plugins.some((plugin) => !host.can.plugins || host.refusePlugin?.(reader(plugin))),
  );
  const skills = plugins.flatMap(skillFoldersOf).map((folder) => pathFrom(base, folder));
  if (unable.length === 0 || skills.length === 0 || arm.only?.hosts) return [[name, arm]];
  const on = (isUnable: boolean): ArmInput["only"] => ({
    ...arm.only,
    hosts: allHosts().flatMap((host) => (unable.includes(host) === isUnable ? host.name : [])),
  });
  const { plugins: _, ...rest } = arm;
  return [
    [name, { ...arm, only: on(false) }],
    [`${name}-no-plugin`, { ...rest, skills: [...listOf(arm.skills), ...skills], only: on(true) }],
  ];
}
