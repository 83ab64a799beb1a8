// The sections under the terminal report's table. Each is empty where it has nothing to say.
import { distinct } from "../model/lists.ts";
import { VERDICTS, type Verdict } from "../model/record.ts";
import { clip, plural, some } from "../model/text.ts";
import { intervalText } from "./figures.ts";
import type { Summary } from "./summary.ts";
import { type Paint, section } from "./table.ts";

const MOST_CASES = 20;

export const isWanted = (verdict: Verdict): boolean => verdict === "fired" || verdict === "clean";

/** A baseline's misses are what it is for, so only its surprises are listed. */
export function misses({ rows, cells }: Summary, paint: Paint): string[] {
  const baselines = new Set(rows.filter((row) => !row.has_skill).map(({ arm }) => arm));
  const lines = cells.flatMap(({ host, arm, case: id, verdicts, planned }) => {
    const isSurprise = (verdict: Verdict): boolean =>
      !isWanted(verdict) && verdict !== "unknown" && !(baselines.has(arm) && verdict.startsWith("missed"));
    const wrong = VERDICTS.filter((verdict) => verdicts[verdict] > 0 && isSurprise(verdict));
    const counts = wrong.map((verdict) => `${verdicts[verdict]} ${verdict}`).join(", ");
    return wrong.length > 0 ? [[host, arm, clip(id, 48), `${counts} of ${planned}`]] : [];
  });
  const rest =
    lines.length > MOST_CASES
      ? [`  and ${lines.length - MOST_CASES} more: see \`skilltrial report --format json\``]
      : [];
  return [...section("Cases that missed", null, lines.slice(0, MOST_CASES), paint), ...rest];
}

export function confusion({ rows, skills }: Summary, paint: Paint): string[] {
  const entries = rows
    .filter((row) => row.has_skill)
    .flatMap(({ host, arm, confusion: own }) => own.map((entry) => ({ host, arm, ...entry })));
  const columns = distinct([...skills, ...entries.flatMap(({ loaded }) => Object.keys(loaded))]).slice(0, 12);
  if (columns.length < 2) return [];
  const shown = (runs = 0): string => (runs > 0 ? String(runs) : "·");
  const lines = entries.map(({ host, arm, expected, loaded, none }) => [
    host,
    arm,
    expected ?? "(none)",
    ...columns.map((name) => shown(Object.hasOwn(loaded, name) ? loaded[name] : 0)),
    shown(none),
  ]);
  const headings = ["host", "arm", "expected", ...columns.map((name) => clip(name, 24)), "(none)"];
  return section("Which skill loaded first", headings, lines, paint, headings.map((_, index) => index).slice(3));
}

/** Where a case has no expectation, this is all that it shows. */
export function skillsLoaded({ rows, cells }: Summary, paint: Paint): string[] {
  if (cells.every((cell) => cell.should_trigger !== null)) return [];
  const lines = rows.flatMap(({ host, arm, skills }) => {
    const loads = Object.entries(skills).map(([name, runs]) => `${clip(name, 48)} in ${plural(runs, "run")}`);
    return loads.length > 0 ? [[host, arm, some(loads)]] : [];
  });
  return section("Skills loaded", null, lines, paint);
}

export function repeats({ rows }: Summary, paint: Paint): string[] {
  let isUneven = false;
  const lines = rows.flatMap((row) =>
    row.by_repeat.map(({ measure, repeats: tallies, median, range }) => {
      const most = tallies.reduce((max, { runs }) => Math.max(max, runs), 0);
      isUneven ||= tallies.some(({ runs }) => runs < most);
      const hits = tallies
        .map((tally) => (tally.runs === most ? tally.hits : `(${tally.hits}/${tally.runs})`))
        .join(" ");
      const interval = intervalText(row[measure]) + (row[measure].cases === 1 ? " *" : "");
      return [row.host, row.arm, measure, hits, String(most), String(median), range.join("–"), interval];
    }),
  );
  const headings = ["host", "arm", "measure", "hits by repeat", "of", "median", "range", "95% interval"];
  const legend = isUneven
    ? [paint("  A repeat in brackets has fewer measured runs, and is not in the median or range.", "dim")]
    : [];
  return [...section("By repeat", headings, lines, paint, [4, 5]), ...legend];
}
