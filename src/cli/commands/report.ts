// `skilltrial report`: prints stored results in one of six formats.

import { extname } from "node:path";
import { type Command, Option } from "commander";
import type { Results, Summary, TerminalOptions } from "../../index.ts";
import { ADAPTER_FLAG } from "../adapters.ts";
import { DETAILS_FLAG, formatExamples, JSON_FLAG, parseText, RESULTS_ARGUMENT } from "../flags.ts";
import { formatJson, getGateExitCode, getScreen, printResult } from "../output.ts";

const FORMATS = ["terminal", "markdown", "html", "json", "junit", "csv"] as const;
type Format = (typeof FORMATS)[number];

const FORMAT_BY_EXTENSION: Record<string, Format> = {
  ".md": "markdown",
  ".html": "html",
  ".htm": "html",
  ".json": "json",
  ".xml": "junit",
  ".csv": "csv",
};

export function addReportCommand(program: Command): void {
  program
    .command("report")
    .description("print the results in a folder")
    .argument(...RESULTS_ARGUMENT)
    .addOption(new Option("--format <format>", "default: by the ending of --out, or terminal").choices(FORMATS))
    .option(
      "--by <what>",
      "also split each arm by skill, repeat, tag, case, or an observation's or check's name",
      parseText,
    )
    .option("--out <file>", "write to a file, not to stdout", parseText)
    .option(...DETAILS_FLAG)
    .option(...JSON_FLAG)
    .option(...ADAPTER_FLAG)
    .addHelpText(
      "after",
      formatExamples("report --details", "report out --by tag", "report out --format markdown --out comment.md"),
    )
    .action(async (folder, flags) => {
      const { readResults } = await import("../../results/read.ts");
      const { summarize } = await import("../../analysis/summary.ts");
      const results = readResults(folder);
      const summary = summarize(results, flags);
      const extension = extname(flags.out ?? "").toLowerCase();
      const format = flags.json ? "json" : (flags.format ?? FORMAT_BY_EXTENSION[extension] ?? "terminal");
      const screen = flags.out ? {} : getScreen();
      const terminal = { ...screen, details: flags.details ?? false, folder };
      printResult(await renderAs(format, summary, results, terminal), flags.out);
      process.exitCode = getGateExitCode(summary.gated);
    });
}

async function renderAs(
  format: Format,
  summary: Summary,
  results: Results,
  terminal: TerminalOptions,
): Promise<string> {
  switch (format) {
    case "terminal":
      return (await import("../../report/terminal.ts")).renderTerminal(summary, terminal);
    case "markdown":
      return (await import("../../report/markdown.ts")).renderMarkdown(summary);
    case "html":
      return (await import("../../report/html/write.ts")).renderHtml(results, summary);
    case "json":
      return formatJson(summary);
    case "junit":
      return (await import("../../report/junit.ts")).renderJunit(summary);
    case "csv":
      return (await import("../../report/csv.ts")).renderCsv(summary);
  }
}
