import { expect, test } from "vitest";
import { Budget } from "../../../src/batch/budget.ts";

const stopped = (tokens) => ({ turns: [{ endedAt: 1 }], end: null, tokens });

test("one stopped run with no usage does not end a capped batch, and three in a row do", () => {
  const budget = new Budget({ maxTokens: 1000 });
  const runs = [null, null, { input: 5, output: 5 }, null, null, null];
  const stops = runs.map((tokens) => budget.explainUnmeasurable(stopped(tokens), null, true) !== null);
  expect(stops).toEqual([false, false, false, false, false, true]);
});
