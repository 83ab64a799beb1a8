// The sections that open the report of a collection: a row for each skill, and which skill took another's prompts.
import { quoteNames } from "../../analysis/format.ts";
import type { SkillRow, Theft } from "../../analysis/skills.ts";
import type { Summary } from "../../analysis/summary.ts";
import type { Rate } from "../../stats/rate.ts";
import { distinct, groupBy } from "../../util/lists.ts";
import { joinSome, plural } from "../../util/text.ts";
import { MARKS } from "./lead.ts";
import { buildSection, type Section } from "./section.ts";

/** How many skills and thefts are shown without `--by skill`. */
const MOST_SHOWN = 40;
const SEE_ALL = "`skilltrial report --by skill`";

export function buildSkillsSection(summary: Summary, isWhole = summary.split?.by === "skill"): Section[] {
  const { by_skill: all, thefts } = summary;
  const most = isWhole ? Number.POSITIVE_INFINITY : MOST_SHOWN;
  const isMany = (key: "host" | "arm"): boolean => distinct(all.map((row) => row[key])).length > 1;
  const [hasHosts, hasArms] = [isMany("host"), isMany("arm")];
  const getKey = ({ host, arm, skill }: SkillRow | Theft): string[] => [host, arm, skill];
  const taken = groupBy(thefts, getKey);
  const fraction = ({ hits, runs }: Rate): string => (runs > 0 ? `${hits}/${runs}` : "");
  const rows = all.map((row) => [
    row.skill,
    hasHosts ? row.host : "",
    hasArms ? row.arm : "",
    String(row.cases),
    fraction(row.trigger),
    row.loaded.runs > row.trigger.runs ? fraction(row.loaded) : "",
    fraction(row.clean),
    fraction(row.pass),
    row.unmeasured > 0 ? String(row.unmeasured) : "",
    row.first_failing ? { text: `${MARKS.bad} ${row.first_failing}`, tone: "bad" as const } : "",
    joinSome(taken.get(JSON.stringify(getKey(row)))?.map(({ taken_by }) => taken_by) ?? [], 3),
  ]);
  const rates = ["fired", "loaded", "clean", "passed"];
  return buildSection({
    title: "Skills, worst first",
    headings: ["skill", "host", "arm", "cases", ...rates, "unmeasured", "fails at", "taken by"],
    rows,
    right: [3, 4, 5, 6, 7, 8],
    lines: [...listLines(thefts.map(describeTheft(summary)), most), ...describeUntested(summary, most)],
    most,
    rest: SEE_ALL,
  });
}

export function describeUntested({ skills_without_cases: untested }: Summary, most: number): string[] {
  const cut = untested.length > most ? ` ${SEE_ALL} names them all.` : "";
  const verb = untested.length === 1 ? "has" : "have";
  return untested[0]
    ? [`${plural(untested.length, "skill")} ${verb} no case: ${quoteNames(untested, most)}.${cut}`]
    : [];
}

function listLines(lines: readonly string[], most: number): string[] {
  const rest = lines.length - most;
  return rest > 0 ? [...lines.slice(0, most), `And ${plural(rest, "more theft")}: see ${SEE_ALL}.`] : [...lines];
}

export const describeTheft =
  ({ rows }: Summary) =>
  ({ host, arm, skill, taken_by, runs, cases, of_cases, of_runs }: Theft): string => {
    const hasArms = distinct(rows.filter((row) => row.has_skill).map((row) => row.arm)).length > 1;
    const where = `on ${host}${hasArms ? ` in arm "${arm}"` : ""}`;
    const counts = `${runs} of ${plural(of_runs, "run")}: ${quoteNames(cases, 3)}`;
    const some = cases.length < of_cases ? cases.length : of_cases === 2 ? "both" : "all";
    const prompts =
      of_cases === 1
        ? "the only measured prompt"
        : some === "both"
          ? "both prompts"
          : `${some}${some === "all" ? "" : " of the"} ${plural(of_cases, "prompt")}`;
    return `"${taken_by}" took ${prompts} of "${skill}" ${where} (${counts}).`;
  };
