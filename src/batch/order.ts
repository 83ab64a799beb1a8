import { formatRunName, runId } from "../model/record.ts";
import { seeded, shuffled } from "../stats/random.ts";
import type { Cell } from "../trial/cells.ts";
import { groupBy } from "../util/lists.ts";

export interface Run {
  id: string;
  cell: Cell;
  repeat: number;
}

export function runName({ cell, repeat }: Run): string {
  return formatRunName({ ...cell, repeat });
}

/**
 * Repeat by repeat, in blocks that each hold every arm of one case and host. So whenever a batch stops, and however
 * a model drifts while it runs, the arms have been treated alike. The seed decides the order of and within blocks.
 */
export function interleave(cells: readonly Cell[], seed: number): Run[] {
  const blocks = [...groupBy(cells, (cell) => [cell.case, cell.host]).values()];
  const runs: Run[] = [];
  const most = cells.reduce((max, { repeats }) => Math.max(max, repeats), 0);
  for (let repeat = 1; repeat <= most; repeat++) {
    const random = seeded("order", seed, repeat);
    for (const cell of shuffled(blocks, random).flatMap((block) => shuffled(block, random))) {
      if (repeat <= cell.repeats) runs.push({ id: runId(cell.key, repeat), cell, repeat });
    }
  }
  return runs;
}
