// Finds the pairs that a run is in, and gives the pairwise judge's result from that run's side.
import { indexRunsByCell } from "../../analysis/pairing.ts";
import { listPlannedPairs } from "../../analysis/pairs.ts";
import { readPair } from "../../analysis/preferences.ts";
import type { PairOutcome } from "../../model/pairwise.ts";
import { formatRunName, type RunRecord } from "../../model/record.ts";
import type { Results } from "../../results/read.ts";
import { groupByValue } from "../../util/lists.ts";
import type { TimelinePair } from "./model.ts";

const OPPOSITE: Partial<Record<PairOutcome, PairOutcome>> = {
  win: "loss",
  loss: "win",
  "slight-win": "slight-loss",
  "slight-loss": "slight-win",
};

export function makePairReader({ manifest, records }: Results): (record: RunRecord) => TimelinePair[] {
  const runsIn = indexRunsByCell(records);
  const sides = listPlannedPairs(manifest).flatMap((pair) => [
    { pair, own: pair.arm, other: pair.over },
    { pair, own: pair.over, other: pair.arm },
  ]);
  const byRun = groupByValue(sides, ({ pair, own }) => runsIn(own).find(({ repeat }) => repeat === pair.repeat)?.id);
  return (record) =>
    (byRun.get(record.id) ?? []).map(({ pair, own, other }) => {
      const { outcome, orders, detail } = readPair(pair, runsIn);
      const seen =
        own === pair.arm
          ? { outcome, orders }
          : { outcome: outcome && (OPPOSITE[outcome] ?? outcome), orders: orders.toReversed() };
      return { name: pair.question.name, against: formatRunName({ ...other, repeat: pair.repeat }), ...seen, detail };
    });
}
