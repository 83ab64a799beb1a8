// Finds the cases that passed in every run of every arm, or failed in every one, and so told no arm from another.
import type { RunRecord, Spend } from "../model/record.ts";
import type { Results } from "../results/read.ts";
import { sumSpends } from "../trace/cost.ts";
import { groupBy } from "../util/lists.ts";
import { HINDRANCES } from "./hindrances.ts";
import { readMeasure } from "./measures.ts";
import type { RunsIn } from "./pairing.ts";

/** A case with checks that came out the same way in all its arms on one host. */
export interface FlatCase {
  case: string;
  host: string;
  always: "passed" | "failed";
  /** The measured runs, in all arms. */
  runs: number;
  /** What all of its runs used, the unmeasured ones and the reused ones included. */
  spent: Spend;
  /** The checks that failed in every measured run. */
  failing: string[];
}

/** With two arms of this many runs, a case that passes half the time is named by chance once in 32 trials. */
const FEWEST_RUNS_IN_AN_ARM = 3;

/** The costliest come first. */
export function listFlatCases({ manifest, unrecorded = {} }: Results, runsIn: RunsIn): FlatCase[] {
  const groups = [...groupBy(manifest.cells, (cell) => [cell.host, cell.case]).values()];
  // The pairwise judge may tell the arms apart in a case whose checks do not.
  const judged = new Set(manifest.trial.cases.flatMap(({ id, pairwise }) => (pairwise ? id : [])));
  const found = groups.flatMap((cells): FlatCase | [] => {
    if (cells.length < 2 || judged.has(cells[0].case)) return [];
    const arms = cells.map((cell) => runsIn(cell).filter((run) => readMeasure("pass", run) !== null));
    const measured = arms.flat();
    const [first] = measured;
    if (!first || arms.some(({ length }) => length < FEWEST_RUNS_IN_AN_ARM)) return [];
    if (measured.some((run) => run.pass !== first.pass || wasHindered(run))) return [];
    const spends = cells.flatMap((cell) =>
      [
        ...runsIn(cell).flatMap(({ spent, reused }) => (reused ? [spent, reused.spent] : spent)),
        unrecorded[cell.key] ?? [],
      ].flat(),
    );
    return {
      case: first.case,
      host: first.host,
      always: first.pass ? "passed" : "failed",
      runs: measured.length,
      spent: sumKnownSpends(spends),
      failing: first.checks
        .map(({ name }) => name)
        .filter((name) =>
          measured.every(({ checks }) => checks.some((one) => one.name === name && one.pass === false)),
        ),
    };
  });
  return found.sort((a, b) => (b.spent.tokens ?? -1) - (a.spent.tokens ?? -1));
}

/** Such a failure may be the set-up's and not the case's, and the report's notes say how to mend that. */
const wasHindered = (run: RunRecord): boolean => !run.pass && HINDRANCES.some(({ affects }) => affects(run));

/** The sum is `partial` if only some of the spends have a figure. */
export function sumKnownSpends(spends: readonly Spend[]): Spend {
  const total = sumSpends(spends);
  const lacks = (key: "tokens" | "cost_usd"): boolean => total[key] !== null && spends.some((one) => one[key] === null);
  return { ...total, partial: total.partial || lacks("tokens") || lacks("cost_usd") };
}
