// What a plugin's folder says of itself.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { everyHosts } from "../../check/static/known-hosts.ts";
import { type Fields, fields, parseJson, text } from "../../model/json.ts";
import { distinct } from "../../model/lists.ts";
import { decodeText } from "../../model/text.ts";
import { isFile } from "../sources.ts";
import { isSkill, nameOf, pathsIn } from "./locate.ts";

/** Null if the folder has none. */
export function manifestOf(folder: string): Fields | null {
  const path = everyHosts((traits) => traits.plugins?.manifests)
    .map((one) => join(folder, one))
    .find(isFile);
  return path ? fields(parseJson(decodeText(readFileSync(path)))) : null;
}

/** The skills that a plugin brings, or a plain skill's folder does, each with the plugin's name. */
export function skillsOf(folder: string): { name: string; plugin: string }[] {
  const manifest = manifestOf(folder);
  const roots = ["skills", ...[manifest?.skills].flat().map(text).filter(Boolean)].map((root) => join(folder, root));
  const found = isPlainSkill(folder) ? [folder] : roots.flatMap((root) => [root, ...pathsIn(root)]).filter(isSkill);
  return distinct(found.map(nameOf)).map((name) => ({ name, plugin: text(manifest?.name) || basename(folder) }));
}

/** A folder that is installed as a skill, and not as a plugin. */
export function isPlainSkill(folder: string): boolean {
  return isSkill(folder) && !manifestOf(folder)?.skills;
}
