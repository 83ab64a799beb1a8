import { expect, test } from "vitest";
import { formatPlannedRun, interleave } from "../../../src/batch/order.ts";

const ARMS = ["none", "old", "skill"];
const cells = ["a", "b", "c", "d"].flatMap((id) =>
  ARMS.map((arm) => ({ case: id, arm, host: "one", key: `${id}-${arm}`, repeats: 3 })),
);

test("each block of runs holds every arm of one case, and the seed decides the order", () => {
  const runs = interleave(cells, 1);
  expect(new Set(runs.map(formatPlannedRun)).size).toBe(36);
  for (let at = 0; at < runs.length; at += ARMS.length) {
    const block = runs.slice(at, at + ARMS.length);
    expect(block.map(({ cell }) => cell.arm).sort()).toEqual(ARMS);
    expect(new Set(block.map(({ cell, repeat }) => `${cell.case} ${repeat}`)).size).toBe(1);
  }
  expect(interleave(cells, 1)).toEqual(runs);
  expect(interleave(cells, 2)).not.toEqual(runs);
});
