// `skilltrial run`: makes the runs that a trial lacks, on this machine or through a queue, and prints the report.

import type { Command } from "commander";
import type { Plan, RunOptions } from "../../index.ts";
import { shortPath } from "../../util/paths.ts";
import { ADAPTER_FLAG } from "../adapters.ts";
import { formatResumeCommand } from "../command-line.ts";
import { describeSpending } from "../confirm.ts";
import { DETAILS_FLAG, formatExamples, JSON_FLAG } from "../flags.ts";
import {
  EXIT,
  formatJson,
  getGateExitCode,
  getScreen,
  hasColour,
  printMessage,
  printReportPath,
  printResult,
} from "../output.ts";
import { chooseRunFunction, QUEUE_FLAG, QUEUE_LOCK_FLAG, QUEUE_WAIT_FLAG } from "../queue-flags.ts";
import { openRunSession } from "../run-session.ts";
import {
  addRunFlags,
  planFromFlags,
  RETRY_CAPPED_FLAG,
  REUSE_FLAG,
  SEQUENTIAL_FLAG,
  SINCE_FLAG,
} from "../trial-flags.ts";

export function addRunCommand(program: Command): void {
  addRunFlags(program.command("run"))
    .description("run a trial, or what is missing of it")
    .option(...SINCE_FLAG)
    .option(...REUSE_FLAG)
    .option(...SEQUENTIAL_FLAG)
    .option(...RETRY_CAPPED_FLAG)
    .option(...QUEUE_FLAG)
    .option(...QUEUE_WAIT_FLAG)
    .option(...QUEUE_LOCK_FLAG)
    .option(...DETAILS_FLAG)
    .option(...JSON_FLAG)
    .option(...ADAPTER_FLAG)
    .addHelpText(
      "after",
      formatExamples(
        'run ./my-skill --should "Draft the release notes" --should-not "Fix this typo"',
        "run ./my-skill/evals/evals.json",
        "run trial.yaml --rehearse",
        "run --since main --against main",
        "run trial.yaml --out out --host codex --max-tokens 2000000",
      ),
    )
    .action(async (path, flags) => {
      const { renderTerminal } = await import("../../report/terminal.ts");
      const runBatch = await chooseRunFunction(flags);
      const plan = await planFromFlags(path, flags);
      const { since } = plan.trial;
      if (since) await printAffected(plan, flags.json);
      if (plan.runs === 0) return;
      const session = await openRunSession(plan, flags);
      const { view } = session;
      const { signal } = session.options;
      const options: RunOptions = {
        ...session.options,
        retryCapped: flags.retryCapped,
        onProgress: (progress) => view.show(progress),
        confirm: (spending) => session.confirm(describeSpending(spending)),
      };
      const result = await session.run(() => runBatch(plan, options));
      if (!result) return;

      const { summary, folder, report, stops, complete } = result;
      const hasRuns = summary.totals.missing !== summary.totals.planned;
      if (flags.json) printResult(formatJson({ ...summary, since, folder, report, stops }));
      else if (hasRuns) {
        const terminal = { ...getScreen(), details: flags.details ?? false, folder: shortPath(folder) };
        printResult(`${view.hasShown ? "\n" : ""}${renderTerminal(summary, terminal)}`);
      }
      for (const { message } of stops) printMessage(`\n${message}`);
      if (hasRuns) {
        printMessage(`\nResults: ${shortPath(folder)}`);
        printReportPath(result);
      }
      if (!complete && stops[0]?.kind !== "declined")
        printMessage(`To run what is left: ${formatResumeCommand(folder, flags)}`);
      const exitCode = complete ? getGateExitCode(summary.gated) : EXIT.incomplete;
      process.exitCode = signal.aborted ? EXIT.interrupted : exitCode;
    });
}

/** Says which cases `--since` keeps. If it keeps none, that is the command's answer. */
async function printAffected({ trial: { since }, runs, sources, written }: Plan, json = false): Promise<void> {
  const { renderSince } = await import("../render/plan.ts");
  const { makePainter } = await import("../../report/table.ts");
  const { refuseUnamended } = await import("../../trial/registration/index.ts");
  refuseUnamended(written);
  const text = renderSince({ since, runs }, makePainter(hasColour())).join("\n");
  if (runs > 0 || json) printMessage(text);
  if (runs > 0) return;
  for (const note of sources.notes) printMessage(`Note: ${note}`);
  printResult(
    json ? formatJson({ since, gates: [], gated: null, folder: null, report: null, stops: [] }) : `${text}\n`,
  );
}
