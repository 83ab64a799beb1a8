import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { convertPattern } from "../../../../src/trial/import/eval-yaml/patterns.ts";
import { importTrial } from "../../../../src/trial/import/index.ts";
import { compilePattern } from "../../../../src/util/patterns.ts";
import { project, skillFile } from "../../../support/project.js";
import { edit, score, sh } from "../../../support/scored.js";
import { planned } from "../../../support/suites.js";

const SKILLS = { "skills/greet/SKILL.md": skillFile(), "skills/part/SKILL.md": skillFile("part") };
const SPEC = "evals/greet/eval.yaml";
const yaml = (value) => stringify(value, { aliasDuplicateObjects: false });
const vally = (stimulus, top = {}) => ({
  [SPEC]: yaml({ name: "greet", ...top, stimuli: [{ name: "one", prompt: "Say hello.", ...stimulus }] }),
});
const waza = (task, top = {}) => ({
  [SPEC]: yaml({ name: "greet", skill: "greet", tasks: ["tasks/*.yaml"], ...top }),
  "evals/greet/tasks/one.yaml": yaml({ id: "one", ...task, inputs: { prompt: "Say hello.", ...task.inputs } }),
});
const dotnet = (scenario) => ({ [SPEC]: yaml({ scenarios: [{ name: "one", prompt: "Say hello.", ...scenario }] }) });

function load(files) {
  const { dir, home } = project({ ...SKILLS, ...files });
  const { file, uncarried } = importTrial(join(dir, SPEC));
  const lost = uncarried.map(({ place, what }) => `${place.replace(`${dir}/`, "")} ${what}`).join("\n");
  return { file, one: file.cases[0], lost, dir, home };
}
const passes = (files, run) => score(load(files).one.checks, run).pass;
const says = (answer) => ({ answer });
const mcp = (server, tool) => ({
  tool: `mcp__${server}__${tool}`,
  action: { kind: "mcp", server, tool },
});

describe("finding", () => {
  const spec = (name) => yaml({ stimuli: [{ name, prompt: `${name}?`, expect_activation: true }] });
  const PLUGINS = {
    "plugins/a/skills/greet/SKILL.md": skillFile(),
    "plugins/b/skills/greet/SKILL.md": `${skillFile()}\nOf b.`,
    "tests/a/greet/eval.yaml": spec("of-a"),
    "tests/b/greet/eval.yaml": spec("of-b"),
    "tests/b/greet/routing-eval.yaml": spec("routes"),
  };

  test.each([
    ["plugins/a/skills/greet", ["of-a"], "a"],
    ["plugins/b/skills/greet", ["of-b", "routes"], "b"],
    ["tests/b/greet", ["of-b", "routes"], "b"],
    ["tests/b/greet/eval.yaml", ["of-b"], "b"],
  ])("%s finds its own plugin's cases and skill", (target, ids, plugin) => {
    const { cases, sources } = planned(PLUGINS, target);
    expect(Object.keys(cases)).toEqual(ids);
    expect([...sources.origins.values()]).toEqual([expect.stringContaining(`plugins/${plugin}/skills/greet`)]);
  });

  test("the root of a repository lists the skills that have evals", () => {
    expect(() => planned(PLUGINS, ".")).toThrow(/has evals for 2 skills[\s\S]*plugins\/b\/skills\/greet/);
  });

  test.each([
    "skills/greet/eval.yaml",
    "skills/greet/tests/eval.yaml",
    "skills/greet/evals/trigger.eval.yaml",
    "skills/greet/evals/greet/eval.yaml",
    "evals/tests/greet/eval.yaml",
    "quality/greet/eval.yaml",
  ])("a skill finds %s, and no run gets it", (path) => {
    const files = { ...SKILLS, ".vally.yaml": "paths: { evals: [quality] }", [path]: spec("one") };
    const { cases, snapshotted } = planned(files, "skills/greet");
    expect(Object.keys(cases)).toEqual(["one"]);
    expect(snapshotted.filter((one) => one.includes("."))).toEqual(["SKILL.md"]);
  });

  test("all the files that bear a skill's name are read", () => {
    const files = { ...SKILLS, "evals/greet.eval.yaml": spec("one"), "evals/greet.more.yaml": spec("two") };
    expect(Object.keys(planned(files, "skills/greet").cases)).toEqual(["one", "two"]);
  });

  test("a waza folder brings its trigger tests, and a file about an agent gets no skill", () => {
    const triggers = { "evals/greet/trigger_tests.yaml": "should_not_trigger_prompts: [{ prompt: Add 2 and 2. }]" };
    const { trial } = planned(
      { ...SKILLS, ...waza({ expected: { should_trigger: true } }), ...triggers },
      "skills/greet",
    );
    expect(trial.cases.map(({ expectation }) => expectation.should_trigger)).toEqual([true, false]);
    const agent = {
      "skills/greet/SKILL.md": skillFile(),
      "evals/x/eval.yaml": "skill: auditor\ntasks: [{ inputs: { prompt: Hi } }]",
    };
    expect(() => planned(agent, "evals/x/eval.yaml")).toThrow("--skill PATH");
  });
});

test.each([
  ["JavaScript", "^b", "a\nb", false],
  ["JavaScript", "(?im)^B", "a\nb", true],
  ["JavaScript", String.raw`(?i:azd\s+[t-v]p) Now`, "AZD Up Now", true],
  ["JavaScript", String.raw`(?i:azd\s+up) Now`, "AZD Up now", false],
  ["Go", "a$", "a\n", false],
  [".NET", "a$", "a\n", true],
  ["Go", String.raw`\Aa\z`, "a", true],
  ["Go", "(?i)one|(?i)two", "TWO", true],
  ["Go", "(one (?i)two) three", "one TWO three", true],
  ["Go", "(one (?i)two) three", "one TWO THREE", false],
  ["Go", String.raw`(?P<n>[[:digit:]]+)\Q.*\E[]x]`, "12.*]", true],
  ["Go", String.raw`\pL\x{41}`, "éA", true],
])("in %s, %s on %j is %s", (dialect, pattern, text, matches) => {
  expect(compilePattern(convertPattern(pattern, dialect)).test(text)).toBe(matches);
});

describe("Vally", () => {
  test.each([
    ["output-contains", { substring: "HELLO" }, says("hello"), says("bye")],
    ["output-contains", { value: "Hello", case_sensitive: true }, says("Hello"), says("hello")],
    ["output-not-contains", { substring: "sorry" }, says("hello"), says("Sorry")],
    ["output-matches", { pattern: "hello" }, says("hello"), says("HELLO")],
    ["output-matches", { pattern: "(?i)^bye", negate: true }, says("ok\nbye"), says("BYE")],
    ["file-not-exists", { path: "*.log" }, {}, { files: { "a.log": "" } }],
    ["file-contains", { path: "**/*.cs", value: "a.B" }, { files: { "x/y.cs": "a.B" } }, { files: { "y.cs": "a.b" } }],
    ["file-not-matches", { path: "*.cs", pattern: "TODO" }, {}, { files: { "a.cs": "", "b.cs": "TODO" } }],
    ["diff-contains", { value: "+new" }, { files: { a: "new\n" } }, {}],
    ["diff-empty", {}, {}, { files: { a: "new\n" } }],
    ["completed", {}, says("Done."), says("")],
    ["wall-time", { max: "1m30s" }, { seconds: 90 }, { seconds: 91 }],
    ["tool-call-count", { max: 1, tools: ["bash"] }, { calls: [sh("ls"), edit("a")] }, { calls: [sh("ls"), sh("ls")] }],
    [
      "tool-calls",
      { required: [{ name: "^(bash|powershell)$", command: '^git commit -m "' }] },
      { calls: [sh('git commit -m "x"')] },
      { calls: [sh('echo git commit -m "x"')] },
    ],
    [
      "tool-calls",
      { disallowed: ["my-tracker-close"] },
      { calls: [mcp("my-tracker", "get")] },
      { calls: [mcp("my-tracker", "close")] },
    ],
    ["tool-calls", { sequence: ["edit", "bash"] }, { calls: [edit("a"), sh("ls")] }, { calls: [sh("ls"), edit("a")] }],
  ])("%s %j", (type, config, good, bad) => {
    const { checks } = load(vally({ graders: [{ type, config }] })).one;
    expect([good, bad].map((run) => score(checks, run).pass)).toEqual([true, false]);
  });

  const word = (substring) => ({ type: "output-contains", config: { substring } });
  const loads = { type: "skill-invocation", config: { required: ["greet"] } };

  test("a type's weight is shared by its graders, and the trigger counts as met", () => {
    const weights = { "output-contains": 0.4, "file-exists": 0.4, "skill-invocation": 0.2 };
    const graders = [
      loads,
      word("a"),
      word("b"),
      { type: "file-exists", config: { path: "out" } },
      { type: "diff-empty" },
    ];
    const files = vally({ graders }, { scoring: { threshold: 0.8, weights } });
    expect(load(files).one.should_trigger).toBe(true);
    expect(passes(files, { answer: "a", files: { out: "" } })).toBe(true);
    expect(passes(files, { answer: "a b" })).toBe(false);
    expect(passes(files, { answer: "x", files: { out: "" } })).toBe(false);
  });

  test.each([
    [{ graders: [word("a"), { type: "turn-count", config: { max: 3 } }] }, 'grader "turn-count"'],
    [{ graders: [{ type: "output-contains", config: { substring: "a", whole_word: true } }] }, 'key "whole_word"'],
    [{ graders: [word("a")], invariants: ["b"] }, 'key "invariants"'],
    [{ graders: [{ type: "tool-calls", config: { disallowed: [{ name: "bash", result: "x" }] } }] }, '"result"'],
    [{ graders: [{ ...word("a"), turn: 0 }], turns: ["Hi.", "Go on."] }, "turn 0 alone"],
    [{ graders: [{ type: "skill-invocation", config: { required: ["greet", "gone"] } }] }, 'skill "gone"'],
  ])("what is lost is listed at its line, and keeps the case from passing (%#)", (stimulus, what) => {
    const { one, lost } = load(vally(stimulus));
    expect(lost).toMatch(new RegExp(`eval.yaml:\\d+.*${what}`));
    expect(score(one.checks, says("a")).pass).toBe(null);
  });

  test("a rubric is one question with its threshold, less what is about loading", () => {
    const graders = [{ type: "prompt", config: { scoring: "scale_1_10", threshold: 0.5 } }];
    const { one } = load(vally({ graders, rubric: ["Is warm", { Says: "hello" }, "The greet skill was loaded"] }));
    expect(one.should_trigger).toBe(true);
    expect(one.checks).toHaveLength(1);
    expect(one.checks[0].judge.question).toMatch(/to 10 .* at least 5\.5\?\n\n- Is warm\n- Says: hello$/);
  });

  test("turns, parameters, named environments and other skills make the case and its arms", () => {
    const { file, one, lost } = load({
      ".vally.yaml":
        "params: { WHO: !zip [Ada, Bo] }\nenvironments: { base: { env: { MODE: dry }, files: [{ src: app, dest: . }] } }",
      "evals/greet/app/main.js": "",
      ...vally(
        {
          name: "Greets, twice",
          turns: ["Greet ${WHO} in ${TONGUE=French}, and keep $${HOME}.", "Again."],
          tags: { tier: "smoke" },
          graders: [{ type: "skill-invocation", config: { required: ["part"], disallowed: ["greet"] } }],
        },
        { environment: "base", defaults: { runs: 2, timeout: "2m", model: "gpt-5" } },
      ),
    });
    expect(one).toEqual({
      ...{
        id: "greets-twice",
        prompt: "Greet Ada in French, and keep ${HOME}.",
        replies: ["Again."],
        tags: ["tier=smoke"],
      },
      ...{ repeats: 2, timeout: 120, should_trigger: false, files: { "main.js": { file: "./app/main.js" } } },
      checks: [{ name: "skill-invocation", loads: "part" }],
    });
    expect(file.every_arm).toEqual({ env: { MODE: "dry" }, skills: ["../../skills/part"] });
    expect(lost).toContain("other values of the parameter WHO");
    expect(lost).toContain("--host copilot --model gpt-5");
  });

  test("setup commands find the files in place, and nothing else", () => {
    const files = [
      { src: "app", dest: "src" },
      { src: "../shared/it's.txt", dest: "docs/a b.txt" },
    ];
    const { one, dir, home } = load({
      ...vally({ environment: { files, commands: ["cat src/a 'docs/a b.txt' > both"] } }),
      "evals/greet/app/a": "1",
      "evals/shared/it's.txt": "2",
    });
    const cwd = join(dir, "evals/greet", one.workspace.path);
    const script = `${one.workspace.setup}\nls; cat both`;
    expect(execFileSync("sh", ["-c", script], { cwd, env: { ...process.env, TMPDIR: home } }).toString()).toBe(
      "both\ndocs\nsrc\n12",
    );
  });

  test.each([
    [{ command: "echo 'Build OK'; exit 3", expected_exit_code: 3, stdout_matches: "(?i)^build ok$\\n?|OK" }, 0],
    [{ command: "echo a", expected_exit_code: 3 }, 1],
    [{ command: "echo a.c >&2", stdout_contains: "a.c" }, 1],
    [{ command: "printf", args: ["%s", "$HOME --x"], stdout_contains: ["$HOME", "--x"] }, 0],
    [{ command: "echo $A", env: { A: "warning" }, stdout_not_matches: "warn" }, 1],
    [{ command: "no-such-program", expected_exit_code: 1 }, 127],
  ])("run-command %j exits %i", (config, status) => {
    const { one, home } = load(vally({ graders: [{ type: "run-command", config }] }));
    expect(spawnSync("sh", ["-c", one.checks[0].command], { env: { ...process.env, HOME: home } }).status).toBe(status);
  });

  test("canned results become mocks, with the real server's tool list", () => {
    const server = { command: "node", args: ["server.js"] };
    const tool_overrides = {
      "my-db-query": { patterns: [{ args: { sql: "(?i)drop" }, output: "No.", is_error: true }], default: "1 row" },
      bash: { patterns: [{ match: "kubectl get pods", output: "none" }] },
    };
    const { file, one } = load(
      vally({ environment: { mcpServers: { "my-db": server } }, simulation: { tool_overrides } }),
    );
    expect(one.mocks.tools).toEqual({
      "my-db": { from: server },
      "my-db.query": [{ when: { sql: { matches: "/drop/i" } }, error: "No." }, { text: "1 row" }],
    });
    expect(one.mocks.commands.kubectl).toEqual([
      { when: { matches: expect.stringContaining("get pods") }, stdout: "none" },
      { real: true },
    ]);
    expect(file.every_arm).toBeUndefined();
  });

  test.each([
    [{ grader: [] }, /eval.yaml:5.*Did you mean "graders"/],
    [{ environment: "nope" }, /eval.yaml:5.*no environment "nope"/],
    [{ environment: { files: [{ src: "gone", dest: "a" }] } }, /eval.yaml:7.*gone does not exist/],
    [{ environment: { files: [{ src: ".", dest: "../a" }] } }, /eval.yaml:7.*outside the workspace/],
    [{ constraints: { max_duration: 30 } }, /eval.yaml:6.*90s or 5m/],
    [{ graders: [{ type: "output-matches", config: {} }] }, /eval.yaml:7.*"pattern"/],
  ])("a mistake gets its line (%#)", (stimulus, message) => {
    expect(() => load(vally(stimulus))).toThrow(message);
  });
});

describe("waza", () => {
  test.each([
    ["text", { contains: ["HELLO"], not_contains_cs: ["Bye"] }, says("hello bye"), says("hello Bye")],
    ["regex", { must_match: ["(?i)^hi"], must_not_match: ["x"] }, says("Hi"), says("Hi x")],
    ["code", { assertions: ["len(output) > 3"] }, says("four"), says("😀😀😀")],
    [
      "code",
      { assertions: ["'a or b' in output.lower() or 'C' in output and len(output) < 2"] },
      says("A or B"),
      says("CC"),
    ],
    ["code", { assertions: [String.raw`re.search(r'\d+', output) is None`] }, says("x"), says("1")],
    ["code", { language: "javascript", assertions: ["!output.includes('x')"] }, says("X"), says("x")],
    ["file", { content_patterns: [{ path: "a", must_not_match: ["x"] }] }, { files: { a: "y" } }, {}],
    [
      "diff",
      { expected_files: [{ path: "a", snapshot: "a.txt" }] },
      { files: { a: "one (1)\n" } },
      { files: { a: "one (1)\nx\n" } },
    ],
    [
      "diff",
      { expected_files: [{ path: "a", contains: ["+new", "-old"] }] },
      { files: { a: "new" } },
      { files: { a: "new old" } },
    ],
    ["json_schema", { schema: { required: ["a"] } }, says('{"a":1}'), says('Here: {"a":1}')],
    ["behavior", { max_tool_calls: 0, required_tools: ["bash"] }, { calls: [sh("ls")] }, { calls: [edit("a")] }],
    [
      "tool_constraint",
      { reject_tools: [{ tool: "bash", command_pattern: "rm\\s" }] },
      { calls: [sh("ls")] },
      { calls: [sh("RM x")] },
    ],
    [
      "action_sequence",
      { matching_mode: "any_order_match", expected_actions: ["bash", "bash"] },
      { calls: [sh("a"), sh("b")] },
      { calls: [sh("a")] },
    ],
  ])("%s %j", (type, config, good, bad) => {
    const { checks } = load({
      ...waza({ graders: [{ type, name: "g", config }] }),
      "evals/greet/fixtures/a.txt": "one (1)\n",
    }).one;
    expect([good, bad].map((run) => score(checks, run).pass)).toEqual([true, false]);
  });

  test("every grader must hold, whatever its weight, and a task's replaces its namesake", () => {
    const text = (name, word, weight) => ({ type: "text", name, weight, config: { contains: [word] } });
    const files = waza(
      { graders: [text("a", "own", 9)], expected: { output_contains_any: ["x", "y"] } },
      { graders: [text("a", "old", 1), text("b", "top", 0.1)] },
    );
    expect(
      ["own top Y", "own y", "own top"].map((answer) => passes(files, { answer: answer.replace("top", "TOP") })),
    ).toEqual([true, false, false]);
  });

  test.each([
    { graders: [{ type: "code", config: { assertions: ["len(output.split()) > 3"] } }] },
    { graders: [{ type: "program", config: { command: "true" } }] },
    { graders: [{ ref: "example.com/a/b#c@v1" }] },
    { graders: [{ type: "text", config: { regex_match: ["(?U)D.*"] } }] },
    { checkpoints: [{ after_turn: 1, graders: [] }] },
    { validators: [{ type: "text" }] },
  ])("%j keeps its case from passing", (task) => {
    expect(passes(waza(task))).toBe(null);
  });

  test("a task's files, responder and mocks are carried over", () => {
    const tools = {
      get: { responses: [{ match: { id: 7 }, return: { open: true } }, { error: "No." }, { error: "Unused." }] },
    };
    const command_mocks = [
      { name: "az", expect_calls: 1, responses: [{ args: ["group", "list"], stdout: [], exit_code: 2 }] },
    ];
    const inputs = {
      files: [{ path: "src/a.py" }, { path: "b.txt", content: "b" }],
      responder: { instructions: "You are Ada.", max_followups: 3 },
    };
    const { one } = load({
      ...waza({ inputs, command_mocks }, { mcp_mocks: [{ name: "tracker", tools }], command_mocks: [{ name: "gh" }] }),
      "evals/greet/fixtures/src/a.py": "",
    });
    expect(one.files).toEqual({ "src/a.py": { file: "./fixtures/src/a.py" }, "b.txt": "b" });
    expect(one.user).toEqual({ knows: "You are Ada.", max_replies: 3 });
    expect(one.mocks.tools["tracker.get"].responses).toEqual([
      { when: { id: 7 }, json: { open: true } },
      { error: "No." },
    ]);
    expect(Object.keys(one.mocks.commands)).toEqual(["az"]);
    const [{ when, json, exit }] = one.mocks.commands.az;
    expect(["group list", "group list -o json"].map((words) => compilePattern(when.matches).test(words))).toEqual([
      true,
      false,
    ]);
    expect([json, exit, one.checks[0].tries]).toEqual([[], 2, { runs: "az", min: 1, max: 1 }]);
  });

  test("tasks come from a table, with its values", () => {
    const { file } = load({
      [SPEC]: "skill: greet\ntasks_from: rows.csv\nrange: [2, 3]\ninputs: { how: warmly }",
      "evals/greet/rows.csv": "id,prompt,who\na,Hi,\nb,Greet {{.Vars.who}} {{ .Vars.how }},Ada\nc,Bye,\nd,No,\n",
    });
    expect(file.cases.map(({ id, prompt }) => `${id} ${prompt}`)).toEqual(["b Greet Ada warmly", "c Bye"]);
  });
});

describe("dotnet/skills", () => {
  test.each([
    [{ type: "output_matches", pattern: "^hello$" }, says("HELLO\n"), says("oh\nhello")],
    [{ type: "output_not_contains", value: "net8.0" }, says("net800"), says("NET8.0")],
    [{ type: "file_not_contains", path: "*.cs", value: "Old" }, { files: { "a.cs": "old" } }, {}],
  ])("%j", (assertion, good, bad) => {
    expect([good, bad].map((run) => passes(dotnet({ assertions: [assertion] }), run))).toEqual([true, false]);
  });

  test("the test files are copied without the evals, of which one form is read", () => {
    const files = {
      ...SKILLS,
      ...dotnet({ setup: { copy_test_files: true, additional_required_skills: ["part"] }, rubric: ["Is warm"] }),
      "evals/greet/eval.vally.yaml": vally({})[SPEC],
      "evals/greet/global.json": "{}",
    };
    const { trial, snapshotted, lost } = planned(files, "skills/greet");
    expect(trial.cases).toMatchObject([
      { timeout: 120, expectation: { should_trigger: true }, checks: [{ kind: "judge" }] },
    ]);
    expect(trial.arms.map(({ skills }) => skills.map(({ name }) => name).sort())).toEqual([
      ["part"],
      ["greet", "part"],
    ]);
    expect(snapshotted.filter((path) => path !== "SKILL.md")).toEqual(["global.json"]);
    expect(lost).toContain("a second form of eval.yaml");
    expect(lost).not.toContain("global.json");
  });

  test("a command's arguments are split as .NET splits them, and reach no shell", () => {
    const assertion = {
      type: "run_command_and_assert",
      command_to_run: "printf",
      command_arguments: '[%s] "a b" $HOME',
    };
    const { one, home } = load(
      dotnet({ assertions: [{ ...assertion, expected_std_output_contains: "[A B][$home]" }] }),
    );
    expect(spawnSync("sh", ["-c", one.checks[0].command], { env: { ...process.env, HOME: home } }).status).toBe(0);
  });
});
