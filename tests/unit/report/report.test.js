import { expect, test } from "vitest";
import { summarize } from "../../../src/analysis/summary.ts";
import { renderTerminal } from "../../../src/report/terminal.ts";

/** Results of one arm and host. Each case lists its runs: a verdict, "error", or a record's own fields. */
function results(cases, { planned = {}, batch = {}, by } = {}) {
  const isNegative = (id) => id.startsWith("no");
  const skillOf = (id) => (id.startsWith("rival") ? "rival" : "greet");
  const records = Object.entries(cases).flatMap(([id, runs]) =>
    runs.map((run, index) => ({
      ...{ case: id, arm: "skill", host: "h", repeat: index + 1, status: "ok", error: null, trigger: null },
      ...{ should_trigger: !isNegative(id), skills: [], checks: [], pass: null, moment_turn: null, unknown_lines: 0 },
      observed: {},
      ...{ loaded: null, hard_pass: null, false_claim: null, usage: null, judge_spent: null },
      ...{
        spent: { tokens: 1000, cost_usd: null, partial: false },
        host_version: "1.0",
        model: "m",
        cost_source: null,
      },
      ...(run === "error" ? { status: "error", error: { kind: "provider", message: "500" } } : {}),
      ...(typeof run === "object" ? run : run !== "error" && { trigger: run }),
    })),
  );
  const manifest = {
    rehearsal: false,
    trial: {
      ...{ hosts: [{ name: "h", host: "h" }], observe: [], compare: null, gates: [], seed: 1 },
      arms: [{ name: "skill", skills: [{ name: "greet", install: "home" }] }],
      cases: Object.keys(cases).map((id) => ({
        ...{ id, checks: [], tags: [] },
        skill: { name: skillOf(id) },
        expectation: { should_trigger: !isNegative(id), before: "default" },
      })),
    },
    cells: Object.entries(cases).map(([id, runs]) => ({
      case: id,
      arm: "skill",
      host: "h",
      repeats: planned[id] ?? runs.length,
    })),
    listings: [],
    batches: [{ number: 1, sandbox: "bubblewrap", stopped: null, ...batch }],
  };
  return summarize({ manifest, records, setAside: 0 }, { by });
}

test("errors, unknowns and missing runs are shown, and are in no rate", () => {
  const summary = results(
    { a: ["fired", "error", "unknown"], b: ["fired", "late", "loaded-no-moment"], no: ["clean", "error"] },
    { planned: { no: 3 } },
  );
  const [row] = summary.rows;
  expect(row.trigger).toMatchObject({ hits: 2, runs: 4, cases: 2, rate: (1 + 1 / 3) / 2 });
  expect(row.clean).toMatchObject({ hits: 1, runs: 1 });
  const text = renderTerminal(summary);
  expect(text).toMatch(/8 of 9 runs .*INCOMPLETE/);
  expect(text).toMatch(/2\/4 +67% .* 1\/1 +1 late, 1 loaded-no-moment, 1 unknown, 2 errors, 1 not run/);
  expect(text).toContain("The rate is the mean of the cases' rates");
  expect(text).toContain("2 errors on h (provider): 500");
});

test("with nothing measured there is no rate, and unknown usage is not zero", () => {
  const failed = {
    status: "error",
    error: { kind: "auth", message: "401" },
    spent: { tokens: null, cost_usd: null, partial: false },
  };
  const summary = results({ a: [failed], no: [failed] });
  expect(summary.rows[0].trigger).toMatchObject({ rate: null, interval: null });
  expect(renderTerminal(summary)).toMatch(/h +skill +- +- +2 errors +unknown/);
  expect(renderTerminal(summary)).not.toContain("%");
});

test("a repeat with an error is in neither the median nor the range", () => {
  const summary = results(
    {
      a: ["fired", "fired", "error", "missed"],
      b: ["fired", "missed", "missed", "missed"],
      c: ["fired", "fired", "missed", "fired"],
    },
    { by: "repeat" },
  );
  expect(summary.rows[0].by_repeat).toMatchObject([{ measure: "trigger", median: 2, range: [1, 3] }]);
  expect(renderTerminal(summary)).toMatch(/trigger +3 2 \(0\/2\) 1 +3 +2 +1–3/);
});

test("the confusion table shows which skill loaded instead", () => {
  const loads = (trigger, ...names) => ({
    trigger,
    skills: names.map((name, index) => ({ name, turn: index + 1, failed: false })),
  });
  const summary = results({
    a: [loads("fired", "greet"), loads("fired", "rival", "greet"), "missed"],
    rival: [loads("missed", "greet"), "unknown"],
  });
  expect(summary.rows[0].confusion).toEqual([
    { expected: "greet", runs: 3, loaded: { greet: 1, rival: 1 }, none: 1 },
    { expected: "rival", runs: 1, loaded: { greet: 1 }, none: 0 },
  ]);
  expect(renderTerminal(summary)).toMatch(/expected +greet +rival +\(none\)\n.*greet +1 +1 +1\n.*rival +1 +· +·/);
});

test("what weakens the numbers is said beside them", () => {
  const runs = [{ trigger: "fired" }, { trigger: "fired", host_version: "2.0", model: "n", unknown_lines: 3 }];
  const text = renderTerminal(results({ a: runs }, { batch: { sandbox: null } }));
  for (const note of ["--no-sandbox", "changed version between runs (1.0, 2.0)", "more than one model", "3 lines"])
    expect(text).toContain(note);
});

test("an agent's text stays text", () => {
  const failed = { status: "error", error: { kind: "host", message: "\x1b]0;title\x07\u202e" } };
  expect(renderTerminal(results({ "a\x1b[2J": ["missed", failed] }))).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
});
