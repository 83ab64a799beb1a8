// Keeps a capped batch from ending with half-made comparisons. A block is every arm of one case, host and repeat, and
// it begins only if what is left under the caps is likely to finish it, along with the blocks that have begun.

import type { RunRecord, Spend } from "../model/record.ts";
import { sumSpends } from "../trace/cost.ts";
import type { Cell } from "../trial/cells.ts";
import { groupByValue } from "../util/lists.ts";
import { type Amount, addAmounts, type Budget } from "./budget.ts";
import type { RunQuote } from "./forecast/quote.ts";
import type { PlannedRun } from "./order.ts";

const NOTHING: Amount = { usd: 0, tokens: 0 };

const nameBlock = ({ cell, repeat }: PlannedRun): string => JSON.stringify([cell.case, cell.host, repeat]);

/** Names the groups of runs that resemble this cell's: first those of its arm, and then all on its host. */
const nameGroups = ({ host, arm, job }: Cell): string[] => [
  JSON.stringify([host, job.early_stop, arm]),
  JSON.stringify([host, job.early_stop]),
];

export class BlockGate {
  /** Why the batch ended with blocks left, if it was for want of room under a cap. */
  shortfall: string | null = null;
  readonly #budget: Budget;
  readonly #quoteRun: (cell: Cell) => RunQuote | null;
  #blocks = new Map<string, PlannedRun[]>();
  /** The unfinished runs of the blocks that have begun, with what each has spent. */
  readonly #open = new Map<PlannedRun, Amount>();
  readonly #measured = new Map<string, { usd: RunningStats; tokens: RunningStats }>();
  /** What the pairwise judge used on the pairs that a run completed, until that run is finished. */
  readonly #judging = new Map<PlannedRun, readonly Spend[]>();
  #hasBegun = false;

  /** `quoteRun` stands in for a cell's figures until runs like it have finished. */
  constructor(runs: readonly PlannedRun[], budget: Budget, quoteRun: (cell: Cell) => RunQuote | null) {
    this.beginRound(runs);
    this.#budget = budget;
    this.#quoteRun = quoteRun;
  }

  /** Limits the blocks to these runs, so that nothing is reserved for an arm that a sequential trial has stopped. */
  beginRound(runs: readonly PlannedRun[]): void {
    this.#blocks = groupByValue(runs, nameBlock);
  }

  /** The scheduler's `choose`. The first block always begins, since only a run can show what a run takes. */
  choose(ready: readonly PlannedRun[], isLastChance: boolean): PlannedRun | undefined {
    const begun = ready.find((run) => this.#open.has(run));
    if (begun) return begun;
    // No run is under way or waiting, so any that is still unfinished belongs to a host that has been stopped.
    if (isLastChance) this.#open.clear();
    const reserved = [...this.#open].map(([{ cell }, spent]): Amount => {
      const { usd, tokens } = this.#estimate(cell, false);
      return { usd: Math.max(0, usd - spent.usd), tokens: Math.max(0, tokens - spent.tokens) };
    });
    // Blocks begin in order while any run is under way. Otherwise a cheap host would spend an expensive one's share.
    for (const run of isLastChance ? ready : ready.slice(0, 1)) {
      const block = this.#blocks.get(nameBlock(run)) ?? [run];
      const needed = addAmounts([...reserved, ...block.map(({ cell }) => this.#estimate(cell, isLastChance))]);
      const shortfall = this.#hasBegun ? this.#budget.explainShortfall(needed) : null;
      if (isLastChance) this.shortfall = shortfall;
      if (shortfall) continue;
      for (const one of block) this.#open.set(one, NOTHING);
      this.#hasBegun = true;
      return run;
    }
    return undefined;
  }

  noteSpend(run: PlannedRun, { cost_usd, tokens }: Spend): void {
    if (this.#open.has(run)) this.#open.set(run, { usd: cost_usd ?? 0, tokens: tokens ?? 0 });
  }

  noteJudging(run: PlannedRun, spends: readonly Spend[]): void {
    this.#judging.set(run, spends);
  }

  finish(run: PlannedRun, record: RunRecord | null): void {
    const pairs = this.#judging.get(run) ?? [];
    this.#judging.delete(run);
    this.#open.delete(run);
    if (!record?.usage || record.status === "error") return;
    const { usage, cost_usd, judge_spent, user_spent: user } = record;
    const judge = sumSpends([judge_spent ?? [], pairs].flat());
    for (const name of nameGroups(run.cell)) {
      const group = this.#measured.get(name) ?? { usd: new RunningStats(), tokens: new RunningStats() };
      this.#measured.set(name, group);
      group.usd.add((cost_usd ?? 0) + (judge.cost_usd ?? 0) + (user?.cost_usd ?? 0));
      group.tokens.add(usage.input + usage.output + (judge.tokens ?? 0) + (user?.tokens ?? 0));
    }
  }

  /**
   * Estimates what one run of the cell takes. An assumed range is wide, so its high end only decides how many runs
   * start together. The batch ends only if even the low end does not fit.
   */
  #estimate(cell: Cell, isLastChance: boolean): Amount {
    const [measured] = nameGroups(cell).flatMap((name) => this.#measured.get(name) ?? []);
    if (measured) return { usd: measured.usd.likelyMost, tokens: measured.tokens.likelyMost };
    const quote = this.#quoteRun(cell);
    const end = isLastChance && quote?.basis === "assumed" ? 0 : 1;
    return { usd: quote?.cost_usd?.[end] ?? 0, tokens: quote?.tokens[end] ?? 0 };
  }
}

class RunningStats {
  #count = 0;
  #sum = 0;
  #squares = 0;

  add(value: number): void {
    this.#count++;
    this.#sum += value;
    this.#squares += value ** 2;
  }

  /** The mean, plus one standard deviation. */
  get likelyMost(): number {
    const mean = this.#sum / this.#count;
    return mean + Math.sqrt(Math.max(0, this.#squares / this.#count - mean ** 2));
  }
}
