import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { END, eventBuilder, shell, traceOf, turn } from "../../support/traces.js";

const tokens = (input) => ({ input, cached: 0, cacheWrite: 0, output: 1 });
const usage = (id, input) => ({ type: "usage", id, tokens: tokens(input) });
const ends = ({ turns }) => turns.map(({ endedAt }) => endedAt);

describe("a turn", () => {
  const [reply, first, second, whole, firstResult, secondResult] = turn(10, [shell("1"), shell("2")]);

  test("is over only when its reply is whole and all its calls are answered, in any order", () => {
    for (const rest of [
      [second, whole, firstResult, secondResult],
      [firstResult, second, secondResult, whole],
      [second, secondResult, whole, firstResult],
    ]) {
      const soFar = rest.map((_, index) => ends(traceOf(reply, first, rest.slice(0, index + 1)))[0]);
      expect(soFar).toEqual([null, null, null, 15]);
    }
  });

  test("is one turn however many parts its reply has, and a repeated call is one call", () => {
    const { turns } = traceOf(reply, first, reply, first, second);
    expect(turns.map(({ calls }) => calls.length)).toEqual([2]);
  });

  test("stays over once the agent has asked again", () => {
    const late = { ...secondResult, at: 99 };
    expect(ends(traceOf(reply, first, second, firstResult, turn(20), late))).toEqual([15, 21]);
  });

  test("is numbered by its own agent, and ordered by time whichever source came first", () => {
    const { turns } = traceOf(turn(10), turn(40), turn(20, [], "child"), turn(30, [], "child"));
    expect(turns.map(({ agent, number }) => `${agent} ${number}`)).toEqual(["main 1", "child 1", "child 2", "main 2"]);
  });

  test("holds a script's command that began in it, without waiting for it", () => {
    const nested = { ...first, id: "inner", nested: true, at: 12 };
    const trace = traceOf(turn(10, [shell()]), turn(20), nested, { ...firstResult, id: "inner", at: 50 });
    expect(trace.turns.map(({ calls }) => calls.length)).toEqual([2, 0]);
    expect(ends(trace)).toEqual([15, 21]);
  });

  test("is ended by a normal end of the run, and not by a fault", () => {
    expect(ends(traceOf(reply, END))).toEqual([10]);
    expect(ends(traceOf(reply, { type: "end", fault: { kind: "provider", message: "" } }))).toEqual([null]);
  });

  test("gets a second result added, and one with no call is counted", () => {
    const trace = traceOf(reply, first, firstResult, { ...firstResult, output: "more" }, secondResult);
    expect(trace).toMatchObject({ turns: [{ calls: [{ output: "1\nmore" }] }], strayResults: 1 });
  });
});

describe("usage", () => {
  const total = (input) => ({ type: "total", tokens: tokens(input), cost: 0.5 });
  test.each([
    ["none", [turn(10), END], null, false],
    ["none, and no turn", [END], null, false],
    ["zeros", [turn(10), usage("a", 0), total(0), END], null, false],
    ["each reply once", [turn(10), usage("a", 5), usage("a", 7), turn(20), usage("b", 1), END], 8, true],
    ["one reply's missing", [turn(10), usage("a", 5), turn(20), END], 5, false],
    ["a run that was stopped", [turn(10), usage("a", 5)], 5, false],
    ["a total that lacks one reply's", [turn(10), usage("a", 0), turn(20), usage("b", 5), total(5), END], 5, false],
    ["the last total", [turn(10), usage("a", 5), total(20), total(30), END], 30, true],
  ])("%s", (_, events, input, complete) => {
    const trace = traceOf(events);
    expect([trace.tokens?.input ?? null, trace.tokensComplete]).toEqual([input, complete]);
  });
});

test("a fault is unanswered until a reply comes after it", () => {
  const fault = { kind: "rate-limit", message: "429" };
  const notice = (at) => ({ type: "notice", fault, at });
  expect(traceOf(turn(10), notice(null)).unansweredNotice).toEqual(fault);
  expect(traceOf(notice(null), turn(10))).toMatchObject({ unansweredNotice: null, notices: [fault] });
  expect(traceOf(notice(30), turn(10)).unansweredNotice).toEqual(fault);
  expect(traceOf(turn(10), notice(5)).unansweredNotice).toBeNull();
});

test("unknown lines are counted, but for blank ones and stderr", () => {
  const builder = eventBuilder();
  for (const line of ["{}", "null", "[]", "7", "{cut", "[".repeat(1e5), "", "  "])
    expect(builder.push(line)).toBe(false);
  builder.push("a warning", "stderr");
  expect(builder.trace().unknownLines).toBe(6);
});

test("events in any order, with any left out, give a sound trace that looking does not change", () => {
  const all = [turn(10, [shell(), shell()]), turn(20, [shell()], "child"), turn(30, [shell()]), END].flat();
  const property = fc.property(fc.shuffledSubarray(all), (events) => {
    const watched = eventBuilder();
    for (const event of events) if (watched.push(JSON.stringify(event))) watched.trace();
    expect(watched.trace()).toEqual(traceOf(events));
    for (const { startedAt, endedAt } of watched.trace().turns)
      expect(endedAt ?? startedAt).toBeGreaterThanOrEqual(startedAt);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
