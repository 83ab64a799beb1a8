import { posix } from "node:path";
import { everyHosts } from "../check/static/known-hosts.ts";
import { decodeText } from "../model/encoding.ts";
import { fields, parseJson, text } from "../model/json.ts";
import type { ArmSkill, Install, Plugin } from "../model/trial.ts";
import { parseSkillFile, SKILL_FILE, skillName } from "../skill/skill-file.ts";
import { filesOf, subtree, type Tree, textAt } from "../snapshot/tree.ts";
import type { Sources } from "./sources.ts";

/** A plugin, and the skills that it brings: those in its `skills/`, and in the folders that its manifest names. */
export function pluginOf(
  tree: Tree,
  folder: string,
  install: Install,
  sources: Sources,
): { plugin: Plugin; skills: ArmSkill[] } {
  const manifest = fields(
    parseJson(
      everyHosts((traits) => traits.plugins?.manifests)
        .map((path) => textAt(tree, path))
        .find((source) => source !== null) ?? "",
    ),
  );
  const name = /^\w[\w.-]*$/.test(text(manifest.name)) ? text(manifest.name) : folder;
  const roots = ["skills", ...[manifest.skills].flat().map(text).filter(Boolean)].map((root) => posix.join(root, "."));
  const skills = filesOf(tree).flatMap((file): ArmSkill[] => {
    const path = posix.dirname(file.path);
    if (posix.basename(file.path) !== SKILL_FILE || !roots.some((root) => [path, posix.dirname(path)].includes(root)))
      return [];
    const skill = skillName(parseSkillFile(decodeText(file.read())), path === "." ? folder : posix.basename(path));
    return [{ name: skill, input: sources.keep(subtree(tree, path)), install, plugin: { name, path } }];
  });
  return { plugin: { name, input: sources.keep(tree), install }, skills };
}
