// Checks one run from its stored evidence. The graders run first, and then every check is evaluated.
import { basename } from "node:path";
import type { Evidence } from "../attempt/evidence.ts";
import { buildHomeTree } from "../attempt/layout.ts";
import { loadDocuments } from "../documents/read.ts";
import { getHost } from "../hosts/registry.ts";
import { type LeafCondition, listLeaves } from "../model/check.ts";
import type { Job } from "../model/job.ts";
import type { Grade } from "../model/record.ts";
import { type Change, readChange } from "../snapshot/change.ts";
import type { Tree } from "../snapshot/tree.ts";
import { findFinalAnswer, hasGaps } from "../trace/trace.ts";
import { mapValues } from "../util/json.ts";
import { describePaths } from "./calls/commands.ts";
import { type CheckContext, STOPPED_EARLY } from "./context.ts";
import { applyChecks, type CheckResults } from "./evaluate.ts";
import type { FinishedRun, GradingContext } from "./grading.ts";
import { getKind, isLeaf } from "./table.ts";

/** What scoring has already found out about the attempt. */
interface AttemptFacts extends Pick<CheckContext, "usd" | "skills" | "files"> {
  /** The time ran out, which fails the task. */
  timedOut: boolean;
  stoppedEarly: boolean;
}

/** Applies a run's checks and observations to the evidence of an attempt that did not end in an error. */
export async function checkRun(
  { id, cell: { job, case: name, arm } }: { id: string; cell: { job: Job; case: string; arm: string } },
  { folder, trace, looks, outcome }: Evidence & { folder: string },
  { timedOut, stoppedEarly, usd, skills, files }: AttemptFacts,
  grading: GradingContext,
): Promise<{ checked: CheckResults; grades: Grade[] }> {
  const { machine } = grading;
  const { seconds, places } = outcome;
  let cachedChange: Change | undefined;
  let cachedHome: Tree | undefined;
  const change = (): Change => (cachedChange ??= readChange(folder, machine.getStartTree(job)));

  const grades = new Map<LeafCondition, Grade>();
  const attempt = Number(basename(folder));
  let finished: FinishedRun | undefined;
  for (const leaf of stoppedEarly ? [] : listLeaves([...job.checks, ...job.observe]).filter(isLeaf)) {
    if (!(await loadDocuments(getKind(leaf).listFiles?.(leaf, change()) ?? [], grading.signal))) {
      grades.set(leaf, { pass: null, detail: "Not checked: it was interrupted.", unfinished: "skipped" });
      continue;
    }
    const grade = getKind(leaf).grade ?? getKind(leaf).gradeWorkspace;
    if (!grade) continue;
    finished ??= { id, attempt, case: name, arm, job, trace, answer: findFinalAnswer(trace), change: change() };
    grades.set(leaf, await grade(leaf, finished, grading));
  }

  const run: CheckContext = {
    ...{ trace, looks, places, seconds, usd, skills, files, change, grades },
    schema: job.output_schema,
    paths: describePaths(job, places.workspace),
    home: () => (cachedHome ??= buildHomeTree(job, getHost(job.host.host), machine.inputs)),
    isOver: !stoppedEarly,
    // A host that exits without saying that it is done has output that we do not understand.
    isWhole: !hasGaps({ trace, looks }) && (trace.end !== null || outcome.ending !== "exit" || stoppedEarly),
    hasQuestionTool: getHost(job.host.host).conversation?.questionTool === true && trace.conversation !== undefined,
    subject: job.subject?.name ?? null,
  };
  const checked = applyChecks(job.checks, job.observe, run, timedOut);
  return {
    checked: trace.conversation?.ending === "cannot-tell" ? rewordEarlyStop(checked) : checked,
    grades: [...grades.values()],
  };
}

/** A run whose simulated user could not answer is checked like one that was stopped early, but for another reason. */
function rewordEarlyStop(checked: CheckResults): CheckResults {
  const reword = (detail: string): string =>
    detail.replaceAll(STOPPED_EARLY, "the simulated user could not answer, so the run ended before this could be seen");
  return {
    ...checked,
    checks: checked.checks.map((check) => ({
      ...check,
      detail: reword(check.detail),
      ...(check.parts && { parts: check.parts.map((part) => ({ ...part, detail: reword(part.detail) })) }),
    })),
    observed_details: mapValues(checked.observed_details, reword),
  };
}
