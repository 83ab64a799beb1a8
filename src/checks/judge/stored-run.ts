// Reads back from a results folder the parts of a run that a judge or a person may be shown.
import { readEvidence } from "../../attempt/evidence.ts";
import { buildWorkspaceTree } from "../../attempt/layout.ts";
import { getHost } from "../../hosts/registry.ts";
import type { RunRecord } from "../../model/record.ts";
import { attemptFolder } from "../../results/read.ts";
import { readChange } from "../../snapshot/change.ts";
import type { Inputs } from "../../snapshot/inputs.ts";
import { findFinalAnswer } from "../../trace/trace.ts";
import type { FinishedRun } from "../grading.ts";

export function readStoredRun(
  folder: string,
  record: RunRecord,
  attempt: number,
  inputs: Inputs,
): Pick<FinishedRun, "case" | "arm" | "trace" | "answer" | "change"> {
  const evidence = attemptFolder(folder, record.id, attempt);
  const { job, trace } = readEvidence(evidence);
  const change = readChange(evidence, buildWorkspaceTree(job, getHost(job.host.host), inputs));
  return { case: record.case, arm: record.arm, trace, answer: findFinalAnswer(trace), change };
}
