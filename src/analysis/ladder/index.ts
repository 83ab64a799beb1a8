// The ladder has four rungs: a skill is listed, loaded, followed, and has helped. This file finds the rung at which
// each arm first fails on each host, and advises what to try.

import type { ArmListing } from "../../results/manifest.ts";
import { distinct, groupBy } from "../../util/lists.ts";
import { plural } from "../../util/text.ts";
import type { Comparison } from "../comparisons.ts";
import { quoteNames } from "../format.ts";
import { HINDRANCES, type Hindrance } from "../hindrances.ts";
import type { Row } from "../rows.ts";
import { isCollection, type SkillPart } from "../skills.ts";
import { evaluateFollowed } from "./followed.ts";
import { evaluateHelped } from "./helped.ts";
import { evaluateLoaded } from "./loaded.ts";
import { type Context, type Rung, type RungName, UNMEASURED } from "./rung.ts";
import { buildRungStep, listRunSteps, type NextStep } from "./steps.ts";

export const RUNGS = ["listed", "loaded", "followed", "helped"] as const;

export interface Ladder extends Record<RungName, Rung> {
  host: string;
  arm: string;
  first_failing: RungName | null;
  /** What to try next. */
  advice: string | null;
  /** A step for each failure, with a run that shows it. A baseline is expected to fail, and has none. */
  steps: NextStep[];
}

/** The rungs that can be unclear, the one whose advice matters most first. */
const DOUBTS = ["loaded", "helped", "followed"] as const;

export function buildLadders(
  rows: readonly Row[],
  parts: readonly SkillPart[],
  comparisons: readonly Comparison[],
  shared: Pick<Context, "manifest" | "runsIn" | "answers" | "pairwise" | "unmeasured">,
): { ladders: Ladder[]; bySkill: Map<SkillPart, Ladder> } {
  const { manifest } = shared;
  const bySkill = new Map<SkillPart, Ladder>();
  const partsByRow = groupBy(parts, ({ row }) => [row.host, row.arm]);
  const cases = new Map(manifest.trial.cases.map((one) => [one.id, one]));
  const cellsByRow = groupBy(manifest.cells, ({ host, arm }) => [host, arm]);
  const ladders = rows.map((row) => {
    const kind = manifest.trial.hosts.find(({ name }) => name === row.host)?.host;
    const gates = manifest.trial.gates
      .filter(({ arm, over, cases: ids, tags }) => arm === row.arm && !over && !ids && !tags)
      .filter(({ hosts }) => !hosts || hosts.some((name) => name === row.host || name === kind));
    const cells = cellsByRow.get(JSON.stringify([row.host, row.arm])) ?? [];
    const context = { ...shared, row, cases, cells, gates };
    const own = (partsByRow.get(JSON.stringify([row.host, row.arm])) ?? []).map((part) => {
      const planned = part.cells.map((cell) => ({
        case: cell.case,
        arm: cell.arm,
        host: cell.host,
        repeats: cell.planned,
      }));
      const ladder = buildLadder({ ...context, ...part, cells: planned }, []);
      bySkill.set(part, ladder);
      return { skill: part.skill, ladder };
    });
    const whole = buildLadder(context, comparisons);
    const ladder = own.length > 1 || isCollection(manifest.trial) ? nameFailingSkills(whole, own) : whole;
    const isBaseline = !row.has_skill && ladder.helped.state === "unmeasured" && rows.some((one) => one.has_skill);
    return isBaseline ? ladder : { ...ladder, steps: [...ladder.steps, ...listRunSteps(context, ladder.steps)] };
  });
  return { ladders, bySkill };
}

/** In a collection a rung fails if it does for any one skill, which the rate over all of them would hide. */
function nameFailingSkills(whole: Ladder, skills: readonly { skill: string; ladder: Ladder }[]): Ladder {
  const named = { ...whole };
  for (const rung of RUNGS) {
    const failing = skills.filter(({ ladder }) => ladder.first_failing === rung);
    if (failing.length === 0) continue;
    const groups = [...groupBy(failing, ({ ladder }) => ladder.advice).values()];
    const names = (own: typeof failing): string => quoteNames(own.map(({ skill }) => skill));
    const advice = groups.slice(0, 3).map((own) => `For ${names(own)}: ${own[0].ladder.advice}`);
    if (groups.length > 3) advice.push(`It also fails for ${names(groups.slice(3).flat())}.`);
    const count = `${plural(failing.length, "skill")} ${failing.length === 1 ? "fails" : "fail"}`;
    named[rung] = {
      state: "fails",
      text: rung === "listed" || whole[rung].state === "holds" ? count : `${whole[rung].text}, ${count}`,
      advice: advice.join(" "),
    };
  }
  const first = RUNGS.find((rung) => named[rung].state === "fails");
  if (!first) return nameUnclearSkills(named, skills);
  const steps = skills.flatMap(({ ladder }) => (ladder.first_failing ? ladder.steps : []));
  const rest = whole.steps.filter(({ rung }) => steps.length === 0 || rung === "helped");
  return { ...named, first_failing: first, advice: named[first].advice, steps: [...steps, ...rest] };
}

/** Nor does a rung hold while it is unclear for any one skill. */
function nameUnclearSkills(whole: Ladder, skills: readonly { ladder: Ladder }[]): Ladder {
  const named = { ...whole };
  for (const rung of DOUBTS) {
    const open = skills.map(({ ladder }) => ladder).filter((ladder) => ladder[rung].state === "unclear");
    if (!open[0] || whole[rung].state !== "holds") continue;
    const { advice } = open[0][rung];
    named[rung] = { state: "unclear", text: `${whole[rung].text}, ${plural(open.length, "skill")} unclear`, advice };
    named.advice ??= advice;
    named.steps = [...named.steps, ...open.flatMap(({ steps }) => steps.filter((step) => step.rung === rung))];
  }
  return named;
}

function buildLadder(context: Context, comparisons: readonly Comparison[]): Ladder {
  const { host, arm, has_skill } = context.row;
  const listing = context.manifest.listings.find((one) => one.host === host && one.arm === arm);
  const isNameOnly = includesSkillUnderTest(listing?.name_only ?? [], context);
  const followed = allowFor(HINDRANCES, context, evaluateFollowed);
  const helped = allowFor(HINDRANCES, context, (own) => evaluateHelped(own, comparisons));
  const beforeLoad = HINDRANCES.filter(({ isAfterLoad }) => !isAfterLoad);
  // A baseline has no skill to follow, so its count is shown without a state.
  const isBaseline = !has_skill && helped.state === "unmeasured";
  const rungs = {
    listed: has_skill && listing ? evaluateListed(context, listing, isNameOnly) : UNMEASURED,
    loaded: has_skill ? allowFor(beforeLoad, context, (own) => evaluateLoaded(own, isNameOnly)) : UNMEASURED,
    followed: isBaseline ? { ...UNMEASURED, text: followed.text } : followed,
    helped,
  };
  const first = RUNGS.find((name) => rungs[name].state === "fails") ?? null;
  const advised = first ?? DOUBTS.find((name) => rungs[name].state === "unclear");
  const advice = advised ? rungs[advised].advice : null;
  const steps = advised ? buildRungStep(advised, rungs[advised], context) : [];
  return { host, arm, ...rungs, first_failing: first, advice, steps };
}

function evaluateListed({ skill }: Context, { unlisted }: ArmListing, isNameOnly: boolean): Rung {
  if (!skill || !unlisted?.includes(skill))
    return { state: "holds", text: isNameOnly ? "name only" : "yes", advice: null };
  return { state: "fails", text: "no", advice: "The host does not list it to the model. `skilltrial check` says why." };
}

/** A rung fails only if it would also fail had the hindered runs all gone well. */
function allowFor(hindrances: readonly Hindrance[], context: Context, evaluate: (context: Context) => Rung): Rung {
  const rung = evaluate(context);
  const { row } = context;
  const found = hindrances.filter(({ field }) => row[field]);
  const [first] = found;
  if (rung.state !== "fails" || !first) return rung;
  const unmeasured = context.unmeasured.without(
    (run) => run.arm === row.arm && run.host === row.host && found.some(({ affects }) => affects(run)),
  );
  if (evaluate({ ...context, unmeasured }).state === "fails") return rung;
  const runs = row[first.field] ?? 0;
  const advice = `${first.advise(runs)} Until then, this rung says nothing about the skill.`;
  return { state: "unclear", text: `${rung.text}, ${runs} ${first.label}`, advice };
}

/** Another skill of the arm may be listed by name alone while the one under test has its description. */
function includesSkillUnderTest(listed: readonly string[], { cells, cases }: Context): boolean {
  if (listed.length === 0) return false;
  const tested = distinct(cells.map((cell) => cases.get(cell.case)?.skill?.name));
  // Hosts put a plugin's name before a skill's, and may change its case and punctuation.
  const simplify = (name: string): string => name.toLowerCase().replace(/^.*:|[^\p{L}\p{N}]/gu, "");
  return tested.length === 0 || tested.some((name) => listed.map(simplify).includes(simplify(name)));
}
