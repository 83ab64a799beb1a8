// What the demo's finding rests on: the code that each arm's script writes, against the case's hidden test.
import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { read } from "../support/docs.js";
import { project } from "../support/project.js";

function runHiddenTest(id, turns) {
  const { path, content } = turns.find((turn) => turn.write).write;
  const { dir } = project({
    "package.json": read("examples/rounding/workspace/package.json"),
    "hidden.test.js": read(`examples/rounding/hidden/${id}.test.js`),
    [path]: content,
  });
  const { status, stdout, stderr } = spawnSync(process.execPath, ["hidden.test.js"], { cwd: dir, encoding: "utf8" });
  return status === 0 ? "passes" : stdout.includes("ERR_ASSERTION") ? "fails" : stdout + stderr;
}

test("six of the demo's tasks pass only with the skill, and one fails in both arms", () => {
  const { cases } = parse(read("examples/rounding/trial.yaml"), { merge: true });
  const outcomes = cases
    .filter(({ checks }) => checks)
    .map(({ id, script }) => [id, [runHiddenTest(id, script.none), runHiddenTest(id, script.skill)]]);
  const helped = ["vat", "sale", "postage", "fee", "deposit", "cashback"].map((id) => [id, ["fails", "passes"]]);
  expect(outcomes).toEqual([...helped, ["refund", ["fails", "fails"]]]);
});
