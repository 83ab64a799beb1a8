// Finds the tests that ought to be in a command's report and did not run, so that an agent cannot pass by removing
// tests.
import { posix } from "node:path";
import { decodeEntry, listTreeFiles, readTreeText, type Tree } from "../../snapshot/tree.ts";
import { distinct, groupByValue } from "../../util/lists.ts";
import { NAME_SEPARATOR, NAMED_AFTER_FILE, type TestResult } from "./junit.ts";

const dropSkipped = (tests: readonly TestResult[]): TestResult[] => tests.filter(({ status }) => status !== "skipped");
const groupByName = (tests: readonly TestResult[]): Map<string, TestResult[]> =>
  groupByValue(tests, ({ name }) => name);

/**
 * Finds the tests that passed in the untouched workspace and have not run now. Tests may share a name, so they are
 * counted.
 */
export function findLostPasses(before: readonly TestResult[], after: readonly TestResult[]): string[] {
  const now = groupByName(dropSkipped(after));
  return [...groupByName(before)].flatMap(([name, group]) => {
    const passes = group.filter(({ status }) => status === "passed").length;
    // If one test of a name failed, the others of that name may be retries of it, so only one is required.
    const isRetried = group.some(({ status }) => status === "failed");
    return (now.get(name)?.length ?? 0) < (isRetried ? Math.min(passes, 1) : passes) ? name : [];
  });
}

/** What runners call a failure that belongs to no one test, such as one in a class's set-up. */
const NOT_A_TEST =
  /^(initializationError|classMethod|executionError|(setUp|tearDown)(Class|Module).*|TestMain|Failure|\[.*failed\])$|"(before|after) (all|each)" hook|suite failed to run|^unhandled /i;

/**
 * Finds the tests that failed in the untouched workspace and have not run now. `workspace` is where the command ran.
 */
export function findLostFailures(
  before: readonly TestResult[],
  after: readonly TestResult[],
  workspace: Tree,
): string[] {
  const dotted = (name: string): string => name.replaceAll(NAME_SEPARATOR, ".");
  const ran = dropSkipped(after).map(({ name }) => dotted(name));
  const [ranNames, earlier] = [new Set(ran), new Set(before.map(({ name }) => dotted(name)))];
  const hasNew = ran.some((name) => !earlier.has(name));
  const isPartOf = (name: string, whole: string): boolean =>
    name.startsWith(whole) && /^([.[(/]| [[(])/.test(name.slice(whole.length));
  // A file or class that did not load is reported as one failure. Once it loads, its tests replace that entry.
  const isReplaced = (name: string): boolean => {
    const parts = name.split(NAME_SEPARATOR);
    if (ran.some((other) => isPartOf(other, dotted(name)))) return true;
    // A subtest, such as `test_a (n=1)`, may be listed only while it fails.
    if (ranNames.has(dotted(name).replace(/ [[(].*$/s, ""))) return true;
    if (parts.some((part) => NOT_A_TEST.test(part) || /^vitest unhandled/.test(part))) return true;
    if (parts.length > 1 || !NAMED_AFTER_FILE.test(name)) return false;
    // Node does not say which file a test is from, but it does list a file that ran none.
    const ranNone = after.some((test) => test.name === name);
    return ranNone ? !/\b(test|it)(\.\w+)?\(\s*["'`]/.test(readTreeText(workspace, name) ?? "") : hasNew;
  };
  const failures = distinct(before.filter(({ status }) => status === "failed").map(({ name }) => name));
  return failures.filter((name) => !ranNames.has(dotted(name)) && !isReplaced(name));
}

/** Files whose tests are reported under the file's own name. */
const TEST_FILE = /(^|\/)(test_[^/]*\.py|[^/]*_test\.py|[^/]*(Tests?|IT)\.(java|kt)|Test[^/]*\.(java|kt))$/;

/**
 * Returns the hidden test files if none of them shows in the report. This needs no report from the untouched workspace,
 * where they often do not compile. Cases may share a folder of hidden tests and each run a part, so one file that ran
 * is enough.
 */
export function findUnrunFiles(hidden: Tree, after: readonly TestResult[]): string[] {
  const files = listTreeFiles(hidden)
    .filter(({ path }) => TEST_FILE.test(path))
    .map((file) => ({ path: file.path, text: decodeEntry(file) ?? "" }))
    .filter(({ text }) => /\bdef test|@\w*Test\b/.test(text));
  const hasRun = ({ path, text }: (typeof files)[number]): boolean =>
    dropSkipped(after).some(({ name }) => {
      const [own = "", ...groups] = name.split(NAME_SEPARATOR).reverse();
      if (name.split(/\W+/).includes(posix.parse(path).name)) return true;
      // A report may use display names, or give no classes, so the test is also looked for in the file's text.
      return text.includes(`"${own}"`) || (groups.length === 0 && text.includes(own.replace(/[[(].*/s, "")));
    });
  return files.some(hasRun) ? [] : files.map(({ path }) => path);
}
