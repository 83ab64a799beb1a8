// Parses JUnit XML, with the quirks of the test runners that write it.

import type { Assessment } from "../../model/record.ts";
import { decodeXml } from "../../util/encoding.ts";

export type TestResult = NonNullable<Assessment["tests"]>[number];

/** One `<failure>` or `<error>`, as the report has it. */
interface ReportedFault {
  message: string;
  body: string;
  isRerun: boolean;
}

export interface ReportedTest extends TestResult {
  faults?: ReportedFault[];
  /** The test's own `<system-out>` and `<system-err>`. */
  printed?: string;
}

/** This stands for the first character of a colour code, which XML forbids. Unicode reserves it for such uses. */
export const ESCAPE = "\ufdd0";

/** This stands between a test's class or suites and its own name. */
export const NAME_SEPARATOR = " > ";

/** The class that `node --test` gives every test. */
const NODE_CLASS = "test";
/**
 * Matches a test that is named after a file. If a file ran no test, or exited before it could, Node reports one passing
 * test with the file's name.
 */
export const NAMED_AFTER_FILE = /^(\/.*|\S*)\.[cm]?[jt]sx?$/;
/**
 * Matches the tags of a failure. Surefire's `flakyFailure` and `flakyError` are not among them, since they mark a test
 * that passed when it was tried again.
 */
const FAILED = /^(fail(ed|ure)?|error|rerun(Failure|Error))$/;
/**
 * Matches a Python test module, with the class if there is one. This identifies a pytest report even if its suite was
 * renamed.
 */
const PYTEST_CLASS = /^(\w+\.)*(test_\w+|\w+_test)(\.[A-Z]\w*)*$/;
/** Matches the control characters, written out or as references, other than a plain tab or newline. */
const FORBIDDEN = /[^\P{Cc}\t\n]|[\ufffe\uffff]|&#(?:x0*1?[0-9a-f]|0*(?:[12]?\d|3[01]));/giu;
const NOT_RUN = /^(skipped|disabled|ignored|notrun|todo|pending)$/i;

interface OpenTag {
  name: string;
  attributes: Record<string, string>;
  test?: ReportedTest;
  isTodo?: boolean;
  /** The failure that this tag is, or is inside. */
  fault?: ReportedFault | undefined;
}

/** Returns the tests of a JUnit XML report, or null if this is other XML. Throws if it is not well formed. */
export async function parseJunit(bytes: Uint8Array): Promise<ReportedTest[] | null> {
  const { SaxesParser } = await import("saxes");
  const parser = new SaxesParser();
  const tests: ReportedTest[] = [];
  const open: OpenTag[] = [];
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
    const fault = FAILED.test(name) ? readFault(name, attributes) : undefined;
    if (parent?.test && fault) {
      parent.test.status = "failed";
      parent.test.faults ??= [];
      parent.test.faults.push(fault);
    } else if (parent?.test && name === "skipped") {
      parent.isTodo ||= attributes.type === "todo";
      if (parent.test.status === "passed") parent.test.status = "skipped";
    } else if (parent?.name === "testsuite" && fault)
      tests.push({ name: flatten(parent.attributes.name ?? "a suite"), status: "failed", faults: [fault] });
    open.push({ name, attributes, fault: fault ?? parent?.fault });
  });
  const addText = (text: string): void => {
    const [tag, test] = [open.at(-1), open.at(-2)?.test];
    if (tag?.fault) tag.fault.body += text;
    else if (test && tag?.name.startsWith("system-")) test.printed = (test.printed ?? "") + text;
  };
  parser.on("text", addText);
  parser.on("cdata", addText);
  parser.on("closetag", () => {
    const { test, attributes, isTodo } = open.pop() ?? {};
    const ranNothing =
      test?.status === "passed" && attributes?.classname === NODE_CLASS && NAMED_AFTER_FILE.test(test.name);
    // Node marks a `todo` test that throws as both skipped and failed, and does not count it as failed.
    if (test && (isTodo || ranNothing)) test.status = "skipped";
  });
  // Test tools copy colour codes and other output into reports, though XML forbids them.
  const text = decodeXml(bytes).replace(FORBIDDEN, (found: string, at: number, whole: string) => {
    const code = found.length === 1 ? found.charCodeAt(0) : Number(`0${found.slice(2, -1)}`);
    return code === 9 || code === 10 ? found : code === 27 && whole[at + found.length] === "[" ? ESCAPE : " ";
  });
  parser.write(text.trimStart()).close();
  return isReport ? tests.filter((test) => !superseded.has(test)) : null;
}

function readFault(tag: string, { message = "", type = "" }: Record<string, string>): ReportedFault {
  // Node escapes quotes twice. The types of its failures are words such as `testCodeFailure`.
  const isFromNode = /^(test|hook|subtests|cancelled)[A-Z]/.test(type);
  return {
    message: isFromNode ? message.replaceAll("&quot;", '"') : message,
    body: "",
    isRerun: tag.startsWith("rerun"),
  };
}

/** Replaces the control characters in a name with spaces. */
const flatten = (name: string): string => name.replace(/[\t\n]/g, " ").replaceAll(ESCAPE, " ");

/** Some runners give a test's outcome in an attribute. */
function readStatus({ status = "", result = "" }: Record<string, string>): TestResult["status"] {
  if (FAILED.test(status) || FAILED.test(result)) return "failed";
  return NOT_RUN.test(status) || NOT_RUN.test(result) ? "skipped" : "passed";
}

function buildName({ name = "", classname = "" }: Record<string, string>, suites: readonly string[]): string {
  const [own, group] = [flatten(name).trim(), flatten(classname).trim()];
  // Node escapes quotes twice.
  if (group === NODE_CLASS) return [...suites.map(flatten), own].join(NAME_SEPARATOR).replaceAll("&quot;", '"');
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
