// The fixtures were written by an earlier build, and are never regenerated to make these pass: people keep such files.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { knownCalibrations, shareCalibrations } from "../../build/results/shared-calibrations.js";
import { project, ROOT } from "../support/project.js";

/** A project with a copy of each fixture of format 1, at the path given for it. */
function withFixtures(paths) {
  const own = project();
  for (const [name, path] of Object.entries(paths))
    cpSync(join(ROOT, "tests/fixtures/format-1", name), join(own.dir, path), { recursive: true });
  const json = async (...args) => {
    const { code, stdout, stderr } = await own.run([...args, "--json"]);
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  };
  const makeNewer = (path) => own.write({ [path]: JSON.stringify({ ...JSON.parse(own.read(path)), format: 2 }) });
  return { ...own, json, makeNewer };
}

test("a registered rehearsal can be reported, shown, exported and scored again from its evidence", async () => {
  const { run, json, records } = withFixtures({ rehearsal: "." });
  const verdicts = () => Object.fromEntries(records().map(({ arm, trigger, pass }) => [arm, [trigger, pass]]));
  expect((await run(["report", "out"])).stdout).toMatch(/skill over none.*planned.*Registered on/s);
  expect((await run(["show", "out", "hello.skill.claude.1"])).stdout).toMatch(/greet.*hello\.txt/s);
  const planned = async (...flags) => (await json("compare", "out", ...flags)).comparisons[0].planned;
  expect([await planned(), await planned("--measure", "seconds")]).toEqual([true, false]);
  await json("export", "out");
  expect(await json("verify", "evidence")).toMatchObject({ verified: true, records: 2 });
  await json("rescore", "out");
  expect(verdicts()).toEqual({ none: ["missed", false], skill: ["fired", true] });
});

test("a lock still matches the trial that it froze", async () => {
  const { dir, read, write } = withFixtures({ rehearsal: "." });
  const { planTrial, standingOf } = await import("../../build/index.js");
  const changes = () => standingOf(planTrial(join(dir, "trial.yaml"), { rehearse: true })).changes;
  expect(changes()).toEqual([]);
  write({ "trial.yaml": read("trial.yaml").replace("Write a greeting.", "Greet me.") });
  expect(changes()).toHaveLength(1);
});

test("a sync still owns what its manifest lists", async () => {
  const { json, read, write } = withFixtures({ library: "library", synced: "home/.agents/skills" });
  write({ "library/skills/greet/SKILL.md": `${read("library/skills/greet/SKILL.md")}More.\n` });
  const result = await json("skill", "sync", "--library", "library", "--role", "writer", "--home", "home");
  expect(result).toMatchObject({ written: ["greet"], skipped: [], overwritten: [] });
});

test.each([
  ["out/trial.json", ["report", "out"], 2],
  ["trial.lock.json", ["plan"], 2],
  [".agents/skills/.skilltrial.json", ["skill", "sync", "--library", "library", "--home", "."], 3],
])("a newer %s is refused, and left as it is", async (path, args, code) => {
  const { run, read, makeNewer } = withFixtures({ rehearsal: ".", library: "library", synced: ".agents/skills" });
  makeNewer(path);
  const before = read(path);
  expect(await run(args)).toMatchObject({ code, stderr: expect.stringMatching(/format 2.*Up\w+ skilltrial/) });
  expect(read(path)).toBe(before);
});

test("a project's calibrations are read back, and newer ones are not written over", () => {
  const { dir, makeNewer } = withFixtures({ rehearsal: "." });
  const [file, calibrations] = [join(dir, "trial.yaml"), [{ question: "Polite?", controls: [] }]];
  shareCalibrations({ calibrations }, file);
  expect(knownCalibrations({}, file)).toEqual(calibrations);
  makeNewer(".skilltrial/calibrations.json");
  expect(() => shareCalibrations({ calibrations }, file)).toThrow(/format 2.*Upgrade/);
});
