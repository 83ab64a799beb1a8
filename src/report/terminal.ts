import { VERDICTS, type Verdict } from "../model/record.ts";
import { clip, plural, some } from "../model/text.ts";
import type { Rate } from "../stats/rate.ts";
import { costText, intervalText, percent, tokensText } from "./figures.ts";
import type { Counts, Row, Summary } from "./summary.ts";
import { type Paint, painter, table } from "./table.ts";

const REHEARSAL =
  "REHEARSAL: a scripted stand-in played the model. This tests the set-up, and says nothing about any model.";

const MOST_CASES = 20;
const COST_SOURCES: Record<string, string> = {
  host: "as the host reported it",
  price: "at the trial's prices",
  list: "at list prices",
};

export function renderTerminal(summary: Summary, { colour = false }: { colour?: boolean } = {}): string {
  const paint = painter(colour);
  const sections = [
    summary.rehearsal ? [paint(REHEARSAL, "yellow")] : [],
    heading(summary, paint),
    [
      ...table([headings(paint), ...summary.rows.map((row) => cellsOf(row, summary, paint))], [2, 3, 5, 7, 8]),
      ...legend(summary).map((line) => paint(line, "dim")),
    ],
    misses(summary, paint),
    otherSkills(summary, paint),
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
  return ["host", "arm", "fired", "rate", "95% interval", "clean", "other runs", "tokens", "cost"].map((text) =>
    paint(text, "bold"),
  );
}

function cellsOf(row: Row, summary: Summary, paint: Paint): string[] {
  const { trigger, clean } = row;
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
    otherRuns(row, paint),
    row.planned === row.missing ? "-" : tokensText(row.spent),
    summary.totals.spent.cost_usd === null ? "" : costText(row.spent),
  ];
}

const isWanted = (verdict: Verdict): boolean => verdict === "fired" || verdict === "clean";

function otherRuns({ verdicts, errors, timeouts, missing }: Counts, paint: Paint): string {
  return [
    ...VERDICTS.filter((verdict) => verdicts[verdict] > 0 && !isWanted(verdict)).map(
      (verdict) => `${verdicts[verdict]} ${verdict}`,
    ),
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
    rows.some(({ trigger }) => trigger.cases === 1) && "* One positive case: the interval speaks for this prompt only.",
    isUneven && "The rate is the mean of the cases' rates, and some cases have fewer measured runs.",
    totals.errors + totals.verdicts.unknown > 0 && "Errors and unknowns are in no rate.",
    rehearsal && "Tokens are the stand-in's made-up counts.",
    totals.spent.partial &&
      totals.spent.tokens !== null &&
      "+ At least: a run that was stopped may not have reported its last request.",
    totals.cost_sources.length > 0 &&
      `Cost is ${totals.cost_sources.map((source) => COST_SOURCES[source]).join(", or ")}.`,
  ].filter((line) => line !== false);
}

/** A baseline's misses are what it is for, so only its surprises are listed. */
function misses({ rows, cells }: Summary, paint: Paint): string[] {
  const baselines = new Set(rows.filter((row) => !row.has_skill).map(({ arm }) => arm));
  const lines = cells.flatMap(({ host, arm, case: id, verdicts, planned }) => {
    const wrong = VERDICTS.filter(
      (verdict) => verdicts[verdict] > 0 && !isWanted(verdict) && !(baselines.has(arm) && verdict.startsWith("missed")),
    );
    const counts = wrong.map((verdict) => `${verdicts[verdict]} ${verdict}`).join(", ");
    return wrong.length > 0 ? [[paint(host), paint(arm), paint(clip(id, 48)), `${counts} of ${planned}`]] : [];
  });
  if (lines.length === 0) return [];
  const rest =
    lines.length > MOST_CASES ? [`and ${lines.length - MOST_CASES} more: see \`skilltrial report --format json\``] : [];
  return [
    paint("Cases that missed", "bold"),
    ...[...table(lines.slice(0, MOST_CASES)), ...rest].map((line) => `  ${line}`),
  ];
}

/** Where no case has an expectation, this is all that a trial shows. */
function otherSkills({ rows, skills, cells }: Summary, paint: Paint): string[] {
  const all = cells.some((cell) => cell.should_trigger === null);
  const lines = rows.flatMap(({ host, arm, skills: loaded }) => {
    const shown = Object.entries(loaded).filter(([name]) => all || !skills.includes(name));
    return shown.length > 0
      ? [
          [
            paint(host),
            paint(arm),
            paint(some(shown.map(([name, runs]) => `${clip(name, 48)} in ${plural(runs, "run")}`))),
          ],
        ]
      : [];
  });
  return lines.length > 0
    ? [paint(all ? "Skills loaded" : "Other skills loaded", "bold"), ...table(lines).map((line) => `  ${line}`)]
    : [];
}
