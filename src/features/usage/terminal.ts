// Formats the usage report for the terminal.
import { formatTable, makeLinePainter, type Paint } from "../../report/table.ts";
import { formatParagraphs } from "../../report/terminal.ts";
import { countBy, distinct, groupBy, sum } from "../../util/lists.ts";
import { clip, plural, withCommas } from "../../util/text.ts";
import type { SkipCause, UsageReport } from "./index.ts";

const MOST_PROBLEMS = 20;
const MOST_ROWS = 10;

const SKIP_CAUSES: Record<SkipCause, string> = {
  name: "not named like a transcript",
  content: "in no host's format",
  "no-session": "with no message of a session",
  host: "left out by --host",
  since: "left out by --since",
  project: "left out by --project",
};

export function renderUsage(report: UsageReport, { colour = false }: { colour?: boolean } = {}): string {
  const paint = makeLinePainter(colour);
  const sections =
    report.sessions > 0
      ? [formatTotals, formatUsed, formatUnclear, formatUnused, formatUnknownLines, formatProblems]
      : [formatNoSessions, formatProblems];
  return formatParagraphs(sections.map((section) => section(report, paint)));
}

function formatNoSessions(report: UsageReport, paint: Paint): string[] {
  return [
    `No session was found${formatPeriod(report)}. Looked in:`,
    ...report.searched.map((path) => `  ${paint(path)}`),
    ...formatLeftOut(report),
    "Name a transcript or a folder of them, or loosen any --since, --project or --host that you gave.",
  ];
}

function formatPeriod({ since }: UsageReport): string {
  return since ? ` since ${since.slice(0, 10)}` : "";
}

function formatLeftOut({ sessions_without_project: unplaced, skipped }: UsageReport): string[] {
  const causes = [...groupBy(skipped, ({ cause }) => cause).values()].map(
    (same) => `${withCommas(same.length)} ${SKIP_CAUSES[same[0].cause]}`,
  );
  return [
    ...(causes.length > 0
      ? [`Skipped ${plural(skipped.length, "file")}: ${causes.join(", ")}. --json lists each.`]
      : []),
    ...(unplaced > 0 ? [`--project left out ${plural(unplaced, "session")} whose folder is not recorded.`] : []),
  ];
}

function formatTotals(report: UsageReport, paint: Paint): string[] {
  const { sessions, transcripts, usage, sessions_without_usage: uncounted } = report;
  const hosts = distinct(transcripts.map(({ host }) => host)).join(", ");
  const lacking = uncounted > 0 ? `, and not reported for ${plural(uncounted, "session")}` : "";
  const title = `${plural(sessions, "session")}${formatPeriod(report)}, in ${plural(transcripts.length, "transcript")}`;
  return [
    paint(`${title} (${hosts})`, "bold"),
    usage
      ? `Tokens: ${withCommas(usage.input)} in (${withCommas(usage.cached)} cached), ${withCommas(usage.output)} out${lacking}.`
      : "Tokens: not reported.",
    ...formatLeftOut(report),
  ];
}

function formatUsed({ skills, unclear }: UsageReport, paint: Paint): string[] {
  if (skills.length === 0)
    return [unclear.length > 0 ? "No skill is known to have been loaded." : "No skill was loaded."];
  const rows = skills.map(({ name, sessions, last_used, hosts, failed_loads }) => [
    paint(clip(name, 60)),
    withCommas(sessions),
    last_used?.slice(0, 10) ?? "never",
    hosts.join(", "),
    paint(withCommas(failed_loads), failed_loads > 0 ? "yellow" : undefined),
  ]);
  const heading = ["Skill", "Sessions", "Last use", "Hosts", "Failed loads"].map((cell) => paint(cell, "dim"));
  return formatTable([heading, ...rows], [1, 4]);
}

function formatUnclear({ unclear }: UsageReport, paint: Paint): string[] {
  if (unclear.length === 0) return [];
  const bySkill = [...groupBy(unclear, ({ skill }) => skill).values()].sort((a, b) => b.length - a.length);
  const rows = bySkill
    .slice(0, MOST_ROWS)
    .map(([{ skill, call }, ...more]) => [
      paint(clip(skill ?? "(not named)", 40)),
      withCommas(more.length + 1),
      paint(clip(call, 70), "dim"),
    ]);
  return [
    paint("Perhaps loaded: a call that names the skill was not understood, or has no result", "yellow"),
    ...formatTable([["Skill", "Sessions", "Example"].map((cell) => paint(cell, "dim")), ...rows], [1]),
    `These count as neither used nor unused. --json names the files${bySkill.length > MOST_ROWS ? `, and ${plural(bySkill.length - MOST_ROWS, "more skill")}` : ""}.`,
  ];
}

function formatUnknownLines({ lines, unknown_lines: all }: UsageReport, paint: Paint): string[] {
  if (all.length === 0) return [];
  const kinds = [...groupBy(all, ({ host, kind }) => `${host} ${kind}`).values()]
    .map((same) => ({ ...same[0], count: sum(same.map(({ count }) => count)) }))
    .sort((a, b) => b.count - a.count);
  const share = `${withCommas(lines.unknown)} of ${plural(lines.read + lines.unknown + lines.damaged, "line")}`;
  return [
    paint(`Not understood: ${share}. Any load or tokens in them are not counted`, "yellow"),
    ...kinds
      .slice(0, MOST_ROWS)
      .map(({ host, kind, count, file }) => paint(`  ${host}, ${kind}: ${plural(count, "line")}, as in ${file}`)),
    ...(kinds.length > MOST_ROWS ? [`  --json names the other ${plural(kinds.length - MOST_ROWS, "kind")}.`] : []),
  ];
}

function formatUnused({ unused: skills }: UsageReport, paint: Paint): string[] {
  if (skills.length === 0) return [];
  const hosts = distinct(skills.flatMap((skill) => Object.keys(skill.listing_characters)));
  const rows = skills.map(({ name, path, listing_characters: costs }) => [
    paint(clip(name, 60)),
    ...hosts.map((host) => (costs[host] === undefined ? "-" : withCommas(costs[host]))),
    paint(path, "dim"),
  ]);
  const totals = hosts.map((host) => withCommas(sum(skills.map((skill) => skill.listing_characters[host] ?? 0))));
  const heading = ["Skill", ...hosts, "Path"].map((cell) => paint(cell, "dim"));
  return [
    paint(`Installed, and never used in these sessions: ${plural(skills.length, "skill")}`, "bold"),
    "The characters that each adds to every request (-: that host does not list it):",
    ...formatTable(
      [heading, ...rows, ...(rows.length > 1 ? [["Together", ...totals]] : [])],
      hosts.map((_, index) => index + 1),
    ),
    "Remove what you do not need. For one that should have loaded: skilltrial check --installed",
  ];
}

function formatProblems({ problems: all }: UsageReport, paint: Paint): string[] {
  if (all.length === 0) return [];
  const kinds = Object.entries(countBy(all.map(({ kind }) => kind))).map(([kind, count]) => `${count} ${kind}`);
  return [
    paint(`${plural(all.length, "file")} could not be read in full (${kinds.join(", ")})`, "yellow"),
    ...all.slice(0, MOST_PROBLEMS).map(({ file, message }) => paint(`  ${file}: ${message}`)),
    ...(all.length > MOST_PROBLEMS ? [`  --json names the other ${all.length - MOST_PROBLEMS}.`] : []),
  ];
}
