// `skilltrial calibrate`: measures how well the judge agrees with a person's labels.
import type { Command } from "commander";
import { plural } from "../../util/text.ts";
import { ADAPTER_FLAG } from "../adapters.ts";
import { confirmSpend, requireConsent } from "../confirm.ts";
import {
  DEFAULT_JOBS,
  formatExamples,
  JSON_FLAG,
  parseCount,
  parseDollars,
  parseText,
  RESULTS_ARGUMENT,
  YES_FLAG,
} from "../flags.ts";
import { catchInterrupt, listenForInterrupt } from "../interrupt.ts";
import { EXIT, formatJson, hasColour, printMessage, printResult } from "../output.ts";

export function addCalibrateCommand(program: Command): void {
  program
    .command("calibrate")
    .description("test the judge against your labels, and against work that it must not pass")
    .argument(...RESULTS_ARGUMENT)
    .requiredOption("--labels <file>", "your verdicts: CSV, YAML or JSON. `skilltrial labels` starts one", parseText)
    .option("--repeats <n>", "how often to ask about each run (default: 3)", parseCount)
    .option("--jobs <n>", `judgements at once ${DEFAULT_JOBS}`, parseCount)
    .option("--max-cost <usd>", "stop at this cost", parseDollars)
    .option("--max-tokens <n>", "stop at this many tokens", parseCount)
    .option("--no-sandbox", "run the judge's host unconfined")
    .option(...YES_FLAG)
    .option(...JSON_FLAG)
    .option(...ADAPTER_FLAG)
    .addHelpText("after", formatExamples("calibrate out --labels labels.csv"))
    .action(async (folder, flags) => {
      const { calibrate } = await import("../../features/rescore/calibrate.ts");
      const { renderCalibration } = await import("../../features/rescore/calibration-report.ts");
      const interruption = listenForInterrupt();
      const calibrating = calibrate(folder, {
        ...flags,
        signal: interruption.signal,
        consent: (grants, file) => requireConsent(grants, file, flags, interruption),
        async confirm(judgements, rehearsal) {
          const what = plural(judgements, "judgement");
          if (!rehearsal && !(await confirmSpend(what, flags, interruption))) return false;
          printMessage(`Asking for ${what}.`);
          return true;
        },
      });
      const report = await catchInterrupt(calibrating, interruption.signal, flags);
      if (!report) return;
      printResult(flags.json ? formatJson(report) : renderCalibration(report, { colour: hasColour() }));
      if (report.control_passed)
        printMessage(
          "\nThe judge passed work that was made to fail (a control). Ask what the work must contain, not what it must lack, or choose a stronger model as the judge.",
        );
      if (report.stopped) printMessage(`\n${report.stopped}\nA question that was not finished is left out.`);
      const exitCode = report.stopped ? EXIT.incomplete : report.control_passed ? EXIT.failed : EXIT.ok;
      process.exitCode = interruption.signal.aborted ? EXIT.interrupted : exitCode;
    });
}
