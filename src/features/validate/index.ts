// `skilltrial plan --validate`: prepares each case's workspaces, and tests its checks there without running an agent.

import { checkWorkspacePaths } from "../../attempt/workspace-path.ts";
import { chooseJobs } from "../../batch/concurrency.ts";
import { withPlanMachine } from "../../batch/plan-machine.ts";
import type { RunOptions } from "../../batch/run.ts";
import { listSetups, prepareSetups } from "../../batch/setup.ts";
import { needsSandbox } from "../../checks/table.ts";
import type { Grade } from "../../model/record.ts";
import type { Plan } from "../../trial/plan.ts";
import { isRunnable } from "../../trial/solutions.ts";
import { groupBy, inParallel } from "../../util/lists.ts";
import { listWorkspaceChecks, type TaskValidation, validateTask } from "./task.ts";

export type ValidateOptions = Pick<RunOptions, "jobs" | "sandbox" | "signal" | "onProgress">;

export interface Validation {
  /** True if every task is sound and no grader broke. */
  valid: boolean;
  /** The sandbox's name. Null if nothing was confined: with `sandbox: false`, or with no command to run. */
  sandbox: string | null;
  /** In the trial's order. */
  cases: TaskValidation[];
}

/** The statuses, from worst to best. */
const ORDER = [
  "grader-broke",
  "patch-fails",
  "solution-fails",
  "undecided",
  "passes-untouched",
  "valid",
  "nothing-to-validate",
];

/**
 * Tries the chosen cases' checks on the untouched workspace and on the `solution`. It needs no host, login or judge.
 * Throws a BlockedError if a `setup` fails, and the signal's reason once that is aborted.
 */
export async function validateTrial(plan: Plan, options: ValidateOptions = {}): Promise<Validation> {
  const { jobs = chooseJobs({ hosts: [] }), signal = new AbortController().signal, onProgress } = options;
  // An arm's `files` may change what the checks find, so each workspace that a case's runs start from is tried.
  const cells = [...groupBy(plan.cells, (cell) => [cell.case, cell.job.workspace, cell.job.mocks]).values()].map(
    ([first]) => first,
  );
  const checked = cells.filter(
    (cell) => listWorkspaceChecks(cell.job.checks).length > 0 || plan.solutions.has(cell.case),
  );
  const setups = listSetups(plan, checked);
  const confined = checked.filter(
    (cell) => needsSandbox(listWorkspaceChecks(cell.job.checks)) || isRunnable(plan.solutions.get(cell.case)),
  );
  const sandbox = confined.length + setups.length > 0 && options.sandbox;
  return withPlanMachine(plan, { sandbox }, async (machine, prepared) => {
    const note = (message: string): void => onProgress?.({ type: "note", message });
    checkWorkspacePaths(
      confined.map(({ job }) => job),
      machine,
      note,
    );
    await prepareSetups(setups, prepared, jobs, { plan, machine, signal, note });
    const grades = new Map<string, Grade>();
    const store = { get: (key: string) => grades.get(key) ?? null, put: grades.set.bind(grades) };
    const byCase = groupBy(cells, (cell) => cell.case);
    const found = new Map<string, TaskValidation>();
    await inParallel([...byCase.values()], jobs, async (own) => {
      for (const cell of own) {
        signal.throwIfAborted();
        const task = await validateTask(cell, plan.solutions.get(cell.case), { machine, store, signal });
        const worst = found.get(cell.case);
        if (!worst || ORDER.indexOf(task.status) < ORDER.indexOf(worst.status))
          found.set(cell.case, { ...task, arm: own.length > 1 && task.next ? cell.arm : null });
      }
    });
    signal.throwIfAborted();
    const cases = plan.trial.cases.flatMap(({ id }) => found.get(id) ?? []);
    return { valid: cases.every(({ next }) => next === null), sandbox: machine.sandbox?.name ?? null, cases };
  });
}
