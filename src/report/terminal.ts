import { VERDICTS } from "../model/record.ts";
import { clip, plural, some } from "../model/text.ts";
import type { Rate } from "../stats/rate.ts";
import { costText, intervalText, percent, tokensText } from "./figures.ts";
import { judgeSpendText } from "./judge.ts";
import type { Counts, Row } from "./rows.ts";
import type { Summary } from "./summary.ts";
import { type Paint, painter, table } from "./table.ts";
import { confusion, isWanted, misses, repeats, skillsLoaded } from "./terminal-details.ts";
import { adherence, checks, efficiency, lookups } from "./terminal-work.ts";

const REHEARSAL =
  "REHEARSAL: a scripted stand-in played the model. This tests the set-up, and says nothing about any model.";

const COST_SOURCES: Record<string, string> = {
  host: "as the host reported it",
  price: "at the trial's prices",
  list: "at list prices",
};

export interface TerminalOptions {
  colour?: boolean;
  /** Adds each arm's hits in each repeat. */
  by?: "repeat";
}

export function renderTerminal(summary: Summary, { colour = false, by }: TerminalOptions = {}): string {
  const paint = painter(colour);
  const sections = [
    summary.rehearsal ? [paint(REHEARSAL, "yellow")] : [],
    heading(summary, paint),
    [
      ...table([headings(paint), ...summary.rows.map((row) => cellsOf(row, summary, paint))], [2, 3, 5, 6, 9, 10]),
      ...legend(summary).map((line) => paint(line, "dim")),
      ...(summary.judge ? judgeSpendText(summary.judge.spent) : []).map((line) =>
        paint(`${line} That is not in the table.`, "dim"),
      ),
    ],
    by === "repeat" ? repeats(summary, paint) : [],
    ...[adherence, misses, checks, confusion, lookups, skillsLoaded, efficiency].map((section) =>
      section(summary, paint),
    ),
    summary.errors.map(({ host, kind, message, runs }) =>
      paint(`${plural(runs, "error")} on ${host} (${kind}): ${clip(message, 200)}`, "red"),
    ),
    summary.notes.map((note) => paint(`Note: ${note}`, "yellow")),
  ];
  return `${sections.flatMap((lines) => (lines.length > 0 ? [lines.join("\n")] : [])).join("\n\n")}\n`;
}

function heading({ skills, totals, hosts, moments, complete }: Summary, paint: Paint): string[] {
  const made = totals.planned - totals.missing;
  const runs = totals.missing > 0 ? `${made} of ${plural(totals.planned, "run")}` : plural(made, "run");
  const on = hosts.map(({ name, versions, models }) =>
    [name, versions.join("/"), models.length > 0 ? `(${models.join(", ")})` : ""].filter(Boolean).join(" "),
  );
  const [usual, ...others] = moments.toSorted((a, b) => b.cases.length - a.cases.length);
  const exceptions = others.map(({ moment, cases }) => `; in ${some(cases, 3)}, before ${moment}`).join("");
  return [
    `${paint(skills.join(", ") || "Trial", "bold")}${paint(`: ${runs} on ${on.join(", ")}`)}${complete ? "" : paint("  INCOMPLETE", "red")}`,
    ...(usual ? [paint(`Fired means loaded before ${usual.moment}${exceptions}.`)] : []),
  ];
}

function headings(paint: Paint): string[] {
  return [
    "host",
    "arm",
    "fired",
    "rate",
    "95% interval",
    "clean",
    "passed",
    "95% interval",
    "other runs",
    "tokens",
    "cost",
  ].map((text) => paint(text, "bold"));
}

function cellsOf(row: Row, summary: Summary, paint: Paint): string[] {
  const { trigger, clean, pass } = row;
  const asks = (wanted: boolean): boolean => summary.cells.some((cell) => cell.should_trigger === wanted);
  const fraction = ({ hits, runs }: Rate, isAsked: boolean): string => {
    if (runs === 0) return isAsked ? "-" : "";
    return paint(`${hits}/${runs}`, !row.has_skill ? undefined : hits === runs ? "green" : "yellow");
  };
  return [
    paint(row.host),
    paint(row.arm),
    fraction(trigger, asks(true)),
    trigger.rate === null ? "" : percent(trigger.rate),
    intervalText(trigger) + (trigger.cases === 1 ? " *" : ""),
    fraction(clean, asks(false)),
    fraction(pass, false),
    intervalText(pass) + (pass.cases === 1 ? " *" : ""),
    otherRuns(row, paint),
    row.planned === row.missing ? "-" : tokensText(row.spent),
    summary.totals.spent.cost_usd === null ? "" : costText(row.spent),
  ];
}

function otherRuns({ verdicts, undecided, errors, timeouts, missing }: Counts, paint: Paint): string {
  return [
    ...VERDICTS.filter((verdict) => verdicts[verdict] > 0 && !isWanted(verdict)).map(
      (verdict) => `${verdicts[verdict]} ${verdict}`,
    ),
    ...(undecided > 0 ? [`${undecided} with checks unknown`] : []),
    ...(errors > 0 ? [paint(plural(errors, "error"), "red")] : []),
    ...(missing > 0 ? [paint(`${missing} not run`, "red")] : []),
  ]
    .join(", ")
    .concat(timeouts > 0 ? ` (${timeouts} timed out)` : "")
    .trim();
}

function legend({ rows, totals, rehearsal }: Summary): string[] {
  const isUneven = rows.some(
    ({ trigger: { rate, hits, runs } }) => rate !== null && percent(rate) !== percent(hits / runs),
  );
  return [
    rows.some(({ trigger, pass }) => trigger.cases === 1 || pass.cases === 1) &&
      "* One case: the interval speaks for this prompt only.",
    isUneven && "The rate is the mean of the cases' rates, and some cases have fewer measured runs.",
    totals.errors + totals.verdicts.unknown + totals.undecided > 0 && "Errors and unknowns are in no rate.",
    rehearsal && "Tokens are the stand-in's made-up counts.",
    totals.spent.partial &&
      totals.spent.tokens !== null &&
      "+ At least: a run that was stopped may not have reported its last request.",
    totals.cost_sources.length > 0 &&
      `Cost is ${totals.cost_sources.map((source) => COST_SOURCES[source]).join(", or ")}.`,
  ].filter((line) => line !== false);
}
