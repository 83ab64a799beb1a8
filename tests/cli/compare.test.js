import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { compareInputs, exportBundle, renderCompared, renderCsv, summarize } from "../../src/index.ts";
import { folder } from "../support/folders.js";
import { project } from "../support/project.js";
import { casesOf, madeUp, passes, writeResults } from "../support/results.js";

const alike = (cases, runs) => casesOf(cases, () => runs);
const HEADER = "task,arm,passes,runs\n";
const rows = (arm, hits, runs = 3) => hits.map((count, index) => `c${index + 1},${arm},${count},${runs}\n`).join("");
const COUNTS = HEADER + rows("none", [0, 0, 1, 1, 2, 3, 1]) + rows("skill", [3, 2, 2, 3, 3, 3, 0]);
const csv = (text) => join(folder({ "counts.csv": text }), "counts.csv");
const stored = (...args) => writeResults(folder(), madeUp(...args));
const comparisonsOf = (...args) => compareInputs(...args).comparisons;

describe("the command", () => {
  test("prints the JSON that scripts read, and a table", async () => {
    const { run } = project({ "counts.csv": COUNTS + rows("old", [0, 0, 1, 1, 2, 3, 1]) });
    const tests = ["--test", "skill:none", "--test", "old:none", "--alternative", "greater"];
    const [json, table] = await Promise.all(
      [["--json"], []].map((more) => run(["compare", "counts.csv", ...tests, ...more])),
    );
    // Of the 64 ways to sign 3, 2, 2, 1, 1 and 1, four lose 1 or less.
    expect(JSON.parse(json.stdout).comparisons).toMatchObject([
      {
        ...{ arm: "skill", over: "none", better: 5, same: 1, worse: 1, difference: expect.closeTo(8 / 21, 9) },
        ...{ interval: [expect.any(Number), expect.any(Number)], p: 4 / 64, p_adjusted: 8 / 64, p_floor: 1 / 64 },
      },
      { arm: "old", same: 7, difference: 0, p: 1, p_adjusted: 1, p_floor: 1 },
    ]);
    expect(table).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/"skill" over "none" .*\+38 points .* 5\/1\/1/),
    });
  });

  test("takes every flag, and exits 2 on a mistake", async () => {
    const { dir, run } = project();
    const arms = { none: alike(4, [{ pass: true, seconds: 10 }]), skill: alike(4, [{ pass: true, seconds: 20 }]) };
    const cases = { c1: { tags: ["x"] }, c2: { tags: ["x"] }, c3: { tags: ["x"] } };
    writeResults(join(dir, "out"), madeUp(null, { hosts: { claude: arms, codex: arms, grok: arms }, cases }));
    const flags = "--measure seconds --tag x --case c2,c3,c4 --host claude,codex --pool --json".split(" ");
    const [good, bad] = await Promise.all(
      [flags, ["--test", "skil:none"]].map((more) => run(["compare", "out", ...more])),
    );
    expect(JSON.parse(good.stdout).comparisons).toMatchObject([
      { host: null, worse: 2, difference: expect.closeTo(1) },
    ]);
    expect(bad).toMatchObject({ code: 2, stderr: '--test skil:none: there is no arm "skil". Did you mean "skill"?\n' });
  });
});

describe("a CSV", () => {
  test.each([
    ["other headings and order", COUNTS.replace(/^(.*),(.*),(.*),(.*)$/gm, "$4;$2;$1;$3").replace("task", "Case")],
    ["a title, decimals and CRLF", `\ufeffMy counts\n\n${COUNTS.replace(/\d$/gm, "$&.0")}`.replaceAll("\n", "\r\n")],
    ["totals", `${COUNTS}Total,none,8,21\nTotal,skill,16,21\nGrand total,,24,42\n`],
  ])("with %s reads the same", (_, text) => {
    expect(comparisonsOf([csv(text)])).toEqual(comparisonsOf([csv(COUNTS)]));
  });

  test.each([
    ["c1,none,1,3", /counts.csv:16: counts "c1" in arm "none" again, after .*:2\./],
    ["c9,none,4,3", /:16: has more passes \(4\) than runs \(3\)/],
    ["c9,none,-1,3", /passes is "-1"/],
    ["c9,none,1.5,3", /passes is "1.5"/],
    ["c9,none,1,1.000", /runs is "1.000"/],
    ["c9,none,,3", /passes is empty/],
    ["c9,,1,3", /names no arm/],
    ["c9,None,1,3", /the arm "None" is "none"/],
    ["c9,none,1,99999999999", /more than 1,000,000 runs/],
  ])("refuses the row %s", (row, message) => {
    expect(() => compareInputs([csv(`${COUNTS}${row}\n`)])).toThrow(message);
  });

  test.each([
    [HEADER, {}, /has no row/],
    ["task,arm,passes\na,b,1\n", {}, /needs a column "runs"/],
    ["task,arm,passes,runs,rehearsal\na,b,1,1,WAHR\n", {}, /:2: rehearsal is "WAHR"/],
    [HEADER + rows("none", [1]), {}, /only the arm "none"/],
    [COUNTS, { tests: ["skill"] }, /needs two arms/],
    [COUNTS, { tests: ["skill:skill"] }, /with itself/],
    [COUNTS, { measure: "tokens" }, /no measure "tokens"/],
    [COUNTS, { cases: ["c99"] }, /no case "c99"/],
    [COUNTS, { tags: ["x"] }, /There are no tags/],
  ])("says what is wrong: %#", (text, options, message) => {
    expect(() => compareInputs([csv(text)], options)).toThrow(message);
  });

  test("uses every run where repeats are uneven, whatever the order of the rows, and names what is left out", () => {
    const lines = `${rows("none", [1, 0, 1, 0], 1)}${rows("skill", [1, 2, 3, 4, 5], 5)}`.trim().split("\n");
    const of = (own) => comparisonsOf([csv(HEADER + own.join("\n"))], { tests: ["skill:none"] });
    expect(of(lines)).toMatchObject([{ dropped: 0, left_out: ["c5"], values: { arm: 0.5, over: 0.5 } }]);
    expect(of(lines.toReversed())).toEqual(of(lines));
  });

  test("of our own reads back: each host, each measure, and that it was a rehearsal", () => {
    const arm = (hits, trigger) => ({
      ...casesOf(7, (index) => passes((index * hits) % 4, 3)),
      "=x": [trigger],
      "-y": [trigger],
      z: [false, "error"],
    });
    const arms = { none: arm(1, "missed"), "+skill": arm(2, "fired") };
    const results = madeUp(null, { hosts: { claude: arms, codex: arms }, rehearsal: true });
    const [path, summary] = [csv(renderCsv(summarize(results))), summarize(results)];
    expect(comparisonsOf([path])).toEqual(summary.comparisons);
    expect(comparisonsOf([path], { measure: "trigger", hosts: ["codex"] })).toMatchObject([
      { arm: "+skill", better: 2 },
    ]);
    expect(renderCompared(compareInputs([path]))).toMatch(/^REHEARSAL/);
  });
});

describe("one results folder", () => {
  const arms = { none: alike(6, passes(1, 3)), skill: alike(6, passes(4, 5)) };

  test("gives its own comparisons, as its report does", () => {
    const options = { compare: [{ arm: "none", over: "skill", measure: "pass@2", family: "main" }] };
    expect(comparisonsOf([stored(arms, options)])).toEqual(summarize(madeUp(arms, options)).comparisons);
    expect(comparisonsOf([stored(arms, options)], { alternative: "less" })).toMatchObject([
      { arm: "none", alternative: "less" },
    ]);
  });

  test("with no checks compares triggers, and says when it is incomplete", () => {
    const path = stored({ old: alike(6, ["missed", "missed"]), skill: alike(6, ["fired", null]) });
    expect(compareInputs([path], { tests: ["skill:old", "skill:old"] })).toMatchObject({
      comparisons: [{ measure: "trigger", p_adjusted: 1 / 32 }],
      notes: [expect.stringContaining("6 of 24 runs missing")],
    });
  });
});

describe("several inputs", () => {
  const caveatsOf = (...paths) => comparisonsOf(paths)[0].caveats.join(" ");
  const base = () => stored({ skill: alike(6, [false]) });

  test("name an arm by path or base name, though both hold colons and slashes", () => {
    const text = HEADER + rows("x/y:1", [0, 0]) + rows("z", [3, 3]);
    const root = folder({ "a/run:1.csv": text, "a/same.csv": text, "b/same.csv": text });
    const paths = ["a/run:1.csv", "a/same.csv", "b/same.csv"].map((path) => join(root, path));
    const of = (test) => comparisonsOf(paths, { tests: [test] })[0];
    for (const input of [paths[0], "run:1.csv", "run:1"])
      expect(of(`${input}/x/y:1:${paths[2]}/z`)).toMatchObject({ arm: `${input}/x/y:1`, difference: -1 });
    expect(() => of("same/z:run:1/z")).toThrow(/"same\/z" could be .*a\/same.csv\/z or .*b\/same.csv\/z/);
    expect(comparisonsOf(paths).map(({ over }) => over)).toEqual(Array(5).fill(`${paths[0]}/x/y:1`));
    expect(() => compareInputs([paths[0], paths[0]])).toThrow(/given twice/);
  });

  test("say that folders are different batches, and what else differs", () => {
    expect(caveatsOf(base(), base())).toMatch(/^The arms ran in different batches[^.]*\.$/);
    const cases = { c1: { prompt: "Another." }, c2: { workspace: ["1"] }, c3: { checks: [{ name: "other" }] } };
    const skill = alike(7, [{ pass: true, host_version: "2", model: "next" }]);
    const caveats = caveatsOf(base(), stored(null, { hosts: { codex: { skill } }, cases }));
    for (const said of [
      /prompt differs.* in c1\./,
      /workspace differs.* in c2\./,
      /checks differ.* in c3\./,
      /Left out.* "c7"/,
    ])
      expect(caveats).toMatch(said);
    for (const what of ["hosts", "models", "host versions"]) expect(caveats).toContain(`on different ${what}`);
  });

  test("take a bundle, whose prompts cannot be compared", async () => {
    const out = join(folder(), "bundle");
    await exportBundle(stored({ skill: alike(6, [true]) }), { out });
    expect(comparisonsOf([base(), out])).toMatchObject([{ verdict: "better" }]);
    expect(caveatsOf(base(), out)).toMatch(/^A bundle leaves out its prompts/);
  });

  test("pair a folder with a CSV, and hosts by name", () => {
    expect(comparisonsOf([base(), csv(HEADER + rows("new", [1, 1, 1, 1, 1, 1], 1))])).toMatchObject([
      { host: "claude", verdict: "better" },
    ]);
    const on = (...names) =>
      stored(null, { hosts: Object.fromEntries(names.map((name) => [name, { skill: alike(2, [true]) }])) });
    expect(comparisonsOf([on("claude", "codex"), on("codex", "grok")])).toMatchObject([{ host: "codex", same: 2 }]);
    expect(() => compareInputs([on("claude", "codex"), on("grok")])).toThrow(/share no host/);
  });

  test("never mix a rehearsal with real runs", () => {
    const rehearsal = stored({ skill: alike(6, [true]) }, { rehearsal: true });
    for (const real of [base(), csv(COUNTS)]) expect(() => compareInputs([real, rehearsal])).toThrow(/is a rehearsal/);
  });
});
