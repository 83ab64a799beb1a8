// Resolves an arm's skills, plugins and role, and finds the skill that a case is about.

import { existsSync } from "node:fs";
import { basename, posix } from "node:path";
import { collectFromKnownHosts } from "../hosts/known-hosts.ts";
import type { Arm, ArmSkill, Install, Plugin, Skill } from "../model/trial.ts";
import { findSkillName, parseSkillFile, SKILL_FILE } from "../skill/skill-file.ts";
import { getSubtree, listTreeFiles, readTreeText, type Tree } from "../snapshot/tree.ts";
import { decodeText } from "../util/encoding.ts";
import { fields, parseJson, text } from "../util/json.ts";
import { distinct } from "../util/lists.ts";
import { toItemsWithPaths, toList } from "../util/schema-values.ts";
import { suggestName } from "../util/suggest.ts";
import { type Alteration, alterSkill } from "./altered.ts";
import { expandCollection } from "./collection.ts";
import { resolveRoleSkills, resolveSkill } from "./library.ts";
import type { Mistakes } from "./mistakes.ts";
import type { ArmInput } from "./schema/arm.ts";
import type { Sources } from "./sources.ts";
import { toAmbientSkill } from "./vars.ts";
import type { Path } from "./yaml.ts";

/** A folder with no skills is still a plugin if it has one of these. */
const PLUGIN_PART = /^(\.\w+-plugin|hooks|commands|agents|\.mcp\.json)$/;

/** The skills that it returns include those that the plugins bring. */
export function resolveSkills(
  arm: ArmInput,
  at: Path,
  sources: Sources,
): Pick<Arm, "skills" | "plugins" | "ambient" | "collection"> {
  const { report } = sources;
  const skills: ArmSkill[] = [];
  const plugins: Plugin[] = [];
  const add = (skill: ArmSkill, place: Path): void => {
    const sharesCase = ({ cases }: ArmSkill): boolean =>
      !cases || !skill.cases || cases.some((id) => skill.cases?.includes(id));
    if (skills.some((other) => other.name === skill.name && sharesCase(other)))
      report(place, `this arm has two skills called "${skill.name}". Put each in an arm of its own.`);
    else skills.push(skill);
  };
  const items = listFolders(arm, "skills", at).map((item) => ({
    ...item,
    members: expandCollection(item.path, item.ref, item.place, sources),
  }));
  for (const { path, ref, install, cases, place, ...alteration } of items.filter(({ members }) => !members)) {
    const whole = resolveSkill(path, ref, place, sources);
    const skill = whole && alterSkill(whole, alteration, place, sources);
    if (skill) add({ ...skill, install, ...(cases && { cases: toList(cases) }) }, place);
    if (skill && cases && toAmbientSkill(skill, sources))
      report(place, 'an ambient skill cannot have "cases". Give it an arm of its own, with "only".');
  }
  // A skill that is named by itself takes the place of a folder's skill of that name.
  const named = new Set(skills.map(({ name }) => name));
  for (const { members, ref, install, cases, place, without, placebo } of items) {
    if (members && (without || placebo))
      report(
        place,
        `"${placebo ? "placebo" : "without"}" takes one skill, and this is a folder of them. Name the skill beside it.`,
      );
    for (const path of members ?? []) {
      const skill = sources.snapshotSibling(path, ref, place);
      if (!skill || named.has(skill.name)) continue;
      add({ ...skill, install, ...(cases && { cases: toList(cases) }) }, place);
      sources.siblings.add(skill.input);
    }
  }
  for (const { path, ref, install, place } of listFolders(arm, "plugins", at)) {
    const tree = sources.scanInstallable(path, ref, place);
    if (!tree) continue;
    const { plugin, skills: brought } = snapshotPlugin(tree, basename(sources.resolve(path)), install, sources);
    if (brought.length === 0 && !tree.entries.some((entry) => PLUGIN_PART.test(entry.path)))
      report(place, `${path} is not a plugin: it has no skills/ and no manifest. A single skill goes under "skills".`);
    if (plugins.some(({ name }) => name === plugin.name))
      report(place, `this arm has two plugins called "${plugin.name}".`);
    plugins.push(plugin);
    for (const skill of brought) add(skill, place);
  }
  // An arm's own skill replaces the role's skill of that name, which is how a change to it is tried.
  const ofRole = resolveRoleSkills(arm.role, [...at, "role"], sources)
    .filter(({ name }) => skills.every((own) => own.name !== name))
    .map((skill): ArmSkill => ({ ...skill, install: arm.install ?? "home" }));
  const all = [...ofRole, ...skills];
  const ambient = all.flatMap(
    (skill) => (!skill.plugin && skill.install !== "none" && toAmbientSkill(skill, sources)) || [],
  );
  return {
    skills: all.filter(({ name }) => ambient.every((one) => one.name !== name)),
    plugins,
    ambient,
    ...(items.some(({ members }) => members) && { collection: "all" }),
  };
}

type Folder = Alteration & {
  path: string;
  ref: string | undefined;
  install: Install;
  cases?: string | string[] | undefined;
  place: Path;
};

function listFolders(arm: ArmInput, key: "skills" | "plugins", at: Path): Folder[] {
  return toItemsWithPaths(arm[key], [...at, key]).flatMap(([input, place]) => {
    const { path, ref, install, ...rest } = typeof input === "object" ? input : { path: input, ref: undefined };
    return path ? [{ ...rest, path, ref, install: install ?? arm.install ?? "home", place }] : [];
  });
}

/** Snapshots a plugin and its skills: those in its `skills/`, and in the folders that its manifest names. */
export function snapshotPlugin(
  tree: Tree,
  folder: string,
  install: Install,
  sources: Sources,
): { plugin: Plugin; skills: ArmSkill[] } {
  const manifests = collectFromKnownHosts((traits) => traits.plugins?.manifests).map((path) =>
    readTreeText(tree, path),
  );
  const manifest = fields(parseJson(manifests.find((source) => source !== null) ?? ""));
  const name = /^\w[\w.-]*$/.test(text(manifest.name)) ? text(manifest.name) : folder;
  const roots = ["skills", ...[manifest.skills].flat().map(text).filter(Boolean)].map((root) => posix.join(root, "."));
  const skills = listTreeFiles(tree).flatMap((file): ArmSkill[] => {
    const path = posix.dirname(file.path);
    if (posix.basename(file.path) !== SKILL_FILE || !roots.some((root) => [path, posix.dirname(path)].includes(root)))
      return [];
    const skill = findSkillName(parseSkillFile(decodeText(file.read())), path === "." ? folder : posix.basename(path));
    return [{ name: skill, input: sources.keep(getSubtree(tree, path)), install, plugin: { name, path } }];
  });
  return { plugin: { name, input: sources.keep(tree), install }, skills };
}

/** Finds a skill under test by its path, or by the name of one that the arms bring. */
export type SubjectFinder = (given: string | undefined, at: Path) => Skill | null;

export function makeSubjectFinder(arms: readonly Arm[], sources: Sources, mistakes: Mistakes): SubjectFinder {
  // Unaltered skills come first, since the runs of an arm that lacks the skill are searched for its whole text.
  const brought = arms.flatMap((arm) => arm.skills).sort((a, b) => Number(!!a.altered) - Number(!!b.altered));
  const names = distinct(brought.map(({ name }) => name));
  // After an earlier mistake, an arm may lack the skill only because it could not be read, so that is not reported.
  const report: Mistakes["report"] = mistakes.count === 0 ? mistakes.report : () => {};
  const isAmbient = (name: string): boolean => arms.some(({ ambient }) => ambient?.some((one) => one.name === name));
  const found = new Map<string, Skill>();
  return (given, at) => {
    const wanted = given ?? (names.length === 1 ? names[0] : undefined);
    const named = brought.find(({ name, plugin }) => name === wanted || `${plugin?.name}:${name}` === wanted);
    if (named) return { name: named.name, input: named.input };
    // An ambient skill is in every prompt, so there is no load to score.
    if (given === undefined || isAmbient(given)) return null;
    const known = found.get(given);
    if (known) return known;
    if (!sources.library && !/[/@]/.test(given) && !existsSync(sources.resolve(given))) {
      const near = suggestName(given, names, "skills");
      report(at, `"${given}" is neither a folder nor a skill that an arm brings. ${near}`);
      return null;
    }
    const skill = resolveSkill(given, undefined, at, sources);
    if (skill && !names.includes(skill.name) && isAmbient(skill.name)) return null;
    if (skill && !names.includes(skill.name))
      report(at, `no arm has the skill "${skill.name}", so it could never load. Add it to an arm's "skills".`);
    else if (skill) found.set(given, skill);
    return skill;
  };
}
