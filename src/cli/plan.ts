import { forecastOf } from "../batch/forecast/index.ts";
import { LOCK_FILE } from "../model/registration.ts";
import { painter } from "../report/table.ts";
import { outlineOf } from "../trial/outline.ts";
import type { Plan } from "../trial/plan.ts";
import { amendTrial, registerTrial, standingOf } from "../trial/registration/index.ts";
import { requirePlanConsent } from "./consent.ts";
import { onInterrupt, unlessInterrupted } from "./interrupt.ts";
import { answer, EXIT, hasColour, json, say } from "./output.ts";
import { renderPlan } from "./plan-text.ts";
import { sayNotes } from "./progress.ts";
import { planFromFlags, type TrialFlags } from "./trial-from-flags.ts";
import { renderValidation } from "./validation-text.ts";

interface PlanFlags extends TrialFlags {
  out?: string;
  earlyStop: boolean;
  register?: boolean;
  amend?: string;
  validate?: boolean;
  jobs?: number;
  sandbox: boolean;
  yes?: boolean;
}

export async function plan(path: string | undefined, flags: PlanFlags): Promise<void> {
  const made = planFromFlags(path, flags, { out: flags.out, earlyStop: flags.earlyStop });
  lock(made, flags);
  const planned = { ...outlineOf(made), ...forecastOf(made, flags.jobs), registration: standingOf(made) };
  const paint = painter(hasColour(process.stdout));
  for (const note of made.sources.notes) say(`Note: ${note}`);
  if (!flags.validate) return answer(flags.json ? json(planned) : renderPlan(planned, paint));

  if (!flags.json) answer(`${renderPlan(planned, paint)}\n`);
  const interruption = onInterrupt();
  const { signal } = interruption;
  const { validateTrial } = await import("../batch/validate/index.ts");
  const validating = requirePlanConsent(made, flags, interruption).then(() =>
    validateTrial(made, { jobs: flags.jobs, sandbox: flags.sandbox, signal, onProgress: sayNotes }),
  );
  const validation = await unlessInterrupted(validating, signal, flags, { ...planned, validation: null });
  if (!validation) return;
  answer(flags.json ? json({ ...planned, validation }) : renderValidation(validation, paint));
  const hasBroken = validation.cases.some(({ status }) => status === "grader-broke");
  process.exitCode = hasBroken ? EXIT.incomplete : validation.valid ? EXIT.ok : EXIT.failed;
}

function lock(made: Plan, { register, amend }: PlanFlags): void {
  if (register)
    say(registerTrial(made) ? `Registered. Commit ${LOCK_FILE} before you run.` : "This design is registered already.");
  if (amend !== undefined)
    say(amendTrial(made, amend) ? `Amended. Commit ${LOCK_FILE}.` : "Nothing has changed, so nothing was logged.");
}
