import { existsSync } from "node:fs";
import { join } from "node:path";
import { shortPath } from "../model/paths.ts";
import { plural } from "../model/text.ts";
import { listKeyGrants } from "../trial/grants.ts";
import type { Plan } from "../trial/plan.ts";
import { tune as tunePlan } from "../tune/index.ts";
import type { TuneProgress } from "../tune/laboratory.ts";
import type { TuneOverview } from "../tune/overview.ts";
import { proposerOf } from "../tune/proposer.ts";
import type { Tuned } from "../tune/result.ts";
import { overviewLines, renderTuned } from "../tune/terminal.ts";
import { confirmSpend } from "./confirm.ts";
import { requireConsent, requirePlanConsent } from "./consent.ts";
import { onInterrupt, unlessInterrupted } from "./interrupt.ts";
import { answer, EXIT, hasColour, json, say } from "./output.ts";
import { ProgressView } from "./progress.ts";
import { type RunFlags, resumeCommand } from "./run.ts";
import { planFromFlags } from "./trial-from-flags.ts";

interface TuneFlags extends RunFlags {
  only?: string;
  candidates?: number;
  candidate?: string[];
  heldOut?: number;
  proposer?: string;
  apply?: boolean;
}

export async function tune(path: string | undefined, flags: TuneFlags): Promise<void> {
  const { out, earlyStop, jobs, maxCost, maxTokens, sandbox } = flags;
  const { only: skill, candidates, candidate: own, heldOut, proposer, apply } = flags;
  const plan = planFromFlags(path, flags, { out, earlyStop });
  const interruption = onInterrupt();
  const view = await ProgressView.open(plan.rehearsal);
  const ask = ({ most_runs, hosts }: TuneOverview): Promise<boolean> =>
    confirmSpend(`Up to ${plural(most_runs.total, "run")} on ${hosts.join(", ")}`, flags, interruption);
  const options = {
    ...{ jobs, maxCost, maxTokens, sandbox, skill, candidates, own, heldOut, proposer, apply },
    signal: interruption.signal,
    onProgress: (progress: TuneProgress) => show(progress, view),
    confirm: ask,
  };
  const search = requirePlanConsent(plan, flags, interruption)
    .then(() => requireProposerConsent(plan, flags, interruption))
    .then(() => tunePlan(plan, options))
    .finally(() => view.close());
  const tuned = await unlessInterrupted(search, interruption.signal, flags);
  if (!tuned) return;
  if (view.hasShown) say("");
  answer(flags.json ? json(tuned) : renderTuned(tuned, { colour: hasColour(process.stdout) }));
  for (const line of closingLines(tuned, flags)) say(line);
  process.exitCode = interruption.signal.aborted ? EXIT.interrupted : exitOf(tuned);
}

/** `--proposer` may name a host entry that `--host` has left out of the plan, and so out of its grants. */
async function requireProposerConsent(plan: Plan, flags: TuneFlags, interruption: AbortController): Promise<void> {
  if (flags.proposer === undefined || plan.rehearsal || plan.file === null) return;
  await requireConsent(listKeyGrants(proposerOf(plan, flags.proposer)), plan.file, flags, interruption);
}

function show(progress: TuneProgress, view: ProgressView): void {
  if (progress.type === "overview") for (const line of overviewLines(progress.overview)) say(line);
  else if (progress.type === "stage") {
    view.close();
    say(`\n${progress.message}`);
  } else view.show(progress);
}

function closingLines(tuned: Tuned, flags: TuneFlags): string[] {
  const { folder, file, result, stops, applied, blocked } = tuned;
  const again = resumeCommand(tuned, flags);
  const messages = stops.map(({ message }) => message);
  if (!result)
    return stops[0]?.kind === "declined" || !existsSync(folder) ? messages : [...messages, `To go on: ${again}`];
  const folders = ["training", "held-out"].map((side) => join(folder, side)).filter((path) => existsSync(path));
  const results = `\nResults: ${folders.map(shortPath).join(", ")}`;
  if (applied && file) return [results, `${shortPath(file)} has the new description.`];
  if (blocked) return flags.apply ? [results, `Nothing was written: ${blocked}.`] : [results];
  return file ? [results, `To write it, at no cost: ${again} --apply`] : [results];
}

function exitOf({ result, rehearsal }: Tuned): number {
  if (!result || result.outcome === "unmeasured") return EXIT.incomplete;
  if (result.outcome === "no-candidate" || result.misfires_rose) return EXIT.failed;
  return (result.outcome === "not-better" || result.undecided) && !rehearsal ? EXIT.inconclusive : EXIT.ok;
}
