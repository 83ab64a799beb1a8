import { groupBy, sum } from "../model/lists.ts";
import { clip, plural } from "../model/text.ts";
import { painter, table } from "../report/table.ts";
import { type Outline, outline } from "../trial/outline.ts";
import type { TrialFlags } from "./flags.ts";
import { answer, hasColour, json } from "./output.ts";
import { planFromFlags } from "./trial-from-flags.ts";

const MOST_CASES = 50;

export function plan(path: string | undefined, flags: TrialFlags): void {
  const planned = outline(planFromFlags(path, flags));
  answer(flags.json ? json(planned) : render(planned));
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
