// The tests that ought to be in a command's report, and did not run.
import { posix } from "node:path";
import { distinct, groupByValue } from "../../model/lists.ts";
import { filesOf, type Tree, textAt, textOf } from "../../snapshot/tree.ts";
import { BARE_FILE, JOINT, type Test } from "./junit.ts";

const ranIn = (tests: readonly Test[]): Test[] => tests.filter(({ status }) => status !== "skipped");
const byName = (tests: readonly Test[]): Map<string, Test[]> => groupByValue(tests, ({ name }) => name);

/** The tests that passed in the untouched workspace and have not run now. Tests may share a name, so they are counted. */
export function findLostPasses(before: readonly Test[], after: readonly Test[]): string[] {
  const now = byName(ranIn(after));
  return [...byName(before)].flatMap(([name, group]) => {
    const passes = group.filter(({ status }) => status === "passed").length;
    // Beside a failure, the other entries of a name may be its earlier attempts.
    const isRetried = group.some(({ status }) => status === "failed");
    return (now.get(name)?.length ?? 0) < (isRetried ? Math.min(passes, 1) : passes) ? name : [];
  });
}

/** What runners call a failure that belongs to no one test, such as one in a class's set-up. */
const NOT_A_TEST =
  /^(initializationError|classMethod|executionError|(setUp|tearDown)(Class|Module).*|TestMain|Failure|\[.*failed\])$|"(before|after) (all|each)" hook|suite failed to run|^unhandled /i;

/** The tests that failed in the untouched workspace and have not run now. `workspace` is where the command ran. */
export function findLostFailures(before: readonly Test[], after: readonly Test[], workspace: Tree): string[] {
  const dotted = (name: string): string => name.replaceAll(JOINT, ".");
  const ran = ranIn(after).map(({ name }) => dotted(name));
  const [ranNames, earlier] = [new Set(ran), new Set(before.map(({ name }) => dotted(name)))];
  const hasNew = ran.some((name) => !earlier.has(name));
  const isPartOf = (name: string, whole: string): boolean =>
    name.startsWith(whole) && /^([.[(/]| [[(])/.test(name.slice(whole.length));
  // A file or class that did not load is one failure, and once it loads its tests take that one's place.
  const isReplaced = (name: string): boolean => {
    const parts = name.split(JOINT);
    if (ran.some((other) => isPartOf(other, dotted(name)))) return true;
    // A subtest, such as `test_a (n=1)`, may be listed only while it fails.
    if (ranNames.has(dotted(name).replace(/ [[(].*$/s, ""))) return true;
    if (parts.some((part) => NOT_A_TEST.test(part) || /^vitest unhandled/.test(part))) return true;
    if (parts.length > 1 || !BARE_FILE.test(name)) return false;
    // Node does not say which file a test is from, but it does list a file that ran none.
    const ranNone = after.some((test) => test.name === name);
    return ranNone ? !/\b(test|it)(\.\w+)?\(\s*["'`]/.test(textAt(workspace, name) ?? "") : hasNew;
  };
  const failures = distinct(before.filter(({ status }) => status === "failed").map(({ name }) => name));
  return failures.filter((name) => !ranNames.has(dotted(name)) && !isReplaced(name));
}

/** Files whose tests are reported under the file's own name. */
const TEST_FILE = /(^|\/)(test_[^/]*\.py|[^/]*_test\.py|[^/]*(Tests?|IT)\.(java|kt)|Test[^/]*\.(java|kt))$/;

/**
 * The hidden test files, if not one of them shows in the report. This needs no report from the untouched workspace,
 * where they often do not compile. Cases may share a folder of them and each run a part, so one is enough.
 */
export function findUnrunFiles(hidden: Tree, after: readonly Test[]): string[] {
  const files = filesOf(hidden)
    .filter(({ path }) => TEST_FILE.test(path))
    .map((file) => ({ path: file.path, text: textOf(file) ?? "" }))
    .filter(({ text }) => /\bdef test|@\w*Test\b/.test(text));
  const hasRun = ({ path, text }: (typeof files)[number]): boolean =>
    ranIn(after).some(({ name }) => {
      const [own = "", ...groups] = name.split(JOINT).reverse();
      if (name.split(/\W+/).includes(posix.parse(path).name)) return true;
      // A report may have display names, or no classes.
      return text.includes(`"${own}"`) || (groups.length === 0 && text.includes(own.replace(/[[(].*/s, "")));
    });
  return files.some(hasRun) ? [] : files.map(({ path }) => path);
}
