// What can be said of a trial before anything is spent.

import { runId } from "../../model/record.ts";
import { type Manifest, readManifest } from "../../results/manifest.ts";
import { readRecord } from "../../results/read.ts";
import type { Cell } from "../../trial/cells.ts";
import type { Design } from "../../trial/hypotheses.ts";
import type { Plan } from "../../trial/plan.ts";
import { sum } from "../../util/lists.ts";
import { shortPath } from "../../util/paths.ts";
import { defaultJobs } from "../concurrency.ts";
import type { Run } from "../order.ts";
import { mustRunAgain } from "../resume.ts";
import { weaknessesOf } from "./case-warnings.ts";
import { type Earlier, earlierResults } from "./earlier.ts";
import { type Estimate, estimateOf, estimateText } from "./estimate.ts";
import { type Reach, reachOf } from "./power.ts";
import { testsOf, warningsOn, warnOfEarlyStops } from "./tests.ts";

export interface Forecast {
  /** The runs that the plan's results folder lacks. Null if it names none. */
  left: number | null;
  /** For the runs that are left. Null if it is not known, or nothing will be spent. */
  estimate: Estimate | null;
  /** One for each comparison on each host. */
  power: Reach[];
  /** The results that any of them with the basis `earlier` rests on. */
  power_source: string | null;
  /** Weak cases, comparisons that cannot be significant, and gates that cannot pass. */
  warnings: string[];
}

export function forecastOf(plan: Plan, jobs: number = defaultJobs(plan.trial)): Forecast {
  const { left, earlier } = pastOf(plan);
  const tests = testsOf(plan);
  const power = reachOf(tests, plan.cells, earlier);
  return {
    left: plan.out === null ? null : sum(left.map(({ repeats }) => repeats)),
    estimate: plan.rehearsal ? null : estimateOf(left, earlier, jobs),
    power,
    power_source: earlier && power.some(({ basis }) => basis === "earlier") ? shortPath(earlier.folder) : null,
    warnings: [...weaknessesOf(plan), ...warningsOn(plan, tests), ...warnOfEarlyStops(plan)],
  };
}

/** What `run` says before it asks. `whole` has what earlier batches asked for too. */
export function forewarnings(plan: Plan, whole: Design, pending: readonly Run[], jobs: number): string[] {
  const warnings = [...weaknessesOf(plan), ...warningsOn(whole, testsOf(whole)), ...warnOfEarlyStops(plan)];
  if (plan.rehearsal) return warnings;
  const runs = pending.map(({ cell }) => ({ ...cell, repeats: 1 }));
  return [...warnings, estimateText(estimateOf(runs, earlierResults(plan, runs), jobs))];
}

/** Apart, so that a large stored trial is let go before the rest is worked out. */
function pastOf(plan: Plan): { left: Cell[]; earlier: Earlier | null } {
  const stored = plan.out === null ? null : readManifest(plan.out);
  return { left: cellsLeft(plan, stored), earlier: earlierResults(plan, plan.cells, stored) };
}

function cellsLeft({ out, cells }: Plan, manifest: Manifest | null): Cell[] {
  const stored = new Map(manifest?.cells.map(({ key, repeats }) => [key, repeats]));
  return cells.flatMap((cell) => {
    let { repeats } = cell;
    for (let repeat = Math.min(repeats, stored.get(cell.key) ?? 0); out && repeat > 0; repeat--) {
      const record = readRecord(out, runId(cell.key, repeat));
      if (record && !mustRunAgain(record, cell)) repeats--;
    }
    return repeats === cell.repeats ? [cell] : repeats > 0 ? [{ ...cell, repeats }] : [];
  });
}
