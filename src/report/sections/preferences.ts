// The sections on the pairwise judge: its wins, ties and losses, and its reason for each pair.
import { doubtTies, type JudgedPair, type Preference } from "../../analysis/preferences.ts";
import type { Summary } from "../../analysis/summary.ts";
import type { OrderVerdict, PairOutcome } from "../../model/pairwise.ts";
import { distinct } from "../../util/lists.ts";
import { clip, joinSome, plural } from "../../util/text.ts";
import { MOST_ROWS } from "./lead.ts";
import { buildSection, listColumnsFrom, type Section } from "./section.ts";

export const OUTCOMES: Record<PairOutcome, string> = {
  loss: "loss",
  win: "win",
  split: "tie (split)",
  "slight-loss": "tie (slight loss)",
  "slight-win": "tie (slight win)",
  tie: "tie",
};

const formatArms = ({ arm, over }: Preference): string => `"${arm}" over "${over}"`;

export function buildPreferencesSection({ pairwise = [] }: Summary): Section[] {
  const counts = ["wins", "ties", "losses", "slight wins", "slight losses", "split", "unmeasured"];
  const headings = ["host", "arms", "measure", ...counts];
  const rows = pairwise.map((one) => [
    ...[one.host, formatArms(one), one.measure],
    ...[one.wins, one.ties, one.losses].map(String),
    ...[one.slight_wins, one.slight_losses, one.splits, one.unmeasured].map((count) => (count ? String(count) : "")),
  ]);
  const questions = distinct(
    pairwise.map(({ measure, question, sees }) => `${measure}: "${clip(question, 300)}" (sees: ${joinSome(sees)})`),
  );
  const pairs = pairwise.flatMap((one) => one.pairs);
  const hasOtherTies = pairwise.some((one) => one.slight_wins + one.slight_losses + one.splits > 0);
  return buildSection({
    title: "The pairwise judge",
    headings,
    rows,
    right: listColumnsFrom(3, headings),
    lines: [...questions, ...describeSameWork(pairs), ...describePositionBias(pairs)],
    legend: [
      `The counts are of pairs, each judged blind in both orders.${hasOtherTies ? " Ties include the slight and the split pairs." : ""}`,
    ],
    most: MOST_ROWS,
  });
}

/** If "sees" names only a part of the work that no run changes, every pair is such a tie. */
function describeSameWork(pairs: readonly JudgedPair[]): string[] {
  const same = pairs.filter(({ outcome, orders }) => outcome === "tie" && orders.length === 0).length;
  if (same === 0) return [];
  const cause = `In ${same} of ${plural(pairs.length, "pair")} the two runs look the same, so the judge was not asked.`;
  return [`${cause} If their work differs, have "sees" name it.`];
}

function describePositionBias(pairs: readonly JudgedPair[]): string[] {
  const splits = pairs.filter(({ outcome }) => outcome === "split");
  if (splits.length === 0) return [];
  const asked = pairs.filter(({ orders }) => orders.length > 0).length;
  const doubt = doubtTies(pairs);
  const favouring = (side: OrderVerdict["better"]): number =>
    splits.filter(({ orders }) => orders.some(({ better }) => better === side)).length;
  return [
    `Position bias: the verdict changed with the order in ${splits.length} of ${plural(asked, "pair")}. ` +
      `The judge favoured the work shown first in ${favouring("A")}, and that shown second in ${favouring("B")}.`,
    ...(doubt ? [doubt] : []),
  ];
}

/** Gives a pair's outcome, and the reason from the order in which the arm was A. */
export function describePair({ outcome, orders: [first], detail }: JudgedPair): [outcome: string, reason: string] {
  return [outcome ? OUTCOMES[outcome] : "unmeasured", [first?.reason, detail].filter(Boolean).join(" ")];
}

const MOST_REASONS = 30;

/**
 * The unmeasured pairs and the losses come first, since they are what an author must act on. Pairs that lack a run are
 * left out, or a batch that ended early would show nothing else.
 */
export function buildReasonsSection({ pairwise = [] }: Summary): Section[] {
  const rank = ({ outcome }: JudgedPair): number => Object.keys(OUTCOMES).indexOf(outcome ?? "");
  const ifSeveral = (pick: (one: Preference) => string): ((one: Preference) => string) =>
    distinct(pairwise.map(pick)).length > 1 ? pick : () => "";
  const columns = [ifSeveral(({ host }) => host), ifSeveral(formatArms), ifSeveral(({ measure }) => measure)];
  const rows = pairwise
    .flatMap((one) => one.pairs.flatMap((pair) => (pair.missing ? [] : { one, pair })))
    .sort((a, b) => rank(a.pair) - rank(b.pair))
    .map(({ one, pair }) => {
      const [outcome, reason] = describePair(pair);
      return [...columns.map((column) => column(one)), pair.case, String(pair.repeat), outcome, clip(reason, 300)];
    });
  const [only, ...others] = distinct(pairwise.map(({ arm, over }) => `A is "${arm}", and B is "${over}".`));
  return buildSection({
    title: "The pairwise judge's reasons",
    headings: ["host", "arms", "measure", "case", "repeat", "outcome", "reason"],
    rows,
    right: [4],
    legend: [only && others.length === 0 ? only : "A is the arm that is named first, and B is the other."],
    most: MOST_REASONS,
  });
}
