// Formats the result of an ablation for the terminal.
import { formatCost, formatEffect, formatRange, formatTokens } from "../../analysis/format.ts";
import { formatTable, makeLinePainter, type Paint } from "../../report/table.ts";
import { formatParagraphs } from "../../report/terminal.ts";
import type { Interval } from "../../stats/rate.ts";
import { sum } from "../../util/lists.ts";
import { shortPath } from "../../util/paths.ts";
import { clip, plural, withCommas } from "../../util/text.ts";
import type { Ablated, AblatedPart, TrimmedTest } from "./result.ts";

const VERDICTS = { needed: "needed", harmful: "harmful", "not-shown": "not shown to matter" } as const;

const LIST = new Intl.ListFormat("en-GB");
const quoteAll = (names: readonly string[]): string => LIST.format(names.map((name) => `"${clip(name, 60)}"`));

/** An interval that holds most of the possible differences says nothing, and is not printed. */
const formatInterval = (interval: Interval): string =>
  interval[1] - interval[0] < 1.2 ? formatRange({ interval, excludes_zero: false, scale: "points" }) : "too few runs";

/** Returns "" if the ablation was stopped before the parts were measured. */
export function renderAblated(ablated: Ablated, { colour = false }: { colour?: boolean } = {}): string {
  const { parts, rehearsal, unmeasured, runs, spent } = ablated;
  if (parts.length === 0) return "";
  const paint = makeLinePainter(colour);
  const cost = rehearsal ? "" : `, ${formatTokens(spent)} tokens, cost ${formatCost(spent)}`;
  return formatParagraphs([
    rehearsal
      ? [paint("REHEARSAL: a scripted stand-in played the model, so this says nothing about the skill.", "yellow")]
      : [],
    [
      paint(
        unmeasured ? `Nothing can be said about the parts of "${ablated.skill}". ${unmeasured}` : formatAnswer(ablated),
        "bold",
      ),
    ],
    unmeasured ? [] : formatParts(parts, paint),
    formatTrimmed(ablated).map((line) => paint(line)),
    [
      ...ablated.warnings.map((warning) => paint(`Warning: ${warning}`, "yellow")),
      paint(`In all: ${plural(runs, "run")}${cost}.`, "dim"),
    ],
  ]);
}

function formatAnswer({ skill, parts }: Ablated): string {
  const having = (verdict: AblatedPart["verdict"]): string[] =>
    parts.flatMap((part) => (part.verdict === verdict ? part.name : []));
  const state = (names: string[], word: string): string[] =>
    names.length > 0 ? [`${quoteAll(names)} ${names.length === 1 ? "is" : "are"} ${word}`] : [];
  const found = [...state(having("needed"), "needed"), ...state(having("harmful"), "harmful")];
  const rest = having("not-shown").length;
  if (found.length === 0)
    return `No part of "${skill}" was shown to matter in these cases. To learn whether the skill helps at all, \`skilltrial run\` compares it with none.`;
  const others = rest === 1 ? " The other was not shown to matter." : ` The other ${rest} were not shown to matter.`;
  return `Of the ${plural(parts.length, "part")} of "${skill}", ${found.join(", and ")}.${rest > 0 ? others : ""}`;
}

function formatParts(parts: readonly AblatedPart[], paint: Paint): string[] {
  const heads = ["part", "tokens (estimated)", "effect on passes", "95% interval", ""].map((head) =>
    paint(head, "bold"),
  );
  const rows = parts.map(({ name, tokens, effect, interval, verdict }) => [
    paint(clip(name, 48)),
    withCommas(tokens),
    effect === null ? "-" : formatEffect(effect, "points"),
    interval ? formatInterval(interval) : "",
    effect === null
      ? "not measured"
      : paint(VERDICTS[verdict], verdict === "needed" ? "green" : verdict === "harmful" ? "red" : undefined),
  ]);
  const doubt =
    "A part that was not shown to matter may still have a small effect, or serve tasks that these cases do not try.";
  return [
    ...formatTable([heads, ...rows], [1, 2]),
    ...(parts.some(({ verdict }) => verdict === "not-shown") ? [paint(doubt, "dim")] : []),
  ];
}

function formatTrimmed({ parts, trimmed, test, unmeasured }: Ablated): string[] {
  if (!trimmed)
    return unmeasured
      ? []
      : ["There is nothing to cut: each part is needed, was not measured, or is a file that the rest refers to."];
  const cut = parts.filter(({ kept }) => !kept);
  // A file's tokens are spent only when it is read, so they are no saving in every run.
  const sizes = [true, false].flatMap((isSection) => {
    const own = cut.filter(({ kind }) => (kind === "section") === isSection);
    const tokens = withCommas(sum(own.map((part) => part.tokens)));
    return own.length > 0 ? `an estimated ${tokens} tokens of ${isSection ? "SKILL.md" : "other files"}` : [];
  });
  const named = parts.filter(({ kept, verdict, effect }) => kept && verdict === "not-shown" && effect !== null);
  return [
    `The trimmed skill lacks ${plural(cut.length, "part")}${sizes.length > 0 ? `, with ${LIST.format(sizes)}` : ""}: ${shortPath(trimmed)}`,
    ...(named.length > 0 ? [`It keeps ${quoteAll(named.map(({ name }) => name))}, which the rest refers to.`] : []),
    ...(test ? formatTest(test) : ["Its test on fresh runs is not finished."]),
  ];
}

function formatTest({ outcome, reason, whole, trimmed, interval, lost_cases }: TrimmedTest): string[] {
  const counts = `passed ${trimmed.hits} of ${plural(trimmed.runs, "fresh run")}, and the whole skill ${whole.hits} of ${whole.runs}`;
  if (outcome === "incomplete") return [`Its test is incomplete. ${reason}`];
  if (outcome === "worse")
    return [
      `It did worse: it ${counts}.${lost_cases.length > 0 ? ` Only the whole skill passed ${quoteAll(lost_cases)}.` : ""}`,
      `${(interval?.[1] ?? 0) < 0 ? "So" : "That may be chance, and a higher --repeats gives more evidence. Or"} a cut part matters after all, alone or in place of another: try the cuts in arms with "without".`,
    ];
  const worst = Math.ceil(-100 * (interval?.[0] ?? -1) - 1e-9);
  const limit =
    worst >= 60
      ? "So few runs cannot rule out a large loss."
      : `That does not prove it as good: a loss of up to ${worst} points is not ruled out.`;
  return [`No loss was seen: it ${counts}.${worst > 0 ? ` ${limit}` : ""}`];
}
