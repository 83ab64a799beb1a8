// Parses JUnit XML, with the quirks of the test runners that write it.

import type { Assessment } from "../../model/record.ts";
import { decodeXml } from "../../util/encoding.ts";

export type TestResult = NonNullable<Assessment["tests"]>[number];

/** This stands between a test's class or suites and its own name. */
export const NAME_SEPARATOR = " > ";

/** The class that `node --test` gives every test. */
const NODE_CLASS = "test";
/**
 * Matches a test that is named after a file. Node reports a file that ran no test, or that exited before it could, as
 * such a test which passed.
 */
export const BARE_FILE = /^(\/.*|\S*)\.[cm]?[jt]sx?$/;
/**
 * Matches the tags of a failure. Surefire's `flakyFailure` and `flakyError` are not among them, since they mark a test
 * that passed when it was tried again.
 */
const FAILED = /^(fail(ed|ure)?|error|rerun(Failure|Error))$/;
/**
 * Matches a Python test module, with the class if there is one. This identifies a report of pytest's whose suite was
 * renamed.
 */
const PYTEST_CLASS = /^(\w+\.)*(test_\w+|\w+_test)(\.[A-Z]\w*)*$/;
const NOT_RUN = /^(skipped|disabled|ignored|notrun|todo|pending)$/i;

/** Returns the tests of a JUnit XML report, or null if this is other XML. Throws if it is not well formed. */
export async function parseJunit(bytes: Uint8Array): Promise<TestResult[] | null> {
  const { SaxesParser } = await import("saxes");
  const parser = new SaxesParser();
  const tests: TestResult[] = [];
  const open: { name: string; attributes: Record<string, string>; test?: TestResult; isTodo?: boolean }[] = [];
  // pytest-rerunfailures writes each attempt that it retries as a test that passed. pytest's names are otherwise
  // unique, so a later test of the same name replaces it.
  const attempts = new Map<string, TestResult>();
  const superseded = new Set<TestResult>();
  let isReport = false;

  parser.on("opentag", ({ name, attributes }) => {
    isReport ||= name === "testsuites" || name === "testsuite";
    const parent = open.at(-1);
    if (name === "testcase") {
      const suites = open.filter((tag) => tag.name === "testsuite").map((tag) => tag.attributes.name ?? "");
      const test: TestResult = { name: buildName(attributes, suites), status: readStatus(attributes) };
      if (
        open.some((tag) => /^pytest\b/.test(tag.attributes.name ?? "")) ||
        PYTEST_CLASS.test(attributes.classname ?? "")
      ) {
        const earlier = attempts.get(test.name);
        if (earlier?.status === "passed") superseded.add(earlier);
        attempts.set(test.name, test);
      }
      tests.push(test);
      open.push({ name, attributes, test });
      return;
    }
    if (parent?.test && FAILED.test(name)) parent.test.status = "failed";
    else if (parent?.test && name === "skipped") {
      parent.isTodo ||= attributes.type === "todo";
      if (parent.test.status === "passed") parent.test.status = "skipped";
    } else if (parent?.name === "testsuite" && FAILED.test(name))
      tests.push({ name: parent.attributes.name ?? "a suite", status: "failed" });
    open.push({ name, attributes });
  });
  parser.on("closetag", () => {
    const { test, attributes, isTodo } = open.pop() ?? {};
    const ranNothing = test?.status === "passed" && attributes?.classname === NODE_CLASS && BARE_FILE.test(test.name);
    // Node marks a `todo` test that throws as both skipped and failed, and does not count it as failed.
    if (test && (isTodo || ranNothing)) test.status = "skipped";
  });
  // Test tools copy colour codes and other output into reports, though XML forbids them.
  const text = decodeXml(bytes).replace(
    /[^\P{Cc}\t\n]|[\ufffe\uffff]|&#(?:x0*1?[0-9a-f]|0*(?:[12]?\d|3[01]));/giu,
    " ",
  );
  parser.write(text.trimStart()).close();
  return isReport ? tests.filter((test) => !superseded.has(test)) : null;
}

/** Some runners give a test's outcome in an attribute. */
function readStatus({ status = "", result = "" }: Record<string, string>): TestResult["status"] {
  if (FAILED.test(status) || FAILED.test(result)) return "failed";
  return NOT_RUN.test(status) || NOT_RUN.test(result) ? "skipped" : "passed";
}

function buildName({ name = "", classname = "" }: Record<string, string>, suites: readonly string[]): string {
  const [own, group] = [name.trim(), classname.trim()];
  // Node escapes quotes twice.
  if (group === NODE_CLASS) return [...suites, own].join(NAME_SEPARATOR).replaceAll("&quot;", '"');
  // jest-junit gives the whole name as the class too.
  return (group === own ? [own] : [group, own]).filter(Boolean).join(NAME_SEPARATOR);
}

/**
 * Whether `wanted` names this test: its last parts, joined as any tool joins them (`tests/test_a.py::test_b`,
 * `a.BTest#c`). A name without its parameters stands for all of them.
 */
export function matchesTestName({ name }: TestResult, wanted: string): boolean {
  const plain = (text: string): string =>
    text
      .replace(/\.py::/g, "::")
      .replace(/\s+>\s+|::|[./#]|\s+/g, " ")
      .trim();
  const tail = ` ${plain(wanted)}`;
  return [name, name.replace(/(\([^()]*\))?(\[.*\])?$/s, "")].some((one) => ` ${plain(one)}`.endsWith(tail));
}
