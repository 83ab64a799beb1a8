// Runs one stage of the search as an ordinary trial, in the results folder of its side.
import { join } from "node:path";
import { readMeasure } from "../../analysis/measures.ts";
import type { Stop } from "../../batch/progress.ts";
import { type RunOptions, runTrial } from "../../batch/run.ts";
import { describeErrors, explainMixedModels, isStageFinished, planStage, readPlanRecords } from "../../batch/stages.ts";
import type { Trial } from "../../model/trial.ts";
import { buildCells, type Cell } from "../../trial/cells.ts";
import type { Plan } from "../../trial/plan.ts";
import { ORIGINAL, repeatsAtLook, repeatsInRound, type SearchStage, type TuneRun } from "./search.ts";
import type { TuneState } from "./state.ts";
import { buildVariantArm, replaceDescription, type TuneSubject } from "./subject.ts";

export interface TuneSession {
  plan: Plan;
  subject: TuneSubject;
  folder: string;
  state: TuneState;
}

/** Stops the search. A resume continues from the same point. */
export class SearchStopped extends Error {
  readonly stops: Stop[];

  constructor(stops: Stop[]) {
    super(stops[0]?.message);
    this.stops = stops;
  }
}

function planSearchStage(
  { plan, subject, folder, state }: TuneSession,
  { side, wordings, round, look }: SearchStage,
): Plan {
  // The training folder keeps every candidate as an arm, or a later round would set the dropped ones' runs aside.
  const candidates = (state.candidates ?? []).flatMap(({ name, description, unfit }) => {
    const bytes =
      !unfit && (side === "training" || wordings.includes(name)) && replaceDescription(subject.bytes, description);
    return bytes ? [buildVariantArm(plan, subject, name, bytes)] : [];
  });
  const arms = [buildVariantArm(plan, subject, ORIGINAL, subject.bytes), ...candidates];
  const ids = new Set(state.cases.filter((one) => one.side === side).map(({ id }) => id));
  const cases = [
    ...subject.cases.filter(({ id }) => ids.has(id)),
    ...subject.siblings.cases.map(({ owner, ...one }) => one),
  ].map((one) => {
    const script = Object.hasOwn(one.scripts, subject.arm.name) && one.scripts[subject.arm.name];
    return { ...one, scripts: script ? Object.fromEntries(arms.map(({ name }) => [name, script])) : {} };
  });
  const hosts = plan.trial.hosts.filter(({ name }) => state.hosts.kept.includes(name));
  const trial: Trial = {
    ...plan.trial,
    arms,
    cases,
    hosts,
    observe: [],
    judge: null,
    compare: [],
    gates: [],
    sequential: undefined,
  };
  const positives = new Set(state.cases.filter(({ positive }) => positive).map(({ id }) => id));
  const countRepeats = ({ case: id, repeats }: Cell): Pick<Cell, "repeats" | "most_repeats"> => {
    if (round) return { repeats: round * repeatsInRound(repeats) };
    if (!look || look.rounds < 2 || !positives.has(id)) return { repeats };
    // With `most_repeats`, `compare` on the folder allows for a look after every repeat, which covers the test's looks.
    const last = { ...look, round: look.rounds };
    return { repeats: repeatsAtLook(repeats, look), most_repeats: repeatsAtLook(repeats, last) };
  };
  // The siblings' cases are run in the race and in the test, but not in the baseline.
  const cells = buildCells(trial, plan.rehearsal, plan.sources)
    .filter((cell) => wordings.includes(cell.arm) && (ids.has(cell.case) || side === "held-out" || round !== null))
    .map((cell) => ({ ...cell, ...countRepeats(cell) }));
  // The held-out test must be on fresh runs. The training cases only choose the wording that it tests.
  return { ...planStage(plan, trial, cells, join(folder, side)), reuse: side === "training" ? plan.reuse : [] };
}

/**
 * Throws SearchStopped if a run is missing or an error, so that no decision rests on runs that resume would change. A
 * refusal or an output cap is not tried again, and counts as unknown.
 */
export async function runStage(
  session: TuneSession,
  stage: SearchStage,
  options: RunOptions,
  announce: () => void,
): Promise<TuneRun[]> {
  const plan = planSearchStage(session, stage);
  if (!isStageFinished(plan)) announce();
  const { folder, stops, complete } = await runTrial(plan, options);
  const records = readPlanRecords(plan, folder);
  if (!complete) throw new SearchStopped(stops.length > 0 ? stops : [describeErrors(records, "miss")]);
  const mixed = stage.side === "held-out" && explainMixedModels(records);
  if (mixed) throw new SearchStopped([{ kind: "down", message: `Nothing is decided. ${mixed}` }]);
  return records.map((record) => {
    const asExpected = readMeasure(record.should_trigger ? "trigger" : "clean", record);
    const triggered = asExpected === null ? null : asExpected === record.should_trigger;
    return { wording: record.arm, case: record.case, host: record.host, triggered };
  });
}
