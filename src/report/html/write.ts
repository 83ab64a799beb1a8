// Renders the HTML report with its runs' timelines, and saves it in the results folder at the end of a batch.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Summary, summarize } from "../../analysis/summary.ts";
import { REPORT } from "../../results/manifest.ts";
import type { Results } from "../../results/read.ts";
import type { ResultsWriter } from "../../results/writer.ts";
import type { InputStore } from "../../snapshot/inputs.ts";
import { errorMessage } from "../../util/errors.ts";
import { makeTimelineReader } from "../timeline/read.ts";

/** Renders one page that works offline, with the timelines of its runs. */
export function renderHtml(results: Results, summary: Summary = summarize(results)): Promise<string> {
  return buildPage(results, summary);
}

async function buildPage(
  results: Results,
  summary: Summary,
  readingMs = Number.POSITIVE_INFINITY,
  inputs?: InputStore,
): Promise<string> {
  const { renderPage } = await import("./page.tsx");
  const { MOST_FILES } = await import("./fit.tsx");
  const options = { deadline: Date.now() + readingMs, inputs, diffs: MOST_FILES };
  return renderPage(results, summary, makeTimelineReader(results, options));
}

/** Milliseconds for reading evidence after Ctrl-C, which must end a batch promptly. */
const INTERRUPTED_READING_MS = 500;

export interface Reported {
  /** The path of report.html. Null if it was not written. */
  report: string | null;
  /** Why the report could not be written. */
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
    // Remove the old page first, so that a failure cannot leave an earlier batch's page beside these records.
    rmSync(report, { force: true });
    writer.saveReport(
      await buildPage(results, summary, isInterrupted ? INTERRUPTED_READING_MS : undefined, writer.inputs),
    );
    return { report, report_error: null };
  } catch (error) {
    return { report: null, report_error: errorMessage(error) };
  }
}
