import { expect, test } from "vitest";
import { BlockGate } from "../../../src/batch/block-gate.ts";
import { Budget } from "../../../src/batch/budget.ts";
import { interleave } from "../../../src/batch/order.ts";
import { schedule } from "../../../src/batch/scheduler.ts";

const ASSUMED = { tokens: [10, 400], cost_usd: null, basis: "assumed" };

/** Plays ten cases in two arms. A run makes two requests, each of half its host's tokens, unless the cap is reached. */
async function play(maxTokens, jobs, tokensByHost, quote = ASSUMED) {
  const cells = Object.keys(tokensByHost).flatMap((host) =>
    Array.from({ length: 20 }, (_, n) => ({ host, case: `c${n >> 1}`, arm: `a${n % 2}` })),
  );
  const job = { early_stop: false };
  const runs = interleave(
    cells.map((cell) => ({ ...cell, key: JSON.stringify(cell), repeats: 1, job })),
    1,
  );
  const budget = new Budget({ maxTokens });
  const gate = new BlockGate(runs, budget, () => quote);
  const [whole, cut, stop] = [[], [], new AbortController()];
  let [active, most] = [0, 0];
  await schedule(runs, {
    jobs,
    signal: stop.signal,
    choose: gate.choose.bind(gate),
    async attempt(run) {
      most = Math.max(most, ++active);
      const meter = budget.startMeter();
      let input = 0;
      while (input < tokensByHost[run.cell.host] && !budget.reached) {
        await new Promise(setImmediate);
        input += tokensByHost[run.cell.host] / 2;
        meter({ tokens: { input, output: 0 } }, null);
        gate.noteSpend(run, { tokens: input, cost_usd: null });
      }
      const isWhole = input === tokensByHost[run.cell.host];
      (isWhole ? whole : cut).push(`${run.cell.host} ${run.cell.case}`);
      gate.finish(run, isWhole ? { status: "ok", usage: { input, output: 0 } } : null);
      if (budget.reached) stop.abort();
      active--;
      return { failure: null };
    },
    onDone() {},
  });
  const unpaired = whole.filter((name) => whole.indexOf(name) === whole.lastIndexOf(name));
  return { whole, lost: [...cut, ...unpaired], most, spent: budget.tokens, shortfall: gate.shortfall };
}

test.each([1, 3, 8])("with %i jobs, every cap buys as many whole pairs as it can, and no part of one", async (jobs) => {
  for (let cap = 250; cap < 2000; cap += 70) {
    const { whole, lost, spent } = await play(cap, jobs, { a: 100 });
    expect([cap, lost, whole.length, spent <= cap]).toEqual([cap, [], 2 * Math.floor(cap / 200), true]);
  }
});

test("a batch that stops short says why, and one with room is not held back", async () => {
  expect((await play(500, 8, { a: 100 })).shortfall).toMatch(/--max-tokens 500 .* 400 spent.* take 200\./);
  expect(await play(1e6, 8, { a: 100 })).toMatchObject({ shortfall: null, most: 8, spent: 2000 });
});

test("a cheap host does not use up a dear one's share, and gets what is left", async () => {
  const { whole, lost } = await play(3100, 8, { cheap: 20, dear: 400 });
  const count = (host) => whole.filter((name) => name.startsWith(host)).length;
  expect([lost, count("dear"), count("cheap")]).toEqual([[], 6, 20]);
});

test("the first block begins whatever the estimate, and the cap still ends it", async () => {
  const { whole, spent } = await play(5, 1, { a: 100 });
  expect([whole, spent]).toEqual([[], 50]);
});

test("a round reserves nothing for an arm that has stopped", () => {
  const cells = ["a", "b", "c"].flatMap((id) =>
    ["stopped", "going"].map((arm) => ({ host: "h", case: id, arm, key: id + arm, repeats: 1, job: {} })),
  );
  const runs = interleave(cells, 1);
  const gate = new BlockGate(runs, new Budget({ maxTokens: 350 }), () => ({ ...ASSUMED, tokens: [100, 100] }));
  const round = runs.filter(({ cell }) => cell.arm === "going");
  gate.beginRound(round);
  expect(round.map((run) => gate.choose([run], false))).toEqual(round);
});
