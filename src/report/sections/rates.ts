// The section with each arm's rates, tokens and cost.
import { formatCost, formatInterval, formatPercent, formatTokens, hasUsefulInterval } from "../../analysis/format.ts";
import { describeJudgeSpend } from "../../analysis/judge.ts";
import type { Row } from "../../analysis/rows.ts";
import type { Summary } from "../../analysis/summary.ts";
import type { Rate } from "../../stats/rate.ts";
import { sum } from "../../util/lists.ts";
import { plural } from "../../util/text.ts";
import { buildSection, type Section, type TableCell } from "./section.ts";
import { listShortfalls } from "./triggers.ts";

const COST_SOURCES: Record<string, string> = {
  host: "as the host reported it",
  "host-rates": "at the host's own rates",
  price: "at the trial's prices",
  list: "at list prices",
};

const describeOtherSpend = ({ judge, user_spent }: Summary): string[] => [
  ...(judge ? describeJudgeSpend(judge.spent) : []),
  ...(user_spent ? describeJudgeSpend(user_spent, "The simulated user") : []),
];

/** What the short report keeps of this section: the runs that have no plain result, and the spend. */
export function describeTotals(summary: Summary): string[] {
  const { verdicts, undecided, timeouts, spent } = summary.totals;
  const cost = spent.cost_usd === null ? "" : ` (${formatCost(spent)})`;
  const used =
    spent.tokens === null
      ? "What the runs used is not known."
      : `The runs used ${formatTokens(spent)} tokens${cost}${spent.partial ? ", and some did not report all of their usage" : ""}.`;
  return [
    timeouts > 0 && `${plural(timeouts, "run")} timed out.`,
    verdicts.unknown > 0 && `Whether the skill loaded is unknown in ${plural(verdicts.unknown, "run")}.`,
    undecided > 0 && `Whether the checks passed is unknown in ${plural(undecided, "run")}.`,
    ...(summary.rehearsal ? ["A rehearsal costs nothing."] : [used, ...describeOtherSpend(summary)]),
  ].filter((line) => line !== false);
}

export function buildRatesSection(summary: Summary): Section[] {
  const judged = describeOtherSpend(summary).map((line) => `${line} That is not in the table.`);
  return buildSection({
    title: "Runs",
    headings: [
      "host",
      "arm",
      "fired",
      "rate",
      "95% interval",
      "clean",
      "passed",
      "rate",
      "95% interval",
      "other runs",
      "tokens",
      "cost",
    ],
    rows: summary.rows.map((row) => buildRow(row, summary)),
    right: [2, 3, 5, 6, 7, 10, 11],
    legend: [...buildLegend(summary), ...judged],
  });
}

/** Empty if the interval says next to nothing. That of a lone case is marked, since it speaks for one prompt only. */
export const formatRateInterval = (rate: Rate): string =>
  hasUsefulInterval(rate) ? formatInterval(rate) + (rate.cases === 1 ? " *" : "") : "";

function buildRow(row: Row, summary: Summary): TableCell[] {
  const { trigger, clean, pass } = row;
  const asks = (wanted: boolean): boolean => summary.cells.some((cell) => cell.should_trigger === wanted);
  const fraction = ({ hits, runs }: Rate, isAsked: boolean): string =>
    runs > 0 ? `${hits}/${runs}` : isAsked ? "-" : "";
  return [
    row.host,
    row.arm,
    fraction(trigger, asks(true)),
    trigger.rate === null ? "" : formatPercent(trigger.rate),
    formatRateInterval(trigger),
    fraction(clean, asks(false)),
    fraction(pass, false),
    pass.rate === null ? "" : formatPercent(pass.rate),
    formatRateInterval(pass),
    describeOtherRuns(row),
    row.planned === row.missing && row.spent.tokens === null ? "-" : formatTokens(row.spent),
    summary.totals.spent.cost_usd === null ? "" : formatCost(row.spent),
  ];
}

function describeOtherRuns(row: Row): TableCell {
  const { errors, timeouts, blocked, missing } = row;
  const asides = [
    timeouts > 0 && `${timeouts} timed out`,
    blocked > 0 && `${blocked} blocked`,
    row.reused && `${row.reused} reused`,
    row.unmatched && `${row.unmatched} unmatched`,
  ].filter(Boolean);
  const text = `${listShortfalls(row).join(", ")}${asides.length > 0 ? ` (${asides.join(", ")})` : ""}`.trim();
  return { text, tone: errors + missing > 0 ? "bad" : undefined };
}

function buildLegend({ rows, totals, rehearsal, blocked, unmatched }: Summary): string[] {
  const rates = rows.flatMap(({ trigger, pass }) => [trigger, pass]);
  const isUneven = rates.some(
    ({ rate, hits, runs }) => rate !== null && formatPercent(rate) !== formatPercent(hits / runs),
  );
  const stopped = sum(rows.map((row) => (row.has_skill ? row.stopped_missed : 0)));
  return [
    rates.some((rate) => rate.runs > 0 && !hasUsefulInterval(rate)) &&
      "A rate has no interval where the cases are too few for one to say anything.",
    rates.some((rate) => rate.cases === 1 && hasUsefulInterval(rate)) &&
      "* One case: the interval speaks for this prompt only.",
    isUneven && "The rate is the mean of the cases' rates, and some cases have fewer measured runs.",
    totals.errors + totals.verdicts.unknown + totals.undecided > 0 && "Errors and unknowns are in no rate.",
    blocked !== null && "Blocked means that the sandbox refused the run an address. Such a run is in the rates.",
    unmatched !== undefined &&
      "Unmatched means that the run made a call that no mock answered. Such a run is in the rates.",
    stopped > 0 &&
      `Missed means not loaded in time. ${plural(stopped, "missed run")} with the skill ${stopped === 1 ? "was" : "were"} stopped at that point, so a later load was not looked for. --no-early-stop tells missed from late.`,
    totals.reused !== undefined && "Tokens and cost are what was spent here, so they leave out the reused runs.",
    rehearsal && "Tokens are the stand-in's made-up counts.",
    totals.spent.partial &&
      totals.spent.tokens !== null &&
      "+ At least: a run that was stopped may not have reported its last request.",
    totals.cost_sources.length > 0 &&
      `Cost is ${totals.cost_sources.map((source) => COST_SOURCES[source]).join(", or ")}.`,
  ].filter((line) => line !== false);
}
