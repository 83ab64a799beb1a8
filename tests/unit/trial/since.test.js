import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { planTrial } from "../../../src/trial/plan.ts";
import { registerTrial, standingOf } from "../../../src/trial/registration/index.ts";
import { git, release } from "../../support/git.js";
import { project, skillFile } from "../../support/project.js";

const NAMES = ["greet", "part", "bare"];
const CASES = [
  { id: "hello", prompt: "Say hello.", skill: "greet" },
  { id: "bye", prompt: "Say bye.", skill: "part" },
  { id: "task", prompt: "Do it.", workspace: "./fixture", checks: { command: "sh t.sh", hidden: "./hidden" } },
];
const ALL = ["hello", "bye", "task"];
const SKILLS = { skills: "./skills" };
const PLUGIN = { plugins: ["."] };
const trialOf = (arm, more) =>
  JSON.stringify({ skill: "greet", hosts: "claude", arms: { all: arm }, cases: CASES, ...more });
const body = (name, text = "Be brief.") => ({ [`skills/${name}/SKILL.md`]: `${skillFile(name)}${text}\n` });
const reworded = (name) => ({
  [`skills/${name}/SKILL.md`]: skillFile(name).replace("Use before", "Use always, and before"),
});

function released(arm = SKILLS, files = {}, more = {}, prepare = () => {}) {
  const p = project({
    ...Object.fromEntries(NAMES.map((name) => [`skills/${name}/SKILL.md`, skillFile(name)])),
    ".claude-plugin/plugin.json": '{ "name": "all" }',
    ".gitignore": "node_modules\n",
    "fixture/a.txt": "a\n",
    "hidden/t.sh": "true\n",
    "trial.yaml": trialOf(arm, more),
    ...files,
  });
  prepare(p);
  release(p.dir);
  const plan = (options, source = p.dir) => planTrial(source, { since: "v1", env: { HOME: p.home }, ...options });
  const why = (...args) => Object.fromEntries(plan(...args).trial.since.cases.map(({ id, why }) => [id, why]));
  return { ...p, plan, why, kept: (...args) => Object.keys(why(...args)) };
}

describe.each([
  ["skills", SKILLS],
  ["a plugin", PLUGIN],
])("with %s", (_, arm) => {
  test.each([
    ["a README and an ignored folder", { "README.md": "New.\n", "skills/part/node_modules/x.js": "" }, [], /^$/],
    ["a body", body("part"), ["bye"], /^the body of part changed$/],
    ["an untracked page", { "skills/greet/more.md": "More.\n" }, ["hello", "task"], /more.md of greet/],
    ["the body of a skill with no case", body("bare"), [], /^$/],
    ["a description", reworded("bare"), ["hello", "bye"], /description of bare changed, which can change which/],
    ["a new skill", { "skills/fresh/SKILL.md": skillFile("fresh") }, ["hello", "bye"], /fresh was added/],
    ["a name", { "skills/bare/SKILL.md": skillFile("other") }, ["hello", "bye"], /bare was removed.*other was added/],
    ["a workspace", { "fixture/a.txt": "b\n" }, ["task"], /its workspace changed \(a.txt\)/],
    ["a hidden test", { "hidden/t.sh": "false\n" }, ["task"], /hidden tests changed/],
    ["a prompt", { "trial.yaml": trialOf(arm).replace("Say bye", "Bid bye") }, ["bye"], /its prompt changed/],
    ["the repeats", { "trial.yaml": trialOf(arm, { repeats: 5 }) }, ALL, /"repeats" changed/],
    ["an arm", { "trial.yaml": trialOf({ ...arm, instructions: "Hurry." }) }, ALL, /instructions of the arm "all"/],
    ["a gate", { "trial.yaml": trialOf(arm, { gates: { measure: "pass", at_least: 1 } }) }, ["task"], /a gate/],
  ])("%s", (_, files, ids, why) => {
    const p = released(arm);
    p.write(files);
    const { cells, trial } = p.plan();
    expect(cells.map((cell) => cell.case)).toEqual(ids);
    expect(trial.since.cases[0]?.why ?? "").toMatch(why);
  });

  test("a skill that is removed, a router, and a skill that another leads to", () => {
    const p = released(arm, { ...body("part", "Then use middle."), ...body("middle", "See ../bare/SKILL.md.") });
    p.write(body("bare"));
    expect(p.why()).toEqual({ bye: "the body of bare changed, and part leads to it through middle" });
    rmSync(join(p.dir, "skills/bare"), { recursive: true });
    expect(p.kept()).toEqual(["hello", "bye"]);
    const routed = released(arm, {}, { routers: ["bare"] });
    routed.write(body("bare"));
    expect(routed.kept()).toEqual(ALL);
  });

  test("a page that a skill has by a link", () => {
    const link = ({ dir }) => symlinkSync("../bare/page.md", join(dir, "skills/part/page.md"));
    const p = released(arm, { "skills/bare/page.md": "One.\n" }, {}, link);
    expect(p.kept()).toEqual([]);
    p.write({ "skills/bare/page.md": "Two.\n" });
    expect(p.kept()).toEqual(["bye"]);
  });
});

test.each([
  ["a script that its hook calls", { "lib/say.sh": "cat skills/bare/SKILL.md" }, body("bare"), /a hook names it/],
  ["a hook that reads every skill", { "lib/say.sh": "cat skills/*/SKILL.md" }, body("bare"), /may read any/],
  ["a shared file", {}, { "lib/util.js": "1" }, /lib\/util.js changed in the plugin all/],
  ["its manifest", {}, { ".claude-plugin/plugin.json": '{ "name": "all", "version": "2" }' }, /plugin.json/],
])("a plugin reaches every case through %s", (_, files, change, why) => {
  const p = released(PLUGIN, { "hooks/start": "sh lib/say.sh", ...files });
  p.write(change);
  expect(p.why()).toEqual(Object.fromEntries(ALL.map((id) => [id, expect.stringMatching(why)])));
});

test("a change reaches only the cases of the arms that have it, and a mock only its case", () => {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "sh ./run/start.sh" }] }] };
  const arms = { all: SKILLS, hooked: { ...SKILLS, hooks, only: { cases: ["bye"] } } };
  const cases = [{ ...CASES[0], mocks: { commands: { gh: { file: "gh.txt" } } } }, CASES[1]];
  const p = released(SKILLS, { "run/start.sh": "true\n", "gh.txt": "One." }, { arms, cases });
  expect(p.kept()).toEqual([]);
  p.write({ "run/start.sh": "false\n", "gh.txt": "Two." });
  expect(p.why()).toEqual({ hello: "its mocks changed", bye: expect.stringContaining('hooks of the arm "hooked"') });
});

test("where each case gets its skill alone, a new case and a sibling's description reach no other", () => {
  const arm = { ...SKILLS, alone: true };
  const p = released(arm);
  p.write({ ...reworded("part"), "trial.yaml": trialOf(arm, { cases: [...CASES, { ...CASES[0], id: "more" }] }) });
  expect(p.why()).toEqual({ bye: "the description of part changed", more: "the case is new" });
});

test("a trial that is new, or did not load, keeps every case", () => {
  const p = released(SKILLS, { "trial.yaml": "cases: [" });
  p.write({ "trial.yaml": trialOf(SKILLS), "new.yaml": trialOf(SKILLS) });
  expect([p.kept(), p.kept({}, join(p.dir, "new.yaml"))]).toEqual([ALL, ALL]);
  expect(p.plan({}, join(p.dir, "new.yaml")).sources.notes.join()).toMatch(/keep .*new.yaml outside the repository/);
});

test("a trial outside the repository, a link to it, and a skill at HEAD follow the repository", () => {
  const p = released();
  const outside = (arm) => trialOf(arm, { cases: CASES.slice(0, 2) });
  symlinkSync(p.dir, join(p.home, "link"));
  p.write({
    "~/a.yaml": outside({ plugins: [p.dir] }),
    "~/b.yaml": outside({ skills: "./link/skills/*" }),
    "~/c.yaml": outside({ skills: ["./link/skills/greet", { path: "./link/skills/part", ref: "HEAD" }] }),
    ...body("part"),
  });
  git(p.dir, "commit", "-qam", "Edit");
  for (const name of "abc") expect(p.kept({}, join(p.home, `${name}.yaml`))).toEqual(["bye"]);
  expect(git(p.dir, "status", "--porcelain")).toBe("");
});

test("a folder that the sandbox opens counts only if git sees a change in it", () => {
  const sandbox = { read: ["./data", "./node_modules"] };
  const p = released(SKILLS, { "data/a": "1", "node_modules/a": "1" }, { sandbox });
  mkdirSync(join(p.dir, "skills/part/empty"));
  expect(p.kept()).toEqual([]);
  p.write({ "data/a": "2" });
  expect(p.kept()).toEqual(ALL);
});

test("the base has the sibling as it was, and a registration lists what is left out", () => {
  const p = released();
  p.write(reworded("bare"));
  const { arms } = p.plan({ against: "v1" }).trial;
  expect(new Set(arms.map(({ skills }) => skills.find(({ name }) => name === "bare").input)).size).toBe(2);
  expect(() => registerTrial(p.plan())).toThrow(/cases left out: task/);
  registerTrial(p.plan({ since: undefined }));
  expect(standingOf(p.plan()).departures).toEqual(["cases left out: task"]);
});

test("a missing ref, a shallow clone and a folder with no git each get their own error", () => {
  const p = released();
  expect(() => p.plan({ since: "nope" })).toThrow(/no branch, tag or commit "nope". Check the name/);
  git(p.dir, "commit", "-qm", "Second", "--allow-empty");
  git(p.root, "clone", "-q", "--depth=1", `file://${p.dir}`, "shallow");
  expect(() => p.plan({ since: "HEAD~1" }, join(p.root, "shallow"))).toThrow(/git fetch --unshallow/);
  rmSync(join(p.dir, ".git"), { recursive: true });
  expect(() => p.plan()).toThrow(/is not in a git repository/);
});

test("a sibling's description reaches the tasks of a skill that has no case with should_trigger", () => {
  const p = released(SKILLS, {}, { cases: [CASES[0], CASES[2], { ...CASES[2], id: "other", skill: "part" }] });
  p.write(reworded("bare"));
  expect(p.kept()).toEqual(["hello", "other"]);
});

test("evals that the change has broken are an error, whatever else it affects, and those broken before are not", () => {
  const evals = (name, text = `[{ "query": "Use ${name}.", "should_trigger": true }]`) => ({
    [`skills/${name}/evals/trigger.json`]: text,
  });
  const p = released(SKILLS, { ...evals("greet"), ...evals("part"), ...evals("bare", "[{") });
  const kept = () => p.kept({ hosts: ["claude"] }, join(p.dir, "skills"));
  p.write(body("greet"));
  expect(kept()).toEqual(["greet-use-greet"]);
  p.write(evals("part", "[{"));
  expect(kept).toThrow(/The change has broken the evals in \S*part\/evals\/trigger.json/);
});

test("the base is a copy of the arm that has the siblings, though one that gets its skill alone comes first", () => {
  const p = released(SKILLS, {}, { arms: { alone: { ...SKILLS, alone: true }, all: SKILLS } });
  p.write(body("part"));
  const { job } = p.plan({ against: "v1" }).cells.find(({ arm }) => arm === "base");
  expect(job.skills).toHaveLength(NAMES.length);
});
