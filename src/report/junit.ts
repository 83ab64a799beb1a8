// Renders a summary as JUnit XML: a suite for the gates, and one for each arm and host with a test for each case.
import type { Preference } from "../analysis/preferences.ts";
import { formatPlanned } from "../analysis/registration.ts";
import type { CellSummary } from "../analysis/rows.ts";
import type { Summary } from "../analysis/summary.ts";
import { VERDICTS } from "../model/record.ts";
import { groupBy } from "../util/lists.ts";
import { escapeControls } from "../util/text.ts";
import { REHEARSAL } from "./sections/lead.ts";
import { describePair } from "./sections/preferences.ts";
import { isWanted, listShortfalls } from "./sections/triggers.ts";

interface TestCase {
  suite: string;
  name: string;
  outcome: "failure" | "error" | "skipped" | null;
  message: string;
}

export function renderJunit(summary: Summary): string {
  const withSkill = new Set(summary.rows.filter((row) => row.has_skill).map(({ arm }) => arm));
  const isBaseline = (arm: string): boolean =>
    withSkill.size > 0 && !withSkill.has(arm) && !summary.comparisons.some((one) => one.arm === arm);
  const tests = [
    ...summary.gates.map(buildGateTest),
    ...(summary.pairwise ?? []).map(buildPreferenceTest),
    ...summary.cells.map((cell) => buildCellTest(cell, isBaseline(cell.arm), withSkill.has(cell.arm))),
  ];
  const counts = (own: readonly TestCase[]): Record<string, number> => {
    const having = (wanted: TestCase["outcome"]): number => own.filter(({ outcome }) => outcome === wanted).length;
    return { tests: own.length, failures: having("failure"), errors: having("error"), skipped: having("skipped") };
  };
  const notes = [...(summary.rehearsal ? [REHEARSAL] : []), ...summary.notes];
  const suites = [...groupBy(tests, ({ suite }) => suite).values()].flatMap((own) => [
    `  <testsuite${formatAttributes({ name: own[0].suite, ...counts(own) })}>`,
    ...own.map(({ suite, name, outcome, message }) => {
      const inner = outcome
        ? `<${outcome}${formatAttributes({ message })}/>`
        : `<system-out>${escapeXml(message)}</system-out>`;
      return `    <testcase${formatAttributes({ classname: suite, name })}>${inner}</testcase>`;
    }),
    ...(notes.length > 0 ? [`    <system-out>${escapeXml(notes.join("\n"))}</system-out>`] : []),
    "  </testsuite>",
  ]);
  const name = `skilltrial${summary.rehearsal ? " rehearsal" : ""}`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites${formatAttributes({ name, ...counts(tests) })}>`,
    ...suites,
    "</testsuites>",
    "",
  ].join("\n");
}

const OUTCOMES = { passed: null, failed: "failure", inconclusive: "failure", incomplete: "error" } as const;

function buildGateTest({ title, host, state, detail, planned }: Summary["gates"][number]): TestCase {
  const message = `${state}${planned === null ? "" : ` (${formatPlanned({ planned })})`}: ${detail}`;
  return { suite: "gates", name: host ? `${title} on ${host}` : title, outcome: OUTCOMES[state], message };
}

/** A lost pair fails nothing, since only a gate can say that the losses are more than chance. */
function buildPreferenceTest(one: Preference): TestCase {
  const { measure, question, host, wins, ties, losses, unmeasured, pairs } = one;
  const counts = `wins ${wins}, ties ${ties}, losses ${losses}, unmeasured ${unmeasured}`;
  const reasons = pairs.map((pair) => `${pair.case}.${pair.repeat} ${describePair(pair).join(": ")}`);
  const message = [`"${question}" ${counts}. A is "${one.arm}".`, ...reasons].join("\n");
  const outcome = pairs.some(({ waiting }) => waiting) ? "error" : unmeasured > 0 ? "skipped" : null;
  return { suite: "pairwise", name: `${one.arm} over ${one.over} (${measure}) on ${host}`, outcome, message };
}

/** A baseline is expected to do worse, so its misses are reported and fail nothing. */
function buildCellTest(cell: CellSummary, isBaseline: boolean, hasSkill: boolean): TestCase {
  const { measure, passes, runs, planned, errors, missing, verdicts, why } = cell;
  const wrong = VERDICTS.filter((verdict) => verdicts[verdict] > 0 && !isWanted(verdict));
  const parts = [`${measure} ${passes}/${runs}`, ...listShortfalls(cell)];
  const hasMissed =
    (measure === "pass" && passes < runs) || (hasSkill && wrong.some((verdict) => verdict !== "unknown"));
  // One miss fails a cell, so a cell with an unmeasured run has not passed.
  const isInDoubt = runs < planned || (hasSkill && verdicts.unknown > 0);
  let outcome: TestCase["outcome"] = null;
  if (errors + missing > 0) outcome = "error";
  else if (hasMissed && !isBaseline) outcome = "failure";
  else if (isInDoubt || runs === 0 || (isBaseline && passes < runs)) outcome = "skipped";
  const message = `${isBaseline ? "baseline: " : ""}${parts.join(", ")}${why ? `. ${why}` : ""}`;
  return { suite: `${cell.arm}.${cell.host}`, name: cell.case, outcome, message };
}

function formatAttributes(values: Readonly<Record<string, string | number>>): string {
  return Object.entries(values)
    .map(([name, value]) => ` ${name}="${escapeXml(String(value))}"`)
    .join("");
}

/** XML has no way to hold most control characters, or half of a surrogate pair. */
function escapeXml(text: string): string {
  return escapeControls(text)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[&<>"\n]/g, (char) => `&#${char.charCodeAt(0)};`);
}
