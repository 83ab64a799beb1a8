import { join } from "node:path";
import { expect, test } from "vitest";
import { project, skillFile } from "../support/project.js";
import { madeUp, writeResults } from "../support/results.js";

const PASSED = { rule: "at_least", bound: 0.5 };
const FAILED = { rule: "at_most", bound: 0.5 };
const UNSURE = { rule: "better", over: "none" };

test.each([
  ["all gates hold", [PASSED], true, 0],
  ["one is inconclusive", [PASSED, UNSURE], true, 4],
  ["an unknown run could undo a pass", [{ ...PASSED, arm: "none", rule: "at_most", bound: 0.1 }], { pass: null }, 4],
  ["a failure outranks that", [UNSURE, FAILED, PASSED], true, 1],
  ["an error outranks a failure", [FAILED, UNSURE], "error", 3],
  ["a run is missing outside the gate's arm", [PASSED], null, 3],
])("report's exit code where %s", async (_, gates, last, code) => {
  const { dir, run } = project();
  writeResults(join(dir, "out"), madeUp({ none: { a: [false, last] }, skill: { a: [true, true] } }, { gates }));
  expect(await run(["report", "out"])).toMatchObject({ code, stdout: expect.stringContaining("Gates"), stderr: "" });
});

test("report prints its tables only with --details, and the command that it offers for a failure works", async () => {
  const { dir, run } = project();
  writeResults(join(dir, "out"), madeUp({ skill: { a: [true, false] } }, { gates: [PASSED] }));
  const { stdout } = await run(["report", "out"], {}, { asTyped: true });
  expect(stdout).toMatch(/^The checks passed in 1 of 2 runs\..*Gates.*skilltrial report out --details\n$/s);
  expect(stdout).not.toContain("\nRuns\n");
  expect((await run(["report", "out", "--details"], {}, { asTyped: true })).stdout).toContain("\nRuns\n");
  const [, command] = /skilltrial (show .*)/.exec(stdout);
  expect(await run(command.split(" "))).toMatchObject({ code: 0, stdout: expect.stringContaining("✗ failed") });
});

test("mistakes in compare and gates are all listed, each with its line", async () => {
  const trial = `skill: ./greet
hosts: [claude]
cases:
  - { id: a, prompt: Greet., checks: [{ answer: { contains: hi } }] }
compare:
  - { arm: skil, over: none }
  - { arm: none }
gates:
  - { at_least: 80 }
  - { measure: trigger, at_least: 0.8 }
  - { measure: pass }
  - { over: none, at_least: 0.5 }
`;
  const { code, stderr } = await project({ "greet/SKILL.md": skillFile(), "trial.yaml": trial }).run(["plan"]);
  expect(code).toBe(2);
  for (const said of [
    /:6.*"skill"\?/,
    /:7.*with itself/,
    /:9.*write 0.8/,
    /:10.*should_trigger/,
    /:11.*needs at_least/,
    /:12.*Remove "over"/,
  ])
    expect(stderr).toMatch(said);
});
