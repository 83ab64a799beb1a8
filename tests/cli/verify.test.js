import { execFileSync } from "node:child_process";
import { cpSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exportBundle, readResults, summarize, verifyBundle } from "../../dist/index.js";
import { hashJson } from "../../src/util/json.ts";
import { bundleModule } from "../support/bundled.js";
import { rehash } from "../support/bundles.js";
import { project, ROOT } from "../support/project.js";
import { madeUp, writeResults } from "../support/results.js";

async function bundle() {
  const own = project();
  const folder = join(own.dir, "evidence");
  const results = madeUp({
    none: { a: [false, true], b: [false, false] },
    skill: { a: [true, true], b: [true, "error"] },
  });
  await exportBundle(writeResults(join(own.dir, "out"), results), { out: folder, env: {} });
  const edit = (path, change) => own.write({ [`evidence/${path}`]: change(own.read(`evidence/${path}`)) });
  const editJson = (path, change) =>
    edit(path, (text) => {
      const value = JSON.parse(text);
      change(value);
      return JSON.stringify(value);
    });
  const found = async () =>
    (await verifyBundle(folder)).differences.map(({ place, message }) => `${place}: ${message}`).join("\n");
  return { ...own, folder, edit, editJson, found };
}

test("it exits 0 for a whole bundle, 1 on a difference and 2 for what is no bundle", async () => {
  const { run, write, edit, editJson, folder } = await bundle();
  expect(await run(["verify", "evidence"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/is verified.*8 records.*text of every table/s),
  });
  edit("README.md", (text) => `${text}More.\n`);
  rmSync(join(folder, ".gitattributes"));
  write({ "evidence/tables/extra.md": "" });
  const { code, stdout } = await run(["verify", "evidence", "--json"]);
  expect([code, JSON.parse(stdout).verified]).toEqual([1, false]);
  expect(JSON.parse(stdout).differences.slice(0, 3)).toMatchObject([
    { place: "README.md", message: expect.stringContaining("has changed") },
    { place: "tables/extra.md", message: expect.stringContaining("is extra") },
    { place: ".gitattributes", message: "is missing." },
  ]);
  editJson("bundle.json", (index) => index.format++);
  for (const [path, message] of [
    ["out", "is a results folder"],
    ["nowhere", "does not exist"],
    ["evidence", "Upgrade"],
  ])
    expect(await run(["verify", path])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test("no listed path and no link leads outside", async () => {
  const { folder, dir, edit, found } = await bundle();
  edit(
    "SHA256SUMS",
    (text) => `${text}${"0".repeat(64)}  ../out/trial.json\n${"0".repeat(64)}  ${dir}/out/trial.json\n`,
  );
  symlinkSync("../out", join(folder, "link"));
  expect((await found()).match(/leads outside the bundle|link: is a link/g)).toHaveLength(3);
});

test("a changed record is named though the hashes were listed again, and so are its figures", async () => {
  const { folder, edit, editJson, read, found } = await bundle();
  edit("records.jsonl", (text) => text.replace('"pass":false', '"pass":true'));
  rehash(folder);
  expect(await found()).toMatch(/records.jsonl:1: a.none.claude.1 \(\w+\) is not the record that was exported/);
  expect(await found()).toMatch(/a.none.claude.1 \(\w+\): pass is true, and its status and checks give false/);

  edit("records.jsonl", (text) => text.replace(/^.*/, (line) => line.replaceAll('pass":false', 'pass":true')));
  const first = JSON.parse(read("evidence/records.jsonl").split("\n")[0]);
  editJson("bundle.json", (index) => Object.assign(index.records, { [first.id]: hashJson(first) }));
  rehash(folder);
  expect(await found()).not.toContain("records.jsonl");
  for (const table of ["summary.json", "cells.csv"])
    expect(await found()).toMatch(
      new RegExp(`${table}: cells\\[a, none, claude, pass].passes is 1, and the records give 2. See a.none.claude.1`),
    );
  expect(await found()).toMatch(/summary.md:\d+: has /);
});

test("a build whose code, styles or dependencies differ has another fingerprint", async () => {
  const { dir, write } = project({ "node_modules/yaml/package.json": '{ "version": "1.0.0" }' });
  for (const path of ["assets", "package.json"]) cpSync(join(ROOT, path), join(dir, path), { recursive: true });
  await bundleModule("features/export/fingerprint.ts", join(dir, "dist/fingerprint.js"));
  const script = 'import("./dist/fingerprint.js").then((build) => console.log(build.buildFingerprint()))';
  const upgrade = { "node_modules/yaml/package.json": '{ "version": "1.0.1" }' };
  const prints = [{}, {}, { "dist/report/new.js": "" }, { "assets/report/base.css": "" }, upgrade].map((change) => {
    write(change);
    return execFileSync(process.execPath, ["-e", script], { cwd: dir, encoding: "utf8" });
  });
  expect(prints.map((print) => prints.indexOf(print))).toEqual([0, 0, 2, 3, 4]);
});

test("whichever build it names, a page that is not the rebuilt one is unconfirmed", async () => {
  const { folder, editJson } = await bundle();
  editJson("bundle.json", (index) => Object.assign(index, { build: "another" }));
  rehash(folder);
  expect(await verifyBundle(folder)).toMatchObject({ verified: true, compared: "figures" });
  writeFileSync(join(folder, "index.html"), "The skill doubles the pass rate.");
  rehash(folder);
  expect(await verifyBundle(folder)).toMatchObject({ differences: [], unconfirmed: ["index.html"] });
});

test("another build's wording, order and keys are unconfirmed, and its figures must agree", async () => {
  const { folder, edit, editJson, found, run } = await bundle();
  edit("tables/summary.md", () => "Laid out differently.\n");
  edit("tables/cells.csv", (text) => text.replace(/,\w+$/gm, ""));
  editJson("tables/summary.json", (summary) => {
    summary.comparisons[0].sentence = "Worded differently.";
    summary.cells.reverse();
    for (const row of summary.rows) delete row.efficiency;
  });
  rehash(folder);
  expect(await found()).toMatch(/sentence is "Worded differently.*summary.md:1/s);
  editJson("bundle.json", (index) => Object.assign(index, { build: "another" }));
  rehash(folder);
  expect(await verifyBundle(folder)).toMatchObject({
    differences: [],
    compared: "figures",
    verified: true,
    unconfirmed: ["tables/summary.json", "tables/cells.csv", "tables/summary.md"],
  });
  expect((await run(["verify", "evidence", "--strict"])).code).toBe(4);
  expect(await run(["verify", "evidence"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Not confirmed: tables/summary.json"),
  });

  editJson("tables/summary.json", (summary) => {
    Object.assign(summary.comparisons[0], { p: 0.01, verdict: "better" });
    summary.rows.shift();
  });
  rehash(folder);
  expect(await found()).toMatch(/\.p is 0.01, .*\.verdict is "better", .*rows\[none, claude] is nothing/s);
});

test.each([
  ["cut inside a line", "records.jsonl", (text) => text.slice(0, -40), "records.jsonl:8: is not a whole record"],
  ["cut at a line", "records.jsonl", (text) => text.replace(/.*\n$/, ""), "lacks 1 of 8 records"],
  ["emptied", "records.jsonl", () => "", "lacks 8 of 8 records"],
  ["doubled", "records.jsonl", (text) => text + text, "is there twice"],
  [
    "short of a key",
    "records.jsonl",
    (text) => text.replace('"skills":[],', ""),
    "is not the record that was exported",
  ],
  ["without its index", "bundle.json", () => "", "bundle.json: is missing or damaged"],
  ["without its trial", "trial.json", (text) => text.slice(0, 50), "trial.json: is missing or damaged"],
])("a bundle %s is an error, never a smaller n", async (_, path, change, message) => {
  const { edit, run, found } = await bundle();
  edit(path, change);
  expect(await run(["report", "evidence"])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
  expect(await found()).toContain(message);
});

test("a bundle whose line ends were changed can still be read, and does not verify", async () => {
  const { edit, folder, found } = await bundle();
  for (const path of ["records.jsonl", "trial.json", "bundle.json"])
    edit(path, (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`);
  expect(readResults(folder).records).toHaveLength(8);
  expect(await found()).toContain("records.jsonl: has changed");
});

// These files are never regenerated to make this pass: people have published bundles like them.
test("the results and the bundle of format 1 open, whole", async () => {
  const [results, published] = ["results", "bundle"].map((name) => join(ROOT, "tests/fixtures/format-1", name));
  for (const folder of [results, published]) {
    const { totals, rows } = summarize(readResults(folder));
    expect(totals).toMatchObject({ planned: 15, missing: 0, errors: 1 });
    expect(rows.map(({ arm, pass }) => [arm, pass.hits, pass.runs])).toEqual([
      ["none", 1, 5],
      ["skill", 5, 6],
    ]);
  }
  const verification = await verifyBundle(published);
  expect(verification).toMatchObject({ verified: true, compared: "figures", records: 15 });
  expect(verification.figures).toBeGreaterThan(300);
});

test("a bundle from before the present rules of analysis is checked by the rules of its time", async () => {
  const { dir, read, write, run } = project();
  cpSync(join(ROOT, "tests/fixtures/format-1/bundle"), join(dir, "old"), { recursive: true });
  expect(await run(["verify", "old"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Today's rules give"),
  });
  const summary = JSON.parse(read("old/tables/summary.json"));
  summary.comparisons[0].p = 0.01;
  write({ "old/tables/summary.json": JSON.stringify(summary) });
  rehash(join(dir, "old"));
  expect(await run(["verify", "old"])).toMatchObject({ code: 1, stdout: expect.stringContaining(".p is 0.01") });
});

test("a gate that passed on its measured runs alone verifies only in a bundle of that time", async () => {
  const { dir, read, write } = project();
  const gates = [{ rule: "at_least", bound: 0.9, measure: "trigger" }];
  const results = writeResults(join(dir, "out"), madeUp({ skill: { a: ["fired", "unknown"] } }, { gates }));
  const folder = join(dir, "evidence");
  await exportBundle(results, { out: folder, env: {} });
  const [index, summary] = ["bundle.json", "tables/summary.json"].map((path) => JSON.parse(read(`evidence/${path}`)));
  const passed = { ...summary, gated: "passed", gates: [{ ...summary.gates[0], state: "passed" }] };
  const verifiedUnder = (analysis) => {
    write({
      "evidence/bundle.json": JSON.stringify({ ...index, build: "another", analysis }),
      "evidence/tables/summary.json": JSON.stringify(passed),
    });
    rehash(folder);
    return verifyBundle(folder);
  };
  expect(await verifiedUnder(index.analysis)).toMatchObject({ verified: false });
  expect(await verifiedUnder(undefined)).toMatchObject({
    verified: true,
    superseded: true,
    unconfirmed: expect.arrayContaining(["tables/summary.json"]),
  });
});

test("a finding between arms that different models answered verifies only in a bundle of that time", async () => {
  const { dir, read, write } = project();
  const answeredBy = (model) =>
    madeUp({ none: { a: Array(6).fill(false) }, skill: { a: Array(6).fill({ pass: true, model }) } });
  const folder = join(dir, "evidence");
  await exportBundle(writeResults(join(dir, "out"), answeredBy("other")), { out: folder, env: {} });
  const [index, summary] = ["bundle.json", "tables/summary.json"].map((path) => JSON.parse(read(`evidence/${path}`)));
  const { comparisons } = summarize(answeredBy("model-1"));
  expect([summary.comparisons[0].verdict, comparisons[0].verdict]).toEqual(["inconclusive", "better"]);
  const verifiedUnder = (analysis) => {
    write({
      "evidence/bundle.json": JSON.stringify({ ...index, build: "another", analysis }),
      "evidence/tables/summary.json": JSON.stringify({ ...summary, comparisons }),
    });
    rehash(folder);
    return verifyBundle(folder);
  };
  expect(await verifiedUnder(index.analysis)).toMatchObject({ verified: false });
  expect(await verifiedUnder(2)).toMatchObject({ verified: true, superseded: true });
});

test("a bundle of the first release verifies, though it counted a skill that came with the prompt as loaded first", async () => {
  const { dir, read, write } = project();
  const skills = [{ name: "other", turn: 0, share: 1, failed: false, via: "prompt", subagent: false }];
  const folder = join(dir, "evidence");
  const results = madeUp({ skill: { a: [{ trigger: "missed", skills }] } });
  await exportBundle(writeResults(join(dir, "out"), results), { out: folder, env: {} });
  const [index, summary] = ["bundle.json", "tables/summary.json"].map((path) => JSON.parse(read(`evidence/${path}`)));
  expect(summary.rows[0].confusion[0]).toMatchObject({ none: 1 });
  Object.assign(summary.rows[0].confusion[0], { loaded: { other: 1 }, none: 0 });
  write({
    "evidence/bundle.json": JSON.stringify({ ...index, build: "another", analysis: undefined }),
    "evidence/tables/summary.json": JSON.stringify(summary),
  });
  rehash(folder);
  expect(await verifyBundle(folder)).toMatchObject({ verified: true, differences: [] });
});
