import { expect, test } from "vitest";
import { project, skillFile } from "../support/project.js";

const TRIAL = `skill: ./greet
hosts: [claude]
cases:
  - { id: a, prompt: Welcome the intern., checks: [{ answer: { contains: hi } }] }
  - { id: b, prompt: Address a bishop., checks: [{ answer: { contains: hi } }] }
`;

test("sequential stopping is part of a registered design, and its plan gives the most runs", async () => {
  const { run, write } = project({ "greet/SKILL.md": skillFile(), "trial.yaml": TRIAL });
  expect((await run(["plan", "--register"])).stdout).toMatch(/^12 runs/m);
  const flagged = await run(["plan", "--sequential"]);
  expect(flagged.stdout).toMatch(/^At most 12 runs.*These flags depart from it: sequential stopping: on, not off/ms);
  write({ "trial.yaml": `${TRIAL}sequential: true\n` });
  expect(await run(["run", "--rehearse"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("analysis: sequential changed"),
  });
});
