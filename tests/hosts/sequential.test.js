import { expect, test } from "vitest";
import { LOAD, provider } from "../support/provider.js";
import { positive, trial } from "../support/trial.js";

test("a sequential trial stops, and resume, plan, rescore and export all agree with that", async () => {
  const model = await provider(() => LOAD);
  const cases = ["a", "b"].map(positive);
  const p = trial({
    hosts: [model.entry("claude")],
    cases,
    repeats: 5,
    gates: [{ measure: "trigger", at_least: 0.4 }],
  });
  const say = async (...args) => {
    const { code, stdout, stderr } = await p.cli(args);
    expect(code, stderr).toBe(0);
    return stdout;
  };
  const saved = /stopped after round 2 of 5, since the gate .* had passed. That saved 6 of 10 runs/s;

  const capped = await p.run(3, ["--sequential", "--max-tokens", "10"]);
  expect(capped.stderr).toMatch(/claude.*: at most 10 runs.*Trial: at most 10 runs/s);
  expect((await p.run(0, ["--sequential"])).stdout).toMatch(saved);
  const asked = model.requests.length;
  expect((await p.run(0, ["--sequential"])).stdout).toMatch(saved);
  expect([model.requests.length, p.stored().length]).toEqual([asked, 4]);

  const countLeft = async (...flags) => JSON.parse(await say("plan", "--out", "out", "--json", ...flags)).left;
  expect([await countLeft("--sequential"), await countLeft()]).toEqual([0, 6]);
  expect(JSON.parse(await say("rescore", "out", "--json")).summary.sequential.saved).toBe(6);
  await say("export", "out", "--out", "bundle");
  await say("verify", "bundle");
  expect(await say("report", "bundle")).toMatch(saved);
});
