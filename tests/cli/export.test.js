import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readResults, summarize, verifyBundle } from "../../dist/index.js";
import { formatSubjectName } from "../../src/model/registration.ts";
import { hashJson } from "../../src/util/json.ts";
import { filesIn } from "../support/bundles.js";
import { project, skillFile } from "../support/project.js";
import { casesOf, madeUp, passes, writeResults } from "../support/results.js";

const failing = (detail, more) => ({
  pass: false,
  checks: [{ name: "tests", dimension: "outcome", pass: false, detail, ...more }],
});
const SMALL = { none: { a: [false, true] }, skill: { a: [true, true] } };

/** Exports results, which `make` may build from the project's paths. What it wrote must verify. */
async function exported(make, flags = [], env = {}, files = {}) {
  const own = project(files);
  writeResults(join(own.dir, "out"), typeof make === "function" ? make(own) : make);
  const { code, stdout, stderr } = await own.run(["export", "out", ...flags], env);
  expect(code, stderr).toBe(0);
  const folder = join(own.dir, "evidence");
  expect((await verifyBundle(folder)).differences).toEqual([]);
  return { ...own, stdout, stderr, bundle: readResults(folder), text: Object.entries(filesIn(folder)).join("\n") };
}

test("refused addresses are left out unless --raw, which scrubs them like other text", async () => {
  const blocked = ["pypi.org", "payroll.customer.example", "db.corp.internal:5432"];
  const results = madeUp({ ...SMALL, skill: { a: [{ ...failing(`Blocked ${blocked[1]}.`), blocked }, true] } });
  const plain = await exported(results);
  expect(plain.text).not.toMatch(/payroll|db\.corp/);
  expect(plain.bundle.records[2].blocked).toEqual(["pypi.org", "[address-1]", "[address-2]"]);
  const raw = await exported(results, ["--raw"]);
  expect(raw.bundle.records[2].blocked).toEqual(["pypi.org", "payroll.customer.example", "[url]"]);
});

test("model traffic is exported only with --raw, and is scrubbed", async () => {
  const results = madeUp(SMALL);
  const line = JSON.stringify({ type: "request", texts: ["A system prompt for ada@example.com"] });
  const files = { [`out/runs/${results.records[0].id}/1/wire.jsonl`]: `${line}\n` };
  expect((await exported(results, ["--prompts"], {}, files)).text).not.toContain("A system prompt");
  expect((await exported(results, ["--raw"], {}, files)).text).toContain("A system prompt for [email]");
});

test("a bundle keeps the spend of a run that has no record", async () => {
  const results = madeUp(SMALL);
  const { id } = results.records.pop();
  const files = { [`out/spend/${id}.jsonl`]: '\n{"start":1,"attempt":1,"tokens":70,"cost_usd":0.5,"partial":true}' };
  const { bundle } = await exported(results, [], {}, files);
  expect(summarize(bundle).totals.spent).toEqual({ tokens: 3070, cost_usd: 0.53, partial: true });
});

test("a bundle reports as its results do, and comes out the same each time", async () => {
  const { dir, run, stdout } = await exported(madeUp(SMALL));
  expect(stdout).toMatch(/Exported 4 records to evidence.*Left out:.*--prompts.*skilltrial verify evidence/s);
  const [original, again] = await Promise.all(["out", "evidence"].map((folder) => run(["report", folder, "--json"])));
  expect(again).toEqual(original);
  const first = filesIn(join(dir, "evidence"));
  expect(JSON.parse(first["tables/summary.json"])).toEqual(JSON.parse(original.stdout));
  expect(JSON.parse((await run(["export", "out", "--json"])).stdout)).toMatchObject({
    records: 4,
    files: Object.keys(first),
  });
  expect(filesIn(join(dir, "evidence"))).toEqual(first);
  expect(readdirSync(dir).sort()).toEqual(["evidence", "out"]);
});

test("paths, names, addresses and secrets go from details, errors and the trial", async () => {
  const key = `sk-ant-api03-${"a1B2".repeat(8)}`;
  const lines = ({ dir, home }) => [
    [`${dir}/src/a.js ${dir}/out/runs ${home}/.m2`, "[project]/src/a.js [results]/runs [home]/.m2"],
    ["file:///home/ola/x /Users/ola.n/y /root/z.", "file://[home]/x [home]/y [home]/z."],
    [String.raw`C:\Users\Ola Nord\x "C:\\Users\\ola\\y" /mnt/c/Users/ola/z`, String.raw`[home]\x "[home]\\y" [home]/z`],
    [String.raw`/private/var/folders/ab/c_d/T/x \n/tmp/run-1/y`, String.raw`[tmp]/x \n[tmp]/y`],
    [`by Zelda_k on build-77.example.net, ola@example.org`, "by [user] on [machine], [email]"],
    ["POST https://llm.example.com/v1/messages: no llm.example.com", "POST [url]/messages: no [url]"],
    ["http://10.1.2.3:8080/x", "http://[url]/x"],
    [`${key} from-"the"-shell from-%22the%22-shell hunter2`, "[secret] [secret] [secret] [secret]"],
    ["arm-value-1 header-value-1 borrowed-1", "[secret] [secret] [secret]"],
    ["https://ola:p/w@localhost/x?token=abc&page=2", "https://[secret]@localhost/x?token=[secret]&page=2"],
  ];
  const env = {
    USER: "zelda_k",
    HOSTNAME: "build-77.example.net",
    MY_TOKEN: 'from-"the"-shell',
    DB_PASSWORD: "hunter2",
    LENT: "borrowed-1",
  };
  const own = await exported(
    (paths) => {
      const given = lines(paths).map(([line]) => line);
      const results = madeUp({
        skill: {
          a: [
            ...given.map((line) => failing(line)),
            { status: "error", error: { kind: "auth", message: given.join("\n") } },
          ],
        },
      });
      const { hosts, arms, sandbox } = results.manifest.trial;
      hosts[0].base_url = "https://llm.example.com/v1";
      sandbox.read = [`${paths.home}/.m2`];
      arms[0].env = { DATABASE: "arm-value-1", OTHER: "${LENT}", PIN: "123" };
      arms[0].mcp = { docs: { url: "https://mcp.example.com/", headers: { Authorization: "Bearer header-value-1" } } };
      return results;
    },
    [],
    env,
  );
  const expected = lines(own).map(([, line]) => line);
  const { records, manifest } = own.bundle;
  expect(records.slice(0, -1).map(({ checks }) => checks[0].detail)).toEqual(expected);
  expect(records.at(-1).error.message).toBe(expected.join("\n"));
  expect(manifest.trial.arms[0].env).toEqual({ DATABASE: "[left-out]", OTHER: "${LENT}", PIN: "[left-out]" });
  expect(own.text).not.toMatch(new RegExp(`${own.root}|example\\.|value-1|zelda`, "i"));
});

test("a project that is reached through a link is scrubbed in both spellings", async () => {
  const { dir, root, run } = project();
  const link = join(root, "link");
  symlinkSync(dir, link);
  writeResults(join(dir, "out"), madeUp({ skill: { a: [failing(`${link}/a ${dir}/b`)] } }));
  await run(["export", "out"], { PWD: link });
  expect(readResults(join(dir, "evidence")).records[0].checks[0].detail).toBe("[project]/a [project]/b");
});

test.each(["root", "test", "dev"])("a user called %s costs no ordinary word", async (name) => {
  const ordinary =
    "the root cause: npm test, test/a.test.js, /dev/null, dev server, src/home/page, left-pad@1.3.0, a task-with-a-very-long-name in production";
  const results = madeUp({
    [name]: { a: [failing(ordinary), failing(`USER=${name} ${name}@box:~ -rw-r--r-- 1 ${name} ${name} 5`)] },
  });
  results.manifest.trial.arms[0].env = { NODE_ENV: "production" };
  const { bundle } = await exported(results, [], { USER: name, HOME: name === "root" ? "/root" : `/home/${name}` });
  expect(bundle.records.map(({ arm, checks }) => [arm, checks[0].detail])).toEqual([
    [name, ordinary],
    [name, "USER=[user] [user]@box:~ -rw-r--r-- 1 [user] [user] 5"],
  ]);
});

function withPrompts() {
  const [id, prompt] = ["draft-the-merger-memo-for", "Draft the merger memo for the board."];
  const hidden = {
    name: "tests",
    dimension: "outcome",
    kind: "command",
    junit: [],
    command: `sh ${id}.sh`,
    hidden: "0123456789abcdef",
    tests: ["rounds half up"],
  };
  const graded = failing("Exit 1; 1 test failed: rounds half up.", {
    tests: [{ name: "rounds half up", status: "failed" }],
  });
  const results = madeUp(
    { skill: { [id]: [graded], [`${id}-2`]: [failing(`it echoed "${prompt}"`)], named: [true] } },
    {
      cases: {
        [id]: { prompt, checks: [hidden], scripts: { skill: [[{ say: "scripted" }]] } },
        [`${id}-2`]: { prompt },
      },
      gates: [{ rule: "at_least", bound: 0.5, cases: [id] }],
    },
  );
  Object.assign(results.manifest.trial.arms[0], { instructions: "Whisper.", prompt_prefix: "Hush." });
  return results;
}

test("prompts, ids made of them and hidden tests are left out", async () => {
  const { bundle, text } = await exported(withPrompts());
  expect(text).not.toMatch(/merger|Whisper|Hush|"scripted"|half up/);
  expect(bundle.records.map((run) => run.case)).toEqual(["case-1", "case-2", "named"]);
  expect(summarize(bundle).gates).toMatchObject([{ cases: ["case-1"], state: "failed", value: 0 }]);
});

test("no bundle has the lines that checks quote, and only --raw has what failed tests say", async () => {
  const results = withPrompts();
  const findings = (word) => ({
    failures: [{ name: "rounds half up", message: `SAID ${word}`, output: "SAID in /home/ola/a.js" }],
    output: "SAID at length",
    excerpts: [{ path: "QUOTED.js", line: 1, text: "QUOTED" }],
  });
  // The first run's check has hidden tests, and the second's has none.
  Object.assign(results.records[0].checks[0], findings("alone"));
  results.records[1].checks[0].parts = [{ pass: false, detail: "QUOTED", quote: "QUOTED", ...findings("in a part") }];
  const { text } = await exported(results, ["--prompts"]);
  expect(text).not.toMatch(/SAID|QUOTED|half up/);
  expect(text).toMatch(/messages of failed tests.*lines that failed checks quote/s);
  const raw = await exported(results, ["--raw"]);
  expect(raw.text).not.toContain("QUOTED");
  expect(raw.bundle.records.flatMap(({ checks }) => checks[0].failures ?? [])).toMatchObject(
    ["alone", "in a part"].map((word) => ({ message: `SAID ${word}`, output: "SAID in [home]/a.js" })),
  );
});

test("--prompts keeps them, but no id that spells a scrubbed word", async () => {
  const kept = await exported(withPrompts(), ["--prompts"]);
  for (const part of ["Draft the merger", "draft-the-merger", "Whisper", "Hush", '"scripted"'])
    expect(kept.text).toContain(part);
  expect(kept.text).not.toContain("half up");
  expect((await exported(withPrompts(), ["--prompts", "--scrub", "merger memo"])).text).not.toContain("merger");
});

test("--raw adds scrubbed streams that are still JSON, and never the job, the change or the inputs", async () => {
  const results = withPrompts();
  const attempt = `runs/${results.records[0].id}/1`;
  const files = {
    [`out/${attempt}/stream.jsonl`]: `${JSON.stringify({ n7: 7, text: 'x7\n/home/ola/"a"', "/home/ola/b": true })}\nplain /home/ola\n`,
    ...Object.fromEntries(
      [`${attempt}/job.json`, `${attempt}/change/1`, "inputs/0123456789abcdef/t.js"].map((path) => [
        `out/${path}`,
        "UNSEEN",
      ]),
    ),
  };
  const { read, text } = await exported(results, ["--raw", "--scrub", "7"], {}, files);
  expect(read(`evidence/${attempt.replace("runs", "raw")}/stream.jsonl`)).toBe(
    `${JSON.stringify({ n7: 7, text: 'x[scrubbed]\n[home]/"a"', "[home]/b": true })}\nplain [home]\n`,
  );
  expect(text).not.toContain("UNSEEN");
});

test.each(["acme\\w*", ".+", "[a-z0-9]"])("--scrub %s keeps names apart, and every figure", async (pattern) => {
  const named = (cells) => Object.fromEntries(Object.entries(cells).map(([id, runs]) => [`acme${id}`, runs]));
  const seen = (pass) => ({ pass, observed: { acmeA: pass, acmeB: !pass } });
  const results = madeUp(
    {
      acmeOld: named(casesOf(12, (at) => passes(at % 3, 2).map(seen))),
      acmeNew: named(casesOf(12, () => passes(3, 6).map(seen))),
    },
    { compare: ["pass", "acmeB"].map((measure) => ({ arm: "acmeNew", over: "acmeOld", measure })) },
  );
  const { bundle, text, stderr } = await exported(results, ["--scrub", pattern, "--scrub", "absent"]);
  const numbers = (source) => {
    const { comparisons, cells } = summarize(source);
    return [
      comparisons.map(({ p, difference, dropped, verdict }) => [p, difference, dropped, verdict]),
      cells.map((cell) => [cell.passes, cell.runs]),
    ];
  };
  expect(numbers(bundle)).toEqual(numbers(results));
  expect(bundle.records.map(({ id, status }) => [id, status])).toEqual(
    results.records.map(({ id, status }) => [id, status]),
  );
  expect(text).not.toContain("acme");
  expect(stderr).toContain("--scrub absent matched nothing");
});

test("a registration follows the new names, and keeps its hash and what was planned", async () => {
  const asked = { arm: "acme", over: "none", family: "acme-main" };
  const results = madeUp(
    { none: { "merge-it": [false] }, acme: { "merge-it": [true] } },
    { cases: { "merge-it": { prompt: "Merge it" } }, compare: [asked] },
  );
  const parts = { prompt: "0123456789abcdef" };
  const date = "2026-01-01T00:00:00.000Z";
  results.manifest.registration = {
    ...{ format: 1, date, after_runs: false, departures: [] },
    hashes: {
      "arm acme": parts,
      "case merge-it": parts,
      "case sell-it": parts,
      [formatSubjectName(results.manifest.trial.compare[0])]: { family: hashJson(asked.family) },
    },
    amendments: [
      {
        date,
        reason: "acme asked",
        changes: ["case sell-it: removed"],
        hashes: { "case sell-it": null },
        after_runs: false,
      },
    ],
  };
  const { bundle, text } = await exported(results, ["--scrub", "acme"]);
  expect(text).not.toMatch(/acme|merge-it|sell-it/);
  expect(summarize(bundle)).toMatchObject({
    comparisons: [{ planned: true }],
    registration: { hash: summarize(results).registration.hash, amendments: [{ changes: ["case case-2: removed"] }] },
  });
});

test("nothing but an earlier bundle is overwritten, and a bundle is no results folder", async () => {
  const trial = "skill: ./greet\nhosts: [claude]\ncases:\n  - { prompt: Hello, should_trigger: true }\n";
  const { dir, run, write } = await exported(
    madeUp(SMALL),
    [],
    {},
    { "trial.yaml": trial, "greet/SKILL.md": skillFile() },
  );
  write({ "evidence/notes.txt": "mine" });
  const before = filesIn(dir);
  const refusals = [
    [["export", "out"], "would be lost: notes.txt"],
    [["export", "out", "--out", "out"], "is not an earlier bundle"],
    [["export", "out", "--out", "trial.yaml"], "is a file"],
    [["export", "out", "--out", "new", "--scrub", "("], "--scrub: Invalid regular expression"],
    [["export", "evidence", "--out", "new"], "is an exported bundle"],
    [["rescore", "evidence"], "is an exported bundle"],
    [["labels", "evidence"], "is an exported bundle"],
    [["run", "--rehearse", "--no-sandbox", "--out", "evidence"], "is an exported bundle"],
  ];
  for (const [args, message] of refusals)
    expect(await run(args), args.join(" ")).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(filesIn(dir)).toEqual(before);
  expect(existsSync(join(dir, "new"))).toBe(false);
});

test("a rehearsal's bundle has no script's text, and rates the same loads", async () => {
  const cases = { task: { scripts: { skill: [{ say: "A private line." }] } } };
  const { bundle, text } = await exported(madeUp({ skill: { task: [{ loaded: false }] } }, { rehearsal: true, cases }));
  expect(text).not.toContain("A private line.");
  expect(summarize(bundle).ladders[0].first_failing).toBe("loaded");
});
