// A pairwise question asks the judge which of two arms' runs is better. These are the stored forms of the question and
// of its answer.
import type { ConditionOf } from "./check.ts";

/** By how much one piece of work is better than the other. */
export type Margin = "slight" | "clear";

export interface PairQuestion extends Omit<ConditionOf<"judge">, "kind"> {
  /** The measure by which `compare` and `gates` refer to it. */
  name: string;
  /** The smallest margin that counts as a win. */
  margin: Margin;
}

/** What the judge said with the two runs in one order. */
export interface OrderVerdict {
  better: "A" | "B" | "tie";
  /** Null for a tie. */
  margin: Margin | null;
  reason: string;
}

/** How a pair came out for the arm. Only `win` and `loss` count in a test. In a `split`, the two orders disagreed. */
export type PairOutcome = "win" | "loss" | "tie" | "slight-win" | "slight-loss" | "split";

/** Joins the verdicts of the two orders. A preference needs both of them, and has the smaller of their margins. */
export function decideOutcome(first: OrderVerdict, second: OrderVerdict, needed: Margin): PairOutcome {
  if (first.better === "tie" && second.better === "tie") return "tie";
  if (first.better === second.better || first.better === "tie" || second.better === "tie") return "split";
  const outcome = first.better === "A" ? "win" : "loss";
  const counts = needed === "slight" || (first.margin === "clear" && second.margin === "clear");
  return counts ? outcome : `slight-${outcome}`;
}
