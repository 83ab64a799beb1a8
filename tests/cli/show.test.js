import { join } from "node:path";
import { expect, test } from "vitest";
import { readTimeline } from "../../src/index.ts";
import { project } from "../support/project.js";
import { casesOf, madeUp, passes, writeResults } from "../support/results.js";

const results = madeUp({
  skill: { "v1.2": [true, false, null], "a.b": [true], ...casesOf(800, () => passes(1, 3)), handoff: [true] },
  "b.skill": { a: [false] },
});
const found = (run) => readTimeline(results, run).record;

test("a run is found by its name, its id or the start of that", () => {
  const record = results.records[1];
  for (const run of ["v1.2.skill.claude.2", record.id, record.id.slice(0, 8).toUpperCase(), `run-${record.id}`])
    expect(found(run)).toBe(record);
});

test.each([
  ["a.b.skill.claude.1", /could be any of \w{16} \(case a\.b, arm skill\), \w{16} \(case a, arm b\.skill\)/],
  ["e", /could be any of .* more\. Give a whole id/],
  ["v1.2.skill.claude.3", /has not been made yet/],
  ["handof.skill.claude.1", /Did you mean "handoff\.skill\.claude\.1"/],
  ["handoff.skill.claude", /Did you mean "handoff\.skill\.claude\.1"/],
  ["0000000000000000", /another results folder/],
  ["", /no run is named/],
])("%j is refused, with the next step", (run, message) => {
  expect(() => found(run)).toThrow(message);
});

test("show gives the record's part where there is no evidence, and takes the newest folder", async () => {
  const { dir, run } = project();
  writeResults(
    join(dir, ".skilltrial/1"),
    madeUp({ skill: { a: [{ trigger: "late", pass: false, moment_turn: 1 }] } }),
  );
  const { code, stdout } = await run(["show", "a.skill.claude.1"]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/loaded: greet .*100%.*in turn 1\n.*load deadline: in turn 1/);
  expect(stdout).toMatch(/✗ late.*\n.*✗ failed +tests +the answer lacks "done"\n\nNote: .*no evidence/);
  expect(await run(["show", ".skilltrial/1"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("skilltrial show .skilltrial/1 a.skill.claude.1"),
  });
});

test.each(["show", "files"])("%s says when it chose the folder, and how to name another", async (command) => {
  const { dir, run } = project();
  writeResults(join(dir, ".skilltrial/1"), madeUp({ skill: { a: [true] } }));
  const { code, stderr } = await run([command, "b.skill.claude.1"]);
  expect(code).toBe(2);
  expect(stderr).toMatch(/^\.skilltrial\/1: there is no run .*\n.*no results folder was named/);
  expect(stderr).toContain(`skilltrial ${command} FOLDER b.skill.claude.1`);
  expect((await run([command, "a.skill.claude.1"])).stderr).toMatch(/^Reading \.skilltrial\/1, the newest/);
  for (const name of ["a.skill.claude.1", "b.skill.claude.1"])
    expect((await run([command, ".skilltrial/1", name])).stderr).not.toContain("newest");
});
