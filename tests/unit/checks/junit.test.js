import { describe, expect, test } from "vitest";
import { matchesTestName, parseJunit } from "../../../src/checks/command/junit.ts";

const read = async (xml) => (await parseJunit(Buffer.from(xml))).map(({ name, status }) => `${status} ${name}`);
const HEAD = '<?xml version="1.0" encoding="UTF-8"?>\n';

// Each is in the shape that its tool writes, less times and counts.
const REPORTS = {
  pytest: [
    `<testsuites name="pytest tests"><testsuite name="pytest"><testcase classname="tests.test_a" name="test_p[1]" />
     <testcase classname="tests.test_a.TestB" name="test_x"><skipped type="pytest.xfail" message="" /></testcase>
     <testcase classname="" name="tests.test_c"><error message="collection failure">E</error></testcase></testsuite></testsuites>`,
    ["passed tests.test_a > test_p[1]", "skipped tests.test_a.TestB > test_x", "failed tests.test_c"],
  ],
  "pytest, with reruns and errors in teardown": [
    `<testsuite name="renamed"><testcase classname="test_a" name="test_bad"/><testcase classname="test_a" name="test_flaky"/>
     <testcase classname="test_a" name="test_bad"><failure/></testcase><testcase classname="test_a" name="test_flaky"/>
     <testcase classname="test_a" name="test_b"><skipped/><error/></testcase>
     <testcase classname="test_a" name="test_c"><error/><skipped/></testcase></testsuite>`,
    ["failed test_a > test_bad", "passed test_a > test_flaky", "failed test_a > test_b", "failed test_a > test_c"],
  ],
  "a runner whose tests share a name": [
    `<testsuite><testcase name="a"/><testcase name="a"/><testcase name="b" status="failed"/><testcase name="b"/>
     <testcase name="c"><rerunFailure/></testcase></testsuite>`,
    ["passed a", "passed a", "failed b", "passed b", "failed c"],
  ],
  vitest: [
    `<testsuites name="vitest tests"><testsuite name="a.test.js"><testcase classname="a.test.js" name="sum &gt; adds">
     <system-out>&lt;failure/&gt;</system-out></testcase></testsuite></testsuites>`,
    ["passed a.test.js > sum > adds"],
  ],
  "jest-junit": [
    `<testsuites name="jest tests"><testsuite name="undefined"><testcase classname=" adds" name=" adds"></testcase>
     <testcase classname="sum fails" name="sum fails"><failure>\x1b[31mno&#27;[0m&#x1B;</failure></testcase></testsuite></testsuites>`,
    ["passed adds", "failed sum fails"],
  ],
  "node --test": [
    `<testsuites><testcase name="top" classname="test"/><testsuite name="sum"><testcase name="a &amp;quot;b&amp;quot;" classname="test"/>
     <testcase name="todo" classname="test" failure="1"><skipped type="todo"/><failure/></testcase></testsuite>
     <testcase name="/w/exits.test.js" classname="test"/><testcase name="/w/b.test.js" classname="test"><failure/></testcase>
     <!-- tests 5 --></testsuites>`,
    ["passed top", 'passed sum > a "b"', "skipped sum > todo", "skipped /w/exits.test.js", "failed /w/b.test.js"],
  ],
  surefire: [
    `<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" name="a.BTest"><properties><property name="line.separator" value="&#10;"/></properties>
     <testcase name="flaky" classname="a.BTest"><flakyFailure/></testcase><testcase name="c" classname="a.BTest"><error/><rerunError/></testcase></testsuite>`,
    ["passed a.BTest > flaky", "failed a.BTest > c"],
  ],
  Gradle: [
    `<testsuite name="a.BTest"><testcase name="c()" classname="a.BTest"><skipped/></testcase><system-err><![CDATA[<error/>]]></system-err></testsuite>`,
    ["skipped a.BTest > c()"],
  ],
  "go-junit-report": [
    `<testsuites><testsuite name="x/y"><testcase name="TestA/b" classname="x/y"></testcase>
     <testcase name="[build failed]" classname="x/z"><error message="Build error"></error></testcase></testsuite></testsuites>`,
    ["passed x/y > TestA/b", "failed x/z > [build failed]"],
  ],
  nextest: [
    `<testsuites name="nextest-run"><testsuite name="k::it"><testcase name="a::b" classname="k::it"></testcase></testsuite></testsuites>`,
    ["passed k::it > a::b"],
  ],
  GoogleTest: [
    `<testsuites><testsuite name="A"><testcase name="DISABLED_b" status="notrun" classname="A"/></testsuite></testsuites>`,
    ["skipped A > DISABLED_b"],
  ],
};

describe.each(Object.entries(REPORTS))("a report from %s", (_, [body, tests]) => {
  test("gives its tests, however it was saved", async () => {
    const xml = HEAD + body;
    const wide = Buffer.from(`\ufeff${xml}`, "utf16le");
    for (const saved of [xml, `\ufeff${xml}`, `\n${xml.replaceAll("\n", "\r\n")}`, wide, Buffer.from(wide).swap16()])
      expect(await read(saved)).toEqual(tests);
  });

  test("is refused when it is cut short", async () => {
    await expect(read(body.slice(0, -12))).rejects.toThrow();
  });
});

test("a report is read in the encoding that it declares", async () => {
  const saved = (encoding) =>
    Buffer.from(`<?xml version="1.0" encoding="${encoding}"?><testsuite><testcase name="café"/></testsuite>`, "latin1");
  expect(await parseJunit(saved("ISO-8859-1"))).toEqual([{ name: "café", status: "passed" }]);
  await expect(parseJunit(saved("IBM037"))).rejects.toThrow(/IBM037, is not supported/);
});

test("other XML is no report, an empty file is refused, and no entity is expanded", async () => {
  expect(await parseJunit(Buffer.from("<failsafe-summary/>"))).toBeNull();
  await expect(read("")).rejects.toThrow();
  await expect(read('<!DOCTYPE a [<!ENTITY b "c">]><testsuite><testcase name="&b;"/></testsuite>')).rejects.toThrow();
});

test.each([
  ["tests.test_a.TestB > test_c[1.5]", "tests/test_a.py::TestB::test_c", true],
  ["tests.test_a > test_c[1]", "test_c[2]", false],
  ["tests.test_a > test_cd", "test_c", false],
  ["tests.test_a > xtest_c", "test_c", false],
  ["a.BTest > c()", "BTest#c", true],
  ["a.test.js > sum > adds two", "sum > adds two", true],
  ["sum adds two", "sum > adds two", true],
  ["k::it > a::b", "a::b", true],
])("%s is named by %s: %s", (name, wanted, expected) => {
  expect(matchesTestName({ name }, wanted)).toBe(expected);
});
