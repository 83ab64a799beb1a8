// Puts the runs of a batch in an order that treats every arm alike.
import { formatRunName, runId } from "../model/record.ts";
import { makeRandom, shuffle } from "../stats/random.ts";
import type { Cell } from "../trial/cells.ts";
import { groupBy } from "../util/lists.ts";

export interface PlannedRun {
  id: string;
  cell: Cell;
  repeat: number;
}

export function formatPlannedRun({ cell, repeat }: PlannedRun): string {
  return formatRunName({ ...cell, repeat });
}

/**
 * Orders runs repeat by repeat, in blocks that each hold every arm of one case and host. So neither a batch that
 * ends early nor a model that drifts favours an arm. The seed shuffles the blocks, and the arms within each.
 */
export function interleave(cells: readonly Cell[], seed: number): PlannedRun[] {
  const blocks = [...groupBy(cells, (cell) => [cell.case, cell.host]).values()];
  const runs: PlannedRun[] = [];
  const most = cells.reduce((max, { repeats }) => Math.max(max, repeats), 0);
  for (let repeat = 1; repeat <= most; repeat++) {
    const random = makeRandom("order", seed, repeat);
    for (const cell of shuffle(blocks, random).flatMap((block) => shuffle(block, random))) {
      if (repeat <= cell.repeats) runs.push({ id: runId(cell.key, repeat), cell, repeat });
    }
  }
  return runs;
}
