import { extname } from "node:path";
import { renderCsv } from "../report/csv.ts";
import { renderJunit } from "../report/junit.ts";
import { renderMarkdown } from "../report/markdown.ts";
import { type Summary, summarize } from "../report/summary.ts";
import { renderTerminal } from "../report/terminal.ts";
import { type Results, readResults } from "../results/read.ts";
import { answer, exitFor, hasColour, json } from "./output.ts";

interface ReportFlags {
  format?: keyof typeof FORMATS;
  by?: string;
  out?: string;
  json?: boolean;
}

const FORMATS = {
  terminal: (summary: Summary, _: Results, colour: boolean) => renderTerminal(summary, { colour }),
  markdown: renderMarkdown,
  html: async (summary: Summary, results: Results) =>
    (await import("../batch/html-report.ts")).renderHtml(results, summary),
  json,
  junit: renderJunit,
  csv: renderCsv,
};

const BY_ENDING: Record<string, keyof typeof FORMATS> = {
  md: "markdown",
  html: "html",
  htm: "html",
  json: "json",
  xml: "junit",
  csv: "csv",
};

export async function report(folder: string | undefined, flags: ReportFlags): Promise<void> {
  const results = readResults(folder);
  const summary = summarize(results, flags);
  const ending = extname(flags.out ?? "")
    .slice(1)
    .toLowerCase();
  const format = flags.json ? "json" : (flags.format ?? BY_ENDING[ending] ?? "terminal");
  answer(await FORMATS[format](summary, results, !flags.out && hasColour(process.stdout)), flags.out);
  process.exitCode = exitFor(summary.gated);
}
