// Formats a tuning's overview and its result for the terminal.
import {
  formatCost,
  formatEffect,
  formatP,
  formatPercent,
  formatRange,
  formatTokens,
  isInformative,
  quoteNames,
} from "../../analysis/format.ts";
import { formatTable, makeLinePainter, type Paint } from "../../report/table.ts";
import { formatParagraphs } from "../../report/terminal.ts";
import type { Effect } from "../../stats/effect.ts";
import { shortPath } from "../../util/paths.ts";
import { clip, plural } from "../../util/text.ts";
import type { TuneOverview } from "./overview.ts";
import type { Tuned } from "./result.ts";
import type { SearchResult } from "./search.ts";

/** Formats what the user is told before anything is spent. */
export function formatOverview(overview: TuneOverview): string[] {
  const { skill, hosts, skipped_hosts, split, sibling_cases, most_runs: most, warnings } = overview;
  const part = ({ positives, negatives, cases }: TuneOverview["split"]["training"]): string =>
    `${plural(positives, "positive")}, ${plural(negatives, "negative")}` +
    (cases.length > positives + negatives ? ` (${cases.length} cases; near-duplicates count once)` : "");
  return [
    `Tuning the description of "${skill}", on ${hosts.join(", ")}.`,
    ...skipped_hosts.map(({ host, reason }) => `Skipping ${host}: ${reason}.`),
    `Training: ${part(split.training)}. Held out: ${part(split.held_out)}.`,
    ...(sibling_cases
      ? [`A wording must not take the ${plural(sibling_cases.length, "prompt")} of other skills.`]
      : []),
    `At most ${plural(most.total, "run")}: ${most.baseline} of the original, ${most.race} to choose a new wording, and ${most.held_out} to test it on the held-out cases.`,
    ...warnings.map((warning) => `Warning: ${warning}`),
  ];
}

/** Returns "" if the search was stopped. */
export function renderTuned(
  tuned: Tuned,
  { colour = false, width }: { colour?: boolean; width?: number } = {},
): string {
  const { result, rehearsal, spent } = tuned;
  if (!result) return "";
  const paint = makeLinePainter(colour);
  const winner = tuned.candidates.find(({ name }) => name === result.winner);
  const diff = winner && [
    paint(tuned.file ? shortPath(tuned.file) : tuned.skill, "bold"),
    paint(`- description: ${tuned.original}`, "red"),
    paint(`+ description: ${winner.description}`, "green"),
  ];
  const isGood = result.outcome === "better" && !result.misfires_rose && !result.undecided;
  return formatParagraphs(
    [
      rehearsal
        ? [paint("REHEARSAL: a scripted stand-in played the model, so this says nothing about a wording.", "yellow")]
        : [],
      [paint(formatVerdict(result), isGood ? "green" : "bold")],
      diff ?? [],
      formatTraining(tuned, result, paint, width),
      formatTest(result, paint, width),
      [
        ...(winner ? tuned.warnings.map((warning) => paint(`Warning: ${warning}`, "yellow")) : []),
        ...(rehearsal ? [] : [paint(`Spent in all: ${formatTokens(spent)} tokens, cost ${formatCost(spent)}.`, "dim")]),
      ],
    ],
    width,
  );
}

const rate = (share: number | null | undefined): string => (typeof share === "number" ? formatPercent(share) : "-");

function formatTraining({ original, candidates }: Tuned, result: SearchResult, paint: Paint, width?: number): string[] {
  const { baseline, race, winner } = result;
  const taken = (cell: string): string[] => (race.some((one) => one.taken !== undefined) ? [cell] : []);
  const rows = candidates.map(({ name, description, unfit }) => {
    const raced = race.find(({ wording }) => wording === name);
    const fate = unfit
      ? `not run: ${clip(unfit, 60)}`
      : name === winner
        ? "winner"
        : `dropped in round ${raced?.rounds}`;
    return [name, rate(raced?.fired), rate(raced?.misfired), ...taken(rate(raced?.taken)), fate, clip(description, 50)];
  });
  const all = [
    ["original", rate(baseline.fired), rate(baseline.misfired), ...taken("-"), "", clip(original, 50)],
    ...rows,
  ];
  const heads = ["Training", "fired", "misfired", ...taken("took others' prompts"), "", ""].map((head) =>
    paint(head, "bold"),
  );
  return formatTable(
    [heads, ...all.map((row) => row.map((cell) => paint(cell)))],
    [1, 2, ...taken("").map(() => 3)],
    width,
  );
}

function formatTest(
  { winner, trigger, misfires, siblings, unknown, look }: SearchResult,
  paint: Paint,
  width?: number,
): string[] {
  if (!winner) return [];
  const row = (name: string, effect: Effect | null): string[] => {
    if (!effect) return [name, "-", "-", "not measured", ""];
    const { values, difference, higher, same, lower } = effect;
    const range = effect.interval && isInformative(effect.interval) ? ` (${formatRange(effect)})` : "";
    const size = formatEffect(difference ?? 0, "points") + range;
    return [name, rate(values.over), rate(values.arm), size, `${higher} up, ${same} the same, ${lower} down`];
  };
  const heads = ["Held out", "original", winner, "difference (95%)", "cases"].map((head) => paint(head, "bold"));
  const unknowns = `${plural(unknown.original, "run")} of the original and ${unknown.winner} of "${winner}" measured nothing, and are in no rate.`;
  return [
    ...formatTable(
      [
        heads,
        row("fired", trigger),
        row("misfired", misfires),
        ...(siblings ? [row("took others' prompts", siblings.taken)] : []),
      ],
      [1, 2],
      width,
    ),
    ...(unknown.original + unknown.winner > 0 ? [unknowns] : []),
    ...(look
      ? [
          `The test ended after round ${look.round} of ${look.rounds}. Its p and interval allow for testing after each round.`,
        ]
      : []),
  ];
}

const UNKNOWN_ADVICE = '`skilltrial show` says why; a longer "timeout" may mend it.';

function formatVerdict(result: SearchResult): string {
  const { outcome, baseline, trigger, misfires, misfires_rose, undecided, training_unknown = 0 } = result;
  const wording = `wording "${result.winner}"`;
  const test = trigger ? `(p ${formatP(trigger.p)}, one-sided, on the held-out positives)` : "";
  if (result.siblings?.taken_from.length)
    return `The ${wording} is not better: it takes prompts from ${quoteNames(result.siblings.taken_from)}. Keep the original, or say in the wording what the skill is not for, and try that with --candidate.`;
  switch (outcome) {
    case "better":
      if (undecided && !misfires_rose) {
        const doubt = {
          gain: "no gain would be shown",
          misfires: "misfires would have risen",
          siblings: "it would take other skills' prompts",
        }[undecided];
        const unknown = plural(result.unknown.original + result.unknown.winner, "unknown run");
        return `Inconclusive: the ${wording} loads the skill more often in the measured runs ${test}, but had the ${unknown} gone against it, ${doubt}. ${UNKNOWN_ADVICE}`;
      }
      return misfires_rose
        ? `The ${wording} loads the skill more often ${test}, but also on more prompts that do not need it. Say in it what the skill is not for, and try that with --candidate.`
        : `The ${wording} is better: it loads the skill more often ${test}.${misfires ? "" : " Prompts that do not need the skill were not measured."}`;
    case "not-better":
      return `Keep the original: the ${wording} was not shown to load the skill more often ${test}${misfires_rose ? ", and it loads it on more prompts that do not need it" : ""}. To show a small gain, add prompts that ought to load the skill.`;
    case "no-miss":
      if (training_unknown > 0)
        return `The original loaded the skill in every measured training run that needed it, but ${plural(training_unknown, "positive run")} measured nothing, and may have missed. ${UNKNOWN_ADVICE}`;
      return `There is nothing to tune: the original loaded the skill in every training run that needed it. ${baseline.misfired ? "It also loads where it should not: narrow it, and compare the two as arms with `skilltrial run`." : "To go further, add harder prompts."}`;
    case "no-candidate":
      return "No candidate was fit to run. Try a wording of your own with --candidate, and a new --out.";
    case "unmeasured":
      return `${trigger ? `The ${wording} loads the skill more often ${test}, but the runs that should not load it measured nothing, so it may load everywhere` : "The runs that ought to load the skill measured nothing, so no wording can be judged"}. ${UNKNOWN_ADVICE}`;
  }
}
