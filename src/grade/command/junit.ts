import { decodeText } from "../../model/encoding.ts";
import type { Assessment } from "../../model/record.ts";

export type Test = NonNullable<Assessment["tests"]>[number];

/** Between a test's class or suites and its own name. */
const JOINT = " > ";

/** The class that `node --test` gives every test. */
const NODE_CLASS = "test";
/** Node reports a file that ran no test, or that exited before it could, as a test which passed. */
const BARE_FILE = /^(\/.*|\S*)\.[cm]?[jt]sx?$/;
const FAILED = new Set(["failure", "error"]);
const NOT_RUN = /^(skipped|disabled|ignored|notrun|todo|pending)$/i;

/** The tests of a JUnit XML report, or null if this is other XML. Throws if it is not well formed. */
export async function parseJunit(bytes: Uint8Array): Promise<Test[] | null> {
  const { SaxesParser } = await import("saxes");
  const parser = new SaxesParser();
  const tests: Test[] = [];
  const open: { name: string; attributes: Record<string, string>; test?: Test }[] = [];
  let isReport = false;

  parser.on("opentag", ({ name, attributes }) => {
    isReport ||= name === "testsuites" || name === "testsuite";
    const parent = open.at(-1);
    if (name === "testcase") {
      const suites = open.filter((tag) => tag.name === "testsuite").map((tag) => tag.attributes.name ?? "");
      const notRun = NOT_RUN.test(attributes.status ?? "") || NOT_RUN.test(attributes.result ?? "");
      const test: Test = { name: nameOf(attributes, suites), status: notRun ? "skipped" : "passed" };
      tests.push(test);
      open.push({ name, attributes, test });
      return;
    }
    // Surefire's flakyFailure is a test that passed when it was tried again.
    if (parent?.test && name === "skipped") parent.test.status = "skipped";
    // Node gives a `todo` test that throws both marks, and does not count it as failed.
    else if (parent?.test && FAILED.has(name) && parent.test.status !== "skipped") parent.test.status = "failed";
    else if (parent?.name === "testsuite" && FAILED.has(name))
      tests.push({ name: parent.attributes.name ?? "a suite", status: "failed" });
    open.push({ name, attributes });
  });
  parser.on("closetag", () => {
    const { test, attributes } = open.pop() ?? {};
    if (test?.status === "passed" && attributes?.classname === NODE_CLASS && BARE_FILE.test(test.name)) tests.pop();
  });
  // Test tools copy colour codes and other output into reports, though XML forbids them.
  const text = decodeText(bytes).replace(
    /[^\P{Cc}\t\n]|[\ufffe\uffff]|&#(?:x0*1?[0-9a-f]|0*(?:[12]?\d|3[01]));/giu,
    " ",
  );
  parser.write(text.trimStart()).close();
  return isReport ? tests : null;
}

function nameOf({ name = "", classname = "" }: Record<string, string>, suites: readonly string[]): string {
  const [own, group] = [name.trim(), classname.trim()];
  // Node escapes quotes twice.
  if (group === NODE_CLASS) return [...suites, own].join(JOINT).replaceAll("&quot;", '"');
  // jest-junit gives the whole name as the class too.
  return (group === own ? [own] : [group, own]).filter(Boolean).join(JOINT);
}

/**
 * Whether `wanted` names this test: its last parts, joined as any tool joins them (`tests/test_a.py::test_b`,
 * `a.BTest#c`). A name without its parameters stands for all of them.
 */
export function isNamed({ name }: Test, wanted: string): boolean {
  const plain = (text: string): string =>
    text
      .replace(/\.py::/g, "::")
      .replace(/\s+>\s+|::|[./#]|\s+/g, " ")
      .trim();
  const tail = ` ${plain(wanted)}`;
  return [name, name.replace(/(\([^()]*\))?(\[.*\])?$/s, "")].some((one) => ` ${plain(one)}`.endsWith(tail));
}
