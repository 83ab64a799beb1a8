import { groupBy } from "../model/lists.ts";
import { type Hypothesis, isLowerBetter } from "../model/measure.ts";
import { plural } from "../model/text.ts";
import { normalQuantile } from "../stats/distributions.ts";
import type { Effect } from "../stats/effect.ts";
import { ALPHA, holm } from "../stats/sign-flip.ts";
import { effectText, pText, rangeText } from "./figures.ts";
import { cellsFor, type Design } from "./hypotheses.ts";
import { effectOn } from "./measures.ts";
import { type Pairing, pairRuns, type RunsIn } from "./pairing.ts";

/** One hypothesis on one host. */
export interface Comparison
  extends Hypothesis,
    Omit<Pairing, "pairs">,
    Omit<Effect, "higher" | "lower" | "p" | "p_floor"> {
  /** Null where hosts are pooled, or not known. */
  host: string | null;
  /** Cases. Fewer tokens, seconds, dollars and false claims are better. */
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
}

/** A comparison before its family is known. */
export type Draft = Omit<Comparison, "p_adjusted" | "detectable" | "verdict" | "sentence">;

const NO_EFFECT = { test: "sign-flip", higher: 0, same: 0, lower: 0, values: { arm: null, over: null } } as const;

export function draftOf(
  hypothesis: Hypothesis,
  host: string | null,
  effect: Effect | null,
  pairing: Omit<Pairing, "pairs">,
): Draft {
  const unmeasured = {
    difference: null,
    interval: null,
    excludes_zero: false,
    standard_error: null,
    p: null,
    p_floor: null,
  };
  const { higher, lower, ...rest } = effect ?? { scale: "points" as const, ...NO_EFFECT, ...unmeasured };
  const [better, worse] = isLowerBetter(hypothesis.measure) ? [lower, higher] : [higher, lower];
  return { ...hypothesis, host, better, worse, ...rest, ...pairing };
}

/** Tests each hypothesis on each of its hosts. */
export function compareRuns(hypotheses: readonly Hypothesis[], design: Design, runsIn: RunsIn): Comparison[] {
  const drafts = hypotheses.flatMap((hypothesis) =>
    cellsFor(hypothesis, design).map(({ host, cells }) => {
      const { pairs, ...pairing } = pairRuns(hypothesis, cells, runsIn, design.trial.seed);
      const effect = pairs.length > 0 ? effectOn(hypothesis.measure, pairs, hypothesis.alternative) : null;
      return draftOf(hypothesis, host, effect, pairing);
    }),
  );
  return conclude(drafts);
}

/** Adjusts within each family, and says what each comparison comes to. One with no data still counts in its family. */
export function conclude(drafts: readonly Draft[]): Comparison[] {
  const concluded = new Map<Draft, Comparison>();
  for (const family of groupBy(drafts, (draft) => draft.family).values()) {
    const adjusted = holm(family.map(({ p }) => p ?? 1));
    family.forEach((draft, index) => {
      const p_adjusted = draft.p === null ? null : (adjusted[index] ?? null);
      const direction = draft.difference ?? (draft.better - draft.worse) * (isLowerBetter(draft.measure) ? -1 : 1);
      const isBetter = direction > 0 !== isLowerBetter(draft.measure);
      const verdict = p_adjusted === null || p_adjusted > ALPHA ? "inconclusive" : isBetter ? "better" : "worse";
      const comparison = { ...draft, p_adjusted, detectable: detectableBy(draft, family.length), verdict } as const;
      concluded.set(draft, { ...comparison, sentence: sentenceOn(comparison) });
    });
  }
  return drafts.flatMap((draft) => concluded.get(draft) ?? []);
}

export const casesIn = ({ better, same, worse }: Draft): number => better + same + worse;

function detectableBy(draft: Draft, tests: number): number | null {
  const { standard_error: error, alternative, scale, test } = draft;
  const level = ALPHA / tests / (alternative === "two-sided" ? 2 : 1);
  if (error === null || (test === "sign-flip" && 0.5 ** casesIn(draft) > level)) return null;
  const effect = (normalQuantile(1 - level) + normalQuantile(0.8)) * error;
  return scale === "ratio" ? Math.expm1(effect) : effect > 1 && test === "fisher" ? null : Math.min(1, effect);
}

function sentenceOn(comparison: Omit<Comparison, "sentence">): string {
  const {
    arm,
    over,
    measure,
    host,
    verdict,
    difference,
    p_adjusted: p,
    detectable,
    scale,
    test,
    alternative,
  } = comparison;
  const where = `${measure}${host ? ` on ${host}` : ""}${test === "fisher" ? ", this prompt only" : ""}`;
  if (p === null) return `This trial cannot tell ${arm} from ${over} (${where}): no case was measured in both.`;
  if (verdict !== "inconclusive") {
    const size =
      difference === null ? "" : `${effectText(difference, scale)} (${rangeText(comparison) || "no interval"}), `;
    return `${arm} is ${verdict} than ${over} (${where}): ${size}p ${pText(p)}.`;
  }
  const isOtherWay =
    alternative !== "two-sided" && comparison.excludes_zero && (difference ?? 0) > 0 !== (alternative === "greater");
  const few = test === "fisher" ? "so few runs" : plural(casesIn(comparison), "case");
  const reach =
    detectable === null
      ? comparison.scale === "ratio" && comparison.interval === null && casesIn(comparison) > 1
        ? "an arm has too few passes"
        : `with ${few}, it could hardly have shown any difference`
      : `it could have shown about ${effectText(detectable, scale).slice(1)}`;
  const aside = isOtherWay ? " The difference ran the other way, which this one-sided test does not judge." : "";
  return `This trial cannot tell ${arm} from ${over} (${where}); ${reach}.${aside}`;
}
