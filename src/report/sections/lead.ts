// The sections that open a report: its heading, the ladder, the comparisons and the gates.
import type { Comparison } from "../../analysis/comparisons.ts";
import {
  formatEffect,
  formatP,
  formatRange,
  formatValue,
  hasUsefulRange,
  joinWithAnd,
  quoteNames,
} from "../../analysis/format.ts";
import { type GateResult, quoteGateTitle } from "../../analysis/gates.ts";
import { type Ladder, RUNGS } from "../../analysis/ladder/index.ts";
import type { Rung } from "../../analysis/ladder/rung.ts";
import type { NextStep } from "../../analysis/ladder/steps.ts";
import { formatPlanned } from "../../analysis/registration.ts";
import type { Summary } from "../../analysis/summary.ts";
import type { Hypothesis } from "../../model/measure.ts";
import { ALPHA } from "../../stats/sign-flip.ts";
import { distinct, groupBy } from "../../util/lists.ts";
import { clip, joinSome, plural } from "../../util/text.ts";
import { buildSection, type Section, type TableCell, type Tone } from "./section.ts";

export const REHEARSAL =
  "REHEARSAL: a scripted stand-in played the model. This tests the set-up, and says nothing about any model.";

/** The most rows that the ladder, the comparisons and their plots show. */
export const MOST_ROWS = 60;

/** The skills under test, the runs and their hosts, and what a load had to precede if any case expects one. */
export function buildHeading({ skills, totals, hosts, moments }: Summary): {
  title: string;
  scope: string;
  moment: string | null;
} {
  const made = totals.planned - totals.missing;
  const runs = totals.missing > 0 ? `${made} of ${plural(totals.planned, "run")}` : plural(made, "run");
  const on = hosts.map(({ name, host, versions, models }) =>
    [
      name === host ? name : `"${name}", which is ${host}`,
      versions.join("/"),
      models.length > 0 ? `(${models.join(", ")})` : "",
    ]
      .filter(Boolean)
      .join(" "),
  );
  const [usual, ...others] = moments.toSorted((a, b) => b.cases.length - a.cases.length);
  const exceptions = others.map(({ moment, cases }) => `; in ${quoteNames(cases, 3)}, before ${moment}`).join("");
  return {
    title: skills.length > 3 ? plural(skills.length, "skill") : skills.join(", ") || "Trial",
    scope: `${runs} on ${on.join(hosts.some(({ name, host }) => name !== host) ? "; " : ", ")}`,
    moment: usual ? `Fired means loaded before ${usual.moment}${exceptions}.` : null,
  };
}

export const MARKS: Record<Tone, string> = { good: "✓", bad: "✗", unsure: "?" };

/** A toned cell also gets a mark, so that colour is never the only signal. */
const addMark = (tone: Tone | undefined, text: string): TableCell =>
  tone ? { text: `${MARKS[tone]} ${text}`, tone } : text;

export const TONES: Record<Rung["state"] | Comparison["verdict"] | GateResult["state"], Tone | undefined> = {
  ...{ holds: "good", better: "good", passed: "good" },
  ...{ fails: "bad", worse: "bad", failed: "bad", incomplete: "bad" },
  ...{ unclear: "unsure", inconclusive: "unsure", unmeasured: undefined },
};

export const hasMeasuredRung = (one: Ladder): boolean => RUNGS.some((rung) => one[rung].state !== "unmeasured");

/** A host entry with a name of its own, such as `new`, is quoted so that it does not read as a word of the sentence. */
export const formatHost = (name: string, { hosts }: Pick<Summary, "hosts">): string =>
  hosts.some((one) => one.name === name && one.host !== name) ? `"${name}"` : name;

/** A next step, as a report words it. `who` says where and what went wrong. */
export interface Advice extends Pick<NextStep, "state" | "advice" | "run"> {
  who: string;
}

/** Lists what to try, the failures before the doubts. Arms and hosts that get the same advice share an entry. */
export function listAdvice(ladders: readonly Ladder[], hosts: Summary["hosts"] = [], most = MOST_ROWS): Advice[] {
  const steps = ladders
    .flatMap(({ arm, host, steps: own }) => own.map((step) => ({ ...step, arm, host })))
    .sort(
      (a, b) =>
        Number(a.rung === null) - Number(b.rung === null) || Number(a.state !== "fails") - Number(b.state !== "fails"),
    );
  const entries = [...groupBy(steps, ({ finding, advice }) => [finding, advice]).values()].map((own): Advice => {
    const [{ state, finding, advice, run }] = own;
    const places = [...groupBy(own, ({ arm }) => arm).values()].map(
      (rows) => `arm "${rows[0].arm}" on ${joinWithAnd(rows.map(({ host }) => formatHost(host, { hosts })))}`,
    );
    const where = places.length === 2 ? places.join(", and in ") : joinSome(places, 4);
    return { who: `In ${where}, ${finding}.`, state, advice, run };
  });
  const who = `And ${entries.length - most} more:`;
  const rest: Advice = { who, state: "unclear", advice: "see `skilltrial report --format json`.", run: null };
  return entries.length > most ? [...entries.slice(0, most), rest] : entries;
}

/** The line that follows a rehearsal's steps, if any of them is about a failed run. */
export function qualifyAdvice(steps: readonly Advice[], { rehearsal }: Summary): string[] {
  return rehearsal && steps.some(({ state, run }) => state === "fails" && run)
    ? [
        "In a rehearsal a script decides what the agent does, so a failure here is no reason to change the skill.",
        "If a step of the script failed, `skilltrial show` prints its error.",
      ]
    : [];
}

export function buildLadderSection(summary: Summary): Section[] {
  const { ladders, hosts } = summary;
  const steps = listAdvice(ladders, hosts);
  const lines = [
    ...steps.map(({ who, advice, run }) => `${who} ${advice}${run ? ` See the run ${run}.` : ""}`),
    ...qualifyAdvice(steps, summary),
  ];
  const rows = ladders
    .filter(hasMeasuredRung)
    .map((one) => [one.host, one.arm, ...RUNGS.map((rung) => addMark(TONES[one[rung].state], one[rung].text))]);
  return buildSection({ title: "The ladder", headings: ["host", "arm", ...RUNGS], rows, lines, most: MOST_ROWS });
}

/** Names the two arms, and the cases if the comparison does not cover them all. */
function formatComparisonTitle({ arm, over, cases, tags }: Hypothesis): string {
  const scope = joinSome([...(cases ?? []), ...(tags ?? []).map((tag) => `tag ${tag}`)], 3);
  return `${arm} over ${over}${scope && ` (${clip(scope, 40)})`}`;
}

/** The title with its arms quoted, so that a name such as `none` does not read as a word. */
export const quoteComparisonTitle = (one: Hypothesis): string =>
  formatComparisonTitle({ ...one, arm: `"${one.arm}"`, over: `"${one.over}"` });

export type ShownComparison = Comparison & { planned?: boolean | null; doubt?: string };

export const getComparisonTone = ({ verdict, doubt }: ShownComparison): Tone | undefined =>
  doubt ? "unsure" : TONES[verdict];

export function describeComparison(one: ShownComparison): TableCell {
  const { sentence, doubt, planned, caveats } = one;
  const sentences = [sentence, doubt, planned === false && "Not planned.", ...caveats];
  return addMark(getComparisonTone(one), sentences.filter(Boolean).join(" "));
}

export function buildComparisonsSection(
  { comparisons: all }: { comparisons: ShownComparison[] },
  most = MOST_ROWS,
): Section[] {
  const p = (value: number | null): string => (value === null ? "-" : formatP(value).replace("= ", ""));
  const hasFamilies = distinct(all.map(({ family }) => family)).length > 1;
  const rows = all.map((one) => [
    one.host ?? (one.pool ? "pooled" : ""),
    quoteComparisonTitle(one),
    one.measure,
    [one.values.arm, one.values.over]
      .map((value) => (value === null ? "-" : formatValue(one.measure, value)))
      .join(" vs "),
    one.difference === null ? "-" : formatEffect(one.difference, one.scale),
    hasUsefulRange(one) ? formatRange(one) : "",
    `${one.better}/${one.same}/${one.worse}`,
    p(one.p) + (one.alternative === "two-sided" ? "" : ` ${one.alternative}`),
    all.some((other) => other.p !== other.p_adjusted) ? p(one.p_adjusted) : "",
    p(one.p_floor),
    hasFamilies ? one.family : "",
    formatPlanned(one),
  ]);
  const headings = [
    "host",
    "arms",
    "measure",
    "values",
    "difference",
    "95% interval",
    "cases",
    "p",
    "adjusted",
    "least possible p",
    "family",
    "registration",
  ];
  const lines = all.slice(0, most).map(describeComparison);
  const legend = ["Cases are better/same/worse."];
  if (all.some(({ p_floor }) => (p_floor ?? 0) > ALPHA))
    legend.push("Where the least possible p is above 0.05, too few cases differ between the arms for any finding.");
  if (all.some(({ scale, measure }) => scale === "ratio" && measure !== "cost_per_pass"))
    legend.push("For an amount, the values are means and the difference is that of a typical case.");
  if (all.some(({ pairwise }) => pairwise))
    legend.push("For a pairwise question, the values are the shares of pairs that each arm won.");
  return buildSection({ title: "Comparisons", headings, rows, right: [4, 6, 7, 8, 9], lines, legend, most });
}

export function buildGatesSection({ gates: all, complete }: Summary): Section[] {
  const rows = all.map((one) => [
    addMark(TONES[one.state], one.state),
    one.host ?? "",
    quoteGateTitle(one),
    formatPlanned(one),
    one.detail,
  ]);
  const lines = complete ? [] : [addMark("bad", "Runs are missing or in error, and an incomplete trial never passes.")];
  return buildSection({ title: "Gates", rows, lines });
}
