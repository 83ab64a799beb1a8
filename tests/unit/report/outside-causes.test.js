import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { summarize } from "../../../src/analysis/summary.ts";
import { mustRunAgain } from "../../../src/batch/resume.ts";
import { renderHtml } from "../../../src/report/html/write.ts";
import { renderMarkdown } from "../../../src/report/markdown.ts";
import { renderTerminal } from "../../../src/report/terminal.ts";
import { readTimeline } from "../../../src/report/timeline/read.ts";
import { casesOf, madeUp, passes } from "../../support/results.js";

const failed = (kind) => ({ status: "error", error: { kind, message: "The provider said so." } });
const blocked = (run, ...addresses) => ({ ...run, blocked: addresses });

async function renderAll(results) {
  const summary = summarize(results);
  return [renderTerminal(summary), renderMarkdown(summary), await renderHtml(results, summary)];
}

describe("refusals and output caps", () => {
  const arms = {
    none: { a: [true, true, true, failed("output-cap")] },
    skill: { a: [true, failed("refusal"), failed("refusal"), failed("output-cap")] },
  };

  test("are shown for each arm, with a step that helps", async () => {
    expect(summarize(madeUp(arms)).rows).toMatchObject([
      { errors: 1, refused: 0, capped: 1 },
      { errors: 3, refused: 2, capped: 1 },
    ]);
    for (const text of await renderAll(madeUp(arms))) {
      expect(text).toContain("2 refused, 1 at the output cap");
      expect(text).toMatch(/cap on output \(1 in ("|&quot;)none\1, 1 in \1skill\1\).*--retry-capped/);
      expect(text).not.toMatch(/incomplete"|INCOMPLETE|Run the trial again/);
    }
  });

  test("leave a trial complete, and count against a gate", () => {
    const gated = (bound) => summarize(madeUp(arms, { gates: [{ rule: "at_least", bound }] }));
    expect(gated(0.25)).toMatchObject({ complete: true, gated: "passed" });
    expect(gated(0.9)).toMatchObject({ complete: true, gated: "inconclusive" });
    expect(gated(0.9).gates[0].detail).toContain("(2 refused, 1 at the output cap)");
  });

  test("are not made again by resume, as other errors are", () => {
    const kinds = ["refusal", "output-cap", "limit", "provider"];
    const again = kinds.map((kind) => mustRunAgain({ ...failed(kind), pending: null }, { job: {} }));
    expect(again).toEqual([false, false, true, true]);
  });
});

describe("refused addresses", () => {
  const allowed = (addresses, network) => {
    const results = madeUp({ skill: { a: [blocked({ pass: false }, ...addresses)] } });
    results.manifest.trial.sandbox.network = network;
    return parse(summarize(results).blocked.allow)?.sandbox.network ?? null;
  };

  test("are counted in every report, with a line that can be copied", async () => {
    const runs = [blocked({ pass: false }, "pypi.org", "www.example.com"), blocked({ pass: true }, "pypi.org"), true];
    const results = madeUp({ skill: { a: runs } });
    for (const text of await renderAll(results)) {
      expect(text).toContain("in 2 runs: pypi.org (2 runs)");
      expect(text).toContain("sandbox: { network: [packages, www.example.com] }");
    }
    expect(readTimeline(results, "a.skill.claude.2").notes[0]).toContain("sandbox: { network: [packages] }");
  });

  test("are suggested beside the trial's own entries, and only if each names one host", () => {
    expect(allowed(["localhost:5432", "[fd00::1]:81", "10.0.0.7"], ["*.example.org"])).toEqual([
      "*.example.org",
      "10.0.0.7",
      "[fd00::1]:81",
      "localhost:5432",
    ]);
    expect(allowed(["open", "packages", "*.com", "a.example] }, home: own", "true"])).toBeNull();
  });

  test("stay text", async () => {
    const address = "<img src=x>\u001b[2J[a](b)@c";
    const [terminal, markdown, html] = await renderAll(madeUp({ skill: { a: [blocked({ pass: false }, address)] } }));
    expect(terminal).not.toContain("\u001b");
    expect(markdown).not.toMatch(/<img|\[a\]\(|@c/);
    expect(html).not.toContain("<img");
  });

  const ladderOf = (arms) => summarize(madeUp(arms)).ladders.at(-1);
  const none = casesOf(10, () => passes(3, 3));
  const failing = (...addresses) => casesOf(10, () => Array(3).fill(blocked({ pass: false }, ...addresses)));

  test("keep the ladder from blaming the skill for the runs that met them", () => {
    expect(ladderOf({ none, skill: failing() }).first_failing).toBe("helped");
    for (const baseline of [none, failing("pypi.org")]) {
      const { first_failing, advice } = ladderOf({ none: baseline, skill: failing("pypi.org") });
      expect([first_failing, advice]).toEqual([null, expect.stringContaining("sandbox.network")]);
    }
    const checks = [{ name: "tests-first", dimension: "process", pass: false, detail: "" }];
    const run = blocked({ trigger: "missed-no-moment", pass: false, checks }, "pypi.org");
    expect(ladderOf({ skill: { a: [run, run] } })).toMatchObject({
      loaded: { state: "unclear", text: "0/2, 2 blocked" },
      followed: { state: "unclear" },
    });
  });

  test("excuse no failure of other runs", () => {
    const skill = { ...failing(), c1: Array(3).fill(blocked({ pass: false }, "pypi.org")) };
    expect(ladderOf({ none, skill }).first_failing).toBe("helped");
    const runs = [blocked({ trigger: "fired" }, "pypi.org"), "missed"];
    expect(ladderOf({ skill: { a: runs } }).first_failing).toBe("loaded");
  });
});

test("a report says which runs were scored from a transcript, unless they are older than that choice", () => {
  const notesOf = (evidence) => summarize(madeUp({ skill: { a: [{ pass: true, evidence }] } })).notes;
  expect(notesOf("transcript")).toEqual([expect.stringContaining("1 run on claude was scored from the host's own")]);
  expect([notesOf("wire"), notesOf(undefined)]).toEqual([[], []]);
});
