// Turns an execution of a command into a grade, with a detail that says why it failed.

import { stripVTControlCharacters } from "node:util";
import type { ConditionOf } from "../../model/check.ts";
import type { Grade } from "../../model/record.ts";
import type { Tree } from "../../snapshot/tree.ts";
import { distinct } from "../../util/lists.ts";
import { capitalize, clip, escapeControls, joinSome, plural } from "../../util/text.ts";
import type { Execution } from "./execute.ts";
import { tidyOutput } from "./failures.ts";
import { matchesTestName, type TestResult } from "./junit.ts";
import { findLostFailures, findLostPasses, findUnrunFiles } from "./missing-tests.ts";

const TAIL_LINES = 12;
const LINE_WIDTH = 200;
const CAUSE_LINES = 4;
const STATES_A_CAUSE = /\b(not ok|FAIL(ED)?|panicked|[Ee]xpected)\b|Error\b|\berror(:|\[| TS)|^\[ERROR\]/;
/** Matches the lines that Maven adds to every failure. */
const MAVEN_NOISE =
  /^\[(ERROR|INFO)\][-\s]*($|> \[Help|\[Help|To see the full|Re-run Maven|For more information|After correcting|mvn <args>|Please refer to)/;
/** Matches stack frames, separator lines and the closing lines of a package manager. */
const NOISE = /^\s*(at .*[):\d]$|npm (error|ERR!|notice)( A complete log|$)|[-=_⎯─\s]*$)/;

/** The evidence of which tests ought to have run. */
export interface ExpectedTests {
  /** The tests that the untouched workspace reported. */
  before: readonly TestResult[];
  hidden: Tree;
  /** The workspace in which the command ran. */
  workspace: Tree;
}

export function gradeExecution(
  condition: ConditionOf<"command">,
  execution: Execution,
  expected: ExpectedTests,
): Grade {
  const { tests, failures = [] } = execution;
  const ran = tests?.filter(({ status }) => status !== "skipped").length ?? 0;
  const faults = [
    ...describeEnding(condition, execution),
    ...(tests && execution.ending === "exit" ? listTestFaults(condition, tests, ran, expected) : []),
  ];
  const passed = `Exit 0${tests ? `, and ${plural(ran, "test")} passed` : ""}.`;
  const printed = faults.length > 0 ? tidyOutput(execution.output) : "";
  const lines = printed.split("\n").filter((line) => !NOISE.test(line.slice(0, 400)));
  const isCut = lines.length > TAIL_LINES || lines.some(({ length }) => length > LINE_WIDTH);
  return {
    pass: faults.length === 0,
    detail: faults.length > 0 ? formatDetail(faults, execution) : passed,
    ...(tests && { tests }),
    ...(failures.length > 0 && { failures }),
    ...(isCut && execution.ending === "exit" && { output: printed }),
  };
}

/** Lists what was wrong with the command itself, as clauses for `formatDetail`. */
export function describeEnding(
  { timeout }: ConditionOf<"command">,
  { ending, code, fault, excess }: Execution,
): string[] {
  if (excess) return [excess.replace(/\.$/, "")];
  if (ending === "timeout") return [`it did not end within ${timeout} s`];
  return [...(code === 0 ? [] : [code === null ? "it was killed" : `exit ${code}`]), ...(fault ? [fault] : [])];
}

function listTestFaults(
  condition: ConditionOf<"command">,
  tests: readonly TestResult[],
  ran: number,
  { before, hidden, workspace }: ExpectedTests,
): string[] {
  const list = (what: string, names: readonly string[]): string[] =>
    names.length > 0 ? [`${what}: ${joinSome(distinct(names).map((name) => clip(name, 120)))}`] : [];
  const failed = tests.filter(({ status }) => status === "failed").map(({ name }) => name);
  const absent = condition.tests.filter((wanted) => {
    const named = tests.filter((test) => matchesTestName(test, wanted));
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

/** Writes the clauses as one sentence, then the next step if there is one, then the most useful lines of output. */
export function formatDetail(clauses: readonly string[], { output }: { output: string }, next = ""): string {
  const sentence = capitalize(clauses.join("; "));
  const lines = stripVTControlCharacters(output)
    .split(/[\r\n]+/)
    .map((line) => line.slice(0, 400))
    .filter((line) => !NOISE.test(line) && !MAVEN_NOISE.test(line));
  // A runner's last lines are often its totals, and the cause is further up.
  const causes = lines
    .slice(0, -TAIL_LINES)
    .filter((line) => STATES_A_CAUSE.test(line))
    .slice(0, CAUSE_LINES);
  const shown = [...causes, ...(lines.length > TAIL_LINES ? ["…"] : []), ...lines.slice(-TAIL_LINES)];
  return escapeControls([`${sentence}. ${next}`.trim(), ...shown.map((line) => clip(line, LINE_WIDTH))].join("\n"));
}
