// The rung "followed": the agent does what the skill says.

import { clip, joinSome } from "../../util/text.ts";
import {
  type Context,
  describeStep,
  evaluateStep,
  findAlteration,
  leaveUnclear,
  type Rung,
  UNMEASURED,
} from "./rung.ts";

const WEAKEST_FIRST = ["fails", "unclear", "holds"];

/** An observed action may be wanted or unwanted. Only a gate says which, so an observation with none is not rated. */
export function evaluateFollowed(context: Context): Rung {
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
  const [weakest] = steps.toSorted(
    (a, b) =>
      WEAKEST_FIRST.indexOf(a.state) - WEAKEST_FIRST.indexOf(b.state) ||
      (a.rate ?? 0) - (b.rate ?? 0) ||
      a.runs - b.runs,
  );
  if (!weakest) return showFirstObservation(context);
  const text = `${clip(weakest.name, 24)} ${describeStep(weakest)}`;
  if (weakest.state === "holds") return { state: "holds", text, advice: null };
  if (weakest.state === "unclear") return leaveUnclear(text, weakest);
  const failing = (isTooOften: boolean): string[] =>
    steps.filter((step) => step.state === "fails" && step.isTooOften === isTooOften).map(({ name }) => name);
  const faults = [
    failing(false).length > 0 && `The agent falls short on ${joinSome(failing(false), 3)}.`,
    failing(true).length > 0 && `A gate allows ${joinSome(failing(true), 3)} less often than it was seen.`,
    findAlteration(context.manifest, context.row.arm) === "without"
      ? "This arm lacks parts of the skill, so see first whether the whole skill does better."
      : "Make that an early, explicit rule, or enforce it with a hook.",
  ];
  return { state: "fails", text, advice: faults.filter(Boolean).join(" ") };
}

/** If no check or gate can decide the rung, it shows the first observation's count. */
function showFirstObservation({ row, manifest }: Context): Rung {
  const shown = row.followed.find(({ runs }) => runs > 0);
  if (!shown) return UNMEASURED;
  const name = clip(shown.name, 48);
  const advice = manifest.trial.gates.some(({ measure }) => measure === shown.name)
    ? `No at_least or at_most gate covers ${name} in all the cases of this arm and host. To have it judged, add one, or make it a check.`
    : `Nothing says whether ${name} is wanted. To have it judged, make it a check, or give it a gate.`;
  return { state: "unclear", text: `${clip(shown.name, 24)} ${shown.hits}/${shown.runs}`, advice };
}
