import type { BatchResult } from "../batch/finish.ts";
import type { Progress } from "../batch/progress.ts";
import { runTrial } from "../batch/run.ts";
import { InputError } from "../model/errors.ts";
import { shortPath } from "../model/paths.ts";
import { shellWord } from "../model/text.ts";
import { renderTerminal } from "../report/terminal.ts";
import { confirmation } from "./confirm.ts";
import { requirePlanConsent } from "./consent.ts";
import { onInterrupt, unlessInterrupted } from "./interrupt.ts";
import { answer, EXIT, exitFor, hasColour, json, say, sayReport } from "./output.ts";
import { ProgressView } from "./progress.ts";
import { queueFrom, withoutPassword } from "./queue.ts";
import { planFromFlags, type TrialFlags } from "./trial-from-flags.ts";

export interface RunFlags extends TrialFlags {
  out?: string;
  jobs?: number;
  earlyStop: boolean;
  maxCost?: number;
  maxTokens?: number;
  sandbox: boolean;
  yes?: boolean;
  queue?: string | true;
  queueWait?: number;
  queueLock?: number;
}

export async function run(path: string | undefined, flags: RunFlags): Promise<void> {
  const { out, earlyStop, jobs, maxCost, maxTokens, sandbox } = flags;
  const start = await starterFor(flags);
  const plan = planFromFlags(path, flags, { out, earlyStop });
  const interruption = onInterrupt();
  const view = await ProgressView.open(plan.rehearsal);
  const options = {
    jobs,
    maxCost,
    maxTokens,
    sandbox,
    signal: interruption.signal,
    onProgress: (progress: Progress) => view.show(progress),
    confirm: confirmation(flags, interruption, plan.trial.hosts),
  };
  const batch = requirePlanConsent(plan, flags, interruption)
    .then(() => start(plan, options))
    .finally(() => view.close());
  const result = await unlessInterrupted(batch, interruption.signal, flags);
  if (!result) return;

  const { summary, folder, stops, complete } = result;
  const ranNothing = summary.totals.missing === summary.totals.planned;
  if (flags.json) answer(json({ ...summary, folder, report: result.report, stops }));
  else if (!ranNothing)
    answer(`${view.hasShown ? "\n" : ""}${renderTerminal(summary, { colour: hasColour(process.stdout) })}`);
  for (const { message } of stops) say(`\n${message}`);
  if (!ranNothing) {
    say(`\nResults: ${shortPath(folder)}`);
    sayReport(result);
  }
  if (!complete && stops[0]?.kind !== "declined") say(`To run what is left: ${resumeCommand(result, flags)}`);
  process.exitCode = interruption.signal.aborted
    ? EXIT.interrupted
    : complete
      ? exitFor(summary.gated)
      : EXIT.incomplete;
}

async function starterFor({ queue: given, queueWait: wait, queueLock: lock }: RunFlags): Promise<typeof runTrial> {
  if (given === undefined) {
    if (!wait && !lock) return runTrial;
    const place = wait ? "--queue-wait" : "--queue-lock";
    throw new InputError({ place, message: "applies only to a queue. Add --queue, or leave it out." });
  }
  const queue = queueFrom(given);
  const { runQueued } = await import("../queue/coordinator.ts");
  return (plan, options) => runQueued(plan, { ...options, queue, wait, lock });
}

export function resumeCommand({ folder }: Pick<BatchResult, "folder">, flags: RunFlags): string {
  const args = [...process.argv.slice(2), ...(flags.out ? [] : ["--out", shortPath(folder)])];
  return ["skilltrial", ...args.map((arg) => withoutPassword(arg, flags.queue))].map(shellWord).join(" ");
}
