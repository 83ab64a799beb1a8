import { describe, expect, test } from "vitest";
import { decideStatus, findFailure, toRunError } from "../../../src/attempt/failure.ts";
import { sumTokens } from "../../../src/model/event.ts";
import { computeCost, LIST_PRICES, solvePrice } from "../../../src/trace/cost.ts";
import { parseAnthropicTokens } from "../../../src/wire/tokens.ts";
import { END, shell, traceOf, turn } from "../../support/traces.js";

const notice = (kind) => ({ type: "notice", fault: { kind, message: kind }, at: null });
const failed = (kind) => ({ type: "end", fault: { kind, message: kind } });
const EXIT = { ending: "exit", exit_code: 0, signal: null, detail: null, seconds: 100, silent_seconds: 0 };
const ended = (ending, rest = {}) => ({ ...EXIT, ending, exit_code: null, signal: "SIGKILL", ...rest });
const SILENT = ended("timeout", { silent_seconds: 90 });
const running = turn(10, [{ ...shell(), outcome: null }]);
const awaited = (is) => ({ type: "reply-awaited", agent: "main", awaited: is });
const delegating = turn(10, [{ action: { kind: "delegate" }, outcome: null }]);

describe("status", () => {
  test.each([
    ["a normal end", EXIT, [turn(10), END], "ok"],
    ["a fault that was got over", EXIT, [notice("rate-limit"), turn(10), END], "ok"],
    ["an early stop", ended("settled"), [running], "ok"],
    ["an answer from a host that then hung", SILENT, [turn(10), END], "ok"],
    ["output that is not understood", EXIT, [{ unknown: true }], "ok"],
    ["a fault behind exit 0", EXIT, [failed("auth")], "auth"],
    ["a spent quota", ended("fault"), [notice("quota")], "rate-limit"],
    ["an unknown model", { ...EXIT, exit_code: 1 }, [failed("request")], "provider"],
    ["a stop for a fault that the trace lacks", ended("fault"), [], "host"],
    ["exit 0 with no output", EXIT, [], "host"],
    ["exit 0 in the middle of a turn", EXIT, [running], "host"],
    ["a crash after the answer", { ...EXIT, exit_code: 1 }, [turn(10), END], "host"],
    ["a crash while retrying", { ...EXIT, exit_code: 1 }, [notice("provider")], "provider"],
    ["too much output", ended("limit", { detail: "too much" }), [running], "limit"],
    ["an interruption", ended("interrupted"), [running], "harness"],
    ["time out while working", ended("timeout"), [turn(10, [shell()])], "timeout"],
    ["time out in a long command", SILENT, [running], "timeout"],
    [
      "time out in a sub-agent's command",
      SILENT,
      [delegating, turn(20, [{ ...shell(), outcome: null }], "child")],
      "timeout",
    ],
    ["time out in a sub-agent that is not shown", SILENT, [delegating], "timeout"],
    ["time out in a reply that stalled after its call", SILENT, [running, awaited(true)], "provider"],
    ["time out in a command, once the reply had come", SILENT, [running, awaited(true), awaited(false)], "timeout"],
    ["time out with no reply at all", ended("timeout"), [], "provider"],
    ["time out waiting for the model", SILENT, [turn(10, [shell()])], "provider"],
    ["time out waiting for a sub-agent's model", SILENT, [delegating, turn(20, [shell()], "child")], "provider"],
    ["time out waiting, after a call that was given up", SILENT, [running, turn(20, [shell()])], "provider"],
    ["time out while retrying", ended("timeout"), [turn(10, [shell()]), notice("rate-limit")], "rate-limit"],
  ])("%s", (_, outcome, events, expected) => {
    const trace = traceOf(events);
    const failure = findFailure(outcome, trace, "");
    const status = decideStatus(outcome, trace, failure);
    expect(status === "error" ? toRunError(failure).kind : status).toBe(expected);
  });

  test("a model that ran out of time is not said to have been silent, and the next step is named", () => {
    const messageOf = (outcome, ...events) => toRunError(findFailure(outcome, traceOf(events), "")).message;
    expect(messageOf(ended("timeout"))).toMatch(
      /^The model had not finished its first reply .* after 100 s\. .*timeout/,
    );
    expect(messageOf(SILENT, turn(10, [shell()]))).toMatch(/^The model finished no reply in the last 90 s .*timeout/);
  });

  test("a crash is told with its signal and its last words, briefly", () => {
    const crash = { ...EXIT, exit_code: null, signal: "SIGSEGV" };
    const { message } = toRunError(findFailure(crash, traceOf(), `${"noise\n".repeat(1e4)}out of memory\n`));
    expect(message).toMatch(/SIGSEGV.*out of memory$/);
    expect(toRunError({ kind: "host", message: "x".repeat(1e4) }).message).toHaveLength(500);
  });
});

describe("cost", () => {
  const tokens = { input: 3_000_000, cached: 2_000_000, cacheWrite: 0, output: 500_000 };
  const trace = { tokens, cost: 7, model: "m" };
  const price = { input: 2, cached: 0.25, output: 10 };
  const list = (model) => (model === "m" ? 9 : null);

  test("is the entry's price, else the host's figure, else the list's", () => {
    expect(computeCost(trace, price, list)).toEqual({ usd: 2 + 0.5 + 5, source: "price" });
    expect(computeCost(trace, null, list)).toEqual({ usd: 7, source: "host" });
    expect(computeCost({ ...trace, cost: 0 }, null, list)).toEqual({ usd: 9, source: "list" });
  });

  test("is null where it is not known, and zero only at a price of zero", () => {
    expect(computeCost({ ...trace, tokens: null }, price, list)).toBeNull();
    expect(computeCost({ ...trace, cost: null, model: "unlisted" }, null, list)).toBeNull();
    expect(computeCost({ ...trace, cost: null }, null, null)).toBeNull();
    expect(computeCost(trace, { input: 0, cached: 0, output: 0 }, list)).toEqual({ usd: 0, source: "price" });
  });

  test("is not lowered by a gateway that leaves the cache out of its input", () => {
    expect(computeCost({ ...trace, tokens: { ...tokens, input: 0, output: 0 } }, price, null).usd).toBe(0.5);
  });

  test("counts each kind of write to the cache at its own rate", () => {
    const reply = (hour) => ({
      input_tokens: 0,
      cache_creation_input_tokens: 1e6,
      cache_creation: { ephemeral_1h_input_tokens: hour },
    });
    const written = { ...trace, tokens: sumTokens([reply(0), reply(1e6), reply(1e6)].map(parseAnthropicTokens)) };
    const costAt = (more) => computeCost(written, { ...price, ...more }, null).usd;
    expect([{}, { cache_write: 3 }, { cache_write: 3, cache_write_1h: 5 }].map(costAt)).toEqual([6, 9, 13]);
    const listed = { input: 3, cached: 0.3, cache_write: 3.75, cache_write_1h: 6, output: 15 };
    expect(solvePrice((sample) => LIST_PRICES("claude-sonnet-4-5", sample))).toEqual(listed);
  });

  test("at the host's rates covers that model alone, also under its dated name", () => {
    const costOf = (...models) => {
      const tokensByModel = Object.fromEntries(models.map((model) => [model, tokens]));
      return computeCost({ ...trace, cost: null, tokensByModel }, null, list, { model: "new", price });
    };
    expect(costOf("new-20261201", "m")).toEqual({ usd: 7.5 + 9, source: "host-rates" });
    expect(costOf("m")).toEqual({ usd: 9, source: "list" });
    expect(costOf("new", "new-mini")).toBeNull();
  });

  test("by the list has no surcharge for long requests, and is null for a model that it lacks", async () => {
    const prices = LIST_PRICES;
    // Claude Sonnet 4.5, for a million tokens: $3 in, $0.30 from the cache, $3.75 into it, $15 out.
    expect(prices("claude-sonnet-4-5", { ...tokens, cacheWrite: 400_000 })).toBeCloseTo(1.8 + 0.6 + 1.5 + 7.5, 6);
    for (const model of ["no-such-model", "", "constructor"]) expect(prices(model, tokens)).toBeNull();
  });
});
