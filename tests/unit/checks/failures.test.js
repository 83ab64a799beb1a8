import { expect, test } from "vitest";
import { formatFailure, listFailures } from "../../../src/checks/command/failures.ts";
import { gradeCommand } from "../../../src/checks/command/index.ts";
import { parseJunit } from "../../../src/checks/command/junit.ts";
import { bench } from "../../support/change.js";

const toReport = (inner) => `<testsuite><testcase name="t">${inner}</testcase></testsuite>`;
const read = async (xml, redact = (text) => text) => listFailures(await parseJunit(Buffer.from(xml)), redact);

// Each is in the shape that its tool writes.
test.each([
  [
    "node --test",
    `<failure type="testCodeFailure" message="not &amp;quot;b&amp;quot;1 !== 2">
[Error [ERR_TEST_FAILURE]: not "b"
1 !== 2] {
  code: 'ERR_TEST_FAILURE',
  cause: AssertionError [ERR_ASSERTION]: not "b"
  1 !== 2
      at TestContext.&lt;anonymous> (./a.test.js:3:29)
      at Test.run (node:internal/test_runner/test:796:25) {
    actual: 1,
    expected: 2
  }
}
\t\t</failure>`,
    'AssertionError [ERR_ASSERTION]: not "b"\n1 !== 2\n    at TestContext.<anonymous> (./a.test.js:3:29) {\n  actual: 1,\n  expected: 2\n}',
  ],
  [
    "pytest",
    `<failure message="assert 1 == 2&#10;  #x1B[91m- 2#x1B[39;49;00m">&gt;  assert f() == 2\nE  assert 1 == 2\nE  - 2</failure>`,
    "assert 1 == 2\n  - 2\n\n>  assert f() == 2\nE  assert 1 == 2\nE  - 2",
  ],
  [
    "Vitest, with two soft assertions",
    `<failure message="1 is not 2">\nError: 1 is not 2\n   </failure><failure message="3 is not 4">\nError: 3 is not 4\n   </failure>`,
    "Error: 1 is not 2\n\nError: 3 is not 4",
  ],
  [
    "jest-junit",
    "<failure>Expected: \x1b[32m2&#27;[39m\nReceived: 1\n    at f (./a.js:1:2)\n    at g (./node_modules/jest/b.js:3:4)</failure>",
    "Expected: 2\nReceived: 1\n    at f (./a.js:1:2)",
  ],
  [
    "go-junit-report",
    `<failure message="Failed">&#x9;a_test.go:9: \ufffd[31mgot 1&#xA;&#x9;&#x9;want 2</failure>`,
    "Failed\n\na_test.go:9: got 1\n\twant 2",
  ],
  [
    "Surefire, with a rerun",
    `<failure message="expected: &lt;2&gt;"><![CDATA[AssertionFailedError: &amp#27;[1mexpected: <2>
\tat org.junit.Assert.fail(Assert.java:89)\n\tat a.BTest.c(BTest.java:7)\n]]></failure>
     <rerunFailure message="again"><stackTrace>again</stackTrace></rerunFailure><system-out>noise</system-out>`,
    "AssertionFailedError: expected: <2>\n\tat a.BTest.c(BTest.java:7)",
  ],
  ["a runner that only prints", "<error/><system-out>got 1</system-out>", "got 1"],
  ["a runner that says nothing", "<failure/>", ""],
])("a failure from %s keeps its own words, however the report was saved", async (_, inner, text) => {
  const xml = toReport(inner);
  for (const saved of [xml, xml.replaceAll("\n", "\r\n"), Buffer.from(`\ufeff${xml}`, "utf16le")])
    expect((await read(saved)).map(formatFailure)).toEqual([text]);
});

test("a test's name has spaces for its control characters, since stored grades name it so", async () => {
  const xml = '<testsuite><testcase name="a&#10;b&#9;c\x1b[0m"><failure/></testcase></testsuite>';
  expect(await read(xml)).toEqual([{ name: "a b c [0m", message: "", output: "" }]);
});

test("many long failures are bounded, keep their two ends, and are redacted before they are cut", async () => {
  const one = `<testcase name="t"><failure message="${"m".repeat(9000)}">first ${"SECRET ".repeat(2000)}last</failure></testcase>`;
  const failures = await read(`<testsuite>${one.repeat(60)}</testsuite>`, (text) => text.replaceAll("SECRET", "x"));
  expect(failures).toHaveLength(50);
  expect(JSON.stringify(failures).length).toBeLessThan(33_000);
  expect(failures[49].output).toMatch(/^first [x ]+\n… [\d,]+ characters left out …\n[x ]+last$/);
});

test("a grade ties each message to its test, without the key or the workspace's path, and is stored so", async () => {
  const { after, condition, grading, grades } = bench({ a: "" });
  const cases = `<testcase name='ok'/><testcase name='bad'><failure message='made-up-key'>in $PWD/a</failure></testcase>`;
  const check = condition({ command: `echo "<testsuite>${cases}</testsuite>" > out.xml`, junit: ["out.xml"] });
  const grade = await gradeCommand(check, await after("echo new > a"), grading);
  expect(grade).toEqual({
    pass: false,
    detail: "1 test failed: bad.",
    tests: [
      { name: "ok", status: "passed" },
      { name: "bad", status: "failed" },
    ],
    failures: [{ name: "bad", message: "[redacted]", output: "in ./a" }],
  });
  expect([...grades.values()].filter(({ failures }) => failures)).toEqual([grade]);
}, 60_000);

test("a failed command keeps the output that its detail has no room for", async () => {
  const { after, condition, grading } = bench({ a: "" });
  const command = "printf '\\033[31mgot 1\\033[0m\\r\\nmade-up-key\\n'; seq 20; false";
  const { detail, output } = await gradeCommand(condition({ command }), await after("true"), grading);
  expect(detail).not.toContain("got 1");
  expect(output).toMatch(/^got 1\n\[redacted\]\n1\n.*\n20$/s);
}, 60_000);

test.each([
  ["fails", "false", []],
  ["exits 0 and writes no report", "true", ["out.xml"]],
])(
  "the detail of a command that %s has neither the key nor the workspace's path",
  async (_, end, junit) => {
    const { after, condition, grading } = bench({ a: "" });
    const command = `printf 'made-\\033[1mup-key\\n'; echo "file://$PWD/a $PWD/b"; ${end}`;
    const { detail } = await gradeCommand(condition({ command, junit }), await after("true"), grading);
    expect(detail.split("\n").slice(1)).toEqual(["[redacted]", "./a ./b"]);
  },
  60_000,
);

test("a test's name does not carry the key into a grade", async () => {
  const { after, condition, grading } = bench({ a: "" });
  const report = toReport("<failure/>").replace('"t"', '"t[made-up-key]"');
  const check = condition({ command: `echo '${report}' > out.xml`, junit: ["out.xml"] });
  expect(await gradeCommand(check, await after("echo new > a"), grading)).toMatchObject({
    detail: "1 test failed: t[[redacted]].",
    tests: [{ name: "t[[redacted]]" }],
    failures: [{ name: "t[[redacted]]" }],
  });
}, 60_000);

test("a command that exits 0 keeps its output only if its check fails", async () => {
  const { after, condition, grading } = bench({ a: "" });
  const change = await after("true");
  const grade = (report) =>
    gradeCommand(condition({ command: `seq 20; echo '${report}' > out.xml`, junit: ["out.xml"] }), change, grading);
  expect(await grade(toReport("<skipped/>"))).toMatchObject({ pass: false, output: expect.stringMatching(/^1\n2\n/) });
  expect(await grade(toReport(""))).not.toHaveProperty("output");
}, 60_000);
