import { join } from "node:path";
import { expect, test } from "vitest";
import { listHypotheses } from "../../../src/trial/hypotheses.ts";
import { planTrial } from "../../../src/trial/plan.ts";
import { hashDesign } from "../../../src/trial/registration/freeze.ts";
import { project, skillFile } from "../../support/project.js";

const BASE = `skill: ./greet
hosts: claude
cases:
  - { id: note, prompt: Write a note., should_trigger: true }
  - { id: sum, prompt: Add two numbers., should_trigger: false }
`;

function planned(more = "") {
  const { dir, home } = project({ "greet/SKILL.md": skillFile(), "trial.yaml": BASE + more });
  return planTrial(join(dir, "trial.yaml"), { env: { HOME: home } });
}

test("a question brings a baseline, a comparison and whole runs, for the cases that are not negative", () => {
  const plan = planned("pairwise: Which is clearer?\ngates: { better: true }");
  expect(plan.cells.map((cell) => [cell.arm, cell.case, cell.job.early_stop])).toEqual([
    ["none", "note", false],
    ["skill", "note", false],
    ["skill", "sum", true],
  ]);
  const test = { arm: "skill", over: "none", measure: "preferred", pairwise: true };
  expect([listHypotheses(plan), plan.trial.gates]).toMatchObject([[test], [test]]);
});

test("a question changes no run's id, and is part of the registered design", () => {
  const [plain, first, second] = ["", "pairwise: Which is clearer?", "pairwise: Which is kinder?"].map(planned);
  expect(first.cells.map(({ key }) => key)).toEqual(expect.arrayContaining(plain.cells.map(({ key }) => key)));
  expect(hashDesign(first.written)["case note"].pairwise).not.toBe(hashDesign(second.written)["case note"].pairwise);
});

test("a placebo is compared by the question too", () => {
  const arms = "arms: { placebo: { skills: [{ path: ./greet, placebo: true }] }, skill: { skills: ./greet } }";
  expect(listHypotheses(planned(`${arms}\npairwise: Which?`))).toMatchObject([{ over: "placebo", pairwise: true }]);
});

test.each([
  ["pairwise: true", "takes the question to ask, not true"],
  ["pairwise: [One, Two]", 'another measure is called "preferred"'],
  ["pairwise: { question: One?, name: pass }", 'another measure is called "pass"'],
  ["pairwise: { question: One?, cases: nose }", 'there is no case "nose"'],
  ["pairwise: { question: One?, sees: anser }", "a judge sees answer, diff, trace or paths"],
  ["pairwise: { sees: answer }", "question"],
  ["pairwise: One?\ncompare: { arm: skill, measure: tokens }", "Add { arm: skill, measure: preferred }"],
  ["pairwise: One?\ngates: { at_least: 0.5 }", "Use better or no_worse_than"],
])("%j is refused", (more, message) => {
  expect(() => planned(more)).toThrow(message);
});
