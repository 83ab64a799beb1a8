// Renders the report of `check` for a terminal: the answer, a grid of skills and hosts, then each finding.
import { quoteNames } from "../../analysis/format.ts";
import { formatTable, makePainter, type Paint, type Style, wrapLine } from "../../report/table.ts";
import { groupBy } from "../../util/lists.ts";
import { capitalize, clip, everyOne, joinSome, plural, shellQuote } from "../../util/text.ts";
import { renderCollection } from "./cost/terminal.ts";
import { listDistinctFindings, listSharers } from "./findings.ts";
import type { CheckReport, HostResult, ReportedFinding, SkillResult } from "./result.ts";

/** With more skills than this, those with no error are counted and not listed. */
const MOST_ROWS = 40;
const STYLES: Record<ReportedFinding["severity"], Style> = { error: "red", warning: "yellow", info: "dim" };

export function renderCheck(
  report: CheckReport,
  { colour = false, width = Number.POSITIVE_INFINITY }: { colour?: boolean; width?: number } = {},
): string {
  const paint = makePainter(colour);
  const { skills, fixed, notes } = report;
  if (skills.length === 0) return "No skill is installed in your home or this project.\n";
  const reported = new Set(listDistinctFindings(skills).filter(({ known }) => !known));
  const sharers = listSharers(skills);
  const isReported = (finding: ReportedFinding): boolean => reported.has(finding);
  const sections = [
    [paint(describeOutcome(report), "bold")],
    fixed.map(({ file, rules }) => paint(`Fixed ${file}: ${rules.join(", ")}`, "green")),
    renderGrid(report, paint, width),
    ...renderCollection(report, paint, width),
    ...skills.map(({ findings, hosts }) =>
      findings.some(({ known }) => known) && !findings.some(isReported)
        ? []
        : renderFindings(findings.filter(isReported), hosts, sharers, paint),
    ),
    notes.map((note) => paint(`Note: ${note}`, "dim")),
    [renderTotals(report, paint)],
  ];
  const fit = (lines: string[]): string => lines.flatMap((line) => wrapLine(line, width)).join("\n");
  return `${sections.flatMap((lines) => (lines.length > 0 ? [fit(lines)] : [])).join("\n\n")}\n`;
}

/** Answers whether the skills reach the model. */
function describeOutcome({ skills, hosts, errors, warnings, against }: CheckReport): string {
  const kind = against ? "new " : "";
  const listNames = (some: readonly SkillResult[]): string => quoteNames(some.map(({ name }) => clip(name, 60)));
  const isOne = skills.length === 1;
  if (errors > 0) {
    const faulty = skills.filter(({ findings }) =>
      findings.some(({ severity, known }) => severity === "error" && !known),
    );
    const where = isOne
      ? `the skill ${listNames(skills)}`
      : `${faulty.length} of ${skills.length} skills: ${listNames(faulty)}`;
    return `${plural(errors, `${kind}error`)} ${errors === 1 ? "affects" : "affect"} ${where}. The cause and the fix are below.`;
  }
  const subject = isOne ? `The skill ${listNames(skills)}` : capitalize(everyOne(skills.length, "skill"));
  const asked = hosts.filter((host) => host.asked).map(({ name }) => name);
  const isShown = (result?: HostResult): boolean =>
    !!result && !result.predicted && result.body !== "failed" && ["ok", "name-only"].includes(result.status);
  const reaches = asked.length > 0 && skills.every((skill) => asked.every((host) => isShown(skill.hosts[host])));
  const nameOnly = asked.filter((host) => skills.some((skill) => skill.hosts[host]?.status === "name-only"));
  const byName = nameOnly.length > 0 ? ` (by name only on ${nameOnly.join(", ")})` : "";
  const answer = reaches
    ? `${subject} ${isOne ? "reaches" : "reach"} the model on ${asked.join(", ")}${byName}.`
    : `No ${kind}error was found in ${isOne ? listNames(skills) : plural(skills.length, "skill")}${asked.length > 0 ? "" : ", by static rules alone: no host was asked"}.`;
  return warnings > 0 ? `${answer} See the ${plural(warnings, `${kind}warning`)} below.` : answer;
}

/** A full listing may push out hundreds of skills, which its one finding counts. */
const isOwnError = ({ severity, rule, known }: ReportedFinding): boolean =>
  severity === "error" && rule !== "listing-budget" && !known;

function renderGrid({ skills, hosts }: CheckReport, paint: Paint, width: number): string[] {
  const shown = skills.length > MOST_ROWS ? skills.filter(({ findings }) => findings.some(isOwnError)) : skills;
  // Copies of a plugin on different hosts are told apart by their cells.
  const identify = (skill: SkillResult): unknown => [
    skill.name,
    hosts.map(({ name }) => skill.hosts[name]?.status === "not-installed"),
  ];
  const twins = new Set([...groupBy(shown, identify).values()].filter(({ length }) => length > 1).flat());
  const rows = shown.map((skill) => [
    paint(clip(twins.has(skill) ? skill.path : skill.name, 60)),
    ...hosts.map(({ name }) => renderCell(skill, name, paint)),
  ]);
  const rest = skills.length - shown.length;
  const hasOtherErrors = skills.some(({ findings }) =>
    findings.some((finding) => finding.severity === "error" && !isOwnError(finding)),
  );
  const isAsked = hosts.some(({ asked }) => asked);
  const isPredicted = shown.some((skill) =>
    Object.values(skill.hosts).some(({ predicted, prediction }) => predicted || prediction),
  );
  const versions = ["host version", ...hosts.map(({ version }) => version ?? "-")].map((text) => paint(text, "dim"));
  return [
    ...formatTable(
      [
        ["skill", ...hosts.map(({ name }) => name)].map((text) => paint(text, "bold")),
        ...rows,
        ...(rest > 0
          ? [
              [
                paint(
                  `${plural(rest, shown.length > 0 ? "other" : "skill")} with no ${hasOtherErrors ? "error to show" : "error"}`,
                  "dim",
                ),
              ],
            ]
          : []),
        ...(isAsked ? [versions] : []),
      ],
      [],
      width,
    ),
    ...(isPredicted ? [paint("~ Predicted by static rules. The host was not asked.", "dim")] : []),
  ];
}

function renderCell({ hosts, findings }: SkillResult, host: string, paint: Paint): string {
  const result = hosts[host];
  const hasError = findings.some((one) => one.severity === "error" && one.hosts.includes(host));
  if (result?.body === "failed") return paint("load-failed", "red");
  const status = result?.prediction?.status ?? result?.status ?? "not-installed";
  const text = `${result?.predicted || result?.prediction ? "~" : ""}${status}`;
  return paint(text, hasError ? "red" : status === "ok" ? "green" : undefined);
}

function renderFindings(
  findings: readonly ReportedFinding[],
  hosts: SkillResult["hosts"],
  sharers: Map<ReportedFinding, string[]>,
  paint: Paint,
): string[] {
  const lines = findings.flatMap((finding) => {
    const { file, line, severity, rule, hosts: on, predicted, message, fix, fixable } = finding;
    const names = sharers.get(finding) ?? [];
    const where = on.length > 0 ? ` on ${on.join(", ")}${predicted ? " (predicted)" : ""}` : "";
    return [
      `${paint(`${file}:${line}`, "bold")} ${paint(severity, STYLES[severity])} ${paint(rule + where)}`,
      paint(`  ${message}`),
      ...(names.length > 1 ? [paint(`  It affects ${plural(names.length, "skill")}: ${joinSome(names)}.`)] : []),
      paint(`  Fix: ${fix}${fixable ? " (--fix does this)" : ""}`),
    ];
  });
  const differing = Object.entries(hosts).filter(([, { status, description }]) => description && status !== "ok");
  const shown = [...groupBy(differing, ([, { description }]) => description).values()].map((own) => {
    const [[, { description, cut_at }]] = own;
    const text = (description ?? "").replace(/\s+/g, " ");
    const ends = text.length > 150 ? `${text.slice(0, 70)} [...] ${text.slice(-70)}` : text;
    const cut = cut_at === null ? "" : ` (cut after character ${cut_at})`;
    return paint(`  On ${own.map(([host]) => host).join(", ")} the model gets${cut}: ${ends}`);
  });
  return [...lines, ...shown];
}

function renderTotals({ skills, errors, warnings, against }: CheckReport, paint: Paint): string {
  const kind = against ? "new " : "";
  const known = against
    ? ` Already at ${against.ref}, and not shown: ${plural(against.known_errors, "error")}, ${plural(against.known_warnings, "warning")}.`
    : "";
  const counts = `${plural(skills.length, "skill")}: ${plural(errors, `${kind}error`)}, ${plural(warnings, `${kind}warning`)}.${known}`;
  if (errors > 0) return paint(counts, "red");
  const [{ path } = { path: "SKILL" }] = skills;
  const next =
    skills.length === 1 && !path.includes("://")
      ? ` To learn whether it is loaded when it should be: skilltrial init ${shellQuote(path)}`
      : "";
  return paint(counts, warnings > 0 ? "yellow" : "green") + paint(next);
}
