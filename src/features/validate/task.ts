// Tests whether one case's checks can tell a solved task from an untouched one.
import { buildWorkspaceTree } from "../../attempt/layout.ts";
import { formatFailure } from "../../checks/command/failures.ts";
import { type AssessLeaf, assessWorkspace, evaluate } from "../../checks/evaluate.ts";
import type { WorkspaceGradingContext } from "../../checks/grading.ts";
import { allOf, unknown } from "../../checks/kind.ts";
import { getKind, isLeaf } from "../../checks/table.ts";
import { getHost } from "../../hosts/registry.ts";
import { type Check, type Condition, type LeafCondition, listLeaves } from "../../model/check.ts";
import type { Job } from "../../model/job.ts";
import type { CheckResult, Grade } from "../../model/record.ts";
import { type Change, compareTrees } from "../../snapshot/change.ts";
import { GitError } from "../../snapshot/git.ts";
import { applyPatchFile } from "../../snapshot/patch.ts";
import { buildTree, type Tree } from "../../snapshot/tree.ts";
import type { Cell } from "../../trial/cells.ts";
import { isRunnable, type Solution } from "../../trial/solutions.ts";
import { distinct } from "../../util/lists.ts";
import { clipMiddle, joinSome } from "../../util/text.ts";
import { runSolution } from "./solution.ts";

/** The results of the checks on one workspace. */
export interface Tried {
  pass: boolean | null;
  checks: CheckResult[];
}

export interface TaskValidation {
  case: string;
  /** If arms start from different files, the first arm in which the task is unsound. */
  arm: string | null;
  status:
    | "valid"
    | "nothing-to-validate"
    | "passes-untouched"
    | "solution-fails"
    | "patch-fails"
    | "undecided"
    | "grader-broke";
  reason: string;
  /** What the author should do. Null if nothing is wrong. */
  next: string | null;
  /** Each of these is null if that workspace was not tried. */
  untouched: Tried | null;
  solution: Tried | null;
}

const NEXT: Partial<Record<TaskValidation["status"], string>> = {
  "passes-untouched":
    'An agent that does nothing would pass them. Add a check that fails until the task is done, or "changes_only: []" if nothing is to change.',
  "solution-fails": "Mend the solution, or the check if it asks for more than the prompt does.",
  "patch-fails":
    'Make it again with "git diff --binary", in the workspace as runs get it: at its "ref", with its "files".',
  undecided: "Change the check as it says. As it is, no run could pass or fail it.",
  "grader-broke": "Mend the check. As it is, runs would be errors.",
};
const SCRIPT_FAILED = "Mend the solution. It runs in the workspace, with a run's sandbox and network, and must exit 0.";
const NO_TEST_RAN =
  'No test ran. See above whether the solution compiles, and whether "setup" has fetched all that the test runner needs.';

function isDecidedByWorkspace(leaf: Condition): boolean {
  return isLeaf(leaf) && Boolean(getKind(leaf).evaluateWorkspace ?? getKind(leaf).gradeWorkspace);
}

/** Selects the checks that a workspace alone decides. Of an `all` that asks about the agent too, it keeps the rest. */
export function listWorkspaceChecks(checks: readonly Check[]): Check[] {
  const listParts = (condition: Condition): Condition[] => {
    if (listLeaves([condition]).every(isDecidedByWorkspace)) return [condition];
    return condition.kind === "all" ? condition.of.flatMap(listParts) : [];
  };
  return checks.flatMap((check): Check[] => {
    const of = listParts(check);
    return of.length > 0 ? [{ name: check.name, dimension: check.dimension, kind: "all", of }] : [];
  });
}

export async function validateTask(
  cell: Cell,
  given: Solution | undefined,
  grading: WorkspaceGradingContext,
): Promise<TaskValidation> {
  const { job } = cell;
  const { machine } = grading;
  const checks = listWorkspaceChecks(job.checks);
  const tried: Pick<TaskValidation, "untouched" | "solution"> = { untouched: null, solution: null };
  const verdict = (status: TaskValidation["status"], reason: string): TaskValidation => ({
    case: cell.case,
    arm: null,
    status,
    reason,
    next: NEXT[status] ?? null,
    ...tried,
  });
  if (checks.length === 0 && !given)
    return verdict("nothing-to-validate", "no check is decided by the workspace alone");

  const start = buildWorkspaceTree(job, getHost(job.host.host), machine.inputs);
  const nothing = compareTrees(start, start);
  const untouched = await tryChecks(checks, job, nothing, grading);
  tried.untouched = untouched.tried;
  if (untouched.fault) return verdict("grader-broke", `on the untouched workspace, ${untouched.fault}`);
  if (given) {
    let change: Change | string;
    try {
      change = await applySolution(given, start, job, grading);
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      return verdict("patch-fails", `the patch does not apply: ${error.message}`);
    }
    if (typeof change === "string") {
      tried.solution = { pass: false, checks: [] };
      return { ...verdict("solution-fails", `the solution did not finish: ${change}`), next: SCRIPT_FAILED };
    }
    const solved = await tryChecks(checks, job, change, grading);
    tried.solution = solved.tried;
    if (solved.fault) return verdict("grader-broke", `with the solution, ${solved.fault}`);
    if (solved.tried.pass === false) {
      const failure = verdict("solution-fails", `the solution fails ${describeChecks(solved.tried, false)}`);
      return solved.lacksReport ? { ...failure, next: NO_TEST_RAN } : failure;
    }
    if (solved.tried.pass === null)
      return verdict("undecided", `with the solution, there is no answer from ${describeChecks(solved.tried, null)}`);
  }
  // With no solution, nothing shows that a check which cannot answer now will be able to later.
  if (untouched.tried.pass === null || (!given && untouched.tried.checks.some(({ pass }) => pass === null)))
    return verdict(
      "undecided",
      `on the untouched workspace, there is no answer from ${describeChecks(untouched.tried, null)}`,
    );
  if (!untouched.tried.pass) {
    const failing = joinSome(untouched.tried.checks.filter(({ pass }) => pass === false).map(({ name }) => name));
    return verdict("valid", `untouched, it fails ${failing}; ${given ? "the solution passes" : "it has no solution"}`);
  }
  return asksForNoChange(checks, nothing)
    ? verdict("nothing-to-validate", "no check asks for a change to the workspace")
    : verdict("passes-untouched", `the untouched workspace passes ${describeChecks(untouched.tried, true)}`);
}

/** Returns what the solution changes, or why its script did not finish. */
async function applySolution(
  given: Solution,
  start: Tree,
  job: Job,
  grading: WorkspaceGradingContext,
): Promise<Change | string> {
  if (isRunnable(given)) return runSolution(given, job, grading);
  const final =
    "patch" in given
      ? applyPatchFile(start, given.patch, grading.machine.scratch.newFolder())
      : buildTree([...start.entries, ...given.overlay.entries]);
  return compareTrees(start, final);
}

async function tryChecks(
  checks: readonly Check[],
  job: Job,
  change: Change,
  grading: WorkspaceGradingContext,
): Promise<{ tried: Tried; fault: string | null; lacksReport: boolean }> {
  const grades = new Map<LeafCondition, Grade>();
  for (const leaf of listLeaves(checks).filter(isLeaf)) {
    const grade = await getKind(leaf).gradeWorkspace?.(leaf, { job, change }, grading);
    if (grade) grades.set(leaf, grade);
  }
  const assess: AssessLeaf = (leaf) =>
    isLeaf(leaf) ? assessWorkspace(leaf, { change: () => change, grades }) : unknown("");
  const results = checks.map((check) => {
    const { pass, detail } = evaluate(check, assess);
    const failures = listLeaves([check]).flatMap((leaf) => (isLeaf(leaf) && grades.get(leaf)?.failures) || []);
    return { name: check.name, dimension: check.dimension, pass, detail, ...(failures.length > 0 && { failures }) };
  });
  const tried = { pass: allOf(results).pass, checks: results };
  const broken = [...grades.values()].filter(({ unfinished }) => unfinished).map(({ detail }) => detail);
  const lacksReport = [...grades].some(([leaf, { tests }]) => "junit" in leaf && leaf.junit.length > 0 && !tests);
  return { tried, fault: distinct(broken).join("\n") || null, lacksReport };
}

/** Whether the case is read-only, or its checks would pass on any untouched workspace. */
function asksForNoChange(checks: readonly Check[], nothing: Change): boolean {
  const isReadOnly = (condition: Condition): boolean =>
    condition.kind === "all"
      ? condition.of.some(isReadOnly)
      : condition.kind === "changes_only" && condition.paths.length === 0;
  const assess: AssessLeaf = (leaf) =>
    isLeaf(leaf) && !getKind(leaf).readsUnchangedFiles
      ? assessWorkspace(leaf, { change: () => nothing, grades: new Map() })
      : unknown("");
  return checks.some(isReadOnly) || checks.every((check) => evaluate(check, assess).pass);
}

function describeChecks({ checks }: Tried, pass: boolean | null): string {
  const chosen = checks.filter((check) => check.pass === pass);
  return pass ? joinSome(chosen.map(({ name }) => name)) : chosen.map(describeResult).join("\n");
}

function describeResult({ name, detail, failures = [] }: CheckResult): string {
  const first = failures.slice(0, 3).map((one) => `Failed test: ${one.name}\n${clipMiddle(formatFailure(one), 1000)}`);
  return [`${name}: ${detail}`, ...first.map((text) => text.trimEnd())].join("\n");
}
