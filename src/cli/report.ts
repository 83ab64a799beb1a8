import { renderCsv } from "../report/csv.ts";
import { renderJunit } from "../report/junit.ts";
import { renderMarkdown } from "../report/markdown.ts";
import { type Summary, summarize } from "../report/summary.ts";
import { renderTerminal } from "../report/terminal.ts";
import { readResults } from "../results/read.ts";
import { answer, exitFor, hasColour, json } from "./output.ts";

interface ReportFlags {
  format?: keyof typeof FORMATS;
  by?: string;
  out?: string;
  json?: boolean;
}

const FORMATS = {
  terminal: (summary: Summary, colour: boolean) => renderTerminal(summary, { colour }),
  markdown: renderMarkdown,
  json,
  junit: renderJunit,
  csv: renderCsv,
};

const BY_ENDING: Record<string, keyof typeof FORMATS> = { md: "markdown", json: "json", xml: "junit", csv: "csv" };

export function report(folder: string | undefined, flags: ReportFlags): void {
  const summary = summarize(readResults(folder), flags);
  const format = flags.json ? "json" : (flags.format ?? BY_ENDING[flags.out?.split(".").at(-1) ?? ""] ?? "terminal");
  answer(FORMATS[format](summary, !flags.out && hasColour(process.stdout)), flags.out);
  process.exitCode = exitFor(summary.gated);
}
