import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Summary, summarize } from "../../analysis/summary.ts";
import { REPORT } from "../../results/manifest.ts";
import type { Results } from "../../results/read.ts";
import type { ResultsWriter } from "../../results/writer.ts";
import type { InputStore } from "../../snapshot/inputs.ts";
import { errorMessage } from "../../util/errors.ts";
import { timelineReader } from "../timeline/read.ts";

/** One offline page, with the timelines of its runs. */
export function renderHtml(results: Results, summary: Summary = summarize(results)): Promise<string> {
  return pageOf(results, summary);
}

async function pageOf(
  results: Results,
  summary: Summary,
  patience = Number.POSITIVE_INFINITY,
  inputs?: InputStore,
): Promise<string> {
  const { renderPage } = await import("./page.tsx");
  return renderPage(results, summary, timelineReader(results, { deadline: Date.now() + patience, inputs }));
}

/** Milliseconds for reading evidence after Ctrl-C, which must end a batch promptly. */
const PATIENCE = 500;

export interface Reported {
  /** The path of report.html. Null if it was not written. */
  report: string | null;
  /** Why it could not be. */
  report_error: string | null;
}

/** Never throws: the records are saved by now, and the page can be made from them again. */
export async function saveReport(
  writer: ResultsWriter,
  results: Results,
  summary: Summary,
  isInterrupted: boolean,
): Promise<Reported> {
  const report = join(writer.folder, REPORT);
  try {
    // First, so that an earlier batch's page is never left to speak for these records.
    rmSync(report, { force: true });
    writer.saveReport(await pageOf(results, summary, isInterrupted ? PATIENCE : undefined, writer.inputs));
    return { report, report_error: null };
  } catch (error) {
    return { report: null, report_error: errorMessage(error) };
  }
}
