import { join } from "node:path";
import { expect, test } from "vitest";
import { planTrial } from "../../src/index.ts";
import { readTreeText } from "../../src/snapshot/tree.ts";
import { listHypotheses } from "../../src/trial/hypotheses.ts";
import { trialOf } from "../support/action.js";
import { git, release } from "../support/git.js";
import { project, skillFile } from "../support/project.js";

const GATES = [
  { measure: "trigger", at_least: 0.8 },
  { over: "base", measure: "trigger", no_worse_than: 0.2 },
];

function planned({ dir, home }, file, against) {
  const plan = planTrial(join(dir, file), { against, env: { HOME: home, PATH: "" } });
  const base = plan.trial.arms.find(({ name }) => name === "base");
  return { ...plan, base, tree: base && plan.sources.get(base.skills[0].input) };
}

test("the base has the skill at the ref, is compared with, and is held to no gate of the skill's", () => {
  const cases = [
    { prompt: "Say hello.", should_trigger: true, checks: { answer: { contains: "hello" } } },
    { prompt: "Count.", should_trigger: false },
  ];
  const p = project({ "greet/SKILL.md": skillFile(), "trial.yaml": trialOf("./greet", { cases, gates: GATES }) });
  release(p.dir);
  p.write({ "greet/SKILL.md": `${skillFile()}More.\n` });
  const plan = planned(p, "trial.yaml", "v1");
  expect(readTreeText(plan.tree, "SKILL.md")).toBe(skillFile());
  expect(listHypotheses(plan).map(({ arm, over, measure }) => `${arm}:${over} ${measure}`)).toEqual([
    "skill:base pass",
    "skill:base trigger",
    "skill:base clean",
    "skill:none pass",
  ]);
  expect(plan.trial.gates.map(({ arm }) => arm)).toEqual(["skill", "skill"]);
  const alone = planned(p, "trial.yaml");
  expect([alone.trial.gates.length, alone.sources.notes]).toEqual([1, [expect.stringContaining("left out")]]);
});

test("a renamed skill's base has today's name, and not the trial file that lay in its old folder", () => {
  const p = project({ "old/SKILL.md": skillFile("old"), "old/trial.yaml": trialOf(".") });
  release(p.dir);
  git(p.dir, "mv", "old", "greet");
  p.write({ "greet/SKILL.md": skillFile("old").replace("name: old", "name: greet") });
  const { tree, base, sources } = planned(p, "greet/trial.yaml", "v1");
  expect([base.skills[0].name, tree.entries.map(({ path }) => path)]).toEqual(["greet", ["SKILL.md"]]);
  expect(readTreeText(tree, "SKILL.md")).toContain('name: "greet"\ndescription');
  expect(sources.notes.join()).toContain("was called old");
});

test("a plugin goes back whole", () => {
  const arms = { none: {}, kit: { plugins: ["./kit"] } };
  const p = project({ "kit/skills/greet/SKILL.md": skillFile(), "trial.yaml": trialOf("greet", { arms }) });
  release(p.dir);
  p.write({ "kit/skills/greet/SKILL.md": `${skillFile()}More.\n`, "kit/skills/other/SKILL.md": skillFile("other") });
  const { base, tree, trial } = planned(p, "trial.yaml", "v1");
  expect([base.skills.length, readTreeText(tree, "SKILL.md"), trial.against.arm]).toEqual([1, skillFile(), "kit"]);
});

test("a new skill has no base, and a wrong ref is bad input", async () => {
  const p = project({ "trial.yaml": trialOf("./greet") });
  release(p.dir);
  p.write({ "greet/SKILL.md": skillFile() });
  const fresh = await p.run(["plan", "--against", "v1", "--json"]);
  expect([JSON.parse(fresh.stdout).arms.length, fresh.stderr]).toEqual([1, expect.stringContaining("is new since v1")]);
  expect(await p.run(["plan", "--against", "v2"])).toMatchObject({ code: 2, stderr: expect.stringContaining('"v2"') });
});
