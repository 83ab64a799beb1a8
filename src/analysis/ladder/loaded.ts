// The rung "loaded": the skill is opened in time, and left alone when it is not needed.

import { sum } from "../../util/lists.ts";
import { plural } from "../../util/text.ts";
import { quoteNames } from "../format.ts";
import type { PairedCell } from "../pairing.ts";
import { type Context, describeStep, evaluateStep, leaveUnclear, type Rung, type Step, UNMEASURED } from "./rung.ts";

export function evaluateLoaded(context: Context, isNameOnly: boolean): Rung {
  const { row } = context;
  const fired = evaluateStep(context, "trigger", row.trigger);
  const loads = fired.unmeasured.planned > 0 ? fired : evaluateUnexpectedLoads(context);
  const clean = evaluateStep(context, "clean", row.clean);
  if (loads.runs + clean.runs === 0 && row.verdicts.unknown === 0) return UNMEASURED;
  const misfires = clean.runs - clean.hits;
  const text = [
    loads.runs > 0 ? describeStep(loads) : "",
    misfires > 0 || (loads.runs === 0 && clean.runs > 0) ? `${misfires}/${clean.runs} misfired` : "",
  ]
    .filter(Boolean)
    .join(", ");
  const advice = loads.state === "fails" ? adviseOnMisses(context, loads, isNameOnly) : [];
  if (clean.state === "fails") {
    const step = isNameOnly
      ? "This host shows only the skill's name, so make the name narrower."
      : "Narrow the description, and say what it is not for.";
    advice.push(`It ${advice.length > 0 ? "also " : ""}loads where it should not. ${step}`);
  }
  if (advice.length > 0) return { state: "fails", text, advice: advice.join(" ") };
  const open = [loads, clean].find(({ state }) => state === "unclear");
  return open ? leaveUnclear(text, open) : { state: "holds", text, advice: null };
}

/** Rates the loads in cases with no `should_trigger`. In a rehearsal, only a case's own script can make the stand-in load. */
function evaluateUnexpectedLoads(context: Context): Step {
  const { row, manifest, cases, cells, unmeasured } = context;
  const isTold = (cell: PairedCell): boolean => Object.hasOwn(cases.get(cell.case)?.scripts ?? {}, row.arm);
  if (!manifest.rehearsal || cells.every(isTold)) return evaluateStep(context, "loaded", row.loaded);
  const told = cells.filter(isTold);
  return evaluateStep({ ...context, cells: told }, "loaded", unmeasured.computeRate("loaded", told));
}

/** Null unless other skills were loaded first in at least half as many runs as the skill missed. */
function adviseOnThefts({ thefts = [] }: Context, { hits, runs }: Step): string | null {
  if (thefts.length === 0 || sum(thefts.map((one) => one.runs)) * 2 < runs - hits) return null;
  const names = quoteNames(
    thefts.toSorted((a, b) => b.runs - a.runs).map(({ taken_by }) => taken_by),
    3,
  );
  return `Its prompts went to ${names}. Make the descriptions say where one skill ends and the other begins, or list under \`routers\` a skill that is meant to load first.`;
}

/** The advice for each way in which the skill was not loaded in time, the commonest first. */
function adviseOnMisses(context: Context, step: Step, isNameOnly: boolean): string[] {
  const [{ verdicts }, { name, runs }] = [context.row, step];
  const theft = adviseOnThefts(context, step);
  const share = (count: number): string => `${count} of ${plural(runs, "run")}`;
  const instructions = "try an arm with a line of `instructions`";
  const byName = `This host shows only the skill's name. Make the name say when to use it, or ${instructions}.`;
  const reword =
    "Reword the description so that it first says when to use the skill, in the words that the missed prompts use.";
  // `tune` takes only cases that have `should_trigger`, and only those have a verdict.
  if (name === "loaded") return [theft ?? (isNameOnly ? byName : reword)];
  const noMoment = verdicts["loaded-no-moment"] + verdicts["missed-no-moment"];
  const causes: [count: number, advice: string][] = [
    [theft ? 0 : verdicts.missed, isNameOnly ? byName : `${reword} \`skilltrial tune\` tries wordings for you.`],
    [
      theft ? 0 : verdicts.late,
      `In ${share(verdicts.late)} it is loaded after the work has begun. ${isNameOnly ? byName : `Say "before ..." in the description, or ${instructions}.`}`,
    ],
    [
      verdicts.partial,
      `In ${share(verdicts.partial)} it loads, and its page is not read in time. Make reading that page its first step, or move what matters into SKILL.md.`,
    ],
    [
      noMoment,
      `In ${share(noMoment)} the agent never took the step that the load must come \`before\`. See whether the prompt and the workspace lead to it.`,
    ],
  ];
  const found = causes.filter(([count]) => count > 0).sort((a, b) => b[0] - a[0]);
  // Two causes may have the same remedy, which is given once.
  const advice = found.map(([, text]) => text).filter((text, _, all) => !all.some((one) => one.endsWith(` ${text}`)));
  return theft ? [theft, ...advice] : advice;
}
