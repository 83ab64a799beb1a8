// Works out in which folder a host finds a skill, or why it does not look where the skill lies.
import { basename, dirname, join } from "node:path";
import type { User } from "../hosts/host.ts";
import { findSkillRoots, type KnownHost, listHostNames } from "../hosts/known-hosts.ts";
import type { SkillTraits } from "../hosts/listing-rules.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import { tryStat } from "./disk.ts";
import { addFinding, type RuleFault } from "./findings.ts";
import type { Collection, ExaminedSkill } from "./model.ts";

export interface SkillLocation {
  /** Of two skills with the same name, the one with the lower rank wins. */
  rank: number;
  folder: string;
}

export interface LocatedSkill extends SkillLocation {
  skill: ExaminedSkill;
}

type Place = ExaminedSkill["places"][number];

/** Makes a function that says where one host finds a skill, or why it does not. */
export function makeLocator(
  { traits }: KnownHost,
  { installed }: Collection,
  user: User,
): (skill: ExaminedSkill) => SkillLocation | RuleFault {
  if (!installed) return ({ path }) => ({ rank: 0, folder: basename(path) });
  const scopes = traits.clash.winner === "home" ? (["home", "project"] as const) : (["project", "home"] as const);
  const read = findSkillRoots(traits, user);
  const roots = scopes.flatMap((scope) => read[scope].map((path) => ({ scope, path })));
  const trusted = traits.trusts?.(user, installed.project) ?? true;

  return (skill) => {
    if (skill.owner) return { rank: roots.length, folder: basename(skill.path) };
    let fault: RuleFault | null = null;
    for (const [rank, root] of roots.entries()) {
      for (const place of skill.places.filter((place) => isUnder(place, root))) {
        const base = installed[root.scope];
        const obstacle =
          root.scope === "project" && !trusted
            ? UNTRUSTED
            : findDepthFault(traits, join(base, root.path), join(base, place.path));
        if (!obstacle) return { rank, folder: basename(place.path) };
        fault ??= obstacle;
      }
    }
    return fault ?? describeUnreadFolder(skill, read, installed.home);
  };
}

/** Skills are linted as if freshly installed, but those in a project's own host folder are also used where they lie. */
export function lintInPlace(skills: readonly ExaminedSkill[], root: string, hosts: readonly KnownHost[]): void {
  const readers = hosts.filter(({ traits }) => traits.roots.project.some((path) => root.endsWith(`/${path}`)));
  for (const skill of skills) {
    const tooShallow = readers.filter(({ traits }) => findDepthFault(traits, root, skill.path));
    const fault = tooShallow[0] && findDepthFault(tooShallow[0].traits, root, skill.path);
    if (fault) addFinding(skill, { ...fault, severity: "warning" }, listHostNames(tooShallow));
  }
}

/** Whether any path to the skill lies in one of these folders of skills. */
export function isInRoots({ places }: Pick<ExaminedSkill, "places">, roots: SkillTraits["roots"]): boolean {
  return places.some((place) => roots[place.scope].some((path) => isUnder(place, { ...place, path })));
}

const isUnder = (place: Place, root: Place): boolean =>
  place.scope === root.scope && `${place.path}/`.startsWith(`${root.path}/`);

/** Why a host that looks in `root` does not get as far as `path`. */
export function findDepthFault({ depth, plugins }: SkillTraits, root: string, path: string): RuleFault | null {
  const between: string[] = [];
  for (let folder = dirname(path); folder.length > root.length; folder = dirname(folder)) between.push(folder);
  if (between.length === 0 || depth === "everywhere") return null;
  const [parent = "", plugin] = between;
  const isPlugin = plugin && between.length === 2 && plugins?.manifests.some((file) => tryStat(join(plugin, file)));
  if (isPlugin && plugins?.inRoots && basename(parent) === "skills") return null;
  const outer = between.find((folder) => tryStat(join(folder, SKILL_FILE)));
  const fix = `Move or link ${basename(path)} directly into the folder of skills.`;
  if (outer) {
    const message = `The skill lies inside ${basename(outer)}, whose own ${SKILL_FILE} at the root ends the search.`;
    return { rule: parent === join(outer, "skills") ? "root-skill" : "nested-skill", message, fix };
  }
  const message = `The skill lies in the category folder ${basename(parent)}, one level deeper than is searched.`;
  return depth === "flat" ? { rule: "category-folder", message, fix } : null;
}

const UNTRUSTED: RuleFault = {
  rule: "untrusted-project",
  message: "The project is not trusted, so its skills are ignored.",
  fix: "Start the host in the project once and trust the folder, or install the skill in your home.",
};

function describeUnreadFolder({ places }: ExaminedSkill, roots: SkillTraits["roots"], home: string): RuleFault {
  const spelt = (scope: Place["scope"], path: string): string =>
    scope !== "home" ? path : path.startsWith("../") ? join(home, path) : `~/${path}`;
  const scope = places[0]?.scope ?? "home";
  const shared = roots[scope].find((root) => root.startsWith(".agents/")) ?? roots[scope][0] ?? "";
  return {
    rule: "unread-folder",
    message: `The skill is only in ${places.map((place) => spelt(place.scope, dirname(place.path))).join(" and ")}, and not in a folder that is read, such as ${spelt(scope, shared)}.`,
    fix: `Link it into ${spelt(scope, shared)}.`,
  };
}
