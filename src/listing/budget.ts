// Predicts which of the skills that a host lists together are cut or left out, to fit its listing's budget.
import { dirname } from "node:path";
import type { SkillTraits } from "../hosts/listing-rules.ts";
import { sum } from "../util/lists.ts";
import { isWithin } from "../util/paths.ts";
import { plural, withCommas } from "../util/text.ts";
import { addListingFinding, buildFinding, type RuleFault } from "./findings.ts";
import type { LocatedSkill } from "./placement.ts";

/** A budget is an estimate, so from this share of it on, a real host may already have no room. */
const NEARLY_FULL = 0.75;
/** For each way of overflowing, the words that end the finding, and the status of a skill that does not fit. */
const OVERFLOWS = {
  names: ["are listed without their descriptions", "name-only"],
  dropped: ["are left out", "absent"],
  shortened: ["have their descriptions cut", "cut"],
} as const;

/** Finds the folder that holds all the skills. If they share only the root, it returns the one that holds the first. */
function findCommonFolder(paths: string[]): string {
  const first = dirname(paths[0] ?? "/");
  let folder = first;
  while (!paths.every((path) => isWithin(path, folder))) folder = dirname(folder);
  return folder === "/" ? first : folder;
}

export function applyBudget(listed: LocatedSkill[], host: string, { budget, entryCost, overflow }: SkillTraits): void {
  const measureDescription = ({ skill }: LocatedSkill): number => skill.predictions[host]?.description?.length ?? 0;
  const fixed = sum(listed.map(({ skill }) => entryCost(skill.name)));
  const needed = fixed + sum(listed.map(measureDescription));
  if (budget === null || needed <= budget * NEARLY_FULL) return;
  const [outcome, crowded] = OVERFLOWS[overflow];
  const fault: RuleFault = {
    rule: "listing-budget",
    message: `The listing of ${plural(listed.length, "skill")} needs about ${plural(needed, "character")} and has a budget of about ${withCommas(budget)}, so some skills ${outcome}.`,
    file: findCommonFolder(listed.map(({ skill }) => skill.path)),
    fix: "Install fewer skills together, or shorten their descriptions.",
  };
  const finding = buildFinding(fault, "", [host], true);
  for (const { skill } of listed) skill.crowding[host] = { finding, status: crowded };
  if (needed <= budget) return;
  const share = Math.max(0, Math.floor((budget - fixed) / listed.length));
  // A skill that is listed without its description still uses up the length of its name.
  const measureName = (name: string): number => (overflow === "names" ? name.length + 2 : 0);
  let left = budget - sum(listed.map(({ skill }) => measureName(skill.name)));
  for (const location of listed.toSorted((a, b) => a.rank - b.rank || (a.skill.name < b.skill.name ? -1 : 1))) {
    const { skill } = location;
    left -= entryCost(skill.name) - measureName(skill.name) + measureDescription(location);
    if (overflow === "shortened" ? measureDescription(location) <= share : left >= 0) continue;
    const start = overflow === "shortened" ? skill.predictions[host]?.description?.slice(0, share) : "";
    const status = overflow === "dropped" ? "absent" : start ? "cut" : "name-only";
    skill.predictions[host] = { status, description: start ? `${start}…` : null };
    addListingFinding(skill, fault, host);
  }
}
