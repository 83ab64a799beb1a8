import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readResults } from "../../src/index.ts";
import { action, commit, trialOf } from "../support/action.js";
import { release } from "../support/git.js";
import { project, skillFile } from "../support/project.js";
import { KEY, LOAD, provider } from "../support/provider.js";

function changed(trials) {
  const names = Object.keys(trials);
  const p = project();
  for (const name of names) p.write({ [`${name}/SKILL.md`]: skillFile(), [`${name}/trial.yaml`]: trials[name] });
  release(p.dir);
  for (const name of names) p.write({ [`${name}/SKILL.md`]: `${skillFile()}Be brief.\n` });
  commit(p.dir);
  return p;
}

const TRIAL = { command: "trial", base: "v1", hosts: "claude" };

test("a rehearsal runs head and base in one batch, and an input decides whether inconclusive fails", async () => {
  const p = changed({ greet: trialOf(".", { gates: { over: "base", measure: "trigger", no_worse_than: 0.1 } }) });
  const { code, outputs, summary, commands } = await action(p, { ...TRIAL, rehearse: true });
  expect([code, outputs.result, outputs["exit-code"]]).toEqual([0, "inconclusive", "4"]);
  expect(commands).toEqual([expect.stringMatching(/^::warning /)]);
  expect(summary).toMatch(/rehearsal.*"skill" over "base"/is);
  const folder = join(outputs.results, "1-greet-trial");
  const runs = () => readResults(folder).records.map(({ arm, trigger, batch }) => [arm, trigger, batch].join());
  expect(runs().sort()).toEqual(["base,fired,1", "skill,fired,1"]);
  expect([(await p.run(["rescore", folder])).code, runs().length]).toEqual([4, 2]);
  expect((await action(p, { ...TRIAL, rehearse: true, "fail-on-inconclusive": true })).code).toBe(4);
});

test("a failed gate fails the job and keeps its report", async () => {
  const model = await provider(() => [[{ say: "\n::add-mask::x ##[error]y" }]]);
  const more = { hosts: [model.entry("claude")], gates: { measure: "trigger", at_least: 0.8 } };
  const { code, outputs, commands } = await action(changed({ greet: trialOf(".", more) }), TRIAL, {
    env: { TRIAL_KEY: KEY },
  });
  expect([code, outputs.result, readdirSync(outputs.reports)]).toEqual([1, "failed", ["1-greet-trial.html"]]);
  expect(commands).toEqual([expect.stringMatching(/^::error .*Result: failed/)]);
});

test("trials share one budget", async () => {
  const model = await provider(() => LOAD);
  const trial = trialOf(".", { hosts: [model.entry("claude")] });
  const p = changed({ a: trial, b: trial });
  const { code, outputs, summary } = await action(p, { ...TRIAL, "max-tokens": 10 }, { env: { TRIAL_KEY: KEY } });
  expect([code, outputs.result, readdirSync(outputs.results)]).toEqual([3, "incomplete", ["1-a-trial"]]);
  expect(summary).toContain("the budget is spent");
});
