// Collections with no host: `skills` as a folder or a glob, and `plan` and `init` on a folder of skills.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planTrial } from "../../src/trial/plan.ts";
import { project, skillFile } from "../support/project.js";

const skills = (...names) =>
  Object.fromEntries(names.map((name) => [`skills/${name}/SKILL.md`, skillFile(name.split("/").at(-1))]));
const triggers = (name) =>
  JSON.stringify([
    { query: `Help with the ${name} job.`, should_trigger: true },
    { query: "Say hello.", should_trigger: false },
  ]);
const plan = ({ dir, home }, path) => planTrial(join(dir, path), { hosts: ["claude"], env: { HOME: home } });
const listNames = ({ skills: own }) => own.map(({ name }) => name);

test("a folder or a glob brings its skills, and gives the runs that naming each would", () => {
  const made = project({ ...skills("ant", "bee", "deep/bat", "test"), "skills/fixtures/x/SKILL.md": skillFile("x") });
  const planWith = (given, more) => {
    const cases = [{ prompt: "Go.", skill: "bee" }];
    made.write({ "trial.yaml": JSON.stringify({ arms: { all: { skills: given } }, cases, ...more }) });
    return plan(made, "trial.yaml");
  };
  expect(listNames(planWith("./skills").trial.arms[0])).toEqual(["ant", "bee", "test", "bat"]);
  expect(listNames(planWith("./skills/**/b*/SKILL.md").trial.arms[0])).toEqual(["bee", "bat"]);
  expect(planWith("skills/{ant,bee}").cells[0].key).toBe(planWith(["./skills/ant", "./skills/bee"]).cells[0].key);
  expect(() => planWith("./skills/z*")).toThrow(/trial.yaml:1.*matches no folder with a SKILL.md/);
  expect(() => planWith("./skills", { routers: "annt" })).toThrow(
    /no arm has a skill called "annt". Did you mean "ant"/,
  );

  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@b.c", ...args], { cwd: made.dir });
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "First"],
  ])
    git(...args);
  made.write(skills("new"));
  expect(listNames(planWith({ path: "./skills", ref: "HEAD" }).trial.arms[0]).sort()).toEqual([
    "ant",
    "bat",
    "bee",
    "test",
  ]);
});

test("with `alone`, a case gets only its own skill and the routers", () => {
  const arms = { alone: { skills: "./skills", alone: true }, all: { skills: "./skills" } };
  const cases = [
    { prompt: "One.", skill: "ant" },
    { prompt: "Two.", skill: "bee" },
    { prompt: "Three.", should_trigger: false },
  ];
  const made = project({
    ...skills("ant", "bee", "guide"),
    "trial.yaml": JSON.stringify({ arms, cases, routers: "guide" }),
  });
  const cells = plan(made, ".").cells.map((cell) => `${cell.arm} ${cell.case}: ${listNames(cell.job)}`);
  expect(cells).toEqual([
    ...["alone one: ant,guide", "alone two: bee,guide"],
    ...["all one: ant,bee,guide", "all two: ant,bee,guide", "all three: ant,bee,guide"],
  ]);
});

const COLLECTION = {
  ...skills("ant", "bee", "cat", "dog", "eel"),
  "skills/twin/SKILL.md": skillFile("ant"),
  "skills/ant/evals/trigger.json": `\ufeff${triggers("first")}\r\n`,
  "skills/bee/evals/trigger.json": triggers("second"),
  "skills/bee/evals/evals.json": '{ "evals": [',
  "skills/cat/evals/evals.json": JSON.stringify({ evals: [{ id: 1, prompt: "Sum it.", expectations: ["It sums."] }] }),
  "skills/dog/evals/evals.json": JSON.stringify({ evals: [{ id: 1, prompt: "Read it.", files: ["gone.txt"] }] }),
};

test("a folder of skills is one trial of their evals, less what is broken, and fits the terminal", async () => {
  const made = project(COLLECTION);
  const { trial, cells } = plan(made, "skills");
  expect(trial.cases.map(({ skill }) => skill.name)).toEqual(["ant", "ant", "bee", "bee", "cat"]);
  expect(cells.filter(({ arm }) => arm === "none").map((cell) => cell.case)).toEqual(["cat-1"]);
  for (const { job } of cells.filter(({ arm }) => arm === "all"))
    expect(listNames(job)).toEqual(["ant", "bee", "cat", "dog", "eel"]);

  const { code, stdout } = await made.run(["plan", "skills", "--host", "claude"], { COLUMNS: "50" });
  expect(code).toBe(0);
  expect(stdout.split("\n").filter(({ length }) => length > 50)).toEqual([]);
  const text = stdout.replace(/\s+/g, " ");
  for (const name of ["bee", "dog"])
    expect(text).toContain(`the evals in skills/${name}/evals/evals.json, which have a mistake`);
  expect(text).toContain('skills/twin is left out, since skills/ant is called "ant" too');
});

test("init writes one trial for all: the evals that there are, and a placeholder for each other skill", async () => {
  const made = project(COLLECTION);
  made.write({ "skills/cat/evals/evals.json": triggers("third") });
  const { code, stdout, stderr } = await made.run(["init", "skills", "--host", "claude"]);
  expect(code, stderr).toBe(0);
  expect(stdout).toContain("2 of its prompts are placeholders");
  const written = plan(made, "trial.yaml");
  expect(written.trial.cases.slice(-2).map(({ id }) => id)).toEqual(["dog", "eel"]);
  expect(written.cells.map(({ key }) => key)).toEqual(
    expect.arrayContaining(plan(made, "skills").cells.map(({ key }) => key)),
  );
});

test("an ambient skill that lacks its values is left out of its siblings' cases, and is a mistake in its own", () => {
  const ambient = `${skillFile("desk", "metadata: { mode: ambient }\n")}Work on {{ticket}} for {{team}}.\n`;
  const files = { "skills/desk/SKILL.md": ambient, "skills/ant/evals/trigger.json": triggers("first") };
  const made = project({ ...skills("ant", "bee"), ...files });
  const { cells, sources } = plan(made, "skills");
  expect(cells.map(({ job }) => job.ambient)).toEqual([undefined, undefined]);
  expect(sources.notes).toEqual([
    expect.stringContaining('"desk" is left out of 2 cases with no value for {{ticket}}'),
  ]);

  const planWith = (more, given = "./skills") => {
    const cases = [{ prompt: "Go.", skill: "ant", ...more }];
    made.write({ "trial.yaml": JSON.stringify({ arms: { all: { skills: given } }, cases }) });
    return plan(made, "trial.yaml");
  };
  expect(planWith({ vars: { ticket: "7", team: "A" } }).cells[0].job.ambient.skills).toMatchObject([{ name: "desk" }]);
  expect(() => planWith({ vars: { ticket: "7" } })).toThrow(/uses {{team}}/);
  for (const skill of ["desk", "./skills/desk"])
    expect(() => planWith({ skill, checks: [{ answer: "7" }] })).toThrow(/uses {{ticket}}/);
  expect(() => planWith({}, ["./skills", "./skills/desk"])).toThrow(/uses {{ticket}}/);
});

test("what a collection's trial cannot hold is named with its file", () => {
  const made = project({ ...COLLECTION, "skills/eel/trial.yml": "cases: []" });
  const losses = plan(made, "skills").trial.imported.uncarried.map(({ place, what }) => `${place}: ${what}`);
  expect(losses).toContainEqual(expect.stringMatching(/eel\/trial.yml: a skill's own trial file/));
  expect(losses).toContainEqual(expect.stringMatching(/^skills: .*twin is left out/));
});
