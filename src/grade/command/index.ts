import type { CommandCondition } from "../../model/check.ts";
import { errorCode, errorMessage } from "../../model/errors.ts";
import { hashOf } from "../../model/json.ts";
import { LIMITS, megabytes } from "../../model/limits.ts";
import type { Grade } from "../../model/record.ts";
import { clip, printable, some } from "../../model/text.ts";
import type { Change } from "../../snapshot/change.ts";
import type { CommandGrading, Finished } from "../grading.ts";
import { graderFault } from "./blame.ts";
import { controlOf, couldNotRun, type Execution, execute, keyOf, type Task } from "./execute.ts";
import { explained, howItEnded, verdictOf } from "./verdict.ts";
import { type Workspace, workspaceFor } from "./workspace.ts";

const SKIPPED: Grade = { pass: null, detail: "The batch ended before the command did.", unfinished: "skipped" };
const LIMIT = `${megabytes(LIMITS.changeBytes)} that a run's change may take`;

const broke = (detail: string): Grade => ({ pass: null, detail: printable(detail), unfinished: "broke" });

/** Runs a check's command in a copy of the run's final workspace, unless the store has its grade. */
export async function gradeCommand(
  condition: CommandCondition,
  { job, change }: Pick<Finished, "job" | "change">,
  grading: CommandGrading,
): Promise<Grade> {
  const task = { condition, job, grading };
  const workspace = await workspaceFor(condition, change, job, grading.site);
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
  const grade = verdictOf(condition, own, control?.tests ?? []);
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
