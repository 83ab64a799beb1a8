// Ends a batch: stores the manifest, records.jsonl and the HTML report, and returns the batch's result.

import { type Summary, summarize } from "../analysis/summary.ts";
import { type Reported, saveReport } from "../report/html/write.ts";
import type { Manifest } from "../results/manifest.ts";
import { collectResults, type Results } from "../results/read.ts";
import type { Plan } from "../trial/plan.ts";
import { findPairStops } from "./pairs.ts";
import type { Stop } from "./progress.ts";
import { isPlanComplete } from "./resume.ts";
import type { Scorer } from "./scorer.ts";
import { INTERRUPTED, isDiskFull, toDiskFullStop } from "./stop-controller.ts";

export interface BatchResult extends Reported {
  folder: string;
  summary: Summary;
  /** Why runs were left, if the batch did not try them all. */
  stops: Stop[];
  /** Every run of the plan has been made, none is an error that would be tried again, and nothing stopped the batch. */
  complete: boolean;
  /** What this batch counted towards its caps. An unknown cost counts as zero, so do not report this as the cost. */
  spent: { usd: number; tokens: number };
}

/** If the caller has read the results and nothing has changed since, `unchanged` spares reading them again. */
export async function finishBatch(
  plan: Plan,
  manifest: Manifest,
  scorer: Scorer,
  stops: Stop[],
  unchanged: Results | null = null,
): Promise<BatchResult> {
  const { results, budget } = scorer;
  const stored = unchanged ?? collectResults(results.folder, manifest);
  const isDeclined = stops[0]?.kind === "declined";
  try {
    if (!isDeclined) {
      results.saveManifest(manifest);
      results.saveRecords(stored.records);
    }
  } catch (error) {
    if (!isDiskFull(error)) throw error;
    if (!stops.some(({ kind }) => kind === "disk")) stops.push(toDiskFullStop(error));
  }
  const summary = summarize(stored);
  if (stops.length === 0) stops.push(...findPairStops(summary.pairwise, scorer));
  const complete = stops.length === 0 && isPlanComplete(plan, stored);
  const isInterrupted = stops.some(({ kind }) => kind === INTERRUPTED.kind);
  return {
    folder: results.folder,
    ...(isDeclined ? { report: null, report_error: null } : await saveReport(results, stored, summary, isInterrupted)),
    summary,
    stops,
    complete,
    spent: { usd: budget.usd, tokens: budget.tokens },
  };
}
