import { join } from "node:path";
import type { User } from "../hosts/host.ts";
import { type KnownHost, rootsFor } from "../hosts/known-hosts.ts";
import type { SkillTraits } from "../hosts/listing-rules.ts";
import type { SkillSwitch } from "../hosts/user.ts";
import { groupBy } from "../util/lists.ts";
import { plural } from "../util/text.ts";
import { blame, type Fault, isListed, lose, note } from "./findings.ts";
import type { Collection, Examined } from "./model.ts";
import { isUnder, type Seat, seating } from "./placement.ts";

interface Seated extends Seat {
  skill: Examined;
}

/** What becomes of skills on one host when they meet: which it finds, which namesake wins, and what fits. */
export function judgeListing(skills: readonly Examined[], host: KnownHost, collection: Collection, user: User): void {
  const { name, traits } = host;
  const seatOf = seating(host, collection, user);
  const findSwitch = switchFinder(host, collection, user);
  const seated: Seated[] = [];
  const switchedOff: [Examined, SkillSwitch][] = [];
  const unfound: [Examined, Fault][] = [];
  for (const skill of skills) {
    const seat = isRead(skill) ? seatOf(skill) : null;
    const switched = seat && findSwitch(skill);
    if (seat && "rule" in seat) unfound.push([skill, seat]);
    else if (switched) switchedOff.push([skill, switched]);
    else if (seat && isListed(skill.predictions[name])) seated.push({ ...seat, skill });
  }
  const groups = groupBy(seated, ({ skill, folder }) => (traits.clash.by === "folder" ? folder : skill.name));
  const listed = [...groups.values()].flatMap((namesakes) => settle(namesakes, host));
  judgeBudget(listed, name, traits);

  const byName = new Map(listed.map(({ skill }) => [skill.name, skill]));
  for (const skill of collection.installed ? skills : [])
    if (!isRead(skill) && (byName.has(skill.name) || !isInRoots(skill, rootsFor(traits, user)))) forget(skill, name);
  for (const [skill, fault] of unfound) {
    // What this host's parser would make of the file does not arise.
    forget(skill, name);
    const other = byName.get(skill.name);
    if (other) giveWay(skill, other, name);
    else lose(skill, fault, [name]);
  }
  for (const [skill, { setting, keepsName }] of switchedOff) {
    forget(skill, name);
    const other = byName.get(skill.name);
    if (other && isCopy(skill, other)) giveWay(skill, other, name);
    else {
      const message = `Your setting ${setting} keeps ${keepsName ? "the description" : "the skill"} from the model.`;
      skill.predictions[name] = { status: keepsName ? "name-only" : "absent", description: null };
      blame(
        skill,
        { rule: "switched-off", message, fix: "Nothing, if that is meant. Otherwise change the setting." },
        name,
      );
    }
  }
  // Beside a plugin's skill, whose name has the plugin's in front, a built-in one is no rival.
  for (const { skill } of collection.plugin ? [] : listed) judgeBuiltIn(skill, host);
}

/** For installed skills: the user's setting that switches a skill off, in every folder where the host would find it. */
function switchFinder(host: KnownHost, { installed }: Collection, user: User): (skill: Examined) => SkillSwitch | null {
  const findSwitch = installed && host.installedSetUp?.(user, installed.project).findSwitch;
  if (!findSwitch) return () => null;
  const roots = rootsFor(host.traits, user);
  return ({ name, places }) => {
    const switches = places
      .filter((place) => isInRoots({ places: [place] }, roots))
      .map(({ scope, path }) => findSwitch({ name, folder: join(installed[scope], path) }));
    return switches.every(Boolean) ? (switches[0] ?? null) : null;
  };
}

function isRead({ body, description }: Examined): boolean {
  return body !== null || description !== null;
}

/** A broken link bites only on a host that reads its folder, and has no other way to the skill. */
function isInRoots({ places }: Pick<Examined, "places">, roots: SkillTraits["roots"]): boolean {
  return places.some((place) => roots[place.scope].some((path) => isUnder(place, { ...place, path })));
}

function forget(skill: Examined, host: string): void {
  skill.findings = skill.findings.flatMap((found) => {
    const hosts = found.hosts.filter((name) => name !== host);
    if (hosts.length > 0 || found.hosts.length === 0) return { ...found, hosts };
    // A link that harms no host is still broken.
    return isRead(skill) ? [] : { ...found, hosts, severity: "warning" as const, listing: false };
  });
}

/** Returns the namesakes that are listed. */
function settle(namesakes: [Seated, ...Seated[]], { name: host, traits: { clash } }: KnownHost): Seated[] {
  if (namesakes.length === 1) return namesakes;
  const order = clash.tie === "last" ? -1 : 1;
  const [first] = namesakes.sort((a, b) => a.rank - b.rank || (a.skill.file < b.skill.file ? -order : order));
  if (clash.winner === "both") {
    for (const { skill } of namesakes) {
      const other = (skill === first.skill ? namesakes[1] : first)?.skill.path;
      const message = `${other} has the same name. Both are listed, and calling the skill by name loads neither.`;
      note(skill, { rule: "duplicate-name", message, fix: RENAME, severity: "warning" }, [host]);
    }
    return namesakes;
  }
  const renamed = (seat: Seated): boolean =>
    clash.tie === "renamed" && seat.rank === first.rank && seat.folder !== first.folder;
  const losers = namesakes.filter((seat) => seat !== first && !renamed(seat));
  for (const { skill } of losers) giveWay(skill, first.skill, host);
  const rival = losers.find(({ skill }) => !isCopy(skill, first.skill));
  if (rival && clash.winner === "any") {
    const message = `${rival.skill.path} has the same name, and which of them the model gets changes from one start to the next.`;
    note(first.skill, { rule: "duplicate-name", message, fix: RENAME }, [host]);
  }
  return namesakes.filter((seat) => !losers.includes(seat));
}

const RENAME = "Remove or rename one of them, or make one a link to the other.";

function isCopy(a: Examined, b: Examined): boolean {
  return a.description === b.description && a.body === b.body;
}

function giveWay(skill: Examined, winner: Examined, host: string): void {
  const showing = winner.predictions[host] ?? null;
  if (isCopy(skill, winner)) {
    skill.predictions[host] = showing;
    return;
  }
  const message = `${winner.path} has the same name, and the model gets that copy in place of this one.`;
  lose(skill, { rule: "duplicate-name", message, fix: RENAME }, [host], "shadowed", showing?.description);
}

function judgeBuiltIn(skill: Examined, { name: host, traits }: KnownHost): void {
  const rival = traits.rivals.includes(skill.name);
  if (!rival && !traits.replaceable.includes(skill.name)) return;
  const message = `A built-in skill is also called ${skill.name}. ${rival ? "Both are listed, and calling it by name loads neither" : "This one replaces it"}.`;
  const fix = rival ? "Rename the skill." : "To keep both, rename the skill.";
  note(skill, { rule: "built-in-name", message, fix, severity: rival ? "warning" : "info" }, [host]);
}

function judgeBudget(listed: Seated[], host: string, { budget, entryCost, overflow }: SkillTraits): void {
  const length = ({ skill }: Seated): number => skill.predictions[host]?.description?.length ?? 0;
  const fixed = listed.reduce((total, { skill }) => total + entryCost(skill.name), 0);
  const needed = listed.reduce((total, seat) => total + length(seat), fixed);
  if (budget === null || needed <= budget) return;
  const outcome = {
    names: "is listed without its description",
    dropped: "is left out",
    shortened: "has its description cut",
  };
  const fault: Fault = {
    rule: "listing-budget",
    message: `The listing of ${plural(listed.length, "skill")} needs about ${plural(needed, "character")} and has a budget of ${budget.toLocaleString("en-US")}, so this skill ${outcome[overflow]}.`,
    fix: "Install fewer skills together, or shorten their descriptions.",
  };
  const share = Math.max(0, Math.floor((budget - fixed) / listed.length));
  // A skill that is only named still costs its name.
  const named = (name: string): number => (overflow === "names" ? name.length + 2 : 0);
  let left = listed.reduce((rest, { skill }) => rest - named(skill.name), budget);
  for (const seat of listed.toSorted((a, b) => a.rank - b.rank || (a.skill.name < b.skill.name ? -1 : 1))) {
    const { skill } = seat;
    left -= entryCost(skill.name) - named(skill.name) + length(seat);
    if (overflow === "shortened" ? length(seat) <= share : left >= 0) continue;
    const start = overflow === "shortened" ? skill.predictions[host]?.description?.slice(0, share) : "";
    const status = overflow === "dropped" ? "absent" : start ? "cut" : "name-only";
    skill.predictions[host] = { status, description: start ? `${start}…` : null };
    blame(skill, fault, host);
  }
}
