import { rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listen } from "../support/gateway.js";
import { skillFile } from "../support/project.js";
import { provider, refuse } from "../support/provider.js";
import { negative, realHost, trial } from "../support/trial.js";

const batches = (p) => Object.fromEntries(p.records().map((r) => [`${r.case}.${r.arm}.${r.repeat}`, r.batch]));

test("more repeats, cases or arms only add runs, and records say which batch made them", async () => {
  const model = await provider();
  const arms = { skill: { skills: ["./greet"] } };
  const p = trial({ hosts: [model.entry("claude")], arms, cases: [negative("a")] });
  await p.run(0);
  await p.run(0);
  expect(model.openings()).toHaveLength(1);
  await p.run(0, ["--repeats", "2"]);
  p.change({ arms: { none: {}, ...arms }, cases: [negative("b"), negative("a")] });
  await p.run(0);
  expect(batches(p)).toEqual({ "a.skill.1": 1, "a.skill.2": 2, "a.none.1": 3, "b.none.1": 3, "b.skill.1": 3 });
  expect(model.openings()).toHaveLength(5);
});

test("after the skill, the workspace or the model changed, old runs are set aside, and that is said", async () => {
  const model = await provider();
  const p = trial({ hosts: [model.entry("claude")] });
  await p.run(0);
  const changes = [
    () => p.write({ "greet/SKILL.md": `${skillFile()}One more rule.\n` }),
    () => p.write({ "workspace/new.txt": "New.\n" }),
    () => p.change({ hosts: [model.entry("claude", { model: "claude-other" })] }),
  ];
  for (const [index, change] of changes.entries()) {
    change();
    const { stdout, stderr } = await p.run(0);
    expect(stderr).toContain("1 earlier run set aside");
    expect(stdout).toMatch(/set\s+aside/);
    expect(batches(p)).toEqual({ "only.skill.1": index + 2 });
  }
});

test("runs of two versions of a host never share a cell unnoticed", async () => {
  const model = await provider();
  const p = trial({ hosts: [model.entry("claude")] });
  await p.run(0);
  p.program("claude", `[ "$1" = --version ] && echo 9.9.9 || exec '${realHost("claude")}' "$@"`);
  expect((await p.run(0)).stderr).toMatch(/9\.9\.9 is installed, but these runs are of [\d.]+, .*a new --out/);
  expect((await p.run(0, ["--repeats", "2"])).stderr).toContain("is now version 9.9.9");
  expect(p.records().map((record) => record.host_version === "9.9.9")).toEqual([false, true]);
  expect((await p.cli(["report", "out"])).stdout).toMatch(/changed\s+version/);
});

test("an error is run again, and a lost or damaged record is derived again with no run", async () => {
  let isMended = false;
  const model = await provider(({ prompt }) => (prompt.includes("the bad task") && !isMended ? refuse(400) : []));
  const p = trial({ hosts: [model.entry("claude")], cases: ["bad", "lost", "damaged"].map(negative) });
  await p.run(3);
  const [bad, lost, damaged] = p.records();
  expect(bad).toMatchObject({ status: "error", trigger: null });
  rmSync(join(p.dir, "out/runs", lost.id, "record.json"));
  writeFileSync(join(p.dir, "out/runs", damaged.id, "record.json"), '{"id":');
  isMended = true;
  const before = model.requests.length;
  await p.run(0);
  expect(model.requests.length - before).toBe(1);
  expect(p.records()).toEqual([expect.objectContaining({ trigger: "clean", attempts: 2, batch: 2 }), lost, damaged]);
  expect((await p.run(2, ["--rehearse"])).stderr).toContain("must not mix");
});

test("a run that was refused an address is made again once the trial lists it, and not before", async () => {
  const { port } = await listen(createServer((_, response) => response.end("served")));
  const model = await provider(() => [[{ shell: `curl -s --noproxy '' http://127.0.0.1:${port} > got.txt` }]]);
  const cases = [{ id: "calls", prompt: "Call it.", checks: [{ file: { path: "got.txt", contains: "served" } }] }];
  const p = trial({ hosts: [model.entry("claude")], skill: undefined, arms: { plain: {} }, cases });
  const { stdout } = await p.run(0);
  expect(p.records()).toMatchObject([{ pass: false, blocked: [expect.stringContaining(`:${port}`)] }]);
  expect(stdout).toContain("network:");
  await p.run(0);
  expect(model.openings()).toHaveLength(1);

  const [{ id, blocked }] = p.records();
  const { turns } = JSON.parse((await p.cli(["show", "out", id, "--json"])).stdout);
  expect(turns[0].marks).toContainEqual({ kind: "blocked", text: expect.stringContaining(blocked[0]) });
  p.change({ sandbox: { network: blocked } });
  expect((await p.run(0)).stderr).toContain("sandbox.network has changed, so 1 finished run must be made again.");
  expect(p.records()).toMatchObject([{ id, pass: true, blocked: [], attempts: 2 }]);
});
