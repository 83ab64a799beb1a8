// The sections that open a report: its heading, the ladder, the comparisons and the gates.
import type { Comparison } from "../../analysis/comparisons.ts";
import { formatEffect, formatP, formatRange, formatValue } from "../../analysis/format.ts";
import type { GateResult } from "../../analysis/gates.ts";
import { type Ladder, RUNGS } from "../../analysis/ladder/index.ts";
import type { Rung } from "../../analysis/ladder/rung.ts";
import { formatPlanned } from "../../analysis/registration.ts";
import type { Summary } from "../../analysis/summary.ts";
import type { Hypothesis } from "../../model/measure.ts";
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
  const on = hosts.map(({ name, versions, models }) =>
    [name, versions.join("/"), models.length > 0 ? `(${models.join(", ")})` : ""].filter(Boolean).join(" "),
  );
  const [usual, ...others] = moments.toSorted((a, b) => b.cases.length - a.cases.length);
  const exceptions = others.map(({ moment, cases }) => `; in ${joinSome(cases, 3)}, before ${moment}`).join("");
  return {
    title: skills.length > 3 ? plural(skills.length, "skill") : skills.join(", ") || "Trial",
    scope: `${runs} on ${on.join(", ")}`,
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

/** Lists what to try. Arms and hosts that get the same advice share an entry. */
export function listAdvice(ladders: readonly Ladder[]): { who: string; advice: string }[] {
  const advised = ladders.filter(({ advice }) => advice);
  const groups = groupBy(advised, ({ first_failing, advice }) => [first_failing, advice]);
  const entries = [...groups.values()].map((own) => {
    const [{ first_failing: rung, advice }] = own;
    const who = [...groupBy(own, ({ arm }) => arm).values()].map(
      (rows) => `${rows[0].arm} on ${rows.map(({ host }) => host).join(" and ")}`,
    );
    const failure = rung ? ` first ${who.length > 1 ? "fail" : "fails"} at ${rung}.` : ":";
    return { who: joinSome(who, 4) + failure, advice: advice ?? "" };
  });
  const rest = { who: `And ${entries.length - MOST_ROWS} more:`, advice: "see `skilltrial report --format json`." };
  return entries.length > MOST_ROWS ? [...entries.slice(0, MOST_ROWS), rest] : entries;
}

export function buildLadderSection({ ladders }: Summary): Section[] {
  const lines = listAdvice(ladders).map(({ who, advice }) => `${who} ${advice}`);
  const rows = ladders
    .filter(hasMeasuredRung)
    .map((one) => [one.host, one.arm, ...RUNGS.map((rung) => addMark(TONES[one[rung].state], one[rung].text))]);
  return buildSection({ title: "The ladder", headings: ["host", "arm", ...RUNGS], rows, lines, most: MOST_ROWS });
}

/** Names the two arms, and the cases if the comparison does not cover them all. */
export function formatComparisonTitle({ arm, over, cases, tags }: Hypothesis): string {
  const scope = joinSome([...(cases ?? []), ...(tags ?? []).map((tag) => `tag ${tag}`)], 3);
  return `${arm} over ${over}${scope && ` (${clip(scope, 40)})`}`;
}

export function buildComparisonsSection(
  { comparisons: all }: { comparisons: (Comparison & { planned?: boolean | null })[] },
  most = MOST_ROWS,
): Section[] {
  const p = (value: number | null): string => (value === null ? "-" : formatP(value).replace("= ", ""));
  const hasFamilies = distinct(all.map(({ family }) => family)).length > 1;
  const rows = all.map((one) => [
    one.host ?? (one.pool ? "pooled" : ""),
    formatComparisonTitle(one),
    one.measure,
    [one.values.arm, one.values.over]
      .map((value) => (value === null ? "-" : formatValue(one.measure, value)))
      .join(" vs "),
    one.difference === null ? "-" : formatEffect(one.difference, one.scale),
    formatRange(one),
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
    "floor",
    "family",
    "registration",
  ];
  const lines = all.slice(0, most).map(({ verdict, sentence, planned, caveats }) => {
    return addMark(TONES[verdict], [sentence, ...(planned === false ? ["Not planned."] : []), ...caveats].join(" "));
  });
  const legend = ["Cases are better/same/worse. The floor is the smallest p that these data could have given."];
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
    one.title,
    formatPlanned(one),
    one.detail,
  ]);
  const lines = complete ? [] : [addMark("bad", "Runs are missing or in error, and an incomplete trial never passes.")];
  return buildSection({ title: "Gates", rows, lines });
}
