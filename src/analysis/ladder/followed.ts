// The rung "followed": the agent does what the skill says.

import type { RunRecord } from "../../model/record.ts";
import { clip, plural } from "../../util/text.ts";
import { quoteNames } from "../format.ts";
import { isHindered } from "../hindrances.ts";
import { readMeasure } from "../measures.ts";
import { describeWanted } from "../wanted.ts";
import {
  type Context,
  describeStep,
  evaluateStep,
  findAlteration,
  leaveUnclear,
  type Rung,
  type Step,
  UNMEASURED,
} from "./rung.ts";

const WEAKEST_FIRST = ["fails", "unclear", "holds"];
const MOST_DESCRIBED = 2;

export function evaluateFollowed(context: Context): Rung {
  const steps = listSteps(context);
  const [weakest] = steps;
  if (!weakest) return showFirstObservation(context);
  const text = `"${clip(weakest.name, 24)}" ${describeStep(weakest)}`;
  if (weakest.state === "holds") return { state: "holds", text, advice: null };
  if (weakest.state === "unclear") return leaveUnclear(text, weakest);
  const failing = steps.filter(({ state }) => state === "fails");
  const rest = failing.slice(MOST_DESCRIBED).map(({ name }) => name);
  const faults = [
    ...failing.slice(0, MOST_DESCRIBED).map((step) => describeFault(step, context)),
    rest.length > 0 && `${quoteNames(rest, 3)} ${rest.length === 1 ? "fails" : "fail"} too.`,
    findAlteration(context.manifest, context.row.arm) === "without"
      ? "This arm lacks parts of the skill, so see first whether the whole skill does better."
      : "Make that an early, explicit rule, or enforce it with a hook.",
  ];
  return { state: "fails", text, advice: faults.filter(Boolean).join(" ") };
}

/**
 * The process checks and observations that decide the rung, the weakest first. An observed action may be wanted or
 * unwanted. Only a gate says which, so an observation with none is not rated.
 */
function listSteps(context: Context): Step[] {
  const { followed, checks } = context.row;
  const steps = [
    ...followed
      .filter(({ name, runs, unknown }) => runs + unknown > 0 && context.gates.some(({ measure }) => measure === name))
      .map((one) => evaluateStep(context, one.name, one)),
    ...checks
      .filter(({ dimension }) => dimension === "process")
      .map(({ name, passed, measured }) =>
        evaluateStep(
          context,
          name,
          { hits: passed, runs: measured, rate: measured > 0 ? passed / measured : null },
          true,
        ),
      ),
  ];
  return steps.sort(
    (a, b) =>
      WEAKEST_FIRST.indexOf(a.state) - WEAKEST_FIRST.indexOf(b.state) ||
      (a.rate ?? 0) - (b.rate ?? 0) ||
      a.runs - b.runs,
  );
}

/** The runs that count against a step, or else against the weakest. Those that the harness hindered come last. */
export function listFailedRuns(context: Context, step = listSteps(context)[0]): RunRecord[] {
  return context.cells
    .flatMap(context.runsIn)
    .filter((run) => step && readMeasure(step.name, run) === step.isTooOften)
    .sort((a, b) => Number(isHindered(a)) - Number(isHindered(b)));
}

function describeFault(step: Step, context: Context): string {
  const { name, hits, runs, isTooOften } = step;
  const wanted = describeCheck(name, listFailedRuns(context, step)[0], context);
  const share = `${hits} of ${plural(runs, "run")}`;
  if (!context.row.followed.some((one) => one.name === name))
    return `The check "${name}" passes if ${wanted}, and it passed in ${share}.`;
  return `The observation "${name}" holds if ${wanted}. It held in ${share}, which is ${isTooOften ? "more than a gate allows" : "less than a gate asks for"}.`;
}

/** Says on one line what a check or an observation wants. Two cases may give one name to different checks, so a run says which is meant. */
export function describeCheck(name: string, run: RunRecord | undefined, { cases, manifest }: Context): string {
  const checks = [...((run && cases.get(run.case)?.checks) ?? []), ...manifest.trial.observe];
  const check = checks.find((one) => one.name === name);
  if (check?.kind === "judge") return `the judge says yes to "${clip(check.question, 200)}"`;
  return check ? clip(describeWanted(check), 240) : "its condition holds";
}

/** If no check or gate can decide the rung, it shows the first observation's count. */
function showFirstObservation({ row, manifest }: Context): Rung {
  const shown = row.followed.find(({ runs }) => runs > 0);
  if (!shown) return UNMEASURED;
  const name = `"${clip(shown.name, 48)}"`;
  const advice = manifest.trial.gates.some(({ measure }) => measure === shown.name)
    ? `No at_least or at_most gate covers ${name} in all the cases of this arm and host. To have it judged, add one, or make it a check.`
    : `Nothing says whether ${name} is wanted. To have it judged, make it a check, or give it a gate.`;
  return { state: "unclear", text: `"${clip(shown.name, 24)}" ${shown.hits}/${shown.runs}`, advice };
}
