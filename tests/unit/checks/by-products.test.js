import { expect, test } from "vitest";
import { compareTrees } from "../../../src/snapshot/change.ts";
import { passes, score, tree } from "../../support/scored.js";

const START = { ".gitignore": "dist/\n*.log\n", "src/a.js": "one\n" };
const BUILT = {
  "dist/app.js": "built\n",
  "dist/node_modules/b/c.js": "",
  "run.log": "ok\n",
  "node_modules/x/i.js": "",
};

/** A run that made only by-products. The evidence lacks those in `leftOut`. */
function runThatBuilt(files, leftOut = []) {
  const change = { ...compareTrees(tree(START), tree({ ...START, ...files })), extra: { left_out: leftOut } };
  expect(change.edits).toEqual([]);
  return { change: () => change };
}

test.each([
  ["dist/app.js", true],
  ["./dist", true],
  ["**/dist/*.js", true],
  ["{dist,build}/*.js", true],
  ["*.log", true],
  ["node_modules/x", true],
  ["dist/other.js", false],
  ["**", false],
  ["**/*.js", false],
  ["dist/**/c.js", false],
])("`created` and `diff` on %s see a by-product only if they name it: %s", (path, expected) => {
  const run = runThatBuilt(BUILT);
  expect([passes({ created: path }, run), passes({ diff: { path } }, run)]).toEqual([expected, expected]);
});

test("`diff` reads the lines of a by-product that it names", () => {
  expect(passes({ diff: { path: "dist", added: "built" } }, runThatBuilt(BUILT))).toBe(true);
});

test.each([
  ["dist/app.js", /did not keep dist/],
  ["**/dist/*.js", /did not keep dist/],
  [".git/hooks/pre-commit", /^\.git is not among/],
  ["**/__pycache__", /^__pycache__ is not among/],
  ["**/*.pyc", /^\*\.pyc is not among/],
])("a check on %s, which the evidence lacks, has no answer", (path, detail) => {
  const checks = [{ created: path }, { diff: { path } }, { file: path }, { file: { path, exists: false } }];
  expect(score(checks, runThatBuilt({}, ["dist"])).checks).toMatchObject(
    checks.map(() => ({ pass: null, detail: expect.stringMatching(detail) })),
  );
});

test("a by-product that was not kept leaves checks on other paths decided", () => {
  const run = runThatBuilt({}, ["web/dist"]);
  const checks = [{ file: "src/a.js" }, { created: "**/*.js" }, { created: "api/dist/app.js" }];
  expect(checks.map((check) => passes(check, run))).toEqual([true, false, false]);
});

test.each([
  ["**/app.js", null],
  ["web/**", null],
  ["web", null],
  ["*/*/app.js", null],
  ["{web/dist,lib}/app.js", null],
  ["{api,web}/*/app.js", null],
  ["app.js", false],
  ["*.js", false],
  ["web/*.js", false],
  ["*/app.js", false],
  ["src/**/app.js", false],
  ["{api,lib}/**/app.js", false],
])("`file` on %s has no answer only if it could match in a by-product that was not kept: %s", (path, expected) => {
  const run = runThatBuilt({}, ["web/dist", ".git", "."]);
  const answers = [passes({ file: path }, run), passes({ file: { path, exists: false } }, run)];
  expect(answers).toEqual([expected, expected === null ? null : true]);
});

test.each([
  [{}, true],
  [{ exists: false }, false],
  [{ contains: "one" }, true],
  [{ contains: "built" }, null],
  [{ excludes: "one" }, false],
  [{ excludes: "built" }, null],
])("the files that were kept decide a `file` check with %j where they can: %s", (rules, expected) => {
  expect(passes({ file: { path: "**/*.js", ...rules } }, runThatBuilt({}, ["dist"]))).toBe(expected);
});
