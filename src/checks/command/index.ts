import type { ConditionOf } from "../../model/check.ts";
import { errorCode, errorMessage } from "../../model/errors.ts";
import { hashOf } from "../../model/json.ts";
import { LIMITS, megabytes } from "../../model/limits.ts";
import type { Grade } from "../../model/record.ts";
import { clip, printable, some } from "../../model/text.ts";
import type { Change } from "../../snapshot/change.ts";
import type { FinishedRun, WorkspaceGradingContext } from "../grading.ts";
import { graderFault } from "./blame.ts";
import { controlOf, couldNotRun, type Execution, execute, keyOf, type Task } from "./execute.ts";
import { findChangedSettings } from "./runner-settings.ts";
import { explained, howItEnded, verdictOf } from "./verdict.ts";
import { hiddenFilesOf, type Workspace, workspaceFor } from "./workspace.ts";

const SKIPPED: Grade = { pass: null, detail: "The batch ended before the command did.", unfinished: "skipped" };
const LIMIT = `${megabytes(LIMITS.changeBytes)} that a run's change may take`;

const broke = (detail: string): Grade => ({ pass: null, detail: printable(detail), unfinished: "broke" });

const IF_MEANT = 'If the task is to change that, name it in the check\'s "may_change".';

/**
 * Runs a check's command in a copy of the run's final workspace. A pass that the agent's changes to the test runner's
 * settings may have caused is tried again without them, and if that fails, with them alone.
 */
export async function gradeCommand(
  condition: ConditionOf<"command">,
  { job, change }: Pick<FinishedRun, "job" | "change">,
  grading: WorkspaceGradingContext,
): Promise<Grade> {
  const task = { condition, job, grading };
  const grade = await gradeChange(task, change);
  const settings = grade.pass ? findChangedSettings(condition, change, hiddenFilesOf(condition, grading.site)) : null;
  if (!settings) return grade;
  const changed = `the agent's change to how tests are run (${printable(some(settings.paths))})`;
  const without = await gradeChange(task, settings.without);
  if (without.unfinished === "skipped") return without;
  if (without.pass) return { ...grade, detail: `${grade.detail} It also passes without ${changed}.` };
  const alone = await gradeChange(task, settings.alone);
  if (alone.unfinished === "skipped") return alone;
  const [pass, told] = alone.pass
    ? [false, `It passes only through ${changed}, which makes even the untouched code pass. ${IF_MEANT}`]
    : [null, `It passes only with ${changed}, which may or may not be fair. ${IF_MEANT} If not, name it in "restore".`];
  return { pass, detail: `${told}\nWithout it: ${without.detail}`, ...(without.tests && { tests: without.tests }) };
}

/** The grade of one workspace, from the store if it has it. */
async function gradeChange(task: Task, change: Change): Promise<Grade> {
  const { condition, job, grading } = task;
  const workspace = workspaceFor(condition, change, job, grading.site);
  const key = hashOf([keyOf(task, workspace), condition, change.start.hash, workspace.lost, change.beyond?.left_out]);
  const stored = grading.store.get(key);
  if (stored) return stored;
  if (grading.signal.aborted) return SKIPPED;
  try {
    const grade = await gradeAfresh(task, workspace, change);
    if (!grade.unfinished) grading.store.put(key, grade);
    return grade;
  } catch (error) {
    if (grading.signal.aborted) return SKIPPED;
    // `cp` fails with its exit code, and a full disk ends the whole batch.
    if (!(error instanceof Error && "code" in error) || /^(ENOSPC|EDQUOT)$/.test(errorCode(error) ?? "")) throw error;
    return broke(`The command's workspace could not be laid out: ${clip(errorMessage(error), 300)}`);
  }
}

async function gradeAfresh(task: Task, workspace: Workspace, { start, beyond }: Change): Promise<Grade> {
  const { condition, grading } = task;
  const own = await execute(task, workspace);
  const needsControl = own.ending === "exit" && (condition.junit.length > 0 || couldNotRun(own));
  const control = needsControl ? await controlOf(task, start) : null;
  const cut = unfinished(own) ?? (control && unfinished(control));
  if (cut) return cut;

  const next = control && (await graderFault(task, own, control, start));
  if (next) return grading.signal.aborted ? SKIPPED : broke(explained(howItEnded(condition, own), own, next));
  const hidden = hiddenFilesOf(condition, grading.site);
  const grade = verdictOf(condition, own, { before: control?.tests ?? [], hidden, workspace: workspace.tree });
  const missing = [...workspace.lost, ...(grade.pass ? [] : (beyond?.left_out ?? []))];
  if (missing.length === 0) return grade;
  const note = `It ran without the agent's ${some(missing)}, which could not be read or did not fit in the ${LIMIT}.`;
  return { ...grade, detail: `${grade.detail}\n${printable(note)}` };
}

function unfinished({ ending, output }: Execution): Grade | null {
  if (ending === "interrupted") return SKIPPED;
  return ending === "unstarted"
    ? broke(`The sandbox did not start: ${clip(output, 300)} Run skilltrial doctor.`)
    : null;
}
