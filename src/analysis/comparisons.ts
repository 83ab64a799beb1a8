// Tests a trial's hypotheses, adjusts their p-values within each family, and puts each result in a sentence.

import { AMOUNTS, type Hypothesis, isLowerBetter } from "../model/measure.ts";
import type { Effect } from "../stats/effect.ts";
import { estimateDetectable } from "../stats/power.ts";
import { ALPHA, adjustByHolm } from "../stats/sign-flip.ts";
import { countFewestCases } from "../stats/simulate-power.ts";
import { type Design, selectCells } from "../trial/hypotheses.ts";
import { groupBy } from "../util/lists.ts";
import { formatEffect, formatP, formatRange } from "./format.ts";
import { type ComparisonLook, cutAtStop, estimateAtLook, findLook, listLookCaveats, needsMoreRounds } from "./looks.ts";
import { estimateEffect, type MeasuredRun } from "./measures.ts";
import { findAskedModel } from "./models.ts";
import { type AsksOneModel, type PairedCell, type Pairing, pairRuns, type RunsIn } from "./pairing.ts";
import { observeWins } from "./pairs.ts";

/** One hypothesis on one host. */
export interface Comparison
  extends Hypothesis,
    Omit<Pairing, "pairs">,
    Omit<Effect, "higher" | "lower" | "p" | "p_floor"> {
  /** Null where hosts are pooled, or not known. */
  host: string | null;
  /** The number of cases in which the arm did better. Fewer tokens, seconds, dollars and false claims are better. */
  better: number;
  worse: number;
  /** Null if no case was measured in both arms. */
  p: number | null;
  p_floor: number | null;
  p_adjusted: number | null;
  /** About the smallest effect that these data had an 80% chance to show. Null if they could show none. */
  detectable: number | null;
  verdict: "better" | "worse" | "inconclusive";
  sentence: string;
  /** Set in a sequential trial, where `p`, `p_floor` and `interval` allow for all the looks. */
  look?: ComparisonLook;
}

/** A comparison before its p is adjusted for the other tests of its family. */
export type DraftComparison = Omit<Comparison, "p_adjusted" | "detectable" | "verdict" | "sentence">;

const UNMEASURED = {
  ...({
    test: "sign-flip",
    higher: 0,
    same: 0,
    lower: 0,
    values: { arm: null, over: null },
    difference: null,
  } as const),
  ...{ interval: null, excludes_zero: false, standard_error: null, grain: 0, p: null, p_floor: null },
};

/** Tests one hypothesis in these cells. The models that answered are compared only where `asksOneModel`. */
export function draftComparison(
  hypothesis: Hypothesis,
  host: string | null,
  cells: readonly PairedCell[],
  runsIn: RunsIn<MeasuredRun>,
  asksOneModel: AsksOneModel = () => false,
): DraftComparison {
  const { measure, alternative } = hypothesis;
  const seen = observeWins(hypothesis, cells, runsIn);
  const look = findLook(measure, seen.cells, seen.runsIn);
  const [ownCells, ownRuns] = look ? cutAtStop(seen.cells, seen.runsIn) : [seen.cells, seen.runsIn];
  const { pairs, ...pairing } = pairRuns(hypothesis, ownCells, ownRuns, asksOneModel);
  if (pairs.length > 0) pairing.caveats.push(...listLookCaveats(look));
  const { higher, same, lower, ...effect } =
    pairs.length > 0
      ? look
        ? estimateAtLook(hypothesis, pairs, look)
        : estimateEffect(measure, pairs, alternative, undefined, hypothesis.pairwise)
      : ({ scale: AMOUNTS.includes(measure) ? "ratio" : "points", ...UNMEASURED } as const);
  const [better, worse] = isLowerBetter(measure) ? [lower, higher] : [higher, lower];
  return { ...hypothesis, host, better, same, worse, ...effect, ...pairing };
}

/** Tests each hypothesis on each of its hosts. */
export function compareRuns(hypotheses: readonly Hypothesis[], design: Design, runsIn: RunsIn): Comparison[] {
  const drafts = hypotheses.flatMap((hypothesis) => {
    const asksOneModel: AsksOneModel = (host) =>
      findAskedModel(design.trial, hypothesis.arm, host) === findAskedModel(design.trial, hypothesis.over, host);
    return selectCells(hypothesis, design).map(({ host, cells }) =>
      draftComparison(hypothesis, host, cells, runsIn, asksOneModel),
    );
  });
  return concludeComparisons(drafts);
}

/** Adjusts p within each family, and gives each comparison its verdict. One with no data still counts in its family. */
export function concludeComparisons(drafts: readonly DraftComparison[]): Comparison[] {
  const concluded = new Map<DraftComparison, Comparison>();
  for (const family of groupBy(drafts, (draft) => draft.family).values()) {
    const adjusted = adjustByHolm(family.map(({ p }) => p ?? 1));
    family.forEach((draft, index) => {
      const p_adjusted = draft.p === null ? null : (adjusted[index] ?? null);
      const isBetter = isHigher(draft) !== isLowerBetter(draft.measure);
      const isFinding = p_adjusted !== null && p_adjusted <= ALPHA && !draft.models_differ;
      const verdict = !isFinding ? "inconclusive" : isBetter ? "better" : "worse";
      const level = ALPHA / family.length / (draft.alternative === "two-sided" ? 2 : 1);
      const effect = needsMoreRounds(draft, family.length) ? null : estimateDetectable(draft, countCases(draft), level);
      const comparison = { ...draft, p_adjusted, detectable: effect, verdict } as const;
      concluded.set(draft, { ...comparison, sentence: describeComparison(comparison, family.length) });
    });
  }
  return drafts.flatMap((draft) => concluded.get(draft) ?? []);
}

const countCases = ({ better, same, worse }: DraftComparison): number => better + same + worse;

/** An arm that never passed has no cost per pass, which counts as higher than any other. */
const isHigher = ({ difference, values }: DraftComparison): boolean =>
  difference === null ? values.arm === null : difference > 0;

type Concluded = Omit<Comparison, "sentence">;

/** Names what a comparison measures, and where. */
export function describeScope({ measure, host, test }: Concluded): string {
  return `measure "${measure}"${host ? `, host "${host}"` : ""}${test === "fisher" ? ", this prompt only" : ""}`;
}

function describeComparison(comparison: Concluded, tests: number): string {
  const { verdict, difference, p, p_adjusted, scale, alternative } = comparison;
  const [arm, over, where] = [`"${comparison.arm}"`, `"${comparison.over}"`, describeScope(comparison)];
  const doubt = `This trial cannot tell whether ${arm} and ${over} differ (${where})`;
  if (p === null || p_adjusted === null) return `${doubt}: no case was measured in both.`;
  if (comparison.models_differ) return `${doubt}: the model differs too, and any difference may be its doing.`;
  if (verdict !== "inconclusive") {
    const size =
      difference === null
        ? `${isHigher(comparison) ? arm : over} never passed in the runs compared`
        : `${formatEffect(difference, scale)} (${formatRange(comparison) || "no interval"})`;
    return `${arm} is ${verdict} than ${over} (${where}): ${size}, ${p_adjusted > p ? "adjusted p" : "p"} ${formatP(p_adjusted)}.`;
  }
  const isOtherWay =
    alternative !== "two-sided" && comparison.excludes_zero && isHigher(comparison) !== (alternative === "greater");
  const aside = isOtherWay
    ? " The difference ran the other way, which this one-sided test does not judge."
    : p <= ALPHA
      ? ` Alone it would be a finding (p ${formatP(p)}), but it is one of ${tests} tests.`
      : "";
  return `${doubt}; ${describePower(comparison, tests)}.${aside}`;
}

function describePower(comparison: Concluded, tests: number): string {
  const { detectable: effect, scale, test, measure, interval } = comparison;
  if (effect !== null && scale === "points" && effect >= 0.995) return "it is too small to show almost any difference";
  if (effect !== null)
    return effect < 0.001
      ? "no case differed by much"
      : `it is only large enough to show a difference of about ${formatEffect(effect, scale).replace("+", "")} or more`;
  if (measure === "cost_per_pass" && interval === null && countCases(comparison) > 1)
    return "an arm has too few passes";
  if (test === "fisher") return "with so few runs, it could hardly have shown any difference";
  const fewest = countFewestCases(ALPHA / tests, comparison.alternative === "two-sided" ? 2 : 1);
  if (countCases(comparison) >= fewest && needsMoreRounds(comparison, tests)) return "it needs more repeats";
  return `it would take at least ${Math.max(fewest, countCases(comparison) + 1)} cases to show any difference`;
}
