// Finds how the skills and plugins that an arm installs have changed, and which cases each change can reach.
import { posix, relative } from "node:path";
import type { ArmSkill, Case, Plugin } from "../../model/trial.ts";
import { LISTING_FILE, parseSkillFile, SKILL_FILE } from "../../skill/skill-file.ts";
import { getContentKey, readTreeText, type TreeEntry } from "../../snapshot/tree.ts";
import { hashJson } from "../../util/json.ts";
import { distinct, groupBy, groupByValue } from "../../util/lists.ts";
import { isWithin, realPath } from "../../util/paths.ts";
import { hasName, joinSome } from "../../util/text.ts";
import { allows } from "../hypotheses.ts";
import { type ArmVersion, isRepositoryFile, listPluginEntries, Mentions } from "./mentions.ts";

/** A change to a skill, or to a file of a plugin that matters only to what names it. */
interface Change {
  name: string;
  what: string;
  /** Whether it can alter what a host shows its model before any skill is loaded. */
  isListed: boolean;
  /** The only cases that get what has changed. */
  cases?: string[] | undefined;
}

export const describeFiles = (paths: readonly string[]): string => joinSome(paths, 3);

/** Lists the files and links that differ. Git keeps no empty folder, so folders are passed over. */
export function diffEntries(now: readonly TreeEntry[], then: readonly TreeEntry[]): string[] {
  const [a, b] = [now, then].map(
    (entries) => new Map(entries.filter(({ kind }) => kind !== "folder").map((one) => [one.path, getContentKey(one)])),
  );
  return distinct([...(a?.keys() ?? []), ...(b?.keys() ?? [])]).filter((path) => a?.get(path) !== b?.get(path));
}

export class InstalledChanges {
  /** The names of the skills that differ. */
  readonly skills: string[];
  readonly #changes: Change[];
  /** The changes that reach every case of the arm. */
  readonly #shared: string[] = [];
  readonly #mentions: Mentions;

  constructor(now: ArmVersion, then: ArmVersion) {
    this.#mentions = new Mentions(now);
    this.#changes = compareSkills(now, then);
    this.skills = this.#changes.map(({ name }) => name);
    for (const plugin of now.arm.plugins) this.#comparePlugin(plugin, now, then);
  }

  /** Lists the reasons for which a case of the arm can be affected. */
  explain(one: Case): string[] {
    const reasons = this.#changes.flatMap((change) => {
      const link = allows(change.cases, one.id) ? this.#findLink(change, one) : null;
      return link === null ? [] : change.what + link;
    });
    return [...this.#shared, ...reasons];
  }

  /** Returns the words that say how a change reaches a case, or null if it cannot. */
  #findLink({ name, isListed }: Change, one: Case): string | null {
    const mentions = this.#mentions;
    if (one.skill?.name === name) return "";
    const always = mentions.explainAlwaysGiven(name);
    if (always) return `, and ${always}`;
    if (!one.skill && this.skills.includes(name)) return ", and the case is about no one skill";
    if (isListed && mentions.measuresLoads(one)) return ", which can change which skill takes this prompt";
    const text = mentions.readCase(one);
    if (hasName(text, name)) return ", and the case names it";
    const leading = mentions.listLeadingTo(name);
    const via =
      [...leading.keys()].find((other) => !one.skill || other === one.skill.name) ??
      [...leading.keys()].find((other) => hasName(text, other));
    if (via === undefined) return null;
    return leading.get(via) === name ? `, and ${via} names it` : `, and ${via} leads to it through ${leading.get(via)}`;
  }

  #comparePlugin(plugin: Plugin, now: ArmVersion, then: ArmVersion): void {
    const before = then.arm.plugins.find(({ name }) => name === plugin.name);
    if (!before || before.input === plugin.input) return;
    const root = now.sources.origins.get(plugin.input) ?? "";
    // A plugin at a repository's root also holds the repository's documents, and perhaps the cases' workspaces.
    const workspaces = now.sources.workspaces
      .map(realPath)
      .flatMap((path) => (root && path !== root && isWithin(path, root) ? relative(root, path) : []));
    const findSeparateName = (path: string): string | undefined =>
      isRepositoryFile(path) ? posix.basename(path) : workspaces.find((folder) => isWithin(path, folder));
    const paths = diffEntries(listPluginEntries(plugin, now), listPluginEntries(before, then));
    for (const [name, own] of groupByValue(paths, findSeparateName)) {
      const what = `${describeFiles(own)} changed in the plugin ${plugin.name}`;
      if (name === undefined) this.#shared.push(`${what}, which the arm "${now.arm.name}" installs`);
      else this.#changes.push({ name, what, isListed: false });
    }
  }
}

interface SkillVersions {
  name: string;
  skill: ArmSkill | undefined;
  before: ArmSkill | undefined;
  cases?: string[];
}

/** Pairs each skill with its earlier version. Where a skill's `cases` choose the version, each case has its pair. */
function pairSkills(now: ArmVersion, then: ArmVersion): SkillVersions[] {
  const [present, past] = [now, then].map(({ arm }) => groupByValue(arm.skills, ({ name }) => name));
  const known = new Set(then.trial.cases.map(({ id }) => id));
  return distinct([...then.arm.skills, ...now.arm.skills].map(({ name }) => name)).flatMap((name): SkillVersions[] => {
    const own: ArmSkill[] = present?.get(name) ?? [];
    const earlier: ArmSkill[] = past?.get(name) ?? [];
    if ([...own, ...earlier].every(({ cases }) => !cases)) return [{ name, skill: own[0], before: earlier[0] }];
    const pairs = now.trial.cases.flatMap(({ id }) => {
      const [skill, before] = [own, earlier].map((all) => all.find(({ cases }) => allows(cases, id)));
      return known.has(id) && (skill || before) ? { id, skill, before } : [];
    });
    const groups = groupBy(pairs, ({ skill, before }) => [
      skill && own.indexOf(skill),
      before && earlier.indexOf(before),
    ]);
    return [...groups.values()].map((group) => ({ ...group[0], name, cases: group.map(({ id }) => id) }));
  });
}

function compareSkills(now: ArmVersion, then: ArmVersion): Change[] {
  return pairSkills(now, then).flatMap(({ name, skill, before, cases }): Change[] => {
    const listed = (what: string): Change[] => [{ name, cases, what, isListed: true }];
    if (!skill || !before) return listed(`${name} was ${skill ? "added" : "removed"}`);
    if (hashJson([skill.install, skill.plugin]) !== hashJson([before.install, before.plugin]))
      return listed(`${name} is installed in another place`);
    if (skill.input === before.input) return [];
    const [tree, earlier] = [now.sources.get(skill.input), then.sources.get(before.input)];
    const files = diffEntries(tree.entries, earlier.entries);
    const [a, b] = [tree, earlier].map((one) => parseSkillFile(readTreeText(one, SKILL_FILE) ?? ""));
    if (hashJson([a?.frontmatter.description]) !== hashJson([b?.frontmatter.description]))
      return listed(`the description of ${name} changed`);
    // Hosts differ in what they accept, so even a change to the frontmatter's form can drop a skill from a listing.
    if (a?.header !== b?.header) return listed(`the frontmatter of ${name} changed`);
    if (files.length === 0) return [];
    const isBody = a?.body !== b?.body;
    const what =
      isBody && files.length === 1 ? `the body of ${name} changed` : `${describeFiles(files)} of ${name} changed`;
    // With no description, a host may list the start of the body. With the same text, the file's encoding has changed.
    const isListed =
      files.some((path) => LISTING_FILE.test(path)) ||
      (isBody ? !a?.frontmatter.description : files.includes(SKILL_FILE));
    return [{ name, cases, what, isListed }];
  });
}
