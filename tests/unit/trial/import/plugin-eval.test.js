import { expect, test } from "vitest";
import { toCheckPattern } from "../../../../src/trial/import/check-patterns.ts";
import { compilePattern } from "../../../../src/util/patterns.ts";
import { skillFile } from "../../../support/project.js";
import { planned } from "../../../support/suites.js";

const page = (header, body = "") => `---\n${header}\n---\n${body}\n`;
const fired = (name, more = "") =>
  page(`type: tool_used\ntool: Skill\ninput_match: '"skill"\\s*:\\s*"(?:[\\w-]+:)?${name}"'${more}`, "A note.");
const PLUGIN = {
  ".claude-plugin/plugin.json": '{ "name": "kit" }',
  "skills/greet/SKILL.md": skillFile(),
  "skills/part/SKILL.md": skillFile("part"),
  "evals/group/hello/prompt.md": page("tags: [smoke]\nruns: 2\nmax_turns: 5", "Say hello.\n\n---\nKindly."),
  "evals/group/hello/graders/fired.md": fired("greet"),
  "evals/group/hello/graders/pass.md": page("type: regex\nflags: i\nweight: 2", "hello"),
  "evals/quiet/case.yaml": `schema_version: 1.1
name: stays-quiet
execution: { prompt: Add 2 and 2., timeout_seconds: 40 }
graders:
  - { name: none, type: tool_used, tool: Skill, min: 0, max: 0, arm: both }
`,
  "evals/results/old/prompt.md": "No case.",
};
const withGraders = (graders, more = {}) => ({
  "SKILL.md": skillFile(),
  "evals/one/prompt.md": "Do it.",
  ...Object.fromEntries(Object.entries(graders).map(([name, text]) => [`evals/one/graders/${name}.md`, text])),
  ...more,
});

test.each([
  [".", 2],
  ["evals", 2],
  ["evals/group", 1],
  ["evals/group/hello", 1],
  ["evals/group/hello/prompt.md", 1],
])("%s finds its plugin and its cases", (target, count) => {
  const { trial, cases, lost, snapshotted } = planned(PLUGIN, target);
  expect(trial.cases).toHaveLength(count);
  expect(trial.arms.map(({ name, plugins }) => [name, plugins.length])).toEqual([
    ["none", 0],
    ["skill", 1],
    ["skill-no-plugin", 0],
  ]);
  expect(cases.hello).toMatchObject({
    prompt: "Say hello.\n\n---\nKindly.",
    ...{ tags: ["smoke"], repeats: 2, timeout: 300, skill: { name: "greet" }, expectation: { should_trigger: true } },
    checks: [{ name: "check-pass", kind: "answer" }],
  });
  expect(lost).toMatch(/pass.md:4 graders' weights.*\n.*prompt.md:4 "max_turns"/);
  expect(snapshotted.filter((path) => /graders|prompt|case/.test(path))).toEqual([]);
});

test("a negative case is about every skill, and has no baseline", () => {
  const { trial, cells } = planned(PLUGIN, "evals/quiet");
  expect(trial.cases).toMatchObject([
    { id: "stays-quiet", timeout: 40, skill: null, expectation: { should_trigger: false }, checks: [] },
  ]);
  expect(cells.map(({ arm }) => arm)).not.toContain("none");
});

test("each type of grader is a check, or is listed and reviewed", () => {
  const graders = {
    a: page('type: regex\npattern: TODO\nmatch: "count:2"\ntarget: { source: file, path: a.md }', "Why."),
    b: page("type: tool_used\ntool: mcp__plugin_kit_db__query\nmax: 0"),
    c: page("type: tool_order\nbefore: Read\nafter: { tool: Bash, input_match: commit }"),
    d: page("type: file_exists\npath: '*.log'\nexists: false"),
    e: page("type: llm\nfocus: trace", "PASS if it is polite."),
    f: page("type: baseline\nbaseline_file: good.jsonl"),
    g: page("type: regex\ntarget: trace\npattern: secret"),
    h: page("type: regex\narm: with-only\npattern: x"),
  };
  const { cases, lost } = planned(withGraders(graders), ".");
  expect(cases.one.checks).toMatchObject([
    { kind: "file", path: "a.md", rules: { matches: ["/TODO/"], times: 2 } },
    { kind: "tries", tools: ["mcp__plugin_kit_db__query", "db.query"], min: 0, max: 0 },
    { kind: "order", mode: "first", steps: [{ tools: ["Read"] }, { input: { matches: ["/commit/"] } }] },
    { kind: "not", of: [{ kind: "created", paths: ["*.log"] }] },
    { kind: "judge", sees: ["answer", "trace"], question: expect.stringContaining("PASS if it is polite.") },
    { kind: "review", question: expect.stringContaining("good.jsonl") },
    { kind: "review", question: expect.stringContaining("secret") },
  ]);
  expect(lost).toContain('h.md:2 the grader "h", which their tool shows but does not score');
});

test("cases that are equipped differently get their own pair of arms, and no variable of the user's", () => {
  const { trial, lost } = planned(
    withGraders(
      { a: page("type: regex", "x") },
      {
        "evals/two/prompt.md": page("env: { EVAL_DAY: 007, EVAL_KEY: '$" + "{KEY}' }", "Again."),
        "evals/two/graders/a.md": page("type: regex", "x"),
      },
    ),
    ".",
  );
  expect(trial.arms.at(-1)).toMatchObject({ name: "skill-2", only: { cases: ["two"] } });
  expect(trial.arms.at(-1).env).toEqual({ EVAL_DAY: "007" });
  expect(trial.compare.map(({ arm, over }) => `${arm}:${over}`)).toEqual(["skill:none", "skill-2:none-2"]);
  expect(lost).toContain("EVAL_KEY");
});

test("an eval folder of another name is not installed with its plugin", () => {
  const files = Object.entries(PLUGIN).map(([path, text]) => [path.replace(/^evals/, "quality/cases"), text]);
  const manifest = { ".claude-plugin/plugin.json": '{ "name": "kit", "experimental": { "evals": "quality/cases" } }' };
  const { trial, snapshotted } = planned({ ...Object.fromEntries(files), ...manifest }, ".");
  expect(trial.cases).toHaveLength(2);
  expect(snapshotted.filter((path) => path.includes("cases"))).toEqual([]);
});

test("mistakes are told together, at their lines", () => {
  const graders = {
    a: page("type: regex\npattern: '(?i)x'"),
    b: page("type: tool_used\ntool: Bash\ninput_mach: x"),
    c: page("type: script"),
  };
  expect(() => planned(withGraders(graders), ".")).toThrow(
    /a\.md:3: Invalid regular.*\n.*b\.md:4: unknown key "input_mach". Did you mean "input_match".*\n.*c\.md:2: "type" must be/,
  );
});

test("a pattern means what it does in JavaScript", () => {
  for (const source of ["^b", "a$", "[^a]\\$", "[$^]", "a.b", "a/b", "^(?!.*b)", "/a/i", "A"])
    for (const flags of ["", "m", "s", "i"])
      for (const text of ["a\nb", "b$", "a/b", "^", "/a/i"])
        expect(compilePattern(toCheckPattern(source, flags)).test(text), `/${source}/${flags} in ${text}`).toBe(
          new RegExp(source, flags).test(text),
        );
});

test("a judgement about a load is left to a review, and what is no grader or no case is listed", () => {
  const graders = {
    a: page("type: llm\nfocus: trace", "The agent invokes the greet skill first."),
    b: page("type: regex\nflags: y", "Hello"),
  };
  const more = { "evals/one/graders/c.yaml": "type: regex", "evals/two/graders/a.md": graders.b };
  const { cases, lost } = planned(withGraders(graders, more), ".");
  expect(cases.one.checks.map(({ kind }) => kind)).toEqual(["review", "review"]);
  expect(lost).toMatch(/graders\/c\.yaml what lies among the graders.*evals\/two a folder with graders and no prompt/s);
});

test("the domains that a case may fetch are allowed, also among other files of evals", () => {
  const files = withGraders(
    { fired: fired("greet") },
    {
      "evals/one/prompt.md": page('allowed_tools: [Read, "WebFetch(domain:docs.example.com)"]', "Do it."),
      "evals/trigger-evals.json": JSON.stringify([{ query: "Greet me.", should_trigger: true }]),
    },
  );
  const { trial } = planned(files, ".");
  expect([trial.cases.length, trial.sandbox.network]).toEqual([2, ["docs.example.com"]]);
});
