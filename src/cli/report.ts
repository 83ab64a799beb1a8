import { summarize } from "../report/summary.ts";
import { renderTerminal } from "../report/terminal.ts";
import { readResults } from "../results/read.ts";
import { answer, hasColour, json } from "./output.ts";

interface ReportFlags {
  format: "terminal" | "json";
  by?: "repeat";
  out?: string;
  json?: boolean;
}

export function report(folder: string | undefined, flags: ReportFlags): void {
  const summary = summarize(readResults(folder));
  const colour = !flags.out && hasColour(process.stdout);
  const text =
    flags.json || flags.format === "json" ? json(summary) : renderTerminal(summary, { colour, by: flags.by });
  answer(text, flags.out);
}
