// The section on the cases that told no arm from another: which they are, what they cost, and what to do about them.
import { type FlatCase, sumKnownSpends } from "../../analysis/flat-cases.ts";
import { formatCompact, formatCost, formatDollars, formatTokens } from "../../analysis/format.ts";
import type { Summary } from "../../analysis/summary.ts";
import { distinct, groupBy, sum } from "../../util/lists.ts";
import { clip, everyOne, joinSome, plural } from "../../util/text.ts";
import { buildSection, type Section } from "./section.ts";

const MOST_ROWS = 12;
const OUTCOMES = ["failed", "passed"] as const;

const STEPS = {
  failed:
    "Where all failed, read a run with `skilltrial show`: a check may be wrong, the task may lack something, or the skill may not have loaded or helped.",
  passed:
    "Where all passed, see whether the prompt gives the answer away, or the checks ask too little. Such a case can still catch a regression.",
};
const FRESH_RUNS =
  "Every rate and test still counts these cases. Choosing cases by their results biases a test of the same runs, so run a changed set afresh, into a new --out and without --reuse.";
const AS_WELL =
  'The answer "as well" rests on these cases too. It holds if their checks are right, and ask for what the skill is meant to add.';
const REHEARSED = "In a rehearsal the scripts decide this, so it is no reason to change a case.";

export function buildFlatCasesSection({
  flat_cases: all,
  answers,
  totals,
  hosts,
  cells,
  rehearsal,
  judge,
  user_spent,
}: Summary): Section[] {
  const groups = hosts.flatMap(({ name }) =>
    OUTCOMES.map((outcome) => all.filter(({ host, always }) => host === name && always === outcome)),
  );
  // The costliest of each host and outcome take turns, so that one long list does not crowd out the others.
  const ranked = groups.flatMap((own) => own.map((one, rank) => ({ one, rank }))).sort((a, b) => a.rank - b.rank);
  const shown = new Set(ranked.slice(0, MOST_ROWS).map(({ one }) => one));
  const ordered = [...groups.flat().filter((one) => shown.has(one)), ...all.filter((one) => !shown.has(one))];
  const hasCost = all.some(({ spent }) => spent.cost_usd !== null);
  const checked = groupBy(
    cells.filter(({ measure }) => measure === "pass"),
    ({ host }) => host,
  );
  const describe = ([first, ...others]: FlatCase[]): string[] => {
    if (!first) return [];
    const own = [first, ...others];
    const of = distinct(checked.get(JSON.stringify(first.host))?.map((cell) => cell.case) ?? []).length;
    const share =
      of === 1 ? "the one case" : own.length === of ? everyOne(of, "case") : `${own.length} of the ${of} cases`;
    return [
      `On ${first.host}, ${share} with checks ${first.always} in every measured run of every arm. ${describeCost(own)}`,
    ];
  };
  const isEvidence = (one: FlatCase): boolean =>
    answers.some(({ verdict, host }) => verdict === "as-well" && (host ?? one.host) === one.host);
  // Where the model does as well without the skill, a case that always passed is the evidence and needs no change.
  const steps = OUTCOMES.filter((outcome) =>
    all.some((one) => one.always === outcome && (outcome === "failed" || !isEvidence(one))),
  ).map((one) => STEPS[one]);
  const advice = [...(all.some(isEvidence) ? [AS_WELL] : []), ...steps, ...(steps.length > 0 ? [FRESH_RUNS] : [])];
  return buildSection({
    title: "Cases that told no arm from another",
    headings: ["host", "case", "always", "runs", "tokens", "cost", "never held"],
    rows: ordered.map((one) => [
      hosts.length > 1 ? one.host : "",
      clip(one.case, 48),
      one.always,
      String(one.runs),
      formatTokens(one.spent),
      hasCost ? formatCost(one.spent) : "",
      clip(joinSome(one.failing, 3), 60),
    ]),
    right: [3, 4, 5],
    lines: [...groups.flatMap(describe), ...(rehearsal ? [REHEARSED] : advice)],
    legend: [
      ...(all.some(({ spent }) => spent.partial) ? ["+ marks a sum that lacks some runs' usage."] : []),
      ...(totals.reused ? ["A reused run counts with what it used when it was made."] : []),
      ...(judge || user_spent ? ["What a judge or a simulated user used is not included."] : []),
    ],
    most: MOST_ROWS,
  });
}

function describeCost(cases: readonly FlatCase[]): string {
  const { tokens, cost_usd, partial } = sumKnownSpends(cases.map(({ spent }) => spent));
  const runs = plural(sum(cases.map((one) => one.runs)), "measured run");
  const used = [tokens !== null && `${formatCompact(tokens)} tokens`, cost_usd !== null && formatDollars(cost_usd)];
  const known = used.filter(Boolean).join(" and ");
  return known
    ? `That took ${runs}, and ${partial ? "at least " : ""}${known}.`
    : `That took ${runs}, whose usage is not known.`;
}
