import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { filesUnder, trial } from "../support/trial.js";

const task = (word) => ({ id: "a", prompt: "Greet.", checks: [{ answer: { excludes: word } }] });
const GATE = { measure: "pass", at_least: 0 };

test("results keep their registration's history, and mark what was planned", async () => {
  const { cli, run, change, dir } = trial({ hosts: ["claude"], cases: [task("one")], gates: [GATE] });
  const summary = async () => JSON.parse((await cli(["report", "out", "--json"])).stdout);
  const marks = ({ comparisons, gates }) => [...comparisons, ...gates].map(({ planned }) => planned);
  await cli(["plan", "--register"]);
  expect((await run(0, ["--rehearse"])).stderr).toContain("No result can be significant");
  expect(marks(await summary())).toEqual([true, true]);

  change({ gates: [GATE, { measure: "hard_pass", at_least: 0 }] });
  expect((await cli(["rescore", "out"])).code).toBe(2);
  await cli(["plan", "--amend", "A second gate"]);
  expect((await cli(["rescore", "out"])).code).toBe(0);
  expect(marks(await summary())).toEqual([true, true, false]);
  for (const format of ["terminal", "markdown", "junit", "html"]) {
    const { stdout } = await cli(["report", "out", "--format", format]);
    for (const text of ["not planned", "after runs had been made", "A second gate"]) expect(stdout).toContain(text);
  }

  rmSync(join(dir, "trial.lock.json"));
  change({ cases: [task("two")] });
  expect((await run(2, ["--rehearse"])).stderr).toContain("case a: checks or hidden files changed");
  await cli(["plan", "--register"]);
  await run(0, ["--rehearse"]);
  const last = await summary();
  expect(last.registration.amendments.map(({ reason }) => reason)).toEqual([
    "A second gate",
    expect.stringContaining("replaced"),
  ]);
  expect(marks(last)).toEqual([false, false, false]);
});

test("a registration that comes after the runs plans nothing", async () => {
  const { cli, run } = trial({ hosts: ["claude"], cases: [task("one")] });
  const summary = async () => JSON.parse((await run(0, ["--rehearse", "--json"])).stdout);
  expect(await summary()).toMatchObject({ registration: null, comparisons: [{ planned: null }] });
  await cli(["plan", "--register"]);
  expect(await summary()).toMatchObject({ registration: { after_runs: true }, comparisons: [{ planned: false }] });
});

test("a bundle keeps the marks, and none of the names that were scrubbed", async () => {
  const { id, ...unnamed } = { ...task("one"), tags: ["acme"] };
  const { cli, run, change, dir } = trial({
    hosts: ["claude"],
    cases: [{ ...unnamed, prompt: "Greet the zebra team" }],
    gates: [{ ...GATE, tags: "acme" }],
  });
  await cli(["plan", "--register"]);
  change({ cases: [{ ...unnamed, prompt: "Greet the zebra board" }] });
  await cli(["plan", "--amend", "acme asked"]);
  const { registration } = JSON.parse((await run(0, ["--rehearse", "--json"])).stdout);
  expect((await cli(["export", "out", "--scrub", "acme", "--out", "bundle"])).code).toBe(0);
  expect(filesUnder(join(dir, "bundle")).filter((path) => /zebra|acme/.test(readFileSync(path, "utf8")))).toEqual([]);
  const summary = JSON.parse((await cli(["report", "bundle", "--json"])).stdout);
  expect(summary).toMatchObject({ registration: { hash: registration.hash }, gates: [{ planned: true }] });
});
