import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { schedule } from "../../../src/batch/scheduler.ts";

beforeEach(() => vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] }));
afterEach(() => vi.useRealTimers());

const runsOn = (hosts, each) =>
  Array.from({ length: each }, (_, n) => hosts.map((host) => ({ id: `${host}${n}`, cell: { host } }))).flat();
const failed = (kind, retryAfter = null) => ({ failure: { kind, message: kind }, retryAfter });

/** Every attempt takes a second. `resultOf(id, tries)` says what is special about one. */
async function play(runs, jobs, resultOf = () => {}, signal = new AbortController().signal, jobsOf = undefined) {
  const log = { starts: [], done: [], gaveUp: [], error: null };
  const began = performance.now();
  let active = 0;
  const scheduled = schedule(runs, {
    jobs,
    jobsOf,
    signal,
    async attempt({ id }) {
      log.starts.push({ id, second: (performance.now() - began) / 1000, active: ++active });
      await new Promise((resolve) => setTimeout(resolve, 1000));
      active--;
      const tries = log.starts.filter((start) => start.id === id).length;
      return { failure: null, retryAfter: null, throttled: false, ...resultOf(id, tries) };
    },
    onRetry() {},
    onDone: ({ id }) => log.done.push(id),
    onGiveUp: (host, { kind }) => log.gaveUp.push([host, kind]),
  }).catch((error) => (log.error = error));
  await vi.runAllTimersAsync();
  await scheduled;
  return log;
}

test("where machines come and go, a host keeps to its own room, and new room is used at once", async () => {
  const room = { a: 1, b: 1 };
  setTimeout(() => (room.b = 3), 300);
  const { starts } = await play(runsOn(["a", "b"], 3), 9, undefined, undefined, (host) => room[host]);
  expect(starts.filter(({ second }) => second < 1).map(({ id }) => id)).toEqual(["a0", "b0", "b1", "b2"]);
});

test("runs start in their order, and never more than `jobs` at once", async () => {
  const runs = runsOn(["a", "b"], 5);
  const { starts } = await play(runs, 3);
  expect(starts.map(({ id }) => id)).toEqual(runs.map(({ id }) => id));
  expect(Math.max(...starts.map(({ active }) => active))).toBe(3);
});

test("a provider's fault is tried again five times, with waits that double", async () => {
  const { starts, done } = await play(runsOn(["a"], 1), 1, () => failed("provider"));
  const waits = starts.slice(1).map(({ second }, n) => Number((second - starts[n].second - 1).toFixed(1)));
  expect([waits, done]).toEqual([[0.5, 1, 2, 4, 8], ["a0"]]);
});

test.each(["auth", "request", "host", "silent", "harness"])("a fault of kind %s is not tried again", async (kind) => {
  expect((await play(runsOn(["a"], 1), 1, () => failed(kind))).starts).toHaveLength(1);
});

test.each(["refusal", "output-cap", "limit"])("runs that end in a %s are tried once, at full speed", async (kind) => {
  const { starts, done, gaveUp } = await play(runsOn(["a"], 40), 4, () => failed(kind));
  expect([starts.length, done.length, gaveUp]).toEqual([40, 40, []]);
  expect(starts.at(-1).second).toBe(9);
});

test("retry-after pauses every run of that host, and no other host", async () => {
  const limited = (id, tries) => id === "a0" && tries === 1 && failed("rate-limit", 60);
  const { starts, done } = await play(runsOn(["a", "b"], 4), 1, limited);
  const seconds = (host) => starts.slice(1).flatMap(({ id, second }) => (id.startsWith(host) ? [second] : []));
  expect(seconds("b")).toEqual([1, 2, 3, 4]);
  expect(Math.min(...seconds("a"))).toBeGreaterThanOrEqual(61);
  expect(done).toHaveLength(8);
});

test("a host that pushes back gets fewer runs at once, and regains them slowly", async () => {
  const { starts } = await play(runsOn(["a"], 60), 4, (id) => ({ throttled: Number(id.slice(1)) < 8 }));
  expect(starts.slice(4, 10).map(({ active }) => active)).toEqual([1, 1, 1, 1, 1, 1]);
  expect(starts.at(-1).active).toBe(4);
});

test.each([
  ["a spent quota", failed("quota"), 1, "quota"],
  ["a wait of hours", failed("rate-limit", 7200), 1, "quota"],
  ["a rate limit that never lifts", failed("rate-limit"), 12, "rate-limit"],
  ["a host that always crashes", failed("host"), 8, "host"],
])("%s ends that host's runs, and no other's", async (_, result, attempts, kind) => {
  const { starts, done, gaveUp } = await play(runsOn(["a", "b"], 20), 1, (id) => id.startsWith("a") && result);
  expect(gaveUp).toEqual([["a", kind]]);
  expect(starts.filter(({ id }) => id.startsWith("a"))).toHaveLength(attempts);
  expect(done.filter((id) => id.startsWith("b"))).toHaveLength(20);
});

test("an outage is given up on before every run has been tried", async () => {
  const { starts, gaveUp } = await play(runsOn(["a"], 500), 4, () => failed("provider"));
  expect(gaveUp).toEqual([["a", "provider"]]);
  expect(starts.length).toBeLessThan(150);
});

test("an abort ends a wait at once", async () => {
  const controller = new AbortController();
  const began = performance.now();
  setTimeout(() => controller.abort(), 5000);
  const { starts } = await play(runsOn(["a"], 3), 1, () => failed("rate-limit", 300), controller.signal);
  expect([starts.length, performance.now() - began]).toEqual([1, 5000]);
});

test("our own failure starts nothing more, and is thrown once the others have ended", async () => {
  const { starts, done, error } = await play(runsOn(["a"], 5), 2, (id) => {
    if (id === "a0") throw new Error("broken");
  });
  expect([starts.length, done, error.message]).toEqual([2, ["a1"], "broken"]);
});
