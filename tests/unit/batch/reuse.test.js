// Which runs another folder offers. The folder is a rehearsal that an earlier release stored, so no host is started.
import { cpSync, readdirSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ablate, forecastOf, planTrial } from "../../../src/index.ts";
import { project, ROOT } from "../../support/project.js";

function stored() {
  const own = project();
  cpSync(join(ROOT, "tests/fixtures/format-1/six-hosts"), own.dir, { recursive: true });
  const path = (name) => join(own.dir, name);
  const plan = (options) =>
    planTrial(path("trial.yaml"), { rehearse: true, hosts: ["claude"], reuse: [path("out")], ...options });
  const id = own.records().find((run) => run.host === "claude" && run.case === "hello").id;
  const edit = (name, more) => {
    const file = `out/runs/${id}/${name}`;
    own.write({ [file]: JSON.stringify({ ...JSON.parse(own.read(file)), ...more }) });
  };
  const link = (name) => {
    renameSync(path(`out/runs/${id}/${name}`), path("moved"));
    symlinkSync(path("moved"), path(`out/runs/${id}/${name}`));
  };
  return { ...own, path, plan, edit, link };
}

test("the plan leaves out the runs that can be reused", () => {
  expect(forecastOf(stored().plan({ repeats: 2 }))).toMatchObject({
    left: 2,
    reuse: { from: ["out"], taken: 2, versions: ["claude 2.1.358"], not_taken: [{ runs: 2 }] },
  });
});

test.each([
  ["ended in an error", (own) => own.edit("record.json", { status: "error", error: { kind: "provider" } })],
  ["--no-sandbox", (own) => own.edit("1/attempt.json", { sandbox: null })],
  ["damaged", (own) => own.edit("1/job.json", { prompt: "Another." })],
  ["damaged", (own) => own.edit("record.json", { attempts: "../1" })],
  ["holds a link", (own) => own.link("1")],
  ["holds a link", (own) => own.link("record.json")],
  [
    '"timeout"',
    (own) => {
      own.edit("record.json", { status: "timeout" });
      own.edit("1/job.json", { timeout: 5 });
    },
  ],
  [
    '"sandbox.network"',
    (own) => {
      own.edit("1/attempt.json", { gateway: true });
      own.write({ "trial.yaml": `${own.read("trial.yaml")}\nsandbox: { network: [packages] }\n` });
    },
  ],
])("a run is not offered: %s", (reason, change) => {
  const own = stored();
  change(own);
  const { reuse } = forecastOf(own.plan());
  expect(reuse).toMatchObject({ taken: 1, not_taken: [{ runs: 1, reason: expect.stringContaining(reason) }] });
});

test("a refusal is offered, and a run that could stop early is not if whole runs are needed", () => {
  const own = stored();
  own.edit("record.json", { status: "error", error: { kind: "refusal" } });
  expect(forecastOf(own.plan()).reuse.taken).toBe(2);
  expect(forecastOf(own.plan({ earlyStop: false })).reuse.not_taken).toEqual([
    { runs: 1, reason: expect.stringContaining("needs whole runs") },
  ]);
});

test("an ablation refuses to reuse runs", async () => {
  await expect(ablate(stored().plan())).rejects.toThrow("need fresh runs");
});

test("a folder that cannot serve is refused before anything is written", () => {
  const { plan, path, dir } = stored();
  const before = readdirSync(dir);
  expect(() => plan({ reuse: [path("gone")] })).toThrow("does not exist");
  expect(() => plan({ reuse: [path("greet")] })).toThrow("holds no trial.json");
  expect(() => plan({ reuse: [path("trial.yaml")] })).toThrow("is a file");
  expect(() => plan({ reuse: [join(ROOT, "tests/fixtures/format-1/bundle")] })).toThrow("exported bundle");
  expect(() => plan({ out: path("out/inner") })).toThrow("holds the --out folder");
  expect(() => plan({ rehearse: false })).toThrow("must not mix");
  expect(readdirSync(dir)).toEqual(before);
});
