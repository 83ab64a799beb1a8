import { expect, test } from "vitest";
import { docx, paragraph } from "../support/documents.js";
import { project, skillFile } from "../support/project.js";

const PATCH = "--- a/app.txt\n+++ b/app.txt\n@@ -1 +1 @@\n-broken\n+fixed\n";
const TEST = { command: "sh test.sh", hidden: "./hidden" };
const FILES = {
  "greet/SKILL.md": skillFile(),
  "app/app.txt": "broken\n",
  "hidden/test.sh": "grep fixed app.txt\n",
  "solutions/patched.patch": PATCH,
  "solutions/stale.patch": PATCH.replace("-broken", "-other"),
};

function trial(cases, more = {}) {
  const listed = Object.entries(cases).map(([id, one]) => ({ id, prompt: `Do ${id}.`, ...one }));
  const defaults = { solution: "./solutions/{case}.patch" };
  return project({
    ...FILES,
    "trial.yaml": JSON.stringify({ skill: "./greet", workspace: "./app", defaults, cases: listed, ...more }),
  });
}

test("each task gets its status, and the worst decides the exit code", async () => {
  const { run } = trial({
    patched: { checks: [TEST, { changes_only: "app.txt" }, { diff: { added: { contains: "fixed" } } }] },
    overlaid: { checks: { all: [TEST, { answer: { contains: "done" } }] }, solution: { "app.txt": "fixed\n" } },
    unsolved: { checks: TEST },
    "read-only": { checks: [{ changes_only: [] }, { command: "true" }] },
    scoped: { checks: [{ changes_only: "src/**" }, { diff: { excludes: "TODO" } }] },
    either: { checks: { any: [{ command: "true" }, { answer: { contains: "done" } }] } },
    judged: { checks: { judge: { question: "Is it kind?" } } },
    easy: { checks: [{ command: "true" }, { answer: { contains: "done" } }] },
    wide: { checks: [TEST, { changes_only: "app.txt" }], solution: { "app.txt": "fixed\n", "more.txt": "" } },
    stale: { checks: TEST },
    broken: { checks: { command: "no-such-program" } },
  });
  const { code, stdout } = await run(["plan", "--validate", "--json"]);
  const { runs, validation } = JSON.parse(stdout);
  expect([code, runs > 0, validation.valid]).toEqual([3, true, false]);
  expect(Object.fromEntries(validation.cases.map((one) => [one.case, one.status]))).toEqual({
    patched: "valid",
    overlaid: "valid",
    unsolved: "valid",
    "read-only": "nothing-to-validate",
    scoped: "nothing-to-validate",
    either: "nothing-to-validate",
    judged: "nothing-to-validate",
    easy: "passes-untouched",
    wide: "solution-fails",
    stale: "patch-fails",
    broken: "grader-broke",
  });
  const bad = await run(["plan", "--validate", "--case", "wide,patched"]);
  expect([bad.code, bad.stdout]).toEqual([
    1,
    expect.stringMatching(/wide: the solution fails changes_only.*more\.txt.*\n {2}Mend/),
  ]);
  expect((await run(["plan", "--validate", "--case", "patched,read-only"])).code).toBe(0);
});

test("a text rule on a file that cannot be read blames the check, and not the solution", async () => {
  const checks = { file: { path: "out.pdf", contains: "Offer" } };
  const { run } = trial({ letter: { checks, solution: { "out.pdf": "%PDF-1.4\n" } } });
  const { code, stdout } = await run(["plan", "--validate"]);
  expect([code, stdout]).toEqual([1, expect.stringMatching(/out\.pdf is damaged.*"command" check/)]);
  expect(stdout).not.toContain("Mend the solution");
});

test("a rule on a document's text is tried on the template and on the solution", async () => {
  const checks = { file: { path: "offer.docx", excludes: "{{NAME}}" } };
  const { run, write } = trial({ letter: { checks, solution: "./filled" } });
  write({ "app/offer.docx": docx(paragraph("Dear {{NA", "ME}}")), "filled/offer.docx": docx(paragraph("Dear Ada")) });
  expect(await run(["plan", "--validate", "--json"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("the solution passes"),
  });
});

test("an arm whose files solve the task is named", async () => {
  const arms = { plain: {}, helped: { skills: "./greet", files: { "app.txt": "fixed\n" } } };
  const { code, stdout } = await trial({ fix: { checks: TEST } }, { arms, defaults: {} }).run(["plan", "--validate"]);
  expect([code, stdout]).toEqual([1, expect.stringContaining('fix (arm "helped"): the untouched workspace passes')]);
});

test("a solution that no case has, or that is no patch, is a mistake", async () => {
  const { code, stderr } = await trial({ lost: { checks: TEST } }).run(["plan"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("./solutions/lost.patch does not exist")]);
  const { run, write } = trial({ empty: { checks: TEST } });
  write({ "solutions/empty.patch": "" });
  expect(await run(["plan"])).toMatchObject({ code: 2, stderr: expect.stringContaining("holds no unified diff") });
});

test("a solution may be a script or a command, unless the task is to write that script", async () => {
  const fix = "[[ -d .git ]]\necho fixed > app.txt\n";
  const scoped = [TEST, { changes_only: "app.txt" }];
  const { run, write } = trial({
    script: { checks: scoped, solution: "./solutions/fix.sh" },
    windows: { checks: scoped, solution: "./solutions/windows.sh" },
    shebang: { checks: scoped, solution: "./solutions/solve.js" },
    command: { checks: scoped, solution: { run: "bash tools/{case}.sh", files: { "tools/command.sh": fix } } },
    commits: { checks: { command: "git log | grep Second" }, solution: { run: "git commit --allow-empty -m Second" } },
    written: { checks: { command: "test -e fix.sh" }, solution: "./solutions/fix.sh" },
    mocked: {
      checks: TEST,
      mocks: { commands: { "tracker get": "fixed" } },
      solution: { run: "tracker get > app.txt" },
    },
    failing: { checks: TEST, solution: { run: "echo fixed > app.txt; echo no such tool; exit 4" } },
    slow: { checks: TEST, timeout: 0.2, solution: { run: "sleep 60" } },
  });
  write({
    "solutions/fix.sh": fix,
    "solutions/windows.sh": Buffer.from(`\ufeff#!/bin/bash\n${fix}`.replaceAll("\n", "\r\n"), "utf16le"),
    "solutions/solve.js": '#!/usr/bin/env node\nrequire("fs").writeFileSync("app.txt", "fixed");\n',
  });
  const { code, stdout } = await run(["plan", "--validate", "--json"]);
  const { cases } = JSON.parse(stdout).validation;
  expect([code, cases.filter(({ status }) => status === "valid").length]).toEqual([1, 7]);
  expect(cases.slice(7).map(({ status, reason }) => [status, reason])).toEqual([
    ["solution-fails", expect.stringMatching(/Exit 4\.\nno such tool/)],
    ["solution-fails", expect.stringContaining("timeout of 0.2 s")],
  ]);
});

test("a workspace may be at any path that is not the system's", { tags: ["linux"] }, async () => {
  const paths = ["/root", "/usr/src/app", "/opt/a b/c", "/home/ann/code", "/var/www", "/tmp/task"];
  const cases = paths.map((at, index) => {
    const solution = { run: `echo fixed > '${at}/app.txt' && ! touch /usr/src/x /opt/x` };
    const checks = [{ command: `grep fixed '${at}/app.txt' && test "$(ls -A | xargs)" = '.git app.txt'` }];
    return [`at-${index}`, { workspace: { path: "./app", at }, checks, solution }];
  });
  const { code, stdout } = await trial(Object.fromEntries(cases)).run(["plan", "--validate"]);
  expect([code, stdout]).toEqual([0, expect.stringContaining("6 cases: 6 valid")]);
});

test("a path that would hide the system or an opened folder is refused, with the reason", {
  tags: ["linux"],
}, async () => {
  const refused = {
    "/": "system's",
    "/usr": "system's",
    "/etc/app": "system's",
    "/var": "system's",
    "/run/x": "run's own",
    "/tmp": "run's own",
    app: "absolute",
    "/app/../usr": "absolute",
  };
  const cases = Object.keys(refused).map((at, index) => [`at-${index}`, { workspace: { at }, solution: undefined }]);
  const { code, stderr } = await trial(Object.fromEntries(cases), { defaults: {} }).run(["plan"]);
  expect(code).toBe(2);
  for (const [at, reason] of Object.entries(refused))
    expect(stderr).toMatch(new RegExp(`trial.yaml:1: "at: ${at}" .*${reason}`));

  const covering = trial({});
  const one = { prompt: "Fix it.", workspace: { at: covering.home }, checks: { command: "false" } };
  covering.write({
    "~/data/a": "",
    "trial.yaml": JSON.stringify({ skill: "./greet", sandbox: { read: "~/data" }, cases: [one] }),
  });
  const blocked = await covering.run(["plan", "--validate", "--yes"]);
  expect([blocked.code, blocked.stderr]).toEqual([3, expect.stringContaining(`would hide ${covering.home}/data`)]);
});
