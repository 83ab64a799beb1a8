import { stripVTControlCharacters } from "node:util";
import type { ConditionOf } from "../../model/check.ts";
import { distinct } from "../../model/lists.ts";
import type { Grade } from "../../model/record.ts";
import { clip, plural, printable, some } from "../../model/text.ts";
import type { Tree } from "../../snapshot/tree.ts";
import type { Execution } from "./execute.ts";
import { isNamed, type Test } from "./junit.ts";
import { findLostFailures, findLostPasses, findUnrunFiles } from "./missing-tests.ts";

const TAIL_LINES = 12;
const TELLING_LINES = 4;
const TELLING = /\b(not ok|FAIL(ED)?|panicked|[Ee]xpected)\b|Error\b|\berror(:|\[| TS)|^\[ERROR\]/;
/** What Maven adds to every failure. */
const MAVEN_NOISE =
  /^\[(ERROR|INFO)\][-\s]*($|> \[Help|\[Help|To see the full|Re-run Maven|For more information|After correcting|mvn <args>|Please refer to)/;
/** Stack frames and package managers' farewells. */
const NOISE = /^\s*(at .*[):\d]$|npm (error|ERR!|notice)( A complete log|$)|[-=_⎯─\s]*$)/;

/** What shows which tests ought to have run. */
export interface Expected {
  /** What the untouched workspace reported. */
  before: readonly Test[];
  hidden: Tree;
  /** Where the command ran. */
  workspace: Tree;
}

export function verdictOf(condition: ConditionOf<"command">, own: Execution, expected: Expected): Grade {
  const { tests } = own;
  const ran = tests?.filter(({ status }) => status !== "skipped").length ?? 0;
  const faults = [
    ...howItEnded(condition, own),
    ...(tests && own.ending === "exit" ? testFaults(condition, tests, ran, expected) : []),
  ];
  const passed = `Exit 0${tests ? `, and ${plural(ran, "test")} passed` : ""}.`;
  return {
    pass: faults.length === 0,
    detail: faults.length > 0 ? explained(faults, own) : passed,
    ...(tests && { tests }),
  };
}

/** What was wrong with the command itself, as clauses. */
export function howItEnded({ timeout }: ConditionOf<"command">, { ending, code, fault }: Execution): string[] {
  if (ending === "timeout") return [`it did not end within ${timeout} s`];
  return [...(code === 0 ? [] : [code === null ? "it was killed" : `exit ${code}`]), ...(fault ? [fault] : [])];
}

function testFaults(
  condition: ConditionOf<"command">,
  tests: readonly Test[],
  ran: number,
  { before, hidden, workspace }: Expected,
): string[] {
  const list = (what: string, names: readonly string[]): string[] =>
    names.length > 0 ? [`${what}: ${some(distinct(names).map((name) => clip(name, 120)))}`] : [];
  const failed = tests.filter(({ status }) => status === "failed").map(({ name }) => name);
  const absent = condition.tests.filter((wanted) => {
    const named = tests.filter((test) => isNamed(test, wanted));
    return named.length === 0 || named.some(({ status }) => status === "skipped");
  });
  const least = condition.min_tests ?? 1;
  return [
    ...list(`${plural(failed.length, "test")} failed`, failed),
    ...list("skipped or did not run", absent),
    ...list("passed before the change, and now skipped or gone", findLostPasses(before, tests)),
    ...list("failed before the change, and now skipped or gone", findLostFailures(before, tests, workspace)),
    ...list("no hidden test ran", findUnrunFiles(hidden, tests)),
    ...(ran < least ? [`${plural(ran, "test")} ran, and at least ${least} must`] : []),
  ];
}

/** One sentence, the next step if there is one, and the lines of output that say most. */
export function explained(clauses: readonly string[], { output }: Execution, next = ""): string {
  const sentence = clauses.join("; ").replace(/^./, (first) => first.toUpperCase());
  const lines = stripVTControlCharacters(output)
    .split(/[\r\n]+/)
    .map((line) => line.slice(0, 400))
    .filter((line) => !NOISE.test(line) && !MAVEN_NOISE.test(line));
  // A runner's last lines are often its totals, and the cause is further up.
  const causes = lines
    .slice(0, -TAIL_LINES)
    .filter((line) => TELLING.test(line))
    .slice(0, TELLING_LINES);
  const shown = [...causes, ...(lines.length > TAIL_LINES ? ["…"] : []), ...lines.slice(-TAIL_LINES)];
  return printable([`${sentence}. ${next}`.trim(), ...shown.map((line) => clip(line, 200))].join("\n"));
}
