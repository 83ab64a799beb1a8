import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { filesUnder, trial } from "../support/trial.js";

const output_schema = { type: "object", properties: { ok: { type: "boolean" } }, required: ["ok"] };
const misfit = [{ call: { tool: "StructuredOutput", input: { ok: "never" } } }];

test("Claude Code's structured answer is no call, and one that does not fit fails the task, not the run", async () => {
  const scripts = {
    fits: [[{ load: "greet" }], [{ say: '{"ok":true}' }]],
    direct: [[{ say: '{"ok":false}' }]],
    misfit: [[{ say: '{"ok":3}' }]],
    prose: [[{ say: "Fine." }]],
    stubborn: Array(8).fill(misfit),
  };
  const checks = [{ at_most: { calls: 1 } }];
  const cases = Object.entries(scripts).map(([id, script]) => ({
    ...{ id, prompt: `Do ${id}.`, should_trigger: true },
    ...{ output_schema, checks, script },
  }));
  const p = trial({ hosts: ["claude"], arms: { skill: { skills: ["./greet"] } }, cases });
  await p.run(0, ["--rehearse"]);
  const seen = p.stored().map((run) => [run.case, [run.status, run.trigger, run.pass, run.checks[0].pass]]);
  expect(Object.fromEntries(seen)).toEqual({
    fits: ["ok", "fired", true, true],
    direct: ["ok", "missed", true, true],
    misfit: ["ok", "missed", false, true],
    prose: ["ok", "missed", false, true],
    stubborn: ["ok", "missed", false, true],
  });
  const answers = filesUnder(`${p.dir}/out`).filter((path) => path.endsWith("/answer.txt"));
  expect(answers.map((path) => readFileSync(path, "utf8")).sort()).toEqual([
    "Fine.",
    '{"ok":"never"}',
    '{"ok":3}',
    '{"ok":false}',
    '{"ok":true}',
  ]);
});
