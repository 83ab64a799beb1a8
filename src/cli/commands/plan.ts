// `skilltrial plan`: shows what a trial would run and cost. It can also register the design, and validate the tasks.
import { type Command, Option } from "commander";
import { LOCK_FILE } from "../../model/registration.ts";
import { makePainter } from "../../report/table.ts";
import { ADAPTER_FLAG } from "../adapters.ts";
import { requirePlanConsent } from "../confirm.ts";
import { DEFAULT_JOBS, formatExamples, JSON_FLAG, parseCount, parseText } from "../flags.ts";
import { catchInterrupt, listenForInterrupt } from "../interrupt.ts";
import { EXIT, formatJson, hasColour, printMessage, printResult } from "../output.ts";
import { printNotes } from "../progress.ts";
import { addTrialFlags, planFromFlags } from "../trial-flags.ts";

export function addPlanCommand(program: Command): void {
  addTrialFlags(program.command("plan"))
    .description("show what a trial would run and cost, and what it could show")
    .option("--out <dir>", "a results folder: show what is left to run, and estimate from its runs", parseText)
    .option("--no-early-stop", "estimate for whole runs")
    .addOption(new Option("--register", "freeze the design in trial.lock.json, before any run").conflicts("amend"))
    .option("--amend <reason>", "log a change to a registered design", parseText)
    .option("--validate", "try each task for free: its checks must fail untouched, and pass with its solution")
    .option("--jobs <n>", `runs at once, or with --validate cases ${DEFAULT_JOBS}`, parseCount)
    .option("--no-sandbox", "with --validate: run setup and commands unconfined")
    .option("-y, --yes", "with --validate: allow what the trial file asks for")
    .option(...JSON_FLAG)
    .option(...ADAPTER_FLAG)
    .addHelpText("after", formatExamples("plan trial.yaml --repeats 5", "plan --validate", "plan --register"))
    .action(async (path, flags) => {
      const { forecastOf } = await import("../../batch/forecast/index.ts");
      const { outlineOf } = await import("../../trial/outline.ts");
      const { amendTrial, registerTrial, standingOf } = await import("../../trial/registration/index.ts");
      const { renderPlan } = await import("../render/plan.ts");
      const plan = await planFromFlags(path, flags);
      if (flags.register) {
        const isNew = registerTrial(plan);
        printMessage(isNew ? `Registered. Commit ${LOCK_FILE} before you run.` : "This design is registered already.");
      }
      if (flags.amend !== undefined) {
        const hasChanged = amendTrial(plan, flags.amend);
        printMessage(hasChanged ? `Amended. Commit ${LOCK_FILE}.` : "Nothing has changed, so nothing was logged.");
      }
      const overview = { ...outlineOf(plan), ...forecastOf(plan, flags.jobs), registration: standingOf(plan) };
      const paint = makePainter(hasColour());
      for (const note of plan.sources.notes) printMessage(`Note: ${note}`);
      if (!flags.validate) return printResult(flags.json ? formatJson(overview) : renderPlan(overview, paint));

      if (!flags.json) printResult(`${renderPlan(overview, paint)}\n`);
      const interruption = listenForInterrupt();
      const { signal } = interruption;
      const { validateTrial } = await import("../../features/validate/index.ts");
      const { renderValidation } = await import("../render/validation.ts");
      const validating = requirePlanConsent(plan, flags, interruption).then(() =>
        validateTrial(plan, { jobs: flags.jobs, sandbox: flags.sandbox, signal, onProgress: printNotes }),
      );
      const validation = await catchInterrupt(validating, signal, flags, { ...overview, validation: null });
      if (!validation) return;
      printResult(flags.json ? formatJson({ ...overview, validation }) : renderValidation(validation, paint));
      const hasBrokenGrader = validation.cases.some(({ status }) => status === "grader-broke");
      process.exitCode = hasBrokenGrader ? EXIT.incomplete : validation.valid ? EXIT.ok : EXIT.failed;
    });
}
