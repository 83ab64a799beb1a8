import { type CalibrateOptions, calibrate as calibrateJudge } from "../batch/calibrate.ts";
import { plural } from "../model/text.ts";
import { renderCalibration } from "../report/calibration.ts";
import { confirmSpend } from "./confirm.ts";
import { requireConsent } from "./consent.ts";
import { onInterrupt, unlessInterrupted } from "./interrupt.ts";
import { answer, EXIT, hasColour, json, say } from "./output.ts";

interface CalibrateFlags extends CalibrateOptions {
  yes?: boolean;
  json?: boolean;
}

export async function calibrate(folder: string | undefined, flags: CalibrateFlags): Promise<void> {
  const interruption = onInterrupt();
  const calibration = calibrateJudge(folder, {
    ...flags,
    signal: interruption.signal,
    consent: (grants, file) => requireConsent(grants, file, flags, interruption),
    async confirm(judgements, rehearsal) {
      const what = plural(judgements, "judgement");
      if (!rehearsal && !(await confirmSpend(what, flags, interruption))) return false;
      say(`Asking for ${what}.`);
      return true;
    },
  });
  const report = await unlessInterrupted(calibration, interruption.signal, flags);
  if (!report) return;
  answer(flags.json ? json(report) : renderCalibration(report, { colour: hasColour(process.stdout) }));
  if (report.control_passed)
    say(
      "\nThe judge passed a control. Ask for something that the work must hold, not for an absence, or pin a stronger model.",
    );
  if (report.stopped) say(`\n${report.stopped}\nA question that was not finished is left out.`);
  const verdict = report.stopped ? EXIT.incomplete : report.control_passed ? EXIT.failed : EXIT.ok;
  process.exitCode = interruption.signal.aborted ? EXIT.interrupted : verdict;
}
