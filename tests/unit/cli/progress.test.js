import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { ProgressView } from "../../../src/cli/progress.ts";
import { planTrial } from "../../../src/trial/plan.ts";
import { project, skillFile } from "../../support/project.js";

test("a run's line has a trigger verdict only if its arm has the skill", async () => {
  const cases = [{ id: "a", prompt: "Go.", should_trigger: true, checks: [{ runs: "ls" }] }];
  const { dir, home } = project({
    "greet/SKILL.md": skillFile(),
    "trial.yaml": JSON.stringify({ skill: "./greet", hosts: "claude", cases }),
  });
  const view = await ProgressView.open(planTrial(join(dir, "trial.yaml"), { env: { HOME: home } }));
  const lines = [];
  const write = vi.spyOn(process.stderr, "write").mockImplementation((line) => lines.push(line));
  for (const arm of ["skill", "none"])
    view.show({ type: "run", run: arm, record: { case: "a", arm, trigger: "missed", pass: false, seconds: 1 } });
  write.mockRestore();
  expect(lines).toEqual([
    expect.stringContaining("skill: missed, failed ("),
    expect.stringContaining("none: failed ("),
  ]);
});
