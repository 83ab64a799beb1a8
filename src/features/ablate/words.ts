// The sentences that the terminal and the HTML page share when they tell the result of an ablation.
import { formatCost, formatRange, formatTokens, isInformative } from "../../analysis/format.ts";
import { sum } from "../../util/lists.ts";
import { clip, plural, withCommas } from "../../util/text.ts";
import type { Ablated, AblatedPart, TrimmedTest } from "./result.ts";

export const REHEARSAL = "REHEARSAL: a scripted stand-in played the model, so this says nothing about the skill.";

const VERDICTS = { needed: "needed", harmful: "harmful", "not-shown": "not shown to matter" } as const;

const LIST = new Intl.ListFormat("en-GB");
const MOST_NAMES = 6;

function quoteAll(names: readonly string[]): string {
  const shown = names.length > MOST_NAMES ? names.slice(0, MOST_NAMES - 1) : names;
  const rest = shown.length < names.length ? [`${names.length - shown.length} more`] : [];
  return LIST.format([...shown.map((name) => `"${clip(name, 60)}"`), ...rest]);
}

export const formatVerdict = ({ effect, verdict }: AblatedPart): string =>
  effect === null ? "not measured" : VERDICTS[verdict];

export function formatPartInterval({ interval }: AblatedPart): string {
  if (!interval) return "";
  return isInformative(interval) ? formatRange({ interval, excludes_zero: false, scale: "points" }) : "too few runs";
}

/** Says which parts matter, and then how the skill did without the others. */
export function describeAnswer({ skill, parts, test, unmeasured }: Ablated): string {
  if (unmeasured) return `These runs say nothing about the parts of "${skill}".`;
  const state = (verdict: AblatedPart["verdict"]): string[] => {
    const names = parts.flatMap((part) => (part.verdict === verdict ? part.name : []));
    return names.length > 0 ? [`${quoteAll(names)} ${names.length === 1 ? "is" : "are"} ${verdict}`] : [];
  };
  const found = [...state("needed"), ...state("harmful")];
  const rest = parts.filter(({ verdict }) => verdict === "not-shown");
  const unknown = rest.filter(({ effect }) => effect === null).length;
  const count = (size: number, what: string): string[] => {
    const verb = size === 1 ? "was" : "were";
    if (size < rest.length) return size > 0 ? [`${size} ${verb} ${what}`] : [];
    return size > 0 ? [`the other ${size === 1 ? "" : `${size} `}${verb} ${what}`] : [];
  };
  const clauses = [...found, ...count(rest.length - unknown, "not shown to matter"), ...count(unknown, "not measured")];
  const joined = [clauses.slice(0, -1).join(", "), clauses.at(-1)].filter(Boolean).join(", and ");
  const ofParts =
    found.length > 0
      ? `Of the ${plural(parts.length, "part")} of "${skill}", ${joined}.`
      : `No part of "${skill}" was shown to matter in these cases.`;
  if (!test || test.outcome === "incomplete") return ofParts;
  const cut = plural(parts.filter(({ kept }) => !kept).length, "part");
  const result = test.outcome === "worse" ? "did worse than" : "showed no loss against";
  const runs = plural(test.whole.runs + test.trimmed.runs, "fresh run");
  return `${ofParts} A trimmed skill, which lacks ${cut}, ${result} the whole one in ${runs}.`;
}

/** Says how to read the parts' figures, and what they leave open. */
export function listPartNotes({ parts }: Ablated): string[] {
  return [
    "A part's effect is the pass rate of the runs that had it, minus that of the runs that lacked it.",
    parts.some(({ verdict }) => verdict === "not-shown") &&
      "A part that was not shown to matter may still have a small effect, or serve tasks that these cases do not try.",
    parts.every(({ verdict }) => verdict === "not-shown") &&
      "To learn whether the skill helps at all, `skilltrial run` compares it with no skill.",
  ].filter((line) => line !== false);
}

/** Says what the trimmed skill lacks, and how its test went. `formatPath` words the path of its folder. */
export function describeTrimmed(ablated: Ablated, formatPath: (path: string) => string): string[] {
  const { parts, trimmed, test, unmeasured } = ablated;
  if (!trimmed)
    return unmeasured
      ? []
      : ["There is nothing to cut: each part is needed, was not measured, or is a file that the rest refers to."];
  const cut = parts.filter(({ kept }) => !kept);
  // A file's tokens are spent only when it is read, so they are no saving in every run.
  const sizes = [true, false].flatMap((isSection) => {
    const own = cut.filter(({ kind }) => (kind === "section") === isSection);
    const tokens = withCommas(sum(own.map((part) => part.tokens)));
    return own.length > 0 ? `about ${tokens} tokens of ${isSection ? "SKILL.md" : "other files"}` : [];
  });
  const size = sizes.length > 0 ? `: ${LIST.format(sizes)}` : "";
  const named = parts.filter(({ kept, verdict, effect }) => kept && verdict === "not-shown" && effect !== null);
  return [
    `The trimmed skill is in ${formatPath(trimmed)}. It lacks ${plural(cut.length, "part")}${size}.`,
    ...(named.length > 0 ? [`It keeps ${quoteAll(named.map(({ name }) => name))}, which the rest refers to.`] : []),
    ...(test ? describeTest(test) : ["Its test on fresh runs is not finished."]),
  ];
}

function describeTest({ outcome, reason, whole, trimmed, interval, lost_cases }: TrimmedTest): string[] {
  if (outcome === "incomplete") return [`Its test is incomplete. ${reason}`];
  const counts = `It passed ${trimmed.hits} of ${plural(trimmed.runs, "run")}, and the whole skill passed ${whole.hits} of ${whole.runs}.`;
  if (outcome === "worse") {
    const cause =
      (interval?.[1] ?? 0) < 0
        ? "So a part that was cut matters after all, alone or in place of another."
        : "That may be chance, and a higher --repeats gives more evidence. Or a part that was cut matters after all.";
    return [
      `${counts}${lost_cases.length > 0 ? ` Only the whole skill passed ${quoteAll(lost_cases)}.` : ""}`,
      `${cause} To find that part, try the cuts one by one, in arms with "without".`,
    ];
  }
  const worst = Math.ceil(-100 * (interval?.[0] ?? -1) - 1e-9);
  const limit =
    worst >= 60
      ? "So few runs cannot rule out a large loss."
      : `These runs cannot rule out that its pass rate is up to ${plural(worst, "point")} lower.`;
  return [`${counts}${worst > 0 ? ` ${limit}` : ""}`];
}

export function describeSpend({ runs, spent, rehearsal }: Ablated): string {
  const cost = rehearsal ? "" : `, ${formatTokens(spent)} tokens, cost ${formatCost(spent)}`;
  return `In all: ${plural(runs, "run")}${cost}.`;
}
