import { expect, test } from "vitest";
import { applyChecks } from "../../../../src/checks/evaluate.ts";
import { renderTemplate } from "../../../../src/trial/import/promptfoo/template.ts";
import { skillFile } from "../../../support/project.js";
import { planned } from "../../../support/suites.js";
import { END, shell, traceOf, turn } from "../../../support/traces.js";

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
  expect(renderTemplate(template, { a: { b: ["x"] }, list: [1, 2] })).toBe(expected);
});

test.each(["{% for x in list %}{% endfor %}", "{{ range(3) }}", "{{ a | title }}", "{% if a %}"])(
  "%s is not guessed at",
  (template) => expect(() => renderTemplate(template, {})).toThrow(/template/),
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
    {
      kind: "weighted",
      threshold: 0.8,
      weights: [3, 0.5, 0.5],
      of: [{ kind: "review" }, { kind: "answer" }, { kind: "at_most" }],
    },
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

/** Imports one test, and scores a run that made these calls and gave this answer. */
function scoreImported(written, answer, calls = []) {
  const { trial, lost } = suite(`tests: ${JSON.stringify([{ vars: { request: "Hi." }, ...written }])}`);
  const trace = traceOf(turn(10, calls), turn(20), { type: "text", agent: "main", text: answer }, END);
  const run = { trace, isOver: true, isWhole: true, schema: null, grades: new Map() };
  return { pass: applyChecks(trial.cases[0].checks, [], run, false).pass, lost };
}

const TOTAL = { type: "object", required: ["total"] };
const has = (value, weight) => ({ type: "contains", value, weight });

// Each expected value is what promptfoo 0.126.0 gives.
test.each([
  ["contains-json", TOTAL, 'For {"chairs": 10} it is {"total": 1000}, within {"days": 30}.', true],
  ["not-contains-json", TOTAL, 'It is {"total": 1000}, within {"days": 30}.', false],
  ["contains-json", undefined, "[1, 2]", false],
  ["is-json", undefined, '{"a": 1}\n{"b": 2}', false],
  ["is-json", "type: array", " [1]\n", true],
  ["equals", { b: 2 }, '{"a": 1} {"b": 2}', false],
  ["not-equals", "", "Hello.", true],
  ["contains-all", '"1,200",due on delivery', "It is 1,200 euros, due on delivery.", true],
  ["contains-any", '"1,200", "say ""no"""', "1 or 200", false],
  ["icontains-all", 'A,, "say \\"no\\"" ,', 'a: say "no"', true],
  ["regex", "^\\p{L}+$", "abc", false],
  ["regex", "^b$", "a\nb", false],
])("%s with the value %j, on the answer %j, is %j", (type, value, answer, expected) => {
  expect(scoreImported({ assert: [{ type, value }] }, answer)).toMatchObject({ pass: expected });
});

test("a set gives part marks towards a threshold, and fails a test that has none whatever its weight", () => {
  const set = { type: "assert-set", assert: [has("a"), has("z")] };
  expect(scoreImported({ threshold: 0.75, assert: [has("b"), set] }, "a b").pass).toBe(true);
  expect(scoreImported({ assert: [has("b"), { ...set, weight: 0 }] }, "a b").pass).toBe(false);
});

test.each([
  ["tool-used", "bash", true],
  ["tool-used", { name: "Read", pattern: "B?s*" }, true],
  ["tool-used", { name: "Read", min: 0 }, true],
  ["step-count", { type: "command", pattern: "NP?", min: 1 }, true],
  ["step-count", { type: "command", name: "npm test", min: 1 }, false],
  ["step-count", { type: "command", pattern: "npm test*", min: 1 }, true],
])("trajectory:%s with %j is %j after `npm test -w app`", (type, value, expected) => {
  const calls = [shell("", "npm test -w app")];
  expect(scoreImported({ assert: [{ type: `trajectory:${type}`, value }] }, "Done.", calls).pass).toBe(expected);
});

test.each([
  [{ assert: [{ type: "not-is-json", value: { format: "email" } }] }, 'formats in a JSON Schema ("email")'],
  [{ assert: [{ ...has("é"), normalizeUnicode: true }] }, "normalizeUnicode"],
  [{ assert: [has("package:checks:word")] }, "comes from a package"],
  [{ assert: [{ type: "trajectory:goal-success", value: "Routes to greet" }] }, "which skills were loaded"],
  [{ assert: [has("z")], assertScoringFunction: "file://score.js" }, "assertScoringFunction"],
])("the test %j is listed, and neither passes nor fails", (written, what) => {
  expect(scoreImported(written, '"a"')).toEqual({ pass: null, lost: expect.stringContaining(what) });
});

test("a CSV cell is read as promptfoo reads it", () => {
  const rows = [
    "request,__expected1,__expected2,__config:__expected2:threshold",
    'One.,"contains-all: ""1,200"", due",cost,0.1',
    "Two.,rouge-l: a summary,context-switch: none,",
  ];
  const { cases } = suite("tests: file://t.csv", { "t.csv": rows.join("\n") });
  expect(cases.one.checks).toMatchObject([
    { of: [{ rules: { contains: ["1,200"] } }, { rules: { contains: ["due"] } }] },
    { caps: { usd: 0.1 } },
  ]);
  expect(cases.two.checks.map(({ name }) => name)).toEqual(["equals", "uncarried"]);
});

test("keys and tests that have no effect are listed", () => {
  const head = `prompts: [{ raw: "{{request}}", label: plain, config: { temperature: 0 } }]
providers: [{ id: "anthropic:claude-agent-sdk", transform: output.trim(), config: { working_dir: ./app } }]
`;
  const rest = `tests: [{ vars: { request: Hi. }, assert: [{ type: equals, value: Hi }] }, { prompts: [other], vars: {} }]
scenarios: [{ tests: [{ vars: { request: Ho. } }] }]`;
  const { cases, lost } = suite(rest, {}, head);
  expect(cases.hi.checks).toMatchObject([{ kind: "review" }]);
  for (const what of ['prompt\'s "config"', 'provider\'s "transform"', "label of no prompt", "a scenario that lacks"])
    expect(lost).toContain(what);
});

test.each([
  ["network_access_enabled: false", undefined],
  ["network_access_enabled: true", ["open"]],
  ['sandbox: { network: { allowedDomains: ["*.example.org", "a/b"] } }', ["*.example.org"]],
  ['append_allowed_tools: [Bash, "WebFetch(domain:example.com)"]', ["example.com"]],
])("a provider with %s gives the trial that network", (setting, network) => {
  const { trial } = suite("tests: [{ vars: { request: Hi. } }]", {}, HEAD.replace("max_turns: 3", setting));
  expect(trial.sandbox.network).toEqual(network);
});
