// Forecasts a trial before anything is spent: the runs that are left, their cost, their power, and flaws of the design.
import { limitRepeats, warnOfIdleStopping } from "../../analysis/stopping.ts";
import { runId } from "../../model/record.ts";
import { type BatchReuse, type Manifest, readManifest } from "../../results/manifest.ts";
import { readRecord } from "../../results/read.ts";
import type { Cell } from "../../trial/cells.ts";
import type { Design } from "../../trial/hypotheses.ts";
import type { Plan } from "../../trial/plan.ts";
import { sum } from "../../util/lists.ts";
import { shortPath } from "../../util/paths.ts";
import { chooseJobs } from "../concurrency.ts";
import { mergePlan } from "../merge.ts";
import type { PlannedRun } from "../order.ts";
import { mustRunAgain } from "../resume.ts";
import { forecastReuse, isLikelyReused } from "../reuse/offers.ts";
import { readStops } from "../rounds.ts";
import { warnOfWeakCases } from "./case-warnings.ts";
import { type EarlierRuns, findEarlierRuns } from "./earlier.ts";
import { type Estimate, estimateSpend } from "./estimate.ts";
import { forecastPower, type Reach } from "./power.ts";
import { planTests, warnOfEarlyStops, warnOfHopelessTests } from "./tests.ts";

export interface Forecast {
  /** How many runs the plan's results folder lacks. Those that can be reused are not counted. Null if the plan names no folder. */
  left: number | null;
  /** What `reuse` is likely to take, if the hosts' versions and the answering models are the same. Absent without it. */
  reuse?: BatchReuse & { versions: string[] };
  /** The estimate for the runs that are left. Null if it is not known, or nothing will be spent. */
  estimate: Estimate | null;
  /** One for each comparison on each host. */
  power: Reach[];
  /** The results folder on which the entries of `power` with the basis `earlier` rest. */
  power_source: string | null;
  /** Weak cases, comparisons that cannot be significant, and gates that cannot pass. */
  warnings: string[];
}

export function forecastOf(plan: Plan, jobs: number = chooseJobs(plan.trial)): Forecast {
  const { left, earlier, reuse } = readStoredResults(plan);
  const tests = planTests(plan);
  const power = forecastPower(tests, plan.cells, earlier);
  return {
    left: plan.out === null && !reuse ? null : sum(left.map(({ repeats }) => repeats)),
    ...(reuse && { reuse }),
    estimate: plan.rehearsal ? null : estimateSpend(left, earlier, jobs),
    power,
    power_source: earlier && power.some(({ basis }) => basis === "earlier") ? shortPath(earlier.folder) : null,
    warnings: [
      ...warnOfWeakCases(plan),
      ...warnOfHopelessTests(plan, tests),
      ...warnOfEarlyStops(plan),
      ...warnOfIdleStopping(plan),
    ],
  };
}

/** Lists what `run` warns of before it asks for confirmation. `whole` includes what earlier batches asked for. */
export function listRunWarnings(plan: Plan, whole: Design): string[] {
  return [
    ...warnOfWeakCases(plan),
    ...warnOfHopelessTests(whole, planTests(whole)),
    ...warnOfEarlyStops(plan),
    ...warnOfIdleStopping(whole),
  ];
}

/** Reads what stored results mean for the plan. It is a separate function so that a large manifest is freed early. */
function readStoredResults(plan: Plan): { left: Cell[]; earlier: EarlierRuns | null; reuse: Forecast["reuse"] } {
  const stored = plan.out === null ? null : readManifest(plan.out);
  const needed = dropStoppedRuns(plan, stored);
  const listMissing = createMissingRunLister(plan, stored);
  const reuse = plan.reuse.length > 0 ? forecastReuse(needed.cells.flatMap(listMissing), plan) : undefined;
  return { left: findCellsLeft(needed, stored), earlier: findEarlierRuns(plan, plan.cells, stored), reuse };
}

/** Cuts a sequential plan's cells to the rounds after which their arms have stopped in its results folder. */
function dropStoppedRuns(plan: Plan, stored: Manifest | null): Plan {
  if (!plan.trial.sequential || !plan.out || stored?.rehearsal !== plan.rehearsal) return plan;
  // A changed registration would be refused here, and it has no bearing on the stops.
  const unregistered = { ...plan, written: { ...plan.written, file: null } };
  const { manifest } = mergePlan(unregistered, { ...stored, registration: null }, plan.out);
  const getRepeats = limitRepeats(readStops(plan.out, manifest));
  return { ...plan, cells: plan.cells.map((cell) => ({ ...cell, repeats: getRepeats(cell) })) };
}

/** Returns a function that lists the runs of a cell that the plan's own folder lacks. */
function createMissingRunLister({ out }: Pick<Plan, "out">, manifest: Manifest | null): (cell: Cell) => PlannedRun[] {
  const stored = new Map(manifest?.cells.map(({ key, repeats }) => [key, repeats]));
  return (cell) =>
    Array.from({ length: cell.repeats }, (_, index) => index + 1).flatMap((repeat) => {
      const id = runId(cell.key, repeat);
      const record = out && repeat <= (stored.get(cell.key) ?? 0) && readRecord(out, id);
      return record && !mustRunAgain(record, cell) ? [] : { id, cell, repeat };
    });
}

/** @internal Returns the cells that still lack runs, each with `repeats` set to how many must be made. */
export function findCellsLeft(plan: Pick<Plan, "out" | "cells" | "reuse">, manifest: Manifest | null): Cell[] {
  if (!manifest && plan.reuse.length === 0) return plan.cells;
  const listMissing = createMissingRunLister(plan, manifest);
  return plan.cells.flatMap((cell) => {
    const repeats = listMissing(cell).filter((run) => !isLikelyReused(run, plan)).length;
    return repeats === cell.repeats ? [cell] : repeats > 0 ? [{ ...cell, repeats }] : [];
  });
}
