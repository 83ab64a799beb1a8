// `skilltrial ablate`: finds which sections and files of a skill matter, and tests the skill without the rest.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Command, Option } from "commander";
import type { Ablated, AblateOptions } from "../../index.ts";
import { InputError } from "../../util/errors.ts";
import { shortPath } from "../../util/paths.ts";
import { plural } from "../../util/text.ts";
import { ADAPTER_FLAG } from "../adapters.ts";
import { formatResumeCommand } from "../command-line.ts";
import { collect, formatExamples, JSON_FLAG, parseCount, parseText } from "../flags.ts";
import { EXIT, formatJson, hasColour, printMessage, printResult } from "../output.ts";
import { chooseRunFunction, QUEUE_FLAG, QUEUE_LOCK_FLAG, QUEUE_WAIT_FLAG } from "../queue-flags.ts";
import { openRunSession } from "../run-session.ts";
import { addRunFlags, ONLY_FLAG, planFromFlags, RETRY_CAPPED_FLAG, SEQUENTIAL_FLAG } from "../trial-flags.ts";

export function addAblateCommand(program: Command): void {
  addRunFlags(program.command("ablate"))
    .description("find which sections and files of a skill matter, and test it without the rest")
    .option("--subsets <n>", "runs of each case, each with a random half of the parts (default: 8 to 24)", parseCount)
    .option(...ONLY_FLAG)
    .option("--apply", "write the trimmed skill over the original, unless it did worse")
    .option(...RETRY_CAPPED_FLAG)
    .option(...SEQUENTIAL_FLAG)
    .option(...QUEUE_FLAG)
    .option(...QUEUE_WAIT_FLAG)
    .option(...QUEUE_LOCK_FLAG)
    .addOption(new Option("--since <ref>").argParser(parseText).hideHelp())
    .addOption(new Option("--reuse <results>").argParser(collect).hideHelp())
    .option(...JSON_FLAG)
    .option(...ADAPTER_FLAG)
    .addHelpText("after", "\n--repeats (default: 2) and --sequential are for the test of the trimmed skill.")
    .addHelpText("after", formatExamples("ablate --rehearse", "ablate --out ablation", "ablate --out ablation --apply"))
    .action(async (path, flags) => {
      refuseFlags(flags);
      const { ablate } = await import("../../features/ablate/index.ts");
      const { renderAblated } = await import("../../features/ablate/terminal.ts");
      const run = await chooseRunFunction(flags);
      const plan = await planFromFlags(path, flags);
      const session = await openRunSession(plan, flags);
      const { view } = session;
      const { signal } = session.options;
      const { retryCapped, only: skill, subsets, repeats, apply } = flags;
      const options: AblateOptions = {
        ...session.options,
        ...{ retryCapped, skill, subsets, repeats, apply, run },
        onProgress: (progress) => (progress.type === "stage" ? view.showStage(progress.message) : view.show(progress)),
        confirm: ({ runs, hosts }) =>
          session.confirm(runs > 0 ? `Up to ${plural(runs, "run")} on ${hosts.join(", ")}` : "Judging stored runs"),
      };
      const ablated = await session.run(() => ablate(plan, options));
      if (!ablated) return;
      printMessage("");
      printResult(flags.json ? formatJson(ablated) : renderAblated(ablated, { colour: hasColour() }));
      const stages = ["subsets", "test"].map((stage) => join(ablated.folder, stage)).filter(existsSync);
      if (ablated.runs > 0) printMessage(`\nResults: ${stages.map(shortPath).join(", ")}`);
      if (ablated.report) printMessage(`Report: ${shortPath(ablated.report)}`);
      for (const line of describeNextStep(ablated, formatResumeCommand(ablated.folder, flags), apply))
        printMessage(line);
      process.exitCode = signal.aborted ? EXIT.interrupted : getAblateExitCode(ablated, apply);
    });
}

/** Says why an ablation cannot take these flags of `run`. They are hidden from its help. */
function refuseFlags({ since, reuse }: { since?: string; reuse?: string[] }): void {
  const refuse = (place: string, reason: string): InputError =>
    new InputError({ place, message: `is not for ablate, since ${reason}. Leave it out.` });
  if (since) throw refuse("--since", "a cut must be tried on all the skill's cases, whatever has changed");
  if (reuse) throw refuse("--reuse", "its tests need runs that were made together");
}

function describeNextStep(
  { stops, folder, source, original, blocked }: Ablated,
  resumeCommand: string,
  apply = false,
): string[] {
  if (original && source)
    return [`${shortPath(source)} is trimmed. The whole skill is kept in ${shortPath(original)}.`];
  if (!blocked) return [`To trim the skill itself, at no cost: ${resumeCommand} --apply`];
  const canResume = stops.length > 0 && stops[0]?.kind !== "declined" && existsSync(folder);
  return [
    ...stops.map(({ message }) => message),
    ...(apply ? [`Nothing was written: ${blocked}.`] : []),
    ...(canResume ? [`To go on: ${resumeCommand}`] : []),
  ];
}

function getAblateExitCode({ stops, rehearsal, unmeasured, test, trimmed, applied }: Ablated, apply = false): number {
  if (stops.length > 0) return EXIT.incomplete;
  if (rehearsal) return EXIT.ok;
  if (unmeasured || test?.outcome === "incomplete") return EXIT.incomplete;
  return test?.outcome === "worse" || (apply && trimmed && !applied) ? EXIT.failed : EXIT.ok;
}
