import { expect, test } from "vitest";
import { positive, trial } from "../support/trial.js";

test("run and rescore exit by their gates, and compare reads what they leave", async () => {
  const made = trial({
    hosts: ["claude"],
    arms: { none: {}, skill: { skills: ["./greet"] } },
    cases: [positive("one")],
    gates: [{ measure: "trigger", better: true }],
  });
  expect((await made.run(4, ["--rehearse"])).stdout).toMatch(
    /inconclusive +claude +"skill": trigger better than "none"/,
  );
  made.change({ gates: [{ arm: "none", measure: "trigger", at_least: 0.8 }] });
  await made.run(1, ["--rehearse"]);
  made.change({ gates: [{ measure: "trigger", at_least: 0.8 }] });
  expect((await made.cli(["rescore", "out"])).code).toBe(0);
  expect((await made.cli(["compare", "out"])).stdout).toMatch(/^REHEARSAL.*"skill" over "none" +trigger +100% vs 0%/s);
});

test("a gate says which of its cases a run left out, until they are run", async () => {
  const made = trial({
    hosts: ["claude"],
    cases: [positive("one"), positive("two")],
    gates: [{ measure: "trigger", at_least: 0.8 }],
  });
  const unjudged = /does not judge 1 case that the run left out: ("|&#34;)two/;
  expect((await made.run(0, ["--rehearse", "--case", "one"])).stdout).toMatch(unjudged);
  expect((await made.cli(["rescore", "out"])).code).toBe(0);
  expect((await made.cli(["report", "out", "--format", "junit"])).stdout).toMatch(unjudged);
  expect((await made.run(0, ["--rehearse", "--case", "two"])).stdout).not.toMatch(/left out/);
});
