import { cpSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planTrial, runTrial } from "../../dist/index.js";
import { judged, says } from "../support/judged.js";
import { project, ROOT, skillFile } from "../support/project.js";
import { provider } from "../support/provider.js";
import { filesUnder, trial } from "../support/trial.js";

const hashFolder = (folder) => filesUnder(folder).map((path) => [path, readFileSync(path, "base64")]);
const task = (word) => [{ id: "task", prompt: "Do the task.", checks: [{ answer: { contains: word } }] }];

test("a baseline is paid for once, unless another model answers today", async () => {
  let answering = "model-2026-01";
  const model = await provider(() => ({ parts: [{ text: "All done." }], model: answering }));
  const arms = { none: {}, skill: { skills: ["./greet"] } };
  const p = trial({ hosts: [model.entry("claude", { model: "model" })], arms, cases: task("never") });
  const path = (name) => join(p.dir, name);
  const json = async (...args) => JSON.parse((await p.cli([...args, "--json"])).stdout);
  await p.run(0);
  renameSync(path("out"), path("base"));
  const source = hashFolder(path("base"));
  const baseline = JSON.parse(p.read("base/records.jsonl").split("\n")[0]);

  // The skill and the check change, and the trial is registered after its baseline was seen.
  p.write({ "greet/SKILL.md": `${skillFile()}\nBe brief.\n` });
  p.change({ cases: task("done") });
  await p.cli(["plan", "--register"]);
  const { stdout, stderr } = await p.run(0, ["--reuse", "base"]);
  expect(model.openings()).toHaveLength(3);
  expect(stderr).toMatch(/claude \(model\): 1 run,/);
  expect(stdout).toMatch(/1 run was reused from "base" \(1 in "none"\).*not interleaved/);
  const [reused, fresh] = p.records();
  expect(reused).toMatchObject({ id: baseline.id, pass: true, usage: baseline.usage, reused: { from: "base" } });
  expect([baseline.pass, fresh.reused]).toEqual([false, undefined]);
  const summary = await json("report", "out");
  expect(summary).toMatchObject({ totals: { reused: 1, spent: fresh.spent }, comparisons: [{ planned: false }] });

  // Another model now answers. The fresh run shows that, and the user is asked again before the baseline is made.
  answering = "model-2026-02";
  const asked = [];
  const plan = planTrial(path("trial.yaml"), { out: path("later"), reuse: [path("base")], env: p.env });
  const later = await runTrial(plan, { confirm: ({ runs }) => asked.push(runs) === 1 });
  expect([asked, model.openings().length]).toEqual([[1, 1], 4]);
  expect(later).toMatchObject({ complete: false, stops: [{ kind: "unconfirmed" }] });
  expect(later.summary.notes.join()).toContain("model-2026-01 answered the run there, and model-2026-02 answers today");
  expect(hashFolder(path("base"))).toEqual(source);

  rmSync(path("base"), { recursive: true });
  await p.run(0, ["--reuse", "base"]);
  expect([model.openings().length, p.records()]).toEqual([4, [reused, fresh]]);
  expect((await p.cli(["show", "out", "task.none.claude.1"])).stdout).toMatch(/All done.*reused from "base"/s);
  await json("export", "out");
  expect(await json("verify", "evidence")).toMatchObject({ verified: true });
  expect(p.read("evidence/tables/summary.md")).toContain("not interleaved");
});

test("the judge's answers come with a run, and a new question is not paid for unasked", async () => {
  const { p, agent, bench } = await judged({ answers: { good: "Version 0.4.0 is out." } });
  await p.run(0);
  p.change({ observe: { brief: { judge: "Is it brief?" } } });
  const asked = [];
  const plan = planTrial(join(p.dir, "trial.yaml"), {
    out: join(p.dir, "new"),
    reuse: [join(p.dir, "out")],
    env: p.env,
  });
  const { summary, stops, spent } = await runTrial(plan, { confirm: (spending) => !asked.push(spending) });
  expect([asked, stops]).toMatchObject([[{ judge: { model: "pinned-1" } }], [{ kind: "unconfirmed" }]]);
  expect([agent.openings().length, bench.requests.length, spent.tokens]).toEqual([1, 1, 0]);
  expect([summary.rows[0].pass.hits, summary.judge.spent.tokens]).toEqual([1, null]);
});

test("an earlier release's runs are taken with their grades, but not evidence that holds a link", async () => {
  const { dir, run, records, read, write } = project();
  cpSync(join(ROOT, "tests/fixtures/format-1/six-hosts"), dir, { recursive: true });
  const [hello, hasty] = records().filter(({ host }) => host === "claude");
  renameSync(join(dir, "out"), join(dir, "old"));
  // The fixture's runs are of one version of the host, and the pinned one may since have moved on.
  const manifest = join(ROOT, "tests/programs/node_modules/@anthropic-ai/claude-code/package.json");
  const { version } = JSON.parse(readFileSync(manifest, "utf8"));
  for (const file of [hello, hasty].flatMap(({ id }) => [
    `old/runs/${id}/record.json`,
    `old/runs/${id}/1/attempt.json`,
  ]))
    write({ [file]: read(file).replace(hello.host_version, version) });
  symlinkSync(join(dir, "trial.yaml"), join(dir, "old/runs", hasty.id, "1/extra.txt"));
  const { code, stdout, stderr } = await run("run --rehearse --host claude --out out --reuse old".split(" "));
  expect(code, stderr).toBe(0);
  expect(stdout).toContain("1 run could not be reused: the evidence there is missing or damaged, or holds a link.");
  expect(records().map(({ reused }) => reused?.from)).toEqual(["old", undefined]);
  expect(records()[0].checks).toEqual(hello.checks);
});

test("a run is not taken from another version of the host, or another result of setup", async () => {
  const workspace = { path: "./workspace", setup: "echo one > made.txt" };
  const p = trial({
    hosts: ["claude"],
    arms: { none: {} },
    skill: undefined,
    workspace,
    repeats: 3,
    cases: task("done"),
  });
  await p.run(0, ["--rehearse"]);
  renameSync(join(p.dir, "out"), join(p.dir, "base"));
  const edit = (file, from, to) => p.write({ [file]: p.read(file).replace(from, to) });
  const { id, host_version } = JSON.parse(p.read("base/records.jsonl").split("\n")[0]);
  for (const name of ["record.json", "1/attempt.json"]) edit(`base/runs/${id}/${name}`, host_version, "0.0.1");
  const flags = ["--rehearse", "--reuse", "base"];
  expect((await p.run(0, flags)).stdout).toContain("1 run could not be reused: the run there had version 0.0.1 of");
  expect(p.records().map(({ reused }) => reused?.from)).toEqual([undefined, "base", "base"]);

  rmSync(join(p.dir, "out"), { recursive: true });
  p.change({ repeats: 1 });
  for (const name of ["record.json", "1/attempt.json"]) edit(`base/runs/${id}/${name}`, "0.0.1", host_version);
  const setup = readdirSync(join(p.dir, "base/inputs")).find((name) => name.endsWith(".setup"));
  edit(`base/inputs/${setup}`, /\w{8}/, "00000000");
  expect((await p.run(0, flags)).stdout).toMatch(/1 run could not be reused: .*"setup"/);
  expect(p.records()[0].reused).toBeUndefined();
});

test("a reused run's pairs are judged against today's runs, and a pair that was judged there is not paid for again", async () => {
  const agent = await provider(({ text }) => ({
    parts: [{ text: /Style \d/.exec(text)?.[0] ?? "Plain." }],
    model: "m",
  }));
  const bench = await provider(() => says({ reason: "They are alike.", better: "tie" }), { bare: true });
  const arms = (style) => ({ plain: {}, kept: { prompt_prefix: "Style 1" }, edited: { prompt_prefix: style } });
  const p = trial({
    ...{ hosts: [agent.entry("claude", { model: "m" })], arms: arms("Style 2"), skill: undefined },
    judge: bench.entry("claude", { model: "pinned-1", price: { input: 1, cached: 1, output: 1 } }),
    ...{ pairwise: "Which note is clearer?", cases: [{ id: "note", prompt: "Write the note." }] },
  });
  await p.run(0);
  renameSync(join(p.dir, "out"), join(p.dir, "base"));
  p.change({ arms: arms("Style 3") });
  const asked = [];
  const options = { out: join(p.dir, "out"), reuse: [join(p.dir, "base")], env: p.env };
  const plan = planTrial(join(p.dir, "trial.yaml"), options);
  const { summary, stops } = await runTrial(plan, { confirm: ({ runs }) => asked.push(runs) > 0 });
  expect([stops, asked, agent.openings().length, bench.requests.length]).toEqual([[], [1], 3 + 1, 4 + 2]);
  const [plain, kept, edited] = p.records();
  expect([plain.pairs, kept.pairs.length, kept.pairs[0].spent]).toEqual([undefined, 1, undefined]);
  expect(summary.pairwise).toMatchObject(Array(2).fill({ ties: 1, unmeasured: 0 }));
  expect(summary.judge.spent.tokens).toBe(edited.pairs[0].spent.tokens);
});

test("a sequential trial that stopped is reused without beginning another round", async () => {
  const model = await provider(() => ({ parts: [{ text: "All done." }], model: "m" }));
  const p = trial({
    ...{ hosts: [model.entry("claude", { model: "m" })], arms: { none: {} }, skill: undefined, cases: task("done") },
    ...{ sequential: true, repeats: 4, gates: [{ arm: "none", measure: "pass", at_least: 0.25 }] },
  });
  await p.run(0);
  renameSync(join(p.dir, "out"), join(p.dir, "base"));
  const { stdout } = await p.run(0, ["--reuse", "base"]);
  expect(stdout).toContain("stopped after round 1 of 4");
  expect(stdout).not.toContain("no finished run there");
  expect(model.openings()).toHaveLength(2);
});
