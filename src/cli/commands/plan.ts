// `skilltrial plan`: shows what a trial would run and cost. It can also size the trial to a cap, register its
// design, and validate its tasks.

import { type Command, Option } from "commander";
import type { Plan, Proposal, ProposalOptions } from "../../index.ts";
import { LOCK_FILE } from "../../model/registration.ts";
import { makePainter } from "../../report/table.ts";
import { ADAPTER_FLAG } from "../adapters.ts";
import { formatCommand, offerTokenCap } from "../command-line.ts";
import { requirePlanConsent } from "../confirm.ts";
import { DEFAULT_JOBS, formatExamples, JSON_FLAG, parseCount, parseDollars, parseText } from "../flags.ts";
import { catchInterrupt, listenForInterrupt } from "../interrupt.ts";
import { EXIT, formatJson, hasColour, printMessage, printResult } from "../output.ts";
import { printNotes } from "../progress.ts";
import type { PlanOverview } from "../render/plan.ts";
import { addTrialFlags, planFromFlags, REUSE_FLAG, SEQUENTIAL_FLAG, SINCE_FLAG } from "../trial-flags.ts";

export function addPlanCommand(program: Command): void {
  addTrialFlags(program.command("plan"))
    .description("show what a trial would run and cost, and what it could show")
    .option(...SINCE_FLAG)
    .option(...SEQUENTIAL_FLAG)
    .option("--out <dir>", "a results folder: show what is left to run, and estimate from its runs", parseText)
    .option(...REUSE_FLAG)
    .option("--no-early-stop", "estimate for whole runs")
    .addOption(createCapOption("--max-cost <usd>", "this cost").argParser(parseDollars))
    .addOption(createCapOption("--max-tokens <n>", "this many tokens").argParser(parseCount))
    .addOption(new Option("--register", "freeze the design in trial.lock.json, before any run").conflicts("amend"))
    .option("--amend <reason>", "log a change to a registered design", parseText)
    .option("--validate", "try each task for free: its checks must fail untouched, and pass with its solution")
    .option("--jobs <n>", `runs at once, or with --validate cases ${DEFAULT_JOBS}`, parseCount)
    .option("--no-sandbox", "with --validate or a cap: run setup and commands unconfined")
    .option("-y, --yes", "with --validate or a cap: allow what the trial file asks for")
    .option(...JSON_FLAG)
    .option(...ADAPTER_FLAG)
    .addHelpText(
      "after",
      formatExamples("plan trial.yaml --repeats 5", "plan --max-cost 5", "plan --validate", "plan --register"),
    )
    .action(async (path, flags) => {
      const { amendTrial, registerTrial } = await import("../../trial/registration/index.ts");
      const { renderPlan } = await import("../render/plan.ts");
      const plan = await planFromFlags(path, flags);
      if (plan.runs > 0 && (flags.maxCost ?? flags.maxTokens) !== undefined) return printProposal(plan, flags);
      if (flags.register) {
        const isNew = registerTrial(plan);
        printMessage(isNew ? `Registered. Commit ${LOCK_FILE} before you run.` : "This design is registered already.");
      }
      if (flags.amend !== undefined) {
        const hasChanged = amendTrial(plan, flags.amend);
        printMessage(hasChanged ? `Amended. Commit ${LOCK_FILE}.` : "Nothing has changed, so nothing was logged.");
      }
      const overview = await buildOverview(plan, flags.jobs);
      const paint = makePainter(hasColour());
      for (const note of plan.sources.notes) printMessage(`Note: ${note}`);
      if (!flags.validate || plan.runs === 0)
        return printResult(flags.json ? formatJson(overview) : renderPlan(overview, paint));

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

async function buildOverview(plan: Plan, jobs: number | undefined): Promise<PlanOverview> {
  const { forecastOf } = await import("../../batch/forecast/index.ts");
  const { outlineOf } = await import("../../trial/outline.ts");
  const { standingOf } = await import("../../trial/registration/index.ts");
  return { ...outlineOf(plan), ...forecastOf(plan, jobs), registration: standingOf(plan) };
}

function createCapOption<Usage extends string>(usage: Usage, amount: string): Option<Usage> {
  const option = new Option(usage, `propose the most useful part of the trial that fits ${amount}`);
  return option.conflicts(["register", "amend", "validate", "rehearse"]);
}

async function printProposal(plan: Plan, flags: ProposalOptions & { yes?: boolean; json?: boolean }): Promise<void> {
  const { proposeTrial } = await import("../../batch/forecast/proposal.ts");

  const { renderProposal } = await import("../render/plan.ts");
  for (const note of plan.sources.notes) printMessage(`Note: ${note}`);
  const interruption = listenForInterrupt();
  const { signal } = interruption;
  // The preflight is a rehearsal: it runs the trial's hooks, and sends no key.
  const consent = (): Promise<void> => requirePlanConsent({ ...plan, rehearsal: true }, flags, interruption);
  const proposing = proposeTrial(plan, { ...flags, signal, consent, onProgress: printNotes });
  const proposed = await catchInterrupt(
    proposing.catch((error) => offerTokenCap(error, flags)),
    signal,
    flags,
  );
  if (!proposed) return;
  const { plan: sized, ...rest } = proposed;
  const proposal = { ...rest, command: formatRunCommand(proposed) };
  const overview = { ...(await buildOverview(sized, flags.jobs)), proposal };
  printResult(flags.json ? formatJson(overview) : renderProposal(overview, makePainter(hasColour())));
}

/** Returns null if nothing fits. The command asks before it spends, even if `plan` was given --yes. */
function formatRunCommand({ fits, options: { hosts, sample, repeats } }: Proposal): string | null {
  const values = { "--host": hosts?.join(","), "--sample": sample, "--repeats": repeats };
  return fits ? formatCommand({ name: "run", values, without: ["--json", "--yes", "-y"] }) : null;
}
