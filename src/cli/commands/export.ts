// `skilltrial export`: writes a scrubbed bundle of results, for publishing.
import type { Command } from "commander";
import { shortPath } from "../../util/paths.ts";
import { escapeControls, plural, shellQuote } from "../../util/text.ts";
import { ADAPTER_FLAG } from "../adapters.ts";
import { collect, formatExamples, JSON_FLAG, parseText, RESULTS_ARGUMENT } from "../flags.ts";
import { formatJson, printMessage, printResult } from "../output.ts";

export function addExportCommand(program: Command): void {
  program
    .command("export")
    .description("write a scrubbed bundle of the records and tables, fit to publish")
    .argument(...RESULTS_ARGUMENT)
    .option("--out <dir>", "a new folder, or an earlier bundle to replace (default: evidence)", parseText)
    .option("--prompts", "keep prompts, prefixes, instructions and scripts")
    .option("--raw", "add what each host printed, and hidden tests' output; implies --prompts")
    .option("--scrub <regex>", "scrub this too (repeatable)", collect)
    .option(...JSON_FLAG)
    .option(...ADAPTER_FLAG)
    .addHelpText("after", formatExamples("export", "export out --out evidence --prompts --scrub '[Aa]cme'"))
    .action(async (folder, flags) => {
      const { exportBundle } = await import("../../features/export/export.ts");
      const { formatScrubCounts } = await import("../../features/export/tables.ts");
      const exported = await exportBundle(folder, flags);
      const place = shortPath(exported.folder);
      const lines = [
        `Exported ${plural(exported.records, "record")} to ${place}, in ${plural(exported.files.length, "file")}.`,
        ...(exported.rehearsal ? ["This was a rehearsal, and the bundle says so."] : []),
        ...(exported.complete ? [] : ["The trial is incomplete, and its tables say so."]),
        "",
        `Places scrubbed: ${formatScrubCounts(exported)}.`,
        "Left out:",
        ...exported.left_out.map((what) => `  ${what}`),
        "",
        "A scrub finds only what it knows: read the bundle before you publish it. --scrub REGEX removes more.",
        `Anyone can check it with: skilltrial verify ${shellQuote(place)}`,
      ];
      printResult(flags.json ? formatJson(exported) : escapeControls(`${lines.join("\n")}\n`));
      for (const pattern of exported.unmatched)
        printMessage(`--scrub ${shellQuote(pattern)} matched nothing. Patterns are case-sensitive.`);
    });
}
