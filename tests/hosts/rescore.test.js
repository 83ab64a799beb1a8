import { expect, test } from "vitest";
import { provider } from "../support/provider.js";
import { positive, trial } from "../support/trial.js";

const NOTES = "These notes say how the project greets its users.\nThe second line says that it does so politely.\n";

test("rescore follows today's checks with no agent run, and refuses evidence of another prompt", async () => {
  const { entry, requests } = await provider(() => [
    [{ load: "greet" }],
    [{ shell: "cat notes.md; wc -l other.md" }],
    [{ write: { path: "hello.txt", content: "Hello\n" } }],
    [{ say: "Version 2 is ready." }],
  ]);
  const task = (...checks) => ({ id: "task", prompt: "Do the task.", checks });
  const files = {
    "workspace/notes.md": NOTES,
    "workspace/other.md": "Another page, of which no line is ever shown.\n",
  };
  const arms = { skill: { skills: ["./greet"] } };
  const made = trial(
    { hosts: [entry("claude")], arms, cases: [task({ answer: "Version 3" }), positive("quick")] },
    files,
  );
  const byCase = () => Object.fromEntries(made.records().map((record) => [record.case, record]));
  await made.run(0);
  expect(byCase()).toMatchObject({ task: { pass: false, calls: 3 }, quick: { stopped_early: true } });
  const asked = requests.length;

  const observe = { notes: { reads: "notes.md", before: "edit" }, other: { reads: "other.md" } };
  const cases = [
    task({ answer: "Version 2" }, { command: "grep -q Hello hello.txt" }),
    { ...positive("quick"), checks: [{ answer: "2" }] },
  ];
  made.change({ observe, cases });
  const { code, stdout, stderr } = await made.cli(["rescore", "out"]);
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/task\.skill\.claude\.1 +pass +false → true/);
  expect(stderr).toMatch(/1 run had been stopped early/);
  expect(byCase()).toMatchObject({
    task: { pass: true, observed: { notes: true, other: false } },
    quick: { trigger: "fired", pass: null, observed: { other: null } },
  });

  const before = made.read("out/records.jsonl");
  made.change({ cases: [{ ...task({ answer: "Version 3" }), prompt: "Do another task." }] });
  const refused = await made.cli(["rescore", "out"]);
  expect([refused.code, made.read("out/records.jsonl"), requests.length]).toEqual([2, before, asked]);
  expect(refused.stderr).toMatch(/the prompt changed .*cases: task/);

  made.change({ cases });
  await made.run(0);
  expect(byCase()).toMatchObject({ task: { attempts: 1 }, quick: { attempts: 2, pass: true } });
});
