// Lists the sections that the terminal, Markdown and HTML reports share, and builds those that `--by` asks for.

import { formatInterval, hasUsefulInterval } from "../../analysis/format.ts";
import type { Summary } from "../../analysis/summary.ts";
import { FINAL_ERROR_STEPS } from "../../analysis/unmeasured.ts";
import type { Rate } from "../../stats/rate.ts";
import { clip, joinSome, plural } from "../../util/text.ts";
import { buildFlatCasesSection } from "./flat-cases.ts";
import { buildComparisonsSection, buildGatesSection, buildLadderSection } from "./lead.ts";
import { buildPreferencesSection, buildReasonsSection } from "./preferences.ts";
import { buildRatesSection, formatRateInterval } from "./rates.ts";
import { buildSection, type Section } from "./section.ts";
import { buildSkillsSection } from "./skills.ts";
import { buildConfusionSection, buildLoadsSection, buildMissesSection } from "./triggers.ts";
import { buildAdherenceSection, buildChecksSection, buildEfficiencySection, buildLookupsSection } from "./work.ts";

/** A report's tables, in order. `details` may be folded away. */
export function buildSections(summary: Summary): { lead: Section[]; details: Section[] } {
  const made = (...makers: ((summary: Summary) => Section[])[]): Section[] => makers.flatMap((make) => make(summary));
  return {
    lead: made(
      buildSkillsSection,
      buildLadderSection,
      buildGatesSection,
      buildRatesSection,
      buildComparisonsSection,
      buildPreferencesSection,
      buildSplitSection,
      buildFlatCasesSection,
    ),
    details: made(
      buildReasonsSection,
      buildAdherenceSection,
      buildMissesSection,
      buildChecksSection,
      buildConfusionSection,
      buildLookupsSection,
      buildLoadsSection,
      buildEfficiencySection,
    ),
  };
}

/** The errors that come of what a run did, and so say something about its arm. Each has its words and its next step. */
const RUNS_OWN = new Map([
  ["refusal", { what: "refused by the provider", step: FINAL_ERROR_STEPS.refusal }],
  ["output-cap", { what: "cut at the provider's cap on output", step: FINAL_ERROR_STEPS["output-cap"] }],
  ["limit", { what: "ended at a limit", step: "The same command tries such a run again." }],
]);

export function describeErrors({ errors }: Summary): string[] {
  return errors.map(({ host, kind, message, runs, arms }) => {
    const own = RUNS_OWN.get(kind);
    if (!own) return `${plural(runs, "error")} on ${host} (${kind}): ${clip(message, 200)}`;
    const counts = Object.entries(arms).map(([arm, count]) => `${count} in "${arm}"`);
    const cause = clip(message, 300).replace(/(?<![.!?…])$/, ".");
    return `${plural(runs, "run")} on ${host} ${own.what} (${joinSome(counts, 12)}): ${cause} ${own.step}`;
  });
}

export function buildSplitSection(summary: Summary): Section[] {
  if (!summary.split) return [];
  const { by, association, groups } = summary.split;
  if (by === "skill" && !association && summary.by_skill.length > 0) return [];
  if (by === "repeat") return buildRepeatsSection(summary);
  const shown = (rate: Rate): string[] =>
    rate.runs > 0 ? [`${rate.hits}/${rate.runs}`, hasUsefulInterval(rate) ? formatInterval(rate) : ""] : ["", ""];
  return buildSection({
    title: `By ${by}`,
    headings: ["host", "arm", by, "runs", ...["fired", "clean", "passed"].flatMap((name) => [name, "95% interval"])],
    rows: groups.map(({ host, arm, group, runs, trigger, clean, pass }) => [
      host,
      arm,
      clip(group, 48),
      String(runs),
      ...[trigger, clean, pass].flatMap(shown),
    ]),
    right: [3, 4, 6, 8],
    legend: by === "loaded" && summary.moments.length > 0 ? ["In a positive case, loaded means loaded in time."] : [],
    lines: association
      ? [{ text: "This is association, not cause: the agent chose which group each run is in.", tone: "unsure" }]
      : [],
  });
}

function buildRepeatsSection({ rows }: Summary): Section[] {
  let isUneven = false;
  const lines = rows.flatMap((row) =>
    row.by_repeat.map(({ measure, repeats: tallies, median, range }) => {
      const most = tallies.reduce((max, { runs }) => Math.max(max, runs), 0);
      isUneven ||= tallies.some(({ runs }) => runs < most);
      const hits = tallies
        .map((tally) => (tally.runs === most ? tally.hits : `(${tally.hits}/${tally.runs})`))
        .join(" ");
      const interval = formatRateInterval(row[measure]);
      return [row.host, row.arm, measure, hits, String(most), String(median), range.join("–"), interval];
    }),
  );
  return buildSection({
    title: "By repeat",
    headings: ["host", "arm", "measure", "hits by repeat", "of", "median", "range", "95% interval"],
    rows: lines,
    right: [4, 5],
    legend: isUneven ? ["A repeat in brackets has fewer measured runs, and is not in the median or range."] : [],
  });
}
