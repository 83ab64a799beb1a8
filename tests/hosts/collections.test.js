// The preflight of a collection on Codex: one proof for all skills, and a note for each broken one.
import { expect, test } from "vitest";
import { skillFile } from "../support/project.js";
import { trial } from "../support/trial.js";

test("one proof serves all skills, and neither a broken skill nor one that is listed twice stops the rest", async () => {
  const names = ["ant", "bee", "cat"];
  const files = {
    ...Object.fromEntries(names.map((name) => [`skills/${name}/SKILL.md`, skillFile(name)])),
    "skills/ant/SKILL.md": "No frontmatter.\n",
    "workspace/.agents/skills/cat/SKILL.md": skillFile("cat"),
  };
  const cases = [
    { id: "a", prompt: "First.", skill: "ant", script: [{ say: "Done." }] },
    { id: "b", prompt: "Second.", skill: "bee" },
  ];
  const made = trial({ skill: undefined, hosts: ["codex"], arms: { all: { skills: "./skills" } }, cases }, files);
  const { stdout, stderr } = await made.run(0, ["--rehearse", "--json"], { env: { XDG_CACHE_HOME: made.tmp } });
  expect(stderr).toContain("proving 1 set-up ");
  expect(stderr).toContain('On codex, "ant" is installed, but is not listed');
  expect(stderr).toContain('On codex, "cat" is listed twice');
  expect(stderr.replace(/\s+/g, " ")).toContain("Remove the one in the workspace");
  const rows = JSON.parse(stdout).by_skill.map(({ skill, first_failing, trigger }) => [
    skill,
    first_failing,
    trigger.hits,
  ]);
  expect(rows).toEqual([
    ["ant", "listed", 0],
    ["bee", null, 1],
  ]);
});

test("with `alone`, the listing of every skill is checked, and not only that of the one that is played", async () => {
  const names = ["ant", "bee", "cat"];
  const files = Object.fromEntries(names.map((name) => [`skills/${name}/SKILL.md`, skillFile(name)]));
  const cases = names.map((skill) => ({ id: skill, prompt: `Task ${skill}.`, skill, script: [{ say: "Done." }] }));
  const arms = { alone: { skills: "./skills", alone: true } };
  const made = trial({ skill: undefined, hosts: ["codex"], arms, cases }, files);
  made.write({ "skills/cat/SKILL.md": "No frontmatter.\n" });
  const { stdout, stderr } = await made.run(0, ["--rehearse", "--json"]);
  expect(stderr).toContain('On codex, "cat" is installed, but is not listed');
  const { by_skill, ladders } = JSON.parse(stdout);
  expect(by_skill.filter((row) => row.first_failing === "listed").map(({ skill }) => skill)).toEqual(["cat"]);
  expect(ladders[0].listed).toMatchObject({ state: "fails", text: "1 skill fails" });
  expect(JSON.parse(made.read("out/trial.json")).listings[0].name_only.sort()).toEqual(["ant", "bee"]);
});
