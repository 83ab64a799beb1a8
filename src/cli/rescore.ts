import { type ChangedVerdict, type RescoreOptions, rescore as rescoreResults } from "../batch/rescore.ts";
import { distinct } from "../model/lists.ts";
import { shortPath } from "../model/paths.ts";
import { clip, plural, shellWord } from "../model/text.ts";
import { type Paint, painter, table } from "../report/table.ts";
import { renderTerminal } from "../report/terminal.ts";
import { confirmation } from "./confirm.ts";
import { requireConsent } from "./consent.ts";
import { onInterrupt, unlessInterrupted } from "./interrupt.ts";
import { answer, EXIT, exitFor, hasColour, json, say, sayReport } from "./output.ts";
import { sayNotes } from "./progress.ts";

const MOST_CHANGES = 40;

export async function rescore(
  folder: string | undefined,
  flags: RescoreOptions & { json?: boolean; yes?: boolean },
): Promise<void> {
  const interruption = onInterrupt();
  const { signal } = interruption;
  const confirm = confirmation(flags, interruption);
  const consent: RescoreOptions["consent"] = (grants, file) => requireConsent(grants, file, flags, interruption);
  const rescoring = rescoreResults(folder, { ...flags, signal, confirm, consent, onProgress: sayNotes });
  const result = await unlessInterrupted(rescoring, signal, flags);
  if (!result) return;
  const { summary, report, runs, changed, stopped_too_soon: stopped, complete, stops } = result;
  const colour = hasColour(process.stdout);
  if (flags.json)
    answer(json({ ...summary, folder: result.folder, report, changed, stopped_too_soon: stopped, stops }));
  else answer(`${renderTerminal(summary, { colour })}\n${changes(changed, runs, painter(colour)).join("\n")}\n`);
  sayReport(result);
  if (stopped > 0) {
    const next = `skilltrial run --out ${shellWord(shortPath(result.folder))}`;
    say(
      `\n${plural(stopped, "run")} had been stopped early, and what that left unseen is unknown. To run them again: ${next}`,
    );
  }
  for (const { message } of stops) say(`\n${message}`);
  if (!complete) say("\nSome runs are not graded yet. Rescore again to grade what is left.");
  process.exitCode = signal.aborted
    ? EXIT.interrupted
    : complete && summary.complete
      ? exitFor(summary.gated)
      : EXIT.incomplete;
}

function changes(changed: readonly ChangedVerdict[], runs: number, paint: Paint): string[] {
  if (changed.length === 0) return [`No verdict changed in ${plural(runs, "run")}.`];
  // A new check gives every run a line. The runs whose result turned come first.
  const turned = new Set(
    changed.filter(({ what }) => ["status", "trigger", "pass"].includes(what)).map(({ run }) => run),
  );
  const shown = changed
    .toSorted((a, b) => Number(turned.has(b.run)) - Number(turned.has(a.run)))
    .slice(0, MOST_CHANGES);
  const rows = shown.map(({ run, what, from, to, detail }) =>
    [clip(run, 60), what, `${from ?? "-"} → ${to ?? "unknown"}`, clip(detail ?? "", 80)].map((text) => paint(text)),
  );
  return [
    paint(`Verdicts changed in ${distinct(changed.map(({ run }) => run)).length} of ${plural(runs, "run")}`, "bold"),
    ...table(rows).map((line) => `  ${line}`),
    ...(changed.length > shown.length ? [`  and ${changed.length - shown.length} more`] : []),
  ];
}
