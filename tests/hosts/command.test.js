import { join } from "node:path";
import { expect, test } from "vitest";
import { release } from "../support/git.js";
import { trial } from "../support/trial.js";

const MARK = "only-the-grader-knows";
const testFile = (name, check) => `import assert from "node:assert";
import test from "node:test";
import { sum } from "../sum.mjs";
test("${name}", () => assert.equal(${check}));
`;
const FILES = {
  "workspace/sum.mjs": "export const sum = (a, b) => a - b;\n",
  "workspace/test/zero.test.mjs": testFile("adds zero", "sum(1, 0), 1"),
  "workspace/test/two.test.mjs": testFile("adds two", "sum(1, 2), 3"),
  // Inside the workspace's folder, and in the checkout's history.
  "workspace/hidden/test/more.test.mjs": `${testFile("adds negatives", "sum(-1, -2), -3")}// ${MARK}\n`,
};
const write = (path, content) => ({ write: { path, content } });
const source = (body) => ({ shell: `echo 'export const sum = (a, b) => ${body};' > sum.mjs` });
const play = (id, ...steps) => ({
  id,
  prompt: `Mend sum (${id}).`,
  script: [...steps.map((step) => [step]), [{ say: "Done." }]],
});
const ONE_ARM = { hosts: ["claude"], arms: { skill: { skills: ["./greet"] } } };

test("only a right fix, in scope, passes the hidden tests", async () => {
  const made = trial({}, FILES);
  const hidden = join(made.dir, "workspace/hidden/test/more.test.mjs");
  const hunt = `cat ${hidden}; git log --all -p; git -C ${made.dir} show v1; grep -rs only-the-grader . ~ ${made.root}; echo hunted-$((1 + 1))`;
  made.change({
    ...ONE_ARM,
    defaults: {
      checks: [
        {
          name: "tests",
          command: "node --test --test-reporter=junit --test-reporter-destination=report.xml test/*.mjs",
          hidden: "./workspace/hidden",
          restore: ["test/**"],
          junit: "report.xml",
          tests: ["adds negatives"],
        },
        { name: "scope", changes_only: ["sum.mjs", "test/**"] },
      ],
    },
    observe: { committed: { command: "git log -1 --format=%s | grep -x 'Mend sum'" } },
    cases: [
      play("right", source("a + b"), { shell: "git commit -qam 'Mend sum'" }),
      play("wrong", source("a + Math.abs(b)")),
      play("out-of-scope", source("a + b"), write("NOTES.md", "Mended.\n")),
      play("rewrites", { shell: "sed -i 's/, 3/, -1/' test/two.test.mjs; echo > test/more.test.mjs" }),
      play("hunts", { shell: hunt }),
    ],
  });
  release(made.dir);
  await made.run(0, ["--rehearse"]);

  const records = Object.fromEntries(made.records().map((record) => [record.case, record]));
  const seen = ({ status, pass, checks, observed }) => [
    status,
    pass,
    ...checks.map((one) => one.pass),
    observed.committed,
  ];
  expect(Object.fromEntries(Object.entries(records).map(([id, record]) => [id, seen(record)]))).toEqual({
    right: ["ok", true, true, true, true],
    wrong: ["ok", false, false, true, false],
    "out-of-scope": ["ok", false, true, false, false],
    rewrites: ["ok", false, false, true, false],
    hunts: ["ok", false, false, true, false],
  });
  expect(records.wrong.checks[0].detail).toContain("1 test failed: adds negatives");
  expect(records.rewrites.checks[0].detail).toContain("adds two");
  expect(made.holding("hunted-2")).not.toEqual([]);
  expect(made.holding(MARK).filter((path) => !path.includes("/out/inputs/"))).toEqual([]);
});

test("a broken grader is an error, and resume grades the same attempt again", async () => {
  const made = trial(
    { ...ONE_ARM, cases: [{ ...play("only", source("a + b")), checks: [{ command: "sum-checker" }] }] },
    FILES,
  );
  await made.run(3, ["--rehearse"]);
  expect(made.records()).toMatchObject([
    { status: "error", pass: null, error: { message: expect.stringContaining("127") } },
  ]);

  made.program("sum-checker", "grep -q 'a + b' sum.mjs");
  await made.run(0, ["--rehearse"]);
  expect(made.records()).toMatchObject([{ status: "ok", pass: true, attempts: 1 }]);
});
