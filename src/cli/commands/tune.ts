// `skilltrial tune`: searches for a description that loads the skill more often, and tests it on held-out cases.

import { existsSync } from "node:fs";
import type { Command } from "commander";
import type { Tuned, TuneOptions } from "../../index.ts";
import { shortPath } from "../../util/paths.ts";
import { plural } from "../../util/text.ts";
import { ADAPTER_FLAG } from "../adapters.ts";
import { formatResumeCommand } from "../command-line.ts";
import { requireConsent } from "../confirm.ts";
import { collect, formatExamples, JSON_FLAG, parseCount, parseShare, parseText } from "../flags.ts";
import { EXIT, formatJson, getScreen, printMessage, printResult } from "../output.ts";
import { openRunSession } from "../run-session.ts";
import { addRunFlags, ONLY_FLAG, planFromFlags, REUSE_FLAG } from "../trial-flags.ts";

export function addTuneCommand(program: Command): void {
  addRunFlags(program.command("tune"))
    .description("look for a description that loads the skill more often, and test it")
    .option("--candidates <n>", "how many wordings a model proposes (default: 3, or none with --candidate)", parseCount)
    .option("--candidate <text>", "a wording of your own (repeatable)", collect)
    .option("--held-out <share>", "the share of cases kept back for the test (default: 0.5)", parseShare)
    .option("--proposer <host[:model]>", "who proposes (default: the trial's judge, else its first host)", parseText)
    .option(...ONLY_FLAG)
    .option(...REUSE_FLAG)
    .option("--apply", "write the winner to SKILL.md, if it is better and misfires did not rise")
    .option(...JSON_FLAG)
    .option(...ADAPTER_FLAG)
    .addHelpText(
      "after",
      formatExamples(
        "tune --out tuning",
        "tune --out tuning --apply",
        'tune --candidate "Use before writing release notes."',
      ),
    )
    .action(async (path, flags) => {
      const { tune } = await import("../../features/tune/index.ts");
      const { listProposerGrants } = await import("../../features/tune/proposer.ts");
      const { listResultsFolders } = await import("../../features/tune/result.ts");
      const { formatOverview, renderTuned } = await import("../../features/tune/terminal.ts");
      const plan = await planFromFlags(path, flags);
      const session = await openRunSession(plan, flags);
      const { view, interruption } = session;
      const { only: skill, candidates, candidate: own, heldOut, proposer, apply } = flags;
      const options: TuneOptions = {
        ...session.options,
        ...{ skill, candidates, own, heldOut, proposer, apply },
        onProgress(progress) {
          if (progress.type === "overview") view.showStage(formatOverview(progress.overview).join("\n"));
          else if (progress.type === "stage") view.showStage(progress.message);
          else view.show(progress);
        },
        confirm: ({ most_runs, hosts }) =>
          session.confirm(`Up to ${plural(most_runs.total, "run")} on ${hosts.join(", ")}`),
      };
      const tuned = await session.run(async () => {
        if (plan.file !== null)
          await requireConsent(listProposerGrants(plan, proposer), plan.file, flags, interruption);
        return tune(plan, options);
      });
      if (!tuned) return;
      if (view.hasShown) printMessage("");
      printResult(flags.json ? formatJson(tuned) : renderTuned(tuned, getScreen()));
      if (tuned.result) printMessage(`\nResults: ${listResultsFolders(tuned.folder).map(shortPath).join(", ")}`);
      for (const line of describeNextStep(tuned, formatResumeCommand(tuned.folder, flags), apply)) printMessage(line);
      process.exitCode = interruption.signal.aborted ? EXIT.interrupted : getTuneExitCode(tuned);
    });
}

function describeNextStep(tuned: Tuned, resumeCommand: string, apply = false): string[] {
  const { folder, file, result, stops, applied, blocked } = tuned;
  if (!result) {
    const canResume = stops[0]?.kind !== "declined" && existsSync(folder);
    return [...stops.map(({ message }) => message), ...(canResume ? [`To go on: ${resumeCommand}`] : [])];
  }
  if (applied && file) return [`${shortPath(file)} has the new description.`];
  if (blocked) return apply ? [`Nothing was written: ${blocked}.`] : [];
  return file ? [`To write it, at no cost: ${resumeCommand} --apply`] : [];
}

function getTuneExitCode({ result, rehearsal }: Tuned): number {
  if (!result || result.outcome === "unmeasured") return EXIT.incomplete;
  if (result.outcome === "no-candidate" || result.misfires_rose || result.siblings?.taken_from.length)
    return EXIT.failed;
  return (result.outcome === "not-better" || result.undecided) && !rehearsal ? EXIT.inconclusive : EXIT.ok;
}
