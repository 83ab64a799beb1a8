import { type BatchResult, runTrial } from "../batch/run.ts";
import { INTERRUPTED, wasInterrupted } from "../batch/stops.ts";
import { shortPath } from "../model/paths.ts";
import { shellWord } from "../model/text.ts";
import { renderTerminal } from "../report/terminal.ts";
import { confirmation } from "./confirm.ts";
import type { TrialFlags } from "./flags.ts";
import { answer, EXIT, exitFor, hasColour, json, onInterrupt, say, sayReport } from "./output.ts";
import { ProgressView } from "./progress.ts";
import { queueFrom, withoutPassword } from "./queue.ts";
import { planFromFlags } from "./trial-from-flags.ts";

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
  const start = flags.queue === undefined ? runTrial : await queued(queueFrom(flags.queue), flags);
  const plan = planFromFlags(path, flags, { out, earlyStop });
  const interruption = onInterrupt();
  const view = await ProgressView.open(plan.rehearsal);
  const result = await start(plan, {
    jobs,
    maxCost,
    maxTokens,
    sandbox,
    signal: interruption.signal,
    onProgress: (progress) => view.show(progress),
    confirm: confirmation(flags, interruption, plan.trial.hosts),
  })
    .finally(() => view.close())
    .catch(async (error: unknown) => {
      if (await wasInterrupted(interruption.signal)) return null;
      throw error;
    });
  if (!result) {
    if (flags.json) answer(json({ stops: [INTERRUPTED] }));
    say(INTERRUPTED.message);
    process.exitCode = EXIT.interrupted;
    return;
  }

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

async function queued(queue: string, { queueWait: wait, queueLock: lock }: RunFlags): Promise<typeof runTrial> {
  const { runQueued } = await import("../queue/coordinator.ts");
  return (plan, options) => runQueued(plan, { ...options, queue, wait, lock });
}

export function resumeCommand({ folder }: Pick<BatchResult, "folder">, flags: RunFlags): string {
  const args = [...process.argv.slice(2), ...(flags.out ? [] : ["--out", shortPath(folder)])];
  return ["skilltrial", ...args.map((arg) => withoutPassword(arg, flags.queue))].map(shellWord).join(" ");
}
