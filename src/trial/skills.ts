import { basename, posix } from "node:path";
import { everyHosts } from "../hosts/known-hosts.ts";
import type { Arm, ArmSkill, Install, Plugin } from "../model/trial.ts";
import { parseSkillFile, SKILL_FILE, skillName } from "../skill/skill-file.ts";
import { filesOf, subtree, type Tree, textAt } from "../snapshot/tree.ts";
import { decodeText } from "../util/encoding.ts";
import { fields, parseJson, text } from "../util/json.ts";
import { itemsOf } from "../util/schema-values.ts";
import { findSkill, roleSkills } from "./library.ts";
import type { ArmInput } from "./schema/arm.ts";
import type { Sources } from "./sources.ts";
import type { Report } from "./validate.ts";
import { asAmbient } from "./vars.ts";
import type { Path } from "./yaml.ts";

/** What makes a folder with no skills a plugin all the same. */
const PLUGIN_PART = /^(\.\w+-plugin|hooks|commands|agents|\.mcp\.json)$/;

interface Folder {
  path: string;
  ref: string | undefined;
  install: Install;
  place: Path;
}

/** An arm's plugins, and its skills with those that the plugins bring. */
export function resolveSkills(
  arm: ArmInput,
  at: Path,
  sources: Sources,
  report: Report,
): Pick<Arm, "skills" | "plugins" | "ambient"> {
  const skills: ArmSkill[] = [];
  const plugins: Plugin[] = [];
  const add = (skill: ArmSkill, place: Path): void => {
    if (skills.some((other) => other.name === skill.name))
      report(place, `this arm has two skills called "${skill.name}". Put each in an arm of its own.`);
    else skills.push(skill);
  };
  for (const { path, ref, install, place } of foldersOf(arm, "skills", at)) {
    const skill = findSkill(path, ref, place, sources, report);
    if (skill) add({ ...skill, install }, place);
  }
  for (const { path, ref, install, place } of foldersOf(arm, "plugins", at)) {
    const tree = sources.folder(path, ref, place);
    if (!tree) continue;
    const { plugin, skills: brought } = pluginOf(tree, basename(sources.resolve(path)), install, sources);
    if (brought.length === 0 && !tree.entries.some((entry) => PLUGIN_PART.test(entry.path)))
      report(place, `${path} is not a plugin: it has no skills/ and no manifest. A single skill goes under "skills".`);
    if (plugins.some(({ name }) => name === plugin.name))
      report(place, `this arm has two plugins called "${plugin.name}".`);
    plugins.push(plugin);
    for (const skill of brought) add(skill, place);
  }
  // The arm's own skill takes the place of the role's, which is how a change is tried.
  const ofRole = roleSkills(arm.role, [...at, "role"], sources, report)
    .filter(({ name }) => skills.every((own) => own.name !== name))
    .map((skill): ArmSkill => ({ ...skill, install: arm.install ?? "home" }));
  const all = [...ofRole, ...skills];
  const ambient = all.flatMap(
    (skill) => (!skill.plugin && skill.install !== "none" && asAmbient(skill, sources)) || [],
  );
  return { skills: all.filter(({ name }) => ambient.every((one) => one.name !== name)), plugins, ambient };
}

function foldersOf(arm: ArmInput, key: "skills" | "plugins", at: Path): Folder[] {
  return itemsOf(arm[key], [...at, key]).flatMap(([input, place]) => {
    const { path, ref, install } = typeof input === "object" ? input : { path: input, ref: undefined };
    return path ? [{ path, ref, install: install ?? arm.install ?? "home", place }] : [];
  });
}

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
