import { existsSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { listHiddenFolders } from "../../src/batch/hidden-folders.ts";
import { planTrial } from "../../src/index.ts";
import { project, skillFile } from "../support/project.js";

const planOf = ({ dir, home }, path, options) => planTrial(join(dir, path), { env: { HOME: home }, ...options });
const schemaOf = (text) => /^# yaml-language-server: \$schema=(.*)$/m.exec(text)?.[1];
const NO_HOSTS = { PATH: "/nowhere" };

test("it writes a trial for the one skill and the hosts that are ready, and never overwrites", async () => {
  const p = project({ "skills/greet/SKILL.md": skillFile() });
  const made = await p.run(["init"], { ANTHROPIC_API_KEY: "made-up" });
  expect([made.code, made.stdout]).toEqual([0, expect.stringMatching(/placeholders[\s\S]*run --rehearse/)]);
  const text = p.read("trial.yaml");
  expect(parse(text).skill).toBe("./skills/greet");
  expect(parse(text).hosts).toSatisfy((hosts) => hosts.includes("claude") && !hosts.includes("gemini"));
  expect([JSON.parse(p.read(schemaOf(text))).title, p.read(".skilltrial/.gitignore")]).toEqual([
    "skilltrial trial file",
    "*\n",
  ]);
  const { stdout } = await p.run(["plan"]);
  expect(stdout.match(/^Warning.*/gm)).toEqual([expect.stringContaining("is still in 3 prompts")]);
  expect(stdout.indexOf("near-miss  no load")).toBeLessThan(stdout.indexOf("Warning"));

  symlinkSync("nowhere", join(p.dir, "link.yaml"));
  for (const out of ["trial.yaml", "link.yaml"])
    expect(await p.run(["init", "--out", out])).toMatchObject({ code: 2, stderr: expect.stringMatching(/never over/) });
  expect(p.read("trial.yaml")).toBe(text);
});

test.each([
  ["usual", skillFile(), [{ load: "greet" }]],
  ["ambient", skillFile("greet", "metadata:\n  mode: ambient\n"), []],
])("the tasks in the comments for a %s skill run in both arms, each with its script", async (_, source, loads) => {
  const p = project({ "SKILL.md": source });
  expect((await p.run(["init", "--host", "claude,codex"])).stdout).toContain("add at least 7 tasks");
  const [head, example] = p.read("trial.yaml").split("  #\n");
  expect(example).toContain("# - shell: sh {skill}/scripts/NAME.sh");
  p.write({ "trial.yaml": head + example.replace(/^ {2}# /gm, "  ") });
  const tasks = planOf(p, "trial.yaml").trial.cases.filter(({ id }) => id.startsWith("task-"));
  expect(tasks.map(({ checks }) => checks.map(({ dimension }) => dimension))).toEqual(
    Array(7).fill(["outcome", "process"]),
  );
  const { cells } = planOf(p, "trial.yaml", { rehearse: true, hosts: ["claude"], cases: ["task-2"] });
  expect(Object.fromEntries(cells.map(({ arm, job }) => [arm, job.script.flat()]))).toEqual({
    none: [{ say: "An answer without it." }],
    skill: [...loads, { say: expect.stringContaining("a phrase that a good answer has") }],
  });
});

test("any name, description and prompt survive, and --out - writes nothing", async () => {
  const folder = "it's #1: {a}, ü";
  const description = JSON.stringify("Line one\nskill: evil\r\u2028\u001b[2J # and: more");
  const p = project({
    [`${folder}/SKILL.md`]: `\ufeff---\r\nname: no\r\ndescription: ${description}\r\n---\r\nBody\r\n`,
  });
  const prompts = ["a: b # c", "  two\nlines\n\n", "null", "\u001b[31m 'q' \"r\"", "a: b # c!"];
  const flags = prompts.flatMap((prompt) => ["--should", prompt]);
  const { code, stdout } = await p.run(["init", `${folder}/SKILL.md`, "--out", "-", ...flags], NO_HOSTS);
  expect([code, readdirSync(p.dir), /[\r\u2028]/.test(stdout) || stdout.includes("\u001b")]).toEqual([
    0,
    [folder],
    false,
  ]);
  p.write({ "trial.yaml": stdout });
  expect(planOf(p, "trial.yaml").trial.cases.map(({ prompt, skill }) => [prompt, skill.name])).toEqual(
    prompts.map((prompt) => [prompt, "no"]),
  );
});

test("a project's own install gives the schema, and a skill's evals are mentioned", async () => {
  const p = project({
    "node_modules/skilltrial/trial.schema.json": "{}",
    "greet/SKILL.md": skillFile(),
    "greet/evals/evals.json": JSON.stringify({ evals: [{ id: 1, prompt: "Say hello." }] }),
  });
  const { text, notes, next } = JSON.parse((await p.run(["init", "--out", "a b/t.yaml", "--json"])).stdout);
  expect([schemaOf(text), parse(text).skill]).toEqual(["../node_modules/skilltrial/trial.schema.json", "../greet"]);
  expect([notes[0], next[0]]).toEqual([expect.stringContaining("init --from greet"), "skilltrial plan 'a b/t.yaml'"]);
  expect(readdirSync(join(p.dir, "a b"))).toEqual(["t.yaml"]);
});

test.each([
  ["ambient", `${skillFile("greet", "metadata:\n  mode: ambient\n")}{{ticket}}\n`],
  ["called by name only", skillFile("greet", "disable-model-invocation: true\n")],
])("a skill that is %s gets a trial that can be planned", async (_, source) => {
  const p = project({ "SKILL.md": source });
  expect((await p.run(["init"])).stderr).not.toContain("cannot run");
  expect(planOf(p, "trial.yaml").runs).toBeGreaterThan(0);
});

test.each([
  [["--should", "Hi."], /found 2 skills, .* Name one:\n {2}skilltrial init a\n {2}skilltrial init 'b c'/],
  [["empty"], /found no folder with a SKILL.md/],
  [["a", "--host", "claud"], /Did you mean "claude"/],
  [["a", "--out", "empty/x.txt/t.yaml"], /empty\/x.txt is a file/],
  [["--from", "empty/x.txt"], /holds no evals/],
  [["--from", "a", "--draft"], /cannot be used with/],
  [["a", "--host", "claude", "--tasks", "some"], /--tasks.*from 0 to 50/],
])("init %j is refused, and writes nothing", async (args, message) => {
  const p = project({ "a/SKILL.md": skillFile("a"), "b c/SKILL.md": skillFile("b"), "empty/x.txt": "" });
  expect(await p.run(["init", ...args])).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(readdirSync(p.dir)).toEqual(["a", "b c", "empty"]);
});

const EVALS = {
  "greet/SKILL.md": skillFile(),
  "greet/evals/files/in.txt": "Input.\n",
  "greet/evals/evals.json": JSON.stringify({
    evals: [
      { id: 1, prompt: "Sum up in.txt.", files: ["evals/files/in.txt"], expectations: ["It is short."] },
      { id: 2, prompt: "Say hello.", assertions: [{ type: "unheard-of" }] },
    ],
  }),
  "greet/trigger-evals.json": JSON.stringify([
    { query: "Welcome Ann.", should_trigger: true },
    { query: "Add 2 and 2.", should_trigger: false },
  ]),
  "evals/greet.prompts.csv": "id,should_trigger,prompt\nx,true,Say hi.\ny,false,no\n",
  "kit/.claude-plugin/plugin.json": '{ "name": "kit" }',
  "kit/skills/part/SKILL.md": skillFile("part"),
  "kit/evals/bye/prompt.md": "Say goodbye.",
  "kit/evals/bye/graders/said.md": "---\ntype: regex\n---\nbye\n",
  "foo/app/.claude/skills/wave/SKILL.md": skillFile("wave"),
  "foo/app/README.md": "An app.\n",
  "foo/app/tests.yaml": "- { vars: { request: Wave. }, assert: [{ type: contains, value: o/ }] }\n",
  "foo/promptfooconfig.yaml": `prompts: ["{{request}}"]
providers: [{ id: "anthropic:claude-agent-sdk", config: { working_dir: ./app, setting_sources: [project], model: m-2 } }]
tests: file://app/tests.yaml
`,
};

test.each([
  ["greet/evals/evals.json", "trial.yaml"],
  ["greet/trigger-evals.json", "greet/trial.yaml"],
  ["evals/greet.prompts.csv", "deep/er/t.yaml"],
  ["greet", "deep/t.yaml"],
  ["kit", "deep/t.yaml"],
  ["foo/promptfooconfig.yaml", "trial.yaml"],
])("--from %s makes the same runs from %s, and hides as much", async (from, out) => {
  const p = project(EVALS);
  const before = planOf(p, from, { hosts: ["claude"] });
  const { code, stderr } = await p.run([
    "init",
    "--from",
    from,
    "--out",
    out,
    "--judge",
    "claude:m-1",
    "--host",
    "claude",
  ]);
  expect([code, stderr]).toEqual([0, expect.not.stringContaining("Note:")]);
  const after = planOf(p, out);
  const keyed = ({ cells }) => cells.map(({ job, ...cell }) => cell);
  expect([keyed(after), after.trial.cases]).toEqual([keyed(before), before.trial.cases]);
  expect(listHiddenFolders(after)).toEqual(expect.arrayContaining([...before.sources.folders]));
  expect(p.read(out)).not.toContain(p.root);
  for (const told of [stderr, p.read(out)])
    expect(/Not carried over.*unheard-of/.test(told)).toBe(/^greet(\/evals|$)/.test(from));
  expect(existsSync(join(p.dir, dirname(out), schemaOf(p.read(out))))).toBe(true);
});

test("a converted file may outlive its source", async () => {
  const p = project(EVALS);
  await p.run(["init", "--from", "greet/trigger-evals.json"]);
  rmSync(join(p.dir, "greet/trigger-evals.json"));
  expect(await p.run(["plan"])).toMatchObject({ code: 0, stderr: expect.stringContaining('"withhold" names') });
});
