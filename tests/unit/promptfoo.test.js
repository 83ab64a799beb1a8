import { expect, test } from "vitest";
import { render } from "../../build/trial/formats/promptfoo/template.js";
import { skillFile } from "../support/project.js";
import { planned } from "../support/suites.js";

const CONFIG = "promptfooconfig.yaml";
const HEAD = `prompts: ["{{request}}"]
providers:
  - { id: "anthropic:claude-agent-sdk", config: { working_dir: ./app, max_turns: 3 } }
`;
const APP = { "app/.claude/skills/greet/SKILL.md": skillFile(), "app/README.md": "An app.\n" };
const suite = (rest, files = {}, head = HEAD) => planned({ ...APP, [CONFIG]: head + rest, ...files }, CONFIG);

test.each([
  ["{{ a.b[0] | upper }}{# note #}", "X"],
  ["{{ none | default('d') }} {{ list | join(', ') }} {{ list }}", "d 1, 2 1,2"],
  ["{% if none %}no{% else %}yes {%- endif %} {% raw %}{{ a }}{% endraw %}", "yes {{ a }}"],
  ["{{ a.constructor }}", ""],
])("the template %s", (template, expected) => {
  expect(render(template, { a: { b: ["x"] }, list: [1, 2] })).toBe(expected);
});

test.each(["{% for x in list %}{% endfor %}", "{{ range(3) }}", "{{ a | title }}", "{% if a %}"])(
  "%s is not guessed at",
  (template) => expect(() => render(template, {})).toThrow(/template/),
);

test("providers are hosts and arms, with the baseline first and the skills out of the workspace", () => {
  const head = `prompts: ["{{request}}"]
providers:
  - id: anthropic:claude-agent-sdk
    label: with
    config: { working_dir: ./app, setting_sources: [project], model: "{{ env.M | default('sonnet', true) }}" }
  - { id: "anthropic:claude-agent-sdk", label: without, config: { working_dir: ./app, model: sonnet } }
  - { id: "openai:codex-sdk", label: with, config: { working_dir: ./app } }
  - openai:gpt-4o
`;
  const { trial, cells, lost, sources } = suite("tests: [{ vars: { request: Hi. } }]", {}, head);
  expect(trial.hosts).toMatchObject([{ name: "claude", model: "sonnet" }, { name: "codex" }]);
  expect(cells.map(({ arm, host, job }) => `${host} ${arm} ${job.skills.length}`)).toEqual([
    "claude without 0",
    "claude with 1",
    "codex with 1",
  ]);
  expect(sources.get(trial.arms[0].files[0]).entries.map(({ path }) => path)).toEqual(["README.md"]);
  expect(lost).toMatch(/yaml:5 the variable M.*\n.*yaml:8 the provider "openai:gpt-4o"/);
});

test("tests come from every kind of file, with lists expanded and defaultTest merged", () => {
  const { trial, cases, snapshotted } = suite(
    `defaultTest: { assert: [{ type: skill-used, value: "kit:greet" }] }
tests: ["file://app/tests/*.yaml", "file://more.jsonl", "file://more.csv"]`,
    {
      "app/tests/a.yaml": "- { description: Two ways, vars: { request: [Hi., Hello.] } }\n",
      "more.jsonl": '{"vars": {"request": "file://long.txt"}}\n',
      "long.txt": "Greet at length.\n",
      "more.csv": 'Our tests;;\nRequest;__expected1;__expected2\nSay it.;"contains-any: a, b";Plain: text\n',
    },
  );
  expect(trial.cases.map(({ id, prompt }) => `${id} ${prompt}`)).toEqual([
    "two-ways Hi.",
    "two-ways-2 Hello.",
    "greet-at-length Greet at length.",
    "say-it Say it.",
  ]);
  expect(trial.cases.every(({ expectation }) => expectation.should_trigger)).toBe(true);
  expect(cases["say-it"].checks).toMatchObject([{ kind: "any" }, { name: "equals", kind: "answer" }]);
  expect(snapshotted).not.toContain("tests/a.yaml");
});

test("assertions are checks, and code is listed and keeps its place in a weighted mean", () => {
  const { cases, lost } = suite(`tests:
  - description: all
    vars: { request: Hi., word: README.md }
    assert:
      - { type: not-skill-used, value: greet }
      - { type: not-icontains, value: "{{word}}" }
      - { type: latency, threshold: 2500 }
      - { type: "trajectory:tool-args-match", value: { name: Bash, args: { command: ls } } }
      - { type: llm-rubric, value: Is kind., metric: tone }
      - { type: python, value: "file://check.py" }
  - description: mean
    vars: { request: Ho. }
    threshold: 0.8
    assert:
      - { type: javascript, value: output.length > 3, weight: 3 }
      - { type: assert-set, assert: [{ type: is-json }, { type: cost, threshold: 0.1 }] }
  - vars: { request: "{% for x in y %}" }
`);
  expect(cases.all.expectation.should_trigger).toBe(false);
  expect(cases.all.checks).toMatchObject([
    { kind: "not", of: [{ rules: { matches: ["/README\\.md/i"] } }] },
    { caps: { seconds: 2.5 } },
    { kind: "tries", input: { schema: { properties: { command: { const: "ls" } } } } },
    { name: "tone", kind: "judge" },
    { name: "uncarried", kind: "review" },
  ]);
  expect(cases.mean.checks).toMatchObject([
    { kind: "weighted", threshold: 0.8, weights: [3, 1], of: [{ kind: "review" }, { kind: "all" }] },
  ]);
  expect(lost).toMatch(/yaml:13 the assertion "python".*yaml:20 a test, which is left out/s);
});

test("a suite with no skill of its own is about the one around it", () => {
  const files = {
    "SKILL.md": skillFile(),
    [`evals/${CONFIG}`]: "prompts: [Hi.]\nproviders: [echo]\ntests: [{ assert: [{ type: contains, value: 4 }] }]",
  };
  expect(planned(files, ".").trial.arms.map(({ name }) => name)).toEqual(["none", "skill"]);
});

test("mistakes are placed in the file that holds them", () => {
  const tests = "- vars: { request: Hi. }\n  assert:\n    - { type: regex, value: '(' }\n    - { type: cost }\n";
  expect(() => suite("tests: [file://t.yaml, file://gone.csv]", { "t.yaml": tests })).toThrow(
    /promptfooconfig.yaml:4: gone.csv is not a file.*\n.*t.yaml:3: "regex" cannot.*\n.*t.yaml:4: "cost" needs/,
  );
});
