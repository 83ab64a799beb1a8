// Divides a sequential batch into rounds of repeats, and leaves out the runs of the arms that have stopped.
import { type ArmStop, findStops, limitRepeats } from "../analysis/stopping.ts";
import type { Manifest } from "../results/manifest.ts";
import { collectResults } from "../results/read.ts";
import { groupByValue } from "../util/lists.ts";
import type { PlannedRun } from "./order.ts";

/** The stops that a folder's records give. A trial that is not sequential has none, and its records are not read. */
export function readStops(folder: string, manifest: Manifest): ArmStop[] {
  return manifest.trial.sequential ? findStops(manifest, collectResults(folder, manifest).records) : [];
}

function keepNeeded(runs: readonly PlannedRun[], stops: readonly ArmStop[]): PlannedRun[] {
  const getRepeats = limitRepeats(stops);
  return runs.filter(({ cell, repeat }) => repeat <= getRepeats(cell));
}

/** Lists the missing runs that a batch may have to make. If a run that is made again could undo a stop, that is all. */
export function listPossibleRuns(missing: PlannedRun[], stops: readonly ArmStop[]): PlannedRun[] {
  const needed = keepNeeded(missing, stops);
  return stops.some(({ round }) => (needed[0]?.repeat ?? Infinity) <= round) ? missing : needed;
}

/** Each round is worked out when it is asked for, from the records that the rounds before it have left. */
export function* listRounds(runs: readonly PlannedRun[], folder: string, manifest: Manifest): Generator<PlannedRun[]> {
  let stops = readStops(folder, manifest);
  for (const round of groupByValue(runs, ({ repeat }) => repeat).values()) {
    const needed = keepNeeded(round, stops);
    if (needed.length === 0) continue;
    yield needed;
    stops = readStops(folder, manifest);
  }
}
