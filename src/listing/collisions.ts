// Predicts what one host does with skills that are installed together: which it finds, and which of two with the
// same name it lists.
import { join } from "node:path";
import type { User } from "../hosts/host.ts";
import { findSkillRoots, type KnownHost } from "../hosts/known-hosts.ts";
import type { SkillSwitch } from "../hosts/user.ts";
import { groupBy } from "../util/lists.ts";
import { applyBudget } from "./budget.ts";
import { addFinding, addListingFinding, isListed, markUnlisted, type RuleFault } from "./findings.ts";
import type { Collection, ExaminedSkill } from "./model.ts";
import { isInRoots, type LocatedSkill, makeLocator } from "./placement.ts";

const RENAME = "Remove or rename one of them, or make one a link to the other.";

export function predictListing(
  skills: readonly ExaminedSkill[],
  host: KnownHost,
  collection: Collection,
  user: User,
): void {
  const { name, traits } = host;
  const locate = makeLocator(host, collection, user);
  const findSwitch = makeSwitchFinder(host, collection, user);
  const located: LocatedSkill[] = [];
  const switchedOff: [ExaminedSkill, SkillSwitch][] = [];
  const unfound: [ExaminedSkill, RuleFault][] = [];
  for (const skill of skills) {
    const location = isReadable(skill) ? locate(skill) : null;
    const switched = location && findSwitch(skill);
    if (location && "rule" in location) unfound.push([skill, location]);
    else if (switched) switchedOff.push([skill, switched]);
    else if (location && isListed(skill.predictions[name])) located.push({ ...location, skill });
  }
  const groups = groupBy(located, ({ skill, folder }) => [
    traits.plugins?.prefixesNames ? skill.owner?.name : undefined,
    traits.clash.by === "folder" ? folder : skill.name,
  ]);
  const listed = [...groups.values()].flatMap((sameName) => resolveSameName(sameName, host));
  applyBudget(listed, name, traits);

  const byName = new Map(listed.flatMap(({ skill }) => (skill.owner ? [] : [[skill.name, skill] as const])));
  // A broken link harms a host only if it is in a folder that the host reads, and the host has no other copy.
  for (const skill of collection.installed ? skills : [])
    if (
      !isReadable(skill) &&
      !skill.owner &&
      (byName.has(skill.name) || !isInRoots(skill, findSkillRoots(traits, user)))
    )
      clearFindings(skill, name);
  for (const [skill, fault] of unfound) {
    // The host never finds this file, so what its parser would make of it does not matter.
    clearFindings(skill, name);
    const other = byName.get(skill.name);
    if (other) markShadowed(skill, other, name);
    else markUnlisted(skill, fault, [name]);
  }
  for (const [skill, { setting, keepsName }] of switchedOff) {
    clearFindings(skill, name);
    const other = byName.get(skill.name);
    if (other && isCopy(skill, other)) markShadowed(skill, other, name);
    else {
      const message = `Your setting ${setting} keeps ${keepsName ? "the description" : "the skill"} from the model.`;
      skill.predictions[name] = { status: keepsName ? "name-only" : "absent", description: null };
      const fix = "Nothing, if that is meant. Otherwise change the setting.";
      addListingFinding(skill, { rule: "switched-off", message, fix }, name);
    }
  }
  // A plugin's skill has the plugin's name before its own, so it cannot clash with a built-in one.
  for (const { skill } of listed) if (!skill.installs[name] && !skill.owner) lintBuiltInName(skill, host);
}

/** Makes a function that finds the user's setting, if any, that switches an installed skill off in all its folders. */
function makeSwitchFinder(
  host: KnownHost,
  { installed }: Collection,
  user: User,
): (skill: ExaminedSkill) => SkillSwitch | null {
  const findSwitch = installed && host.installedSetUp?.(user, installed.project).findSwitch;
  if (!findSwitch) return () => null;
  const roots = findSkillRoots(host.traits, user);
  return ({ name, path, places, owner }) => {
    if (owner)
      return findSwitch({ name: host.traits.plugins?.prefixesNames ? `${owner.name}:${name}` : name, folder: path });
    const switches = places
      .filter((place) => isInRoots({ places: [place] }, roots))
      .map(({ scope, path }) => findSwitch({ name, folder: join(installed[scope], path) }));
    return switches.every(Boolean) ? (switches[0] ?? null) : null;
  };
}

function isReadable({ body, description }: ExaminedSkill): boolean {
  return body !== null || description !== null;
}

/** Takes a host off the skill's findings, and drops a finding that is then about no host. */
function clearFindings(skill: ExaminedSkill, host: string): void {
  skill.findings = skill.findings.flatMap((found) => {
    const hosts = found.hosts.filter((name) => name !== host);
    if (hosts.length > 0 || found.hosts.length === 0) return { ...found, hosts };
    // A link that harms no host is still broken.
    return isReadable(skill) ? [] : { ...found, hosts, severity: "warning" as const, listing: false };
  });
}

/** Decides between skills that have the same name, and returns those that are listed. */
function resolveSameName(
  sameName: [LocatedSkill, ...LocatedSkill[]],
  { name: host, traits: { clash } }: KnownHost,
): LocatedSkill[] {
  if (sameName.length === 1) return sameName;
  const order = clash.tie === "last" ? -1 : 1;
  // By folder, `notes` comes before `notes-old`. By path it comes after, since a hyphen sorts before a slash.
  const toKey = ({ skill }: LocatedSkill): string =>
    clash.tie === "first-folder" ? skill.file.replaceAll("/", "\0") : skill.file;
  const [first] = sameName.sort((a, b) => a.rank - b.rank || (toKey(a) < toKey(b) ? -order : order));
  if (clash.winner === "both") {
    for (const { skill } of sameName) {
      const other = (skill === first.skill ? sameName[1] : first)?.skill.path;
      const message = `${other} has the same name. Both are listed, and calling the skill by name loads neither.`;
      addFinding(skill, { rule: "duplicate-name", message, fix: RENAME, severity: "warning" }, [host]);
    }
    return sameName;
  }
  const renamed = (location: LocatedSkill): boolean =>
    clash.tie === "renamed" && location.rank === first.rank && location.folder !== first.folder;
  const losers = sameName.filter((location) => location !== first && !renamed(location));
  for (const { skill } of losers) markShadowed(skill, first.skill, host);
  const rival = losers.find(({ skill }) => !isCopy(skill, first.skill));
  if (rival && clash.winner === "any") {
    const message = `${rival.skill.path} has the same name, and which of them the model gets changes from one start to the next.`;
    addFinding(first.skill, { rule: "duplicate-name", message, fix: RENAME }, [host]);
  }
  return sameName.filter((location) => !losers.includes(location));
}

function isCopy(a: ExaminedSkill, b: ExaminedSkill): boolean {
  return a.description === b.description && a.body === b.body;
}

function markShadowed(skill: ExaminedSkill, winner: ExaminedSkill, host: string): void {
  const prediction = winner.predictions[host] ?? null;
  const message = `${winner.path} has the same name, and the model gets that copy in place of this one.`;
  if (isCopy(skill, winner)) skill.predictions[host] = prediction;
  else
    markUnlisted(skill, { rule: "duplicate-name", message, fix: RENAME }, [host], "shadowed", prediction?.description);
}

function lintBuiltInName(skill: ExaminedSkill, { name: host, traits }: KnownHost): void {
  const rival = traits.rivals.includes(skill.name);
  if (!rival && !traits.replaceable.includes(skill.name)) return;
  const message = `A built-in skill is also called ${skill.name}. ${rival ? "Both are listed, and calling it by name loads neither" : "This one replaces it"}.`;
  const fix = rival ? "Rename the skill." : "To keep both, rename the skill.";
  addFinding(skill, { rule: "built-in-name", message, fix, severity: rival ? "warning" : "info" }, [host]);
}
