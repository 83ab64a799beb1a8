import { expect, test } from "vitest";
import { project, skillFile } from "../support/project.js";

test("every mistake in checks and observations is told at its line", async () => {
  const { run } = project({
    "greet/SKILL.md": skillFile(),
    "trial.yaml": `skill: ./greet
observe:
  a: { not: b }
  b: { any: [a, pas] }
  tokens: { runs: ls }
cases:
  - prompt: Go.
    output_schema: { type: objekt }
    checks:
      - answr: { contains: x }
      - { answer: x, runs: ls }
      - { answer: { matches: "(" } }
      - { file: ../up.txt }
      - { runs: ls, hidden: ./greet }
      - { judge: { question: Good?, sees: answers } }
      - { not: a }
      - { command: ls, hidden: ./gone }
      - { command: ls, restore: true }
`,
  });
  const { code, stderr } = await run(["plan"]);
  expect(code).toBe(2);
  for (const [line, cause] of [
    [3, "refers to itself"],
    [4, 'Did you mean "pass"'],
    [5, "built-in measure"],
    [8, "is not a JSON Schema"],
    [10, 'Did you mean "answer"'],
    [11, 'both "answer" and "runs"'],
    [12, "Invalid regular expression"],
    [13, "inside it"],
    [14, 'does not go with "runs"'],
    [15, 'not "answers"'],
    [16, "is not a check"],
    [17, "does not exist"],
    [18, '"true" is no path'],
  ])
    expect(stderr).toMatch(new RegExp(`trial.yaml:${line}\\b.*${cause}`));
});

test("a mistake that aliases copy is told once, at the line where it is written", async () => {
  const { run } = project({
    "greet/SKILL.md": skillFile(),
    "trial.yaml": `skill: ./greet
cases:
  - &task
    id: a
    prompt: Go.
    checks: &checks
      - ran: ls
    script:
      - bash: ls
  - &second { <<: *task, id: b }
  - { <<: [{ tags: [x] }, *second], id: c }
  - { id: d, prompt: Stop., checks: *checks }
  - { <<: *task, id: e, checks: [{ ran: ls }] }
  - { <<: *task, prompt: Wait. }
`,
  });
  const { code, stderr } = await run(["plan"]);
  expect(code).toBe(2);
  expect(stderr.split("\n").filter((line) => line.startsWith("trial.yaml:"))).toEqual([
    expect.stringMatching(/^trial.yaml:4: .*"a".* This is about the copy that trial.yaml:14 makes\.$/),
    'trial.yaml:7: unknown key "ran". Did you mean "runs"?',
    'trial.yaml:9: unknown key "bash". Did you mean "shell"?',
    'trial.yaml:13: unknown key "ran". Did you mean "runs"?',
  ]);
});
