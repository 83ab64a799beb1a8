// `skilltrial rescore`: scores stored evidence again, and lists the verdicts that changed.

import type { Command } from "commander";
import type { ChangedVerdict } from "../../index.ts";
import { formatTable, makePainter, type Paint } from "../../report/table.ts";
import { distinct } from "../../util/lists.ts";
import { shortPath } from "../../util/paths.ts";
import { clip, plural, shellQuote } from "../../util/text.ts";
import { ADAPTER_FLAG } from "../adapters.ts";
import { confirmSpend, describeSpending, requireConsent } from "../confirm.ts";
import {
  DEFAULT_JOBS,
  DETAILS_FLAG,
  formatExamples,
  JSON_FLAG,
  parseCount,
  parseDollars,
  parseText,
  RESULTS_ARGUMENT,
  YES_FLAG,
} from "../flags.ts";
import { catchInterrupt, listenForInterrupt } from "../interrupt.ts";
import { EXIT, formatJson, getGateExitCode, getScreen, printMessage, printReportPath, printResult } from "../output.ts";
import { printNotes } from "../progress.ts";

const MAX_CHANGES = 40;

export function addRescoreCommand(program: Command): void {
  program
    .command("rescore")
    .description("apply today's checks to stored evidence, with no agent run")
    .argument(...RESULTS_ARGUMENT)
    .option("--trial <file>", "the trial file (default: the one that made the results)", parseText)
    .option("--judge <host[:model]>", "ask this judge, in place of the trial's", parseText)
    .option(
      "--labels <file>",
      "answers to the review checks: CSV, YAML or JSON. `skilltrial labels` starts one",
      parseText,
    )
    .option("--jobs <n>", `runs graded at once ${DEFAULT_JOBS}`, parseCount)
    .option("--max-cost <usd>", "stop judging at this cost", parseDollars)
    .option("--max-tokens <n>", "stop judging at this many tokens", parseCount)
    .option("--no-sandbox", "run commands and the judge unconfined")
    .option(...YES_FLAG)
    .option(...DETAILS_FLAG)
    .option(...JSON_FLAG)
    .option(...ADAPTER_FLAG)
    .addHelpText("after", formatExamples("rescore out", "rescore out --labels labels.csv"))
    .action(async (path, flags) => {
      const { rescore } = await import("../../features/rescore/index.ts");
      const { renderTerminal } = await import("../../report/terminal.ts");
      const interruption = listenForInterrupt();
      const { signal } = interruption;
      const rescoring = rescore(path, {
        ...flags,
        signal,
        consent: (grants, file) => requireConsent(grants, file, flags, interruption),
        confirm: (spending) => confirmSpend(describeSpending(spending), flags, interruption),
        onProgress: printNotes,
      });
      const result = await catchInterrupt(rescoring, signal, flags);
      if (!result) return;

      const { summary, folder, report, runs, changed, stopped_too_soon, complete, stops } = result;

      if (flags.json) printResult(formatJson({ ...summary, folder, report, changed, stopped_too_soon, stops }));
      else {
        const terminal = { ...getScreen(), details: flags.details ?? false, folder: shortPath(folder) };
        const changes = renderChanges(changed, runs, makePainter(terminal.colour));
        printResult(`${renderTerminal(summary, terminal)}\n${changes}\n`);
      }
      printReportPath(result);
      if (stopped_too_soon > 0) {
        const cause = `${plural(stopped_too_soon, "run")} had been stopped early, and what that left unseen is unknown.`;
        printMessage(`\n${cause} To run them again: skilltrial run --out ${shellQuote(shortPath(folder))}`);
      }
      for (const { message } of stops) printMessage(`\n${message}`);
      if (!complete) printMessage("\nSome runs are not graded yet. Rescore again to grade what is left.");
      const exitCode = complete && summary.complete ? getGateExitCode(summary.gated) : EXIT.incomplete;
      process.exitCode = signal.aborted ? EXIT.interrupted : exitCode;
    });
}

function renderChanges(changed: readonly ChangedVerdict[], runs: number, paint: Paint): string {
  if (changed.length === 0) return `No verdict changed in ${plural(runs, "run")}.`;
  // A new check adds a line for every run, so the runs whose overall result changed are listed first.
  const withNewResult = new Set(
    changed.filter(({ what }) => ["status", "trigger", "pass"].includes(what)).map(({ run }) => run),
  );
  const shown = changed
    .toSorted((a, b) => Number(withNewResult.has(b.run)) - Number(withNewResult.has(a.run)))
    .slice(0, MAX_CHANGES);
  const rows = shown.map(({ run, what, from, to, detail }) =>
    [clip(run, 60), what, `${from ?? "-"} → ${to ?? "unknown"}`, clip(detail ?? "", 80)].map((text) => paint(text)),
  );
  return [
    paint(`Verdicts changed in ${distinct(changed.map(({ run }) => run)).length} of ${plural(runs, "run")}`, "bold"),
    ...formatTable(rows).map((line) => `  ${line}`),
    ...(changed.length > shown.length ? [`  and ${changed.length - shown.length} more`] : []),
  ].join("\n");
}
