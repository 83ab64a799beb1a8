// Estimates the cost, tokens and time of planned runs from earlier runs that resemble them.

import { formatCompact, formatDollars } from "../../analysis/format.ts";
import type { RunRecord, Spend } from "../../model/record.ts";
import { listJudgeSpends } from "../../model/record.ts";
import { mean } from "../../stats/distributions.ts";
import { sumSpends } from "../../trace/cost.ts";
import type { Cell } from "../../trial/cells.ts";
import { distinct, sum } from "../../util/lists.ts";
import { shortPath } from "../../util/paths.ts";
import { formatDuration, joinSome, plural } from "../../util/text.ts";
import type { EarlierRuns } from "./earlier.ts";

/** What the runs will use, the judge's share included. */
export interface Estimate extends Spend {
  /** The results folder, and how many of its runs this rests on. */
  source: string;
  source_runs: number;
  /** How many planned runs the estimate covers. */
  runs: number;
  /** How many it leaves out, because no earlier run resembles them. */
  unknown_runs: number;
  unknown_hosts: string[];
  /** The agents' time, with `jobs` runs at once. */
  seconds: number;
  jobs: number;
}

/** Each cell's `repeats` is the number of runs to be made. Returns null if no earlier run resembles any of them. */
export function estimateSpend(cells: readonly Cell[], earlier: EarlierRuns | null, jobs: number): Estimate | null {
  const counts = new Map<readonly RunRecord[], number>();
  const unknown: Cell[] = [];
  for (const cell of cells) {
    const like = earlier?.like(cell) ?? [];
    if (like.length === 0) unknown.push(cell);
    else counts.set(like, (counts.get(like) ?? 0) + cell.repeats);
  }
  if (!earlier || counts.size === 0) return null;
  const groups = [...counts].map(([like, runs]) => ({ runs, ...averageRuns(like) }));
  const spend = sumSpends(
    groups.map(({ runs, tokens, cost_usd, partial }) => ({
      tokens: tokens && Math.round(tokens * runs),
      cost_usd: cost_usd && cost_usd * runs,
      partial: partial || tokens === null,
    })),
  );
  const longest = groups.reduce((most, { seconds }) => Math.max(most, seconds), 0);
  return {
    source: shortPath(earlier.folder),
    source_runs: new Set([...counts.keys()].flat()).size,
    runs: sum([...counts.values()]),
    unknown_runs: sum(unknown.map(({ repeats }) => repeats)),
    unknown_hosts: distinct(unknown.map(({ host }) => host)),
    ...spend,
    seconds: Math.max(longest, sum(groups.map(({ runs, seconds }) => runs * seconds)) / jobs),
    jobs,
  };
}

/** A run that reported no usage is left out of the mean, and does not count as zero. */
export function averageRuns(runs: readonly RunRecord[]): Spend & { seconds: number } {
  const spends = runs.map((run) =>
    sumSpends([run.reused?.spent ?? run.spent, listJudgeSpends(run), run.user_spent ?? []].flat()),
  );
  const average = (key: "tokens" | "cost_usd"): number | null => {
    const values = spends.flatMap((spend) => spend[key] ?? []);
    return values.length > 0 ? mean(values) : null;
  };
  return {
    tokens: average("tokens"),
    cost_usd: average("cost_usd"),
    partial: spends.some(({ partial }) => partial),
    seconds: mean(runs.map(({ seconds }) => seconds)),
  };
}

/** Says what a quote does not: how long the runs take, and which earlier runs it rests on. */
export function describeDuration({ runs, unknown_runs, seconds, jobs, source, source_runs }: Estimate): string {
  const which = unknown_runs > 0 ? `${runs} of these runs` : "this";
  return `Going by ${plural(source_runs, "run")} in ${source}, ${which} will take about ${formatDuration(seconds)} with ${plural(jobs, "run")} at a time.`;
}

export function describeSpendEstimate(estimate: Estimate | null): string {
  if (!estimate)
    return "Cost and time are not known: no earlier real run is like these. `plan --max-cost USD` estimates the cost, for free.";
  const { cost_usd, tokens, partial, seconds, jobs, runs, unknown_runs, unknown_hosts } = estimate;
  const about = partial ? "at least" : "about";
  const parts = [
    cost_usd === null ? "cost not known" : `${about} ${formatDollars(cost_usd)}`,
    tokens === null ? "tokens not known" : `${about} ${formatCompact(tokens)} tokens`,
    `about ${formatDuration(seconds)} with ${plural(jobs, "run")} at a time`,
  ];
  const source = `${plural(estimate.source_runs, "run")} in ${estimate.source}`;
  const rest = ` No earlier run is like the other ${unknown_runs}, on ${joinSome(unknown_hosts)}.`;
  return `Estimate for ${plural(runs, "run")}: ${parts.join(", ")} (from ${source}).${unknown_runs > 0 ? rest : ""}`;
}
