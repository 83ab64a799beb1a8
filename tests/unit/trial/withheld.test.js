import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { createUser } from "../../../src/attempt/user.ts";
import { loadTrial } from "../../../src/trial/load.ts";
import { folder } from "../../support/folders.js";
import { release } from "../../support/git.js";
import { skillFile } from "../../support/project.js";

const ANSWER = "the hidden answer";

/** One case for each of `hidden`. */
function load(files, hidden, more = {}) {
  const cases = [hidden]
    .flat()
    .map((one, id) => ({ id: `c${id}`, prompt: `Do ${id}.`, checks: [{ command: "true", hidden: one }] }));
  const trial = JSON.stringify({ skill: "./greet", workspace: "./work", cases, ...more });
  const root = folder({ "greet/SKILL.md": skillFile(), "work/a": "a", "trial.yaml": trial, ...files });
  release(root);
  const { sources, trial: loaded } = loadTrial(join(root, "trial.yaml"), createUser({ HOME: folder() }));
  const holds = (hash) => sources.get(hash).entries.some((entry) => String(entry.read?.()) === ANSWER);
  const graders = loaded.cases.map(({ checks }) => checks[0].hidden);
  return {
    root,
    sources,
    graders: graders.map(holds),
    others: [...sources.trees.keys()].filter((hash) => !graders.includes(hash)).filter(holds),
  };
}

test.each([
  ["in the workspace", { "work/h/t": ANSWER }, "./work/h"],
  ["that is one file of the workspace", { "work/h/t": ANSWER }, "./work/h/t"],
  ["named by a link into the workspace", { "work/h/t": ANSWER, h: "-> work/h" }, "./h"],
  ["that the workspace links to", { "h/sub/t": ANSWER, "work/link": "-> ../h/sub/t" }, "./h"],
  ["under a folder that the workspace links to", { "all/h/t": ANSWER, "work/link": "-> ../all" }, "./all/h"],
  ["in an overlay", { "over/h/t": ANSWER, "over/b": "" }, "./over/h", { defaults: { files: "./over" } }],
  ["in the skill", { "greet/h/t": ANSWER }, "./greet/h"],
  [
    "in the skill at a ref",
    { "greet/h/t": ANSWER },
    "./greet/h",
    { arms: { old: { skills: [{ path: "./greet", ref: "v1" }] } } },
  ],
  ["inside another's", { "work/h/sub/t": ANSWER, "work/h/other": "" }, ["./work/h", "./work/h/sub"]],
])("hidden content %s reaches the grader, and no other snapshot", (_, files, hidden, more) => {
  const { graders, others } = load(files, hidden, more);
  expect([graders, others]).toEqual([[hidden].flat().map(() => true), []]);
});

test("the folder of a single hidden file is closed to runs, wherever it is", () => {
  const file = join(folder({ t: ANSWER }), "t");
  expect([...load({}, file).sources.folders]).toContain(dirname(file));
});

test.each([{ read: "." }, { copy: "./h" }, { write: "./h/sub" }, { read: "./.git" }])(
  "sandbox: %j is refused",
  (sandbox) => {
    expect(() => load({ "h/sub/t": ANSWER }, "./h", { sandbox })).toThrow(
      /would let the agent read h, .* Open a narrower/,
    );
  },
);

test("a folder beside the hidden one can be opened", () => {
  expect(load({ "h/t": ANSWER, "data/a": "" }, "./h", { sandbox: { read: "./data" } }).graders).toEqual([true]);
});
