import { join } from "node:path";
import { expect, test } from "vitest";
import { needsLocalSandbox } from "../../../../src/features/queue/coordinator.ts";
import { planTrial } from "../../../../src/trial/plan.ts";
import { PATH, project, skillFile } from "../../../support/project.js";

test.each([
  ["only a prompt", false, {}],
  ["scripted replies and a fixed mock", false, { replies: ["Yes."], mocks: { tools: { "desk.get": { text: "A." } } } }],
  ["a command check", true, { checks: [{ command: "true" }] }],
  ["a simulated user", true, { user: "Agree to everything." }],
  ["a mock that lists a real server's tools", true, { mocks: { tools: { desk: { from: { command: "desk" } } } } }],
])("for a case with %s, the coordinator's need of a sandbox is %s", (_, needed, keys) => {
  const trial = { skill: "./greet", hosts: ["claude"], cases: [{ prompt: "Hello.", should_trigger: true, ...keys }] };
  const { dir, home } = project({ "greet/SKILL.md": skillFile(), "trial.yaml": JSON.stringify(trial) });
  expect(needsLocalSandbox(planTrial(join(dir, "trial.yaml"), { env: { PATH, HOME: home } }))).toBe(needed);
});
