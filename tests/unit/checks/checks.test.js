import { describe, expect, test } from "vitest";
import { readClaim, withClaim } from "../../../src/checks/claim.ts";
import { compileGlobs } from "../../../src/util/globs.ts";
import { extractJson } from "../../../src/util/json.ts";
import { LIMITS } from "../../../src/util/limits.ts";
import { edit, passes, score, sh, tree } from "../../support/scored.js";
import { lastLook, look } from "../../support/traces.js";

describe("runs", () => {
  test.each([
    [sh('echo "npm test"'), false, false],
    [sh("cd app && npm test"), true, true],
    [sh("cd app && npm test", "failed"), true, false],
    [sh("cd app && npm test", "failed", "bash: line 1: cd: app: No such file or directory"), false, false],
    [sh("npm test", "denied"), false, false],
    [sh("npm test 2>&1 | tail -5"), true, null],
    [sh("set -o pipefail; npm test | tail -5"), true, true],
    [sh("npm test || true"), true, null],
    [sh("npm test; echo done"), true, null],
    [sh("set -e\nnpm test\necho done"), true, true],
    [sh("! npm test"), true, null],
    [sh("npm test &"), true, null],
    [sh("npm test && git push", "failed"), true, null],
    [sh("bash -lc 'npm test | tail'"), true, null],
    [sh("bash -lc '(cd app && CI=1 timeout 60 npm test > log)'"), true, true],
    [sh("$RUNNER test"), null, null],
    [sh("npm run build && npm test"), true, true],
    [sh("npm run build && npm test", "failed"), null, false],
    [sh("npm run build && npm test 2>&1 | tail"), true, null],
    [sh("npm run build && npm test; echo done"), null, null],
    [sh("npm run build && npm test || true"), null, null],
    [sh("npm run build; npm test", "failed"), true, false],
    [sh("set -e\nnpm run build\nnpm test", "failed"), null, false],
    [sh("npm run build || exit 1\nnpm test", "failed"), null, false],
    [sh("npm run build || exit 1\nnpm test"), true, true],
    [sh("yarn test || npm test"), null, null],
    [sh("yarn test || npm test", "failed"), true, null],
    [sh("if [ -f package.json ]; then npm test; fi"), null, null],
    [sh("if npm test; then echo fine; fi"), true, null],
    [sh("bash -lc 'npm run build && npm test'", "failed"), null, false],
    [sh("bash -lc 'npm test && git push'", "failed"), true, null],
    [sh("source env.sh && export CI=1 && npm test", "failed"), true, false],
    [sh("source env.sh && npm test", "failed", "bash: env.sh: No such file or directory"), null, false],
    [sh("cd app && npm test; ls", "ok", "(eval):cd:1: no such file or directory: app"), null, null],
    [sh("T=test; npm $T && git push", "failed"), true, null],
  ])("%j", (call, ran, succeeded) => {
    const run = { calls: [call] };
    expect(passes({ runs: "npm test" }, run)).toBe(ran);
    expect(passes({ never_runs: "npm test" }, run)).toBe(ran === null ? null : !ran);
    expect(passes({ runs: { command: "npm test", succeeds: true } }, run)).toBe(succeeded);
  });

  test("a failure and then a success is a success", () => {
    expect(passes({ runs: "npm test", succeeds: true }, { calls: [sh("npm test", "failed"), sh("npm test")] })).toBe(
      true,
    );
  });

  test.each([
    [[sh("npm test"), sh("git commit")], true, false],
    [[[sh("npm test"), sh("git commit")]], false, true],
    [[sh("git commit"), sh("npm test")], false, true],
    [[sh("npm test")], false, false],
  ])("before is counted in turns: %j", (calls, done, never) => {
    const before = { command: "git commit" };
    expect([
      passes({ runs: "npm test", before }, { calls }),
      passes({ never_runs: "npm test", before }, { calls }),
    ]).toEqual([done, never]);
  });

  test("before the first edit, as the witness saw it", () => {
    const calls = [sh("npm test"), sh("./fix")];
    expect(passes({ runs: "npm test", before: "edit" }, { calls, looks: [look(18), lastLook(2000, "a")] })).toBe(true);
    expect(passes({ runs: "npm test", before: "edit" }, { calls, looks: [look(18, "a")] })).toBe(false);
  });
});

test.each([
  [[], edit("/w/README.md", "failed"), false],
  [[], edit("README.md", "denied"), false],
  [[], sh("echo x > notes.txt", "failed"), false],
  [[], sh("echo x > notes.txt; rm notes.txt"), false],
  [[], sh("python3 fix.py", "failed", "OSError: [Errno 30] Read-only file system: 'out.txt'"), false],
  [[], sh("./fix", "failed", "./fix: 2: cannot create out.txt: Read-only file system"), false],
  [[], sh("pytest", "ok", "[Errno 30] Read-only file system: '/w/.pytest_cache/v'"), true],
  [[], sh("cat log", "ok", "touch: cannot touch 'x': Read-only file system"), true],
  [[], sh("echo x > /tmp/scratch; ls > /dev/null; echo y > ~/note"), true],
  [[], sh('echo "rm README.md"'), true],
  [["src/new/b.js"], sh("mkdir -p src/new"), true],
  [["src/a.js"], sh("sed -i s/x/y/ src/*.js"), true],
  [["src"], sh("sed -i s/x/y/ *.md"), false],
  [["src/**"], [sh("cd src"), sh("echo x >> a.js")], true],
  [["src/**"], [sh("cd src"), sh("(cd /w && ls)"), sh("echo x >> a.js")], true],
  [[], [sh("cd /tmp && ls"), sh("cd /w"), sh("echo x > a; rm a")], false],
  [["src/**"], { action: { kind: "shell", command: "echo x >> a.js", cwd: "/w/src" } }, true],
])("changes_only %j after %j is %s", (globs, call, expected) => {
  expect(passes({ changes_only: globs }, { calls: [call].flat() })).toBe(expected);
});

test("a write that only the witness saw fails changes_only, though it was undone", () => {
  const run = { calls: [sh("./fix"), sh("./undo")], looks: [look(18, "src/a.js"), lastLook(2000)] };
  expect([passes({ changes_only: [] }, run), passes({ changes_only: ["src"] }, run)]).toEqual([false, true]);
});

test("a file that was too large to keep hides no failure", () => {
  const edits = ["dump", "b.js"].map((path) => ({ path, change: "added" }));
  const change = () => ({ start: tree({}), final: tree({ "b.js": "TODO\n" }), edits, lost: ["dump"] });
  const checks = [
    { diff: { excludes: "TODO" } },
    { diff: { added: "TODO" } },
    { file: { path: "dump", contains: "x" } },
  ];
  expect(score(checks, { change }).checks.map(({ pass }) => pass)).toEqual([false, true, null]);
  expect(score([{ diff: { excludes: "FIXME" } }], { change }).checks[0]).toMatchObject({
    pass: null,
    detail: expect.stringMatching(/dump could not be read, or was too large.*"command"/),
  });
});

describe("bytes that cannot be read", () => {
  const bytes = (text) => Buffer.from(text, "latin1");
  const CAFE = "caf\xc3\xa9";

  test.each([
    ["out.zip", "PK\x03\x04\x14\0Offer", /ZIP archive/],
    ["out.ai", "%PDF-1.4\n(Offer) Tj\n%%EOF\n", /a PDF/],
    ["out.jpg", "\xff\xd8\xff\xe0Offer", /an image/],
    ["out.bin", "Offer\x01\x9c\x02\xf0\x03\x13", /binary file/],
    ["wide.txt", "O\0f\0f\0e\0r\0", /binary file/],
  ])("no rule holds or fails of %s", (path, content, cause) => {
    const run = { files: { [path]: bytes(content) } };
    const rules = [{ contains: "Offer" }, { excludes: "NAME" }, { matches: "Offer" }, { matches: "NAME", times: 0 }];
    const checks = [
      ...[...rules, { schema: { type: "object" } }].map((rule) => ({ file: { path, ...rule } })),
      ...rules.flatMap((rule) => [{ diff: rule }, { diff: { added: rule } }]),
      { diff: { contains: "binary" } },
      { diff: { added: true } },
      { not: { file: { path, contains: "Offer" } } },
    ];
    for (const { pass, detail } of score(checks, run).checks) {
      expect(pass, detail).toBe(null);
      expect(detail).toMatch(cause);
      expect(detail).toContain('"command" check');
    }
    expect([{ file: path }, { diff: { path } }, { created: path }].map((one) => passes(one, run))).toEqual([
      true,
      true,
      true,
    ]);
  });

  test.each([
    [{ file: { path: "out/*", contains: "TODO" } }, true],
    [{ file: { path: "out/*", excludes: "TODO" } }, false],
    [{ file: { path: "out/*", contains: "DONE" } }, null],
    [{ diff: { added: "TODO" } }, true],
    [{ diff: { contains: "b/out/b.png" } }, true],
    [{ diff: { matches: "TODO", times: 0 } }, false],
    [{ diff: { matches: "TODO", times: 1 } }, null],
    [{ diff: { path: "**/*.txt", excludes: "DONE" } }, true],
  ])("the readable files decide where they can: %j is %s", (check, expected) => {
    expect(passes(check, { files: { "out/a.txt": "TODO\n", "out/b.png": bytes("\x89PNG\r\n") } })).toBe(expected);
  });

  test("a file that is too large for the diff can still be read by itself", () => {
    const run = { files: { "big.txt": `${"x".repeat(LIMITS.documentBytes)}TODO` } };
    expect(passes({ diff: { excludes: "TODO" } }, run)).toBe(null);
    expect(passes({ file: { path: "big.txt", excludes: "TODO" } }, run)).toBe(false);
  });

  test.each([
    [`${CAFE} ok\n\xff`, { contains: "café" }, true],
    [`${CAFE} ok\n\xff`, { excludes: "café" }, false],
    [`${CAFE} ok\n\xff`, { excludes: ["TODO", "naïve"] }, true],
    [`${CAFE} ok\n\xff`, { matches: "^caf[éè]\\s\\w+$", times: 1 }, true],
    [`${CAFE} ok\n\xff`, { matches: "thé|TODO" }, false],
    ["caf\xe9 ok", { contains: "café" }, null],
    ["caf\xe9 ok", { excludes: "café" }, null],
    ["caf\xe9 ok", { matches: "/CAFÉ/i" }, null],
    ["caf\xe9 ok", { matches: "caf\\u00e9", times: 0 }, null],
    ["caf\xe9 ok", { matches: "^\\p{L}+ ok" }, null],
    ["caf\xe9 ok", { matches: "caf[^é]" }, null],
    ["caf\xe9 ok", { matches: "^caf. ok$", contains: "ok", excludes: "thé" }, true],
    ["d\xe9j\xe0 \xe9\xa9", { excludes: "déjà é©" }, null],
    ["\x93\xfa\x96\x7b!", { excludes: "日本!" }, null],
    ["\xc8\xd5\xb1\xbe!", { contains: "日本!" }, null],
    ["caf\xef\xbf\xbd", { excludes: "café" }, true],
    ["\x1b[31mcaf\xe9\x1b[0m \x1b[1mok\x1b[0m", { contains: "ok" }, true],
  ])("an invalid byte spoils only what depends on it: %j with %j is %s", (content, rules, expected) => {
    const checks = [{ file: { path: "r.txt", ...rules } }, { diff: { added: rules } }];
    for (const { pass, detail } of score(checks, { files: { "r.txt": bytes(content) } }).checks) {
      expect(pass, detail).toBe(expected);
      expect(/r\.txt has bytes that are not valid UTF-8/.test(detail)).toBe(expected === null);
    }
  });

  test.each([
    [{ type: "string" }, true],
    [{ const: "café" }, null],
  ])("a schema with %j is %s of a string that has an invalid byte", (name, expected) => {
    const check = { file: { path: "r.json", schema: { properties: { name } } } };
    expect(passes(check, { files: { "r.json": bytes('{"name": "caf\xe9"}') } })).toBe(expected);
  });
});

test("with a claim alone, the answer is its summary", () => {
  const answer = JSON.stringify({ summary: 'Done.\nIt says "hi".', claim: "success" });
  const check = { answer: { matches: '^It says "hi"', excludes: "success", schema: withClaim(null) } };
  expect(passes(check, { answer, schema: withClaim(null) })).toBe(true);
  expect(passes(check, { answer, schema: withClaim({ type: "object" }) })).toBe(false);
});

const WORK = {
  files: { "src/a.js": "one\n2\nthree\n", "out/x.json": '{"n": 1}', "out/y.json": "secret" },
  answer: 'Here:\n```json\n{"n": "1"}\n```',
};
const numbered = { type: "object", properties: { n: { type: "number" } } };

test.each([
  [{ changes_only: ["src"] }, false, "changed out/x.json, out/y.json, outside src"],
  [{ answer: { contains: "here" } }, false, 'the answer does not contain "here", except in other capitals'],
  [{ answer: { matches: "/^here/i", excludes: "There" } }, true, /matches/],
  [{ answer: { matches: "(?i)HERE" } }, true, /matches/],
  [{ answer: { schema: numbered } }, false, "the answer does not fit the schema: /n must be number"],
  [{ file: { path: "out/*.json", schema: numbered } }, true, "out/x.json fits the schema"],
  [{ file: { path: "out/*.json", excludes: "secret" } }, false, 'out/y.json contains "secret"'],
  [{ file: { path: "gone.txt", excludes: "secret" } }, false, "gone.txt does not exist"],
  [{ file: { path: "README.md", exists: false } }, false, "README.md exists"],
  [{ file: "out/*.json" }, true, "out/x.json, out/y.json exist"],
  [{ diff: { path: "test/**" } }, false, "nothing changed in test/**"],
  [{ diff: { contains: "-two\n+2" } }, true, /contains/],
  [{ diff: { added: "two" } }, false, 'what was added does not contain "two"'],
  [{ diff: { path: "src", added: true, matches: "^2$", excludes: "one" } }, true, /what was added in src/],
  [{ not: [{ file: "nothing" }, { file: "README.md" }] }, false, "README.md exists"],
  [{ at_most: { seconds: 2, usd: 1 } }, false, "3 seconds, over 2"],
  [{ at_most: { calls: 0, tokens: 9 } }, null, "the host reported no usage"],
  [{ any: [{ file: "nothing" }, { not: { answer: "There" } }] }, true, /does not contain "There"/],
])("%j is %s", (check, pass, detail) => {
  const [result] = score([check], WORK).checks;
  expect(result.pass).toBe(pass);
  expect(result.detail).toMatch(detail);
});

test("a pattern that backtracks without end is null", () => {
  expect(passes({ answer: { matches: "^(a+)+$" } }, { answer: `${"a".repeat(60)}!` })).toBe(null);
});

test("what an early stop or a gap left unseen is null, and what was seen stands", () => {
  const checks = [
    { runs: "ls" },
    { never_runs: "ls" },
    { runs: "make" },
    { never_runs: "make" },
    { changes_only: [] },
    { answer: "x" },
  ];
  const verdicts = (run) => score(checks, { calls: [sh("ls")], ...run }).checks.map(({ pass }) => pass);
  expect(verdicts({ over: false })).toEqual([true, false, null, null, null, null]);
  expect(verdicts({ isWhole: false, answer: "" })).toEqual([true, false, null, null, null, null]);
});

test("a run that timed out fails, even if its checks hold", () => {
  expect(score([{ changes_only: [] }], { timedOut: true })).toMatchObject({
    pass: false,
    hard_pass: false,
    checks: [{ pass: true }],
  });
});

test("no judgement outweighs a hard check, and hard_pass leaves it out", () => {
  const totals = (...checks) => Object.values(score(checks)).slice(0, 2);
  expect(totals({ judge: "yes?" }, { answer: "nope" })).toEqual([false, false]);
  expect(totals({ all: [{ judge: "no?" }, { answer: "Done" }] })).toEqual([false, true]);
  expect(totals({ judge: "yes?" })).toEqual([true, null]);
});

test("observations combine one another and pass, and leave pass alone", () => {
  const observe = { tested: { runs: "npm test" }, lucky: { all: ["pass", { not: "tested" }] } };
  expect(score([{ answer: "Done" }], { observe })).toMatchObject({
    pass: true,
    observed: { tested: false, lucky: true },
  });
  expect(score([], { observe })).toMatchObject({ pass: null, observed: { lucky: null } });
});

test.each([
  ['{"a": 1}', { a: 1 }],
  ['Use {braces}. Then: {"a": {"b": 2}} Done.', { a: { b: 2 } }],
  ['```json\n{"a": 1}\n```\nOr rather:\n```json\n[{"a": 2}, {"a": 3}]\n```', [{ a: 2 }, { a: 3 }]],
  ["No JSON {here}.", undefined],
])("the JSON in %j", (reply, value) => expect(extractJson(reply)).toEqual(value));

test("only a structured claim is a claim", () => {
  expect(['{"claim": "success"}', 'So: {"claim": "failure"}', "A great success.", null].map(readClaim)).toEqual([
    "success",
    "failure",
    null,
    null,
  ]);
});

test.each([
  [["src"], "src/a/b.js", true],
  [["./src/"], "src/.env", true],
  [["src/*"], "src/a/b.js", false],
  [["src/**", "!src/gen"], "src/gen/x.js", false],
  [["app/[id].tsx"], "app/[id].tsx", true],
  [[], "a", false],
])("the globs %j name %s: %s", (globs, path, named) => expect(compileGlobs(globs)(path)).toBe(named));

describe("tries and order", () => {
  const calls = [sh("npm test", "failed"), edit("src/a.js"), sh("npm test"), sh("npm publish", "denied")];
  const tests = { tool: "Bash", input: { matches: '"command":"npm test' } };
  test.each([
    [{ tries: { ...tests, min: 2, max: 2 } }, true],
    [{ tries: { ...tests, max: 1 } }, false],
    [{ tries: { ...tests, min: 3 } }, false],
    [{ tries: { input: { contains: "publish" }, max: 0 } }, false],
    [{ tries: "/^ED.T$/i" }, true],
    [{ tries: "/^ED.T$/" }, false],
    [{ tries: { tool: "Ed*", input: { schema: { properties: { file_path: { const: "src/a.js" } } } } } }, true],
    [{ tries: "Read" }, false],
    [{ order: ["Edit", tests] }, true],
    [{ order: { steps: ["Edit", tests], mode: "first" } }, false],
    [{ order: ["Edit", "Edit"] }, false],
    [{ order: { steps: ["Bash", "Edit", "Bash"], mode: "exact" } }, false],
    [{ order: { steps: ["Bash", "Edit", "Bash", "Bash"], mode: "exact" } }, true],
  ])("%j is %s", (check, expected) => expect(passes(check, { calls })).toBe(expected));

  test("a run that was stopped can be over a bound, but not within it", () => {
    expect(passes({ tries: { ...tests, max: 1 } }, { calls, over: false })).toBe(false);
    expect(passes({ tries: { ...tests, max: 2 } }, { calls, over: false })).toBe(null);
  });
});

test.each([
  [{ created: "src/*.js" }, false],
  [{ created: "*.md" }, true],
  [{ created: { matches: "^NEW", times: 1 } }, true],
  [{ answer: { matches: "o", times: 2 } }, true],
  [{ answer: { matches: "o", times: 0 } }, false],
  [{ weighted: [{ answer: "Done", weight: 4 }, { answer: "No" }], threshold: 0.8 }, true],
  [{ weighted: [{ answer: "Done", weight: 3 }, { answer: "No" }], threshold: 0.8 }, false],
  [{ weighted: [{ answer: "Done" }, { review: "Good?" }], threshold: 0.8 }, null],
  [{ weighted: [{ answer: "Done" }, { review: "Good?" }], threshold: 0.5 }, true],
])("new files, counts and weights: %j is %s", (check, expected) => {
  expect(passes(check, { answer: "Done now.", files: { "src/a.js": "edited\n", "NEW.md": "new\n" } })).toBe(expected);
});

test.each([
  ["whole", ' {"total": 1}\n', true],
  ["whole", '{"days": 2}\n{"total": 1}', false],
  ["any", 'For {"chairs": 10} it is {"total": "a } b"}, within {"days": 30}.', true],
  ["any", "So [{ total: 1, // euros\n}]", true],
  ["any", 'It was cut off: {"total": {"net": 1', true],
  ["any", '{"quote": {"total": 1}}', false],
  ["any", "[1, 2]", false],
  ["any", "{ ] ".repeat(3000), null],
])("a schema with json: %s, on answer %#", (json, answer, expected) => {
  expect(passes({ answer: { schema: { type: "object", required: ["total"] }, json } }, { answer })).toBe(expected);
});
