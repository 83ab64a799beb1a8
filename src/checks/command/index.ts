// The grader of the `command` check. It runs the command in a copy of the run's final workspace, and stores the grade.
import { describeBlocked } from "../../attempt/network-list.ts";
import type { ConditionOf } from "../../model/check.ts";
import type { Grade } from "../../model/record.ts";
import type { Change } from "../../snapshot/change.ts";
import { isInSnapshotHome } from "../../snapshot/installs.ts";
import { errorCode, errorMessage } from "../../util/errors.ts";
import { hashJson } from "../../util/json.ts";
import { formatMegabytes, LIMITS } from "../../util/limits.ts";
import { clip, escapeControls, joinSome } from "../../util/text.ts";
import type { FinishedRun, WorkspaceGradingContext } from "../grading.ts";
import { type CommandTask, couldNotRun, type Execution, execute, hashExecution, runControl } from "./execute.ts";
import { findGraderFault } from "./grader-fault.ts";
import { findChangedSettings } from "./runner-settings.ts";
import { describeEnding, formatDetail, gradeExecution } from "./verdict.ts";
import { buildWorkspace, type CommandWorkspace, getHiddenFiles } from "./workspace.ts";

const SKIPPED: Grade = { pass: null, detail: "The batch ended before the command did.", unfinished: "skipped" };
const LIMIT = `${formatMegabytes(LIMITS.changeBytes)} that a run's change may take`;

const gradeAsBroken = (detail: string): Grade => ({ pass: null, detail: escapeControls(detail), unfinished: "broke" });

const MAY_CHANGE_ADVICE = 'If the task is to change that, name it in the check\'s "may_change".';

/**
 * If the command passes and the agent changed the test runner's settings, the pass may be due to that change. The
 * command is then run again without the change, and if that fails, with the change alone.
 */
export async function gradeCommand(
  condition: ConditionOf<"command">,
  { job, change }: Pick<FinishedRun, "job" | "change">,
  grading: WorkspaceGradingContext,
): Promise<Grade> {
  const task = { condition, job, grading };
  const grade = await gradeChange(task, change);
  const settings = grade.pass
    ? findChangedSettings(condition, change, getHiddenFiles(condition, grading.machine))
    : null;
  if (!settings) return grade;
  const changed = `the agent's change to how tests are run (${escapeControls(joinSome(settings.paths))})`;
  const without = await gradeChange(task, settings.without);
  if (without.unfinished === "skipped") return without;
  if (without.pass) return { ...grade, detail: `${grade.detail} It also passes without ${changed}.` };
  const alone = await gradeChange(task, settings.alone);
  if (alone.unfinished === "skipped") return alone;
  const [pass, told] = alone.pass
    ? [false, `It passes only through ${changed}, which makes even the untouched code pass. ${MAY_CHANGE_ADVICE}`]
    : [
        null,
        `It passes only with ${changed}, which may or may not be fair. ${MAY_CHANGE_ADVICE} If not, name it in "restore".`,
      ];
  return {
    pass,
    detail: `${told}\nWithout it: ${without.detail}`,
    ...(without.tests && { tests: without.tests }),
    ...(without.failures && { failures: without.failures }),
    ...(without.output && { output: without.output }),
    ...(grade.blocked && { blocked: grade.blocked }),
  };
}

/** Grades one workspace, or returns the stored grade if it has been graded before. */
async function gradeChange(task: CommandTask, change: Change): Promise<Grade> {
  const { condition, job, grading } = task;
  const workspace = buildWorkspace(condition, change, job, grading.machine);
  const key = hashJson([
    hashExecution(task, workspace),
    condition,
    change.start.hash,
    workspace.lost,
    change.extra?.left_out,
  ]);
  const stored = grading.store.get(key);
  if (stored) return stored;
  if (grading.signal.aborted) return SKIPPED;
  try {
    const execution = await execute(task, workspace);
    const grade = addBlocked(await gradeWithControl(task, execution, workspace, change), execution, task);
    if (execution.unmatched?.length && grade.unfinished !== "skipped") grade.unmatched = execution.unmatched;
    if (!grade.unfinished) grading.store.put(key, grade);
    return grade;
  } catch (error) {
    if (grading.signal.aborted) return SKIPPED;
    // A failure to copy the workspace has a `code`, which for `cp` is its exit code. Any other error is a bug, and a
    // full disk must end the whole batch, so those are thrown.
    if (!(error instanceof Error && "code" in error) || /^(ENOSPC|EDQUOT)$/.test(errorCode(error) ?? "")) throw error;
    return gradeAsBroken(`The command's workspace could not be laid out: ${clip(errorMessage(error), 300)}`);
  }
}

async function gradeWithControl(
  task: CommandTask,
  execution: Execution,
  workspace: CommandWorkspace,
  { start, extra, withheld }: Change,
): Promise<Grade> {
  const { condition, grading } = task;
  const needsControl = execution.ending === "exit" && (condition.junit.length > 0 || couldNotRun(execution));
  const control = needsControl ? await runControl(task, start) : null;
  const cut = gradeIfUnfinished(execution) ?? (control && gradeIfUnfinished(control));
  if (cut) return cut;

  const next = control && (await findGraderFault(task, execution, control, start));
  if (next)
    return grading.signal.aborted
      ? SKIPPED
      : gradeAsBroken(formatDetail(describeEnding(condition, execution), execution, next));
  const hidden = getHiddenFiles(condition, grading.machine);
  const grade = gradeExecution(condition, execution, {
    before: control?.tests ?? [],
    hidden,
    workspace: workspace.tree,
  });
  const missing = [...workspace.lost, ...(grade.pass ? [] : (extra?.left_out ?? []))].map((path) =>
    isInSnapshotHome(path) ? "installed packages" : path,
  );
  if (missing.length === 0) return grade;
  const cause = `${withheld ? "held a secret, " : ""}could not be read or did not fit in the ${LIMIT}`;
  const note = `It ran without the agent's ${joinSome(missing)}, which ${cause}.`;
  return { ...grade, detail: `${grade.detail}\n${escapeControls(note)}` };
}

function addBlocked(grade: Grade, { blocked }: Execution, { job }: CommandTask): Grade {
  if (blocked.length === 0 || grade.unfinished === "skipped") return grade;
  const advice = grade.pass ? [] : [describeBlocked(blocked, job.sandbox.network)];
  // A record keeps only the start of a long detail, so the advice goes before the command's output.
  const detail = grade.detail.split("\n").toSpliced(1, 0, ...advice);
  return { ...grade, detail: detail.join("\n"), blocked };
}

/** Returns the grade of a command that was interrupted or never started, or null if it ran. */
function gradeIfUnfinished({ ending, output }: Execution): Grade | null {
  if (ending === "interrupted") return SKIPPED;
  return ending === "unstarted"
    ? gradeAsBroken(`The sandbox did not start: ${clip(output, 300)} Run skilltrial doctor.`)
    : null;
}
