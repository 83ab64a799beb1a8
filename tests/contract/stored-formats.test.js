// The fixtures were written by an earlier build, and are never regenerated to make these pass: people keep such files.
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readCalibrations, shareCalibrations } from "../../src/results/shared-calibrations.ts";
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
  expect((await run(["report", "out", "--details"])).stdout).toMatch(/"skill" over "none".*planned.*Registered on/s);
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
  const { planTrial, standingOf } = await import("../../src/index.ts");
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
  expect(readCalibrations({}, file)).toEqual(calibrations);
  makeNewer(".skilltrial/calibrations.json");
  expect(() => shareCalibrations({ calibrations }, file)).toThrow(/format 2.*Upgrade/);
});

/** Opens, resumes and rescores the project's `out`, none of which may make a run or change a record. */
async function expectUnchanged({ json, records, dir }, name) {
  const before = records();
  const report = await json("report", "out");
  await expect(`${JSON.stringify(report, null, 2)}\n`).toMatchFileSnapshot(`snapshots/report-of-${name}.json`);
  for (const { case: id, arm, host } of before)
    expect(JSON.stringify(await json("show", "out", `${id}.${arm}.${host}.1`))).toContain("greet");
  expect(await json("run", "--rehearse", "--out", "out")).toMatchObject({ complete: true, stops: [] });
  expect(readdirSync(join(dir, "out/runs"), { recursive: true }).filter((path) => /^\w+\/2$/.test(path))).toEqual([]);
  expect(records()).toEqual(before);
  expect((await json("rescore", "out")).changed).toEqual([]);
  expect(records()).toEqual(before);
}

test("runs of all six hosts open, resume and rescore unchanged", async () => {
  const own = withFixtures({ "six-hosts": "." });
  expect(own.records()).toHaveLength(12);
  await expectUnchanged(own, "six-hosts");
});

test("a trial that gains a list for its network keeps the runs that were stored before there were lists", async () => {
  const { read, write, json, records } = withFixtures({ "six-hosts": "." });
  const pickRuns = () => records().map(({ id, attempts, trigger }) => [id, attempts, trigger]);
  const before = pickRuns();
  write({ "trial.yaml": `${read("trial.yaml")}\nsandbox: { network: [packages] }\n` });
  expect(await json("run", "--rehearse", "--yes", "--out", "out")).toMatchObject({ complete: true, stops: [] });
  expect(pickRuns()).toEqual(before);
});

test("a workspace that was stored as one .tar file opens, resumes and rescores unchanged", async () => {
  const own = withFixtures({});
  execFileSync("tar", ["-xzf", join(ROOT, "tests/fixtures/format-1/tar-input.tar.gz"), "--no-same-owner"], {
    cwd: own.dir,
  });
  own.write(Object.fromEntries(Array.from({ length: 2001 }, (_, n) => [`workspace/many/${n}`, `${n}\n`])));
  await expectUnchanged(own, "tar-input");
  // With its grade gone, the hidden test runs again on the stored workspace.
  rmSync(join(own.dir, "out/grades"), { recursive: true });
  await own.json("rescore", "out");
  expect(own.records()).toMatchObject([{ pass: true }]);
  expect(readdirSync(join(own.dir, "out/inputs"))).toContain("f9be604766f8af79.tar");
});
