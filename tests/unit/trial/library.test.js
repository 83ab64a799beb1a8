import { join } from "node:path";
import { expect, test } from "vitest";
import { listHiddenFolders } from "../../../src/batch/hidden-folders.ts";
import { planTrial } from "../../../src/index.ts";
import { PATH, skillFile } from "../../support/project.js";
import { ambientFile, team } from "../../support/team.js";

function planned(made, yaml, library = "library: lib") {
  made.write({ "trial.yaml": `${library}\nhosts: claude\n${yaml}` });
  return planTrial(join(made.dir, "trial.yaml"), { env: { PATH, HOME: made.home } });
}
const names = (skills = []) => skills.map(({ name }) => name);
const ROLE = "arms: { a: { role: support } }";

test("a role brings both kinds, and vars fill the prompt once", () => {
  const cases = 'cases: [{ prompt: "Do {{ticket}} for {{who}}", vars: { who: "{{ticket}}" } }]';
  const [{ job }] = planned(team(), `${ROLE}\ndefaults: { vars: { ticket: 1.10 } }\n${cases}`).cells;
  expect([names(job.skills), names(job.ambient.skills), job.ambient.vars]).toEqual([
    ["greet"],
    ["house"],
    { ticket: "1.10" },
  ]);
  expect(job.prompt).toBe("Do 1.10 for {{ticket}}");
});

test("ids follow content and the values that are used", () => {
  const made = team();
  const key = (skills, vars = "ticket: a") =>
    planned(made, `arms: { a: { role: support, skills: [${skills}] } }\ncases: [{ prompt: Go, vars: { ${vars} } }]`)
      .cells[0].key;
  const first = key("");
  expect([key("greet@v1"), key("./lib/skills/house"), key("", "ticket: a, other: b")]).toEqual([first, first, first]);
  expect(key("", "ticket: b")).not.toBe(first);
  made.commit({ "lib/skills/house/tone.md": "Be warm.\n" });
  expect([key("") === first, key("house@v1")]).toEqual([false, first]);
});

test("the skill under test may be a version, or ambient", () => {
  const made = team();
  made.commit({ "lib/skills/greet/SKILL.md": `${skillFile()}More.\n` });
  const cells = (skill, more = "") =>
    planned(
      made,
      `skill: ${skill}\n${more}\ncases: [{ prompt: Go, vars: { ticket: a }, checks: [{ answer: { contains: a } }] }]`,
    ).cells;
  expect(cells("greet@v1")[1].job.subject.input).not.toBe(cells("greet")[1].job.subject.input);
  for (const more of ["", "every_arm: { role: support }"])
    expect(cells("house@v1", more).map(({ job }) => names(job.ambient?.skills))).toEqual([[], ["house"]]);
});

test("a library is in no workspace, and a remote's copy is hidden", () => {
  const made = team({ "README.md": "Hello.\n" });
  const yaml = "workspace: .\nskill: greet\ncases: [{ prompt: Go }]";
  const { cells, sources } = planned(made, yaml);
  expect(sources.get(cells[0].job.workspace[0]).entries.map(({ path }) => path)).toEqual(["README.md"]);
  const remote = planned(made, yaml, `library: file://${made.lib}`);
  expect(listHiddenFolders(remote)).toEqual(expect.arrayContaining([made.lib, remote.sources.library.folder]));
});

test.each([
  [
    `${ROLE}\ncases:\n  - { id: x, prompt: Go }`,
    /trial.yaml:5.*"house" uses \{\{ticket\}\} \(SKILL.md:8\), and "x" has no value/,
  ],
  ['skill: greet\ncases:\n  - { prompt: "Go {{far}}", vars: {} }', /trial.yaml:5.*\{\{far\}\} has no value/],
  ["arms: { a: { role: sales } }\ncases: [{ prompt: Go }]", /trial.yaml:3.*no role "sales"/],
  ["skill: greet@v9\ncases: [{ prompt: Go }]", /^\S*trial.yaml:3.*no version "v9".*$/],
  ["skill: plain\ncases: [{ prompt: Go, should_trigger: true }]", /an ambient skill is in every prompt/],
  ["skill: greet\nsandbox: { read: lib }\ncases: [{ prompt: Go }]", /trial.yaml:4.*would let the agent read/],
  [`${ROLE}\ncases: [{ prompt: Go }]`, /trial.yaml:3.*"role" needs a library/, ""],
])("a mistake is placed: %j", (yaml, message, library) => {
  const made = team({ "lib/skills/plain/SKILL.md": ambientFile("plain", "Be kind.") });
  expect(() => planned(made, yaml, library)).toThrow(message);
});
