import { basename } from "node:path";
import type { Evidence } from "../attempt/evidence.ts";
import { homeTree } from "../attempt/layout.ts";
import { hostNamed } from "../hosts/registry.ts";
import { type Graded, isGraded, leavesOf } from "../model/check.ts";
import type { Job } from "../model/job.ts";
import type { Grade } from "../model/record.ts";
import { type Change, readChange } from "../snapshot/change.ts";
import type { Tree } from "../snapshot/tree.ts";
import type { Sighting } from "../trace/sightings.ts";
import { answerOf, hasGaps } from "../trace/trace.ts";
import { describePaths } from "./calls/commands.ts";
import type { FileWatch } from "./context.ts";
import { applyChecks, type Checked } from "./evaluate.ts";
import { gradeAll } from "./grade.ts";
import type { Grading } from "./grading.ts";

/** What scoring has already found out about an attempt. */
export interface Known {
  /** The time ran out, which fails the task. */
  timedOut: boolean;
  stoppedEarly: boolean;
  usd: number | null;
  skills: Sighting[];
  files(glob: string): FileWatch;
}

/** Applies a run's checks and observations to the evidence of an attempt that did not fail. */
export async function checkRun(
  { id, cell: { job, case: name, arm } }: { id: string; cell: { job: Job; case: string; arm: string } },
  { folder, trace, looks, outcome }: Evidence & { folder: string },
  { timedOut, stoppedEarly, usd, skills, files }: Known,
  grading: Grading,
): Promise<{ checked: Checked; grades: Grade[] }> {
  const { site } = grading;
  const { seconds, places } = outcome;
  let read: Change | undefined;
  let home: Tree | undefined;
  const change = (): Change => (read ??= readChange(folder, site.startOf(job)));
  const conditions = [...job.checks, ...job.observe];
  const attempt = Number(basename(folder));
  const grades =
    !stoppedEarly && leavesOf(conditions).some(isGraded)
      ? await gradeAll(
          conditions,
          { id, attempt, case: name, arm, job, trace, answer: answerOf(trace), change: change() },
          grading,
        )
      : new Map<Graded, Grade>();
  const conduct = {
    ...{ trace, looks, places, seconds, usd, skills, change, grades },
    schema: job.output_schema,
    paths: describePaths(job, places.workspace),
    home: (): Tree => (home ??= homeTree(job, hostNamed(job.host.host), site.inputs)),
    isOver: !stoppedEarly,
    // A host that exits without saying that it is done has output that we do not understand.
    isWhole: !hasGaps({ trace, looks }) && (trace.end !== null || outcome.ending !== "exit" || stoppedEarly),
    subject: job.subject?.name ?? null,
    files,
  };
  return { checked: applyChecks(job.checks, job.observe, conduct, timedOut), grades: [...grades.values()] };
}
