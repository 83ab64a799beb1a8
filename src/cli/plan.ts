import { INTERRUPTED, wasInterrupted } from "../batch/stops.ts";
import { groupBy, sum } from "../model/lists.ts";
import { clip, plural } from "../model/text.ts";
import { painter, table } from "../report/table.ts";
import { type Outline, outline } from "../trial/outline.ts";
import type { TrialFlags } from "./flags.ts";
import { answer, EXIT, hasColour, json, onInterrupt, say } from "./output.ts";
import { planFromFlags } from "./trial-from-flags.ts";
import { renderValidation } from "./validation.ts";

const MOST_CASES = 50;

interface PlanFlags extends TrialFlags {
  validate?: boolean;
  jobs?: number;
  sandbox: boolean;
}

export async function plan(path: string | undefined, flags: PlanFlags): Promise<void> {
  const made = planFromFlags(path, flags);
  const planned = outline(made);
  for (const note of made.sources.notes) say(`Note: ${note}`);
  if (!flags.validate) return answer(flags.json ? json(planned) : render(planned));

  if (!flags.json) answer(`${render(planned)}\n`);
  const { signal } = onInterrupt();
  const { validateTrial } = await import("../batch/validate/index.ts");
  try {
    const validation = await validateTrial(made, {
      jobs: flags.jobs,
      sandbox: flags.sandbox,
      signal,
      onProgress: (progress) => progress.type === "note" && say(`Note: ${progress.message}`),
    });
    answer(
      flags.json ? json({ ...planned, validation }) : renderValidation(validation, painter(hasColour(process.stdout))),
    );
    const hasBroken = validation.cases.some(({ status }) => status === "grader-broke");
    process.exitCode = hasBroken ? EXIT.incomplete : validation.valid ? EXIT.ok : EXIT.failed;
  } catch (error) {
    if (!(await wasInterrupted(signal))) throw error;
    if (flags.json) answer(json({ ...planned, validation: null, stops: [INTERRUPTED] }));
    say(INTERRUPTED.message);
    process.exitCode = EXIT.interrupted;
  }
}

function render({ runs, rehearsal, hosts, arms, cases, cells }: Outline): string {
  const paint = painter(hasColour(process.stdout));
  const bold = (...texts: string[]): string[] => texts.map((text) => paint(text, "bold"));
  const byCase = groupBy(cells, (cell) => cell.case);
  const runsOf = (own: Outline["cells"]): string => String(sum(own.map(({ repeats }) => repeats)));
  const repeats = [...new Set(cells.map((cell) => cell.repeats))].sort((a, b) => a - b);
  const times = repeats.length > 1 ? `${repeats[0]} to ${repeats.at(-1)} repeats` : plural(repeats[0] ?? 0, "repeat");
  const isFull = cells.length === cases.length * arms.length * hosts.length;
  const grid = [plural(cases.length, "case"), plural(arms.length, "arm"), plural(hosts.length, "host"), times].join(
    " × ",
  );
  const byArm = arms.map(({ name, skills }) => [
    paint(name),
    paint(skills.join(", ") || "-"),
    ...hosts.map((host) => runsOf(cells.filter((cell) => cell.arm === name && cell.host === host.name))),
  ]);
  const caseRows = cases
    .slice(0, MOST_CASES)
    .map(({ id, prompt, should_trigger }) => [
      paint(clip(id, 40)),
      should_trigger === null ? "-" : should_trigger ? "load" : "no load",
      runsOf(byCase.get(JSON.stringify(id)) ?? []),
      paint(clip(prompt, 60)),
    ]);
  return [
    `${paint(plural(runs, rehearsal ? "rehearsal run" : "run"), "bold")}: ${grid}${isFull ? "" : ", less the cells that do not apply"}`,
    "",
    ...table(
      [bold("arm", "skills", ...hosts.map(({ name, model }) => (model ? `${name} (${model})` : name))), ...byArm],
      hosts.map((_, index) => index + 2),
    ),
    "",
    ...table([bold("case", "expects", "runs", "prompt"), ...caseRows], [2]),
    ...(cases.length > MOST_CASES ? [`and ${cases.length - MOST_CASES} more: see --json`] : []),
    "",
  ].join("\n");
}
