import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { project, skillFile } from "../support/project.js";

const FILES = { "greet/SKILL.md": skillFile(), "rival/SKILL.md": skillFile("rival") };
const TRIAL = `skill: greet
hosts: [claude, { host: codex, repeats: 2 }]
arms:
  none:
  skill: { skills: [./greet] }
  rare: { skills: [./greet], repeats: 1, only: { hosts: claude, tags: hard } }
cases:
  - { id: easy, prompt: Greet the team., should_trigger: true }
  - { id: hard, prompt: Welcome the board., should_trigger: true, tags: [hard] }
  - { id: called, prompt: /greet the team, should_trigger: true, repeats: 4 }
`;

async function planned(files, ...args) {
  const { code, stdout, stderr } = await project({ ...FILES, ...files }).run(["plan", "--json", ...args]);
  expect([code, stderr]).toEqual([0, ""]);
  return JSON.parse(stdout);
}

const grid = ({ cells }) => cells.map((cell) => `${cell.host} ${cell.arm} ${cell.case} ${cell.repeats}`);

test("the grid follows only, each level's repeats, and leaves a called skill out of the baseline", async () => {
  const plan = await planned({ "trial.yaml": TRIAL });
  expect(grid(plan)).toEqual([
    ...["claude none easy 3", "claude none hard 3", "claude skill easy 3", "claude skill hard 3"],
    ...["claude skill called 4", "claude rare hard 1", "codex none easy 2", "codex none hard 2"],
    ...["codex skill easy 2", "codex skill hard 2", "codex skill called 4"],
  ]);
  expect(plan.runs).toBe(29);
});

test("flags narrow it", async () => {
  const flags = ["--host", "claude", "--arm", "skill,rare", "--tag", "hard", "--repeats", "5", "--model", "sonnet"];
  const plan = await planned({ "trial.yaml": TRIAL }, ...flags);
  expect(grid(plan)).toEqual(["claude skill hard 5", "claude rare hard 5"]);
  expect(plan.hosts).toEqual([{ name: "claude", host: "claude", model: "sonnet" }]);
});

test("it prints the grid, needs no host and writes nothing", async () => {
  const { run, dir, home } = project({ ...FILES, "trial.yaml": TRIAL });
  const { code, stdout } = await run(["plan"], { PATH: "" });
  expect(code).toBe(0);
  expect(stdout).toMatch(/^29 runs: 3 cases × 3 arms × 2 hosts × 1 to 4 repeats/m);
  expect([readdirSync(dir).sort(), readdirSync(home)]).toEqual([["greet", "rival", "trial.yaml"], []]);
});

test("a skill and prompts are a whole trial", async () => {
  const plan = await planned(
    {},
    "greet",
    "--should",
    "Say hi",
    "--should",
    "Say hi!",
    "--should-not",
    "Add 2",
    "--host",
    "codex",
  );
  expect(grid(plan)).toEqual(["codex skill say-hi 3", "codex skill say-hi-2 3", "codex skill add-2 3"]);
});

test("by default only the hosts that are logged in take part", async () => {
  const { stdout } = await project(FILES).run(["plan", "greet", "--should", "Hi", "--json"], {
    CODEX_API_KEY: "made-up",
  });
  expect(JSON.parse(stdout).hosts.map(({ name }) => name)).toEqual(["codex"]);
});

test("a case with checks gets a baseline by default", async () => {
  const trial =
    "skill: greet\nhosts: claude\ncases: [{ id: a, prompt: Hi }, { id: b, prompt: Hi, checks: [{ first_lookup: rg }] }]";
  expect(grid(await planned({ "trial.yaml": trial }))).toEqual([
    "claude none b 3",
    "claude skill a 3",
    "claude skill b 3",
  ]);
});

const QUESTIONS = Array.from({ length: 30 }, (_, n) => ({
  id: n,
  question: `Question ${n}?`,
  shape: n < 26 ? "common" : "rare",
  answer: "x",
}));

test.each([
  ["questions.jsonl", QUESTIONS.map((row) => JSON.stringify(row)).join("\r\n")],
  ["questions.json", JSON.stringify({ version: 1, questions: QUESTIONS })],
  ["questions.yaml", QUESTIONS.map((row) => `- ${JSON.stringify(row)}`).join("\n")],
])("a sample of %s is stratified, seeded and the same in every arm", async (name, content) => {
  const sampled = async (seed, ...flags) => {
    const trial = `hosts: claude\nseed: ${seed}\narms: { a:, b: }\ncases: { from: ${name}, map: { prompt: question } }\nsample: { size: 6, by: shape }`;
    const { cells } = await planned({ [name]: content, "trial.yaml": trial }, ...flags);
    const [a, b] = ["a", "b"].map((arm) => cells.filter((cell) => cell.arm === arm).map((cell) => Number(cell.case)));
    expect(a).toEqual(b);
    return a;
  };
  const six = await sampled(1);
  expect(six.filter((id) => id >= 26)).toHaveLength(3);
  expect(await sampled(1, "--sample", "10")).toEqual(expect.arrayContaining(six));
  expect(await sampled(2)).not.toEqual(six);
});

test("defaults, {case} and { file } keep a trial short", async () => {
  const trial =
    "skill: greet\nhosts: claude\ndefaults: { should_trigger: true, tags: all, prompt: { file: 'prompts/{case}.md' } }\ncases: [{ id: a, tags: own }, { id: b, should_trigger: false }]";
  const { cases } = await planned({ "trial.yaml": trial, "prompts/a.md": "First.\n", "prompts/b.md": "Second.\n" });
  expect(cases).toEqual([
    { id: "a", prompt: "First.", should_trigger: true, tags: ["all", "own"] },
    { id: "b", prompt: "Second.", should_trigger: false, tags: ["all"] },
  ]);
});

test.each([
  [["plan", "--arm", "skil"], '--arm: there is no arm "skil". Did you mean "skill"?'],
  [["plan", "--case", "easy", "--tag", "hard"], "no run is left by --case and --tag"],
  [["plan", "--repeats", "0"], "whole number"],
  [["plan", "greet"], "is a skill, and a trial needs prompts too"],
  [["plan", "other.yaml"], "other.yaml: does not exist"],
  [["run", "trial.yaml", "--should", "Hi"], "is a trial file"],
  [["report"], "holds no results"],
  [["report", "greet"], "holds no trial.json"],
  [["rnu"], "Did you mean run?"],
])("%j exits 2 and says why", async (args, message) => {
  const { code, stdout, stderr } = await project({ ...FILES, "trial.yaml": TRIAL }).run(args);
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toContain(message);
});

test("what a host cannot do is refused before any spend", async () => {
  const trial = "hosts: codex\narms: { a: { plugins: kit } }\ncases: [{ prompt: Hi }]";
  const { code, stderr } = await project({ "kit/skills/greet/SKILL.md": skillFile(), "trial.yaml": trial }).run([
    "run",
  ]);
  expect(code).toBe(2);
  expect(stderr).toMatch(/^arm a: Codex cannot install the plugin "kit": it needs a \.claude-plugin\/plugin\.json/);
});

test("a wrong path on the command line is one mistake", async () => {
  const { stderr } = await project(FILES).run(["plan", "./gret", "--should", "Hi"]);
  expect(stderr).toMatch(/^skill: \.\/gret does not exist.*Did you mean "greet"\?\n$/);
});
