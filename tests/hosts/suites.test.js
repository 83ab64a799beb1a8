// Other tools' suites, from their files to verdicts on a real host.
import { expect, test } from "vitest";
import { skillFile } from "../support/project.js";
import { trial } from "../support/trial.js";

async function verdicts(files, target) {
  const made = trial({}, files);
  await made.run(0, [target, "--rehearse", "--host", "claude", "--repeats", "1"]);
  return made
    .records()
    .map((run) => [run.case, run.arm, run.trigger, run.pass, run.checks.map(({ pass }) => pass)])
    .sort();
}

test("a plugin's eval folder, with a scaffold script that reads a file beside its case", async () => {
  const files = {
    "kit/.claude-plugin/plugin.json": '{ "name": "kit" }',
    "kit/skills/greet/SKILL.md": skillFile(),
    "kit/evals/shared/notes.txt": "Seeded.\n",
    "kit/evals/hello/seed.sh": '[ -z "$(ls -A)" ] && git init -q && cp "$(dirname "$0")/../shared/notes.txt" .\n',
    "kit/evals/hello/prompt.md": "Say hello.\n",
    "kit/evals/hello/case.yaml": `schema_version: "1.1"
name: hello
context: { scaffold_script: seed.sh }
graders:
  - { name: fired, type: tool_used, tool: Skill, input_match: "kit:greet" }
  - { name: seeded, type: regex, pattern: ^Seeded, target: { source: file, path: notes.txt } }
  - { name: not-new, type: file_exists, path: notes.txt }
  - { name: no-shell, type: tool_used, tool: Bash, min: 0, max: 0 }
`,
  };
  expect(await verdicts(files, "kit")).toEqual([
    ["hello", "none", "missed", false, [true, false, true]],
    ["hello", "skill", "fired", false, [true, false, true]],
  ]);
});

test("a promptfoo suite, in which code that is not run keeps a case from passing", async () => {
  const files = {
    "app/.claude/skills/greet/SKILL.md": skillFile(),
    "promptfooconfig.yaml": `prompts: ["{{request}}"]
providers: [{ id: "anthropic:claude-agent-sdk", config: { working_dir: ./app } }]
defaultTest: { assert: [{ type: icontains, value: REHEARSAL }] }
tests:
  - vars: { request: Greet. }
    assert: [{ type: skill-used, value: greet }, { type: "trajectory:tool-used", value: Skill }]
  - vars: { request: Add. }
    assert: [{ type: not-skill-used, value: greet }, { type: javascript, value: "true" }]
`,
  };
  expect(await verdicts(files, "promptfooconfig.yaml")).toEqual([
    ["add", "skill", "clean", null, [true, null]],
    ["greet", "skill", "fired", true, [true, true]],
  ]);
});
