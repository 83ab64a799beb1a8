// Works out what a figure could have been, had all its unmeasured runs gone one way. Gates and rungs are decided only
// if that cannot change them, since runs are seldom unmeasured at random: a load ends a run before it can time out.

import { dropOpinions } from "../checks/evaluate.ts";
import { AMOUNTS } from "../model/measure.ts";
import type { RunRecord } from "../model/record.ts";
import type { Rate, Tally } from "../stats/rate.ts";
import { type Design, selectCells } from "../trial/hypotheses.ts";
import { groupBy, sum } from "../util/lists.ts";
import { plural } from "../util/text.ts";
import { type Comparison, concludeComparisons, type DraftComparison, draftComparison } from "./comparisons.ts";
import { cutCells, findStopRound } from "./looks.ts";
import {
  averageOverCases,
  computeRate,
  countRunsNeeded,
  type MeasuredRun,
  makeRun,
  readMeasure,
  tallyRuns,
} from "./measures.ts";
import type { PairedCell, RunsIn } from "./pairing.ts";
import { observeWins } from "./pairs.ts";

/** The way in which the unmeasured runs are taken to have gone. In a comparison, `over` goes the other way. */
export type Extreme = "lowest" | "highest";

export const OPPOSITE = { lowest: "highest", highest: "lowest" } as const;

type Cause = "missing" | "error" | "refusal" | "output-cap" | "timeout" | "stopped" | "user" | "unjudged" | "unknown";

export interface Unmeasured {
  planned: number;
  runs: number;
  causes: Record<Cause, number>;
}

/** Stands for an amount of nothing, since zero would be read as "not reported". */
const NEXT_TO_NOTHING = 1e-9;

export class UnmeasuredRuns {
  readonly #design: Design;
  readonly #runsIn: RunsIn;
  readonly #comparisons: readonly Comparison[];
  readonly #cells = new Map<Comparison, PairedCell[]>();
  readonly #counts = new Map<Comparison, Unmeasured>();
  readonly #drafts = new Map<Comparison, Partial<Record<Extreme, DraftComparison | null>>>();

  constructor(design: Design, runsIn: RunsIn, comparisons: readonly Comparison[]) {
    this.#design = design;
    this.#runsIn = runsIn;
    this.#comparisons = comparisons;
  }

  /** The same results, as if these runs had not been made. */
  without(isLeftOut: (run: RunRecord) => boolean): UnmeasuredRuns {
    const runsIn: RunsIn = (cell) => this.#runsIn(cell).filter((run) => !isLeftOut(run));
    return new UnmeasuredRuns(this.#design, runsIn, this.#comparisons);
  }

  count(measure: string, cells: readonly PairedCell[], runsIn: RunsIn = this.#runsIn): Unmeasured {
    const causes = {
      missing: 0,
      error: 0,
      refusal: 0,
      "output-cap": 0,
      timeout: 0,
      stopped: 0,
      user: 0,
      unjudged: 0,
      unknown: 0,
    };
    let planned = 0;
    for (const cell of this.#keepMeasurable(measure, cells)) {
      const runs = this.#listPlanned(cell, runsIn);
      planned += cell.repeats;
      causes.missing += Math.max(0, cell.repeats - runs.length);
      for (const run of runs) if (readMeasure(measure, run) === null) causes[findCause(measure, run)]++;
    }
    return { planned, runs: sum(Object.values(causes)), causes };
  }

  /** The rate of a measure in the measured runs of these cells. */
  computeRate(measure: string, cells: readonly PairedCell[]): Rate {
    return computeRate(measure, cells.flatMap(this.#runsIn));
  }

  /** Counts the unmeasured runs in both arms of a comparison. */
  countIn(test: Comparison): Unmeasured {
    const found = this.#counts.get(test) ?? this.count(test.measure, this.findCells(test), this.#findRuns(test));
    if (test.pairwise)
      found.causes = { ...found.causes, unjudged: found.causes.unjudged + found.causes.unknown, unknown: 0 };
    this.#counts.set(test, found);
    return found;
  }

  /** The hits of a rate in these cells, out of all their planned runs. */
  tallyPlanned(measure: string, cells: readonly PairedCell[]): Tally {
    return {
      hits: tallyRuns(
        measure,
        cells.flatMap((cell) => this.#listPlanned(cell)),
      ).hits,
      runs: sum(cells.map(({ repeats }) => repeats)),
    };
  }

  /** The measure's value in these cells. Infinite where an amount has no bound, and null if no case can have one. */
  computeValueAt(extreme: Extreme, measure: string, cells: readonly PairedCell[]): number | null {
    const filled = this.#keepMeasurable(measure, cells).map((cell) => this.#fill(extreme, measure, cell));
    if (filled.includes(null)) return Number.POSITIVE_INFINITY;
    const runs = filled.flatMap((own) => own ?? []);
    const value = averageOverCases(measure, runs);
    return value === null && measure === "cost_per_pass" ? Number.POSITIVE_INFINITY : value;
  }

  /** The cells of a comparison that the design pairs with one of the other arm. */
  findCells(test: Comparison): PairedCell[] {
    const known = this.#cells.get(test);
    if (known) return known;
    const all = selectCells(test, this.#design).find(({ host }) => host === test.host)?.cells ?? [];
    const enough = all.filter(({ repeats }) => repeats >= countRunsNeeded(test.measure));
    const pairs = groupBy(this.#keepMeasurable(test.measure, enough), (cell) => [cell.case, cell.host]);
    const paired = [...pairs.values()].filter((pair) => pair.length === 2).flat();
    const matched = [...observeWins(test, paired, this.#runsIn).cells];
    const cells = test.look ? cutCells(matched, findStopRound(all)) : matched;
    this.#cells.set(test, cells);
    return cells;
  }

  /**
   * The comparison at this extreme. Null where an amount has no bound, so nothing can be concluded. The other tests
   * of its family get the largest p that their own unmeasured runs allow, since Holm's adjustment rises with it.
   */
  compareAt(extreme: Extreme, test: Comparison): Comparison | null {
    const draft = this.#draftAt(extreme, test);
    if (!draft) return null;
    const others = this.#findRelatives(test).map((other) => ({ ...other, p: this.#findLargestP(other) }));
    return concludeComparisons([draft, ...others])[0] ?? null;
  }

  /** Whether another test of the same family has unmeasured runs. This test's adjusted p then depends on them too. */
  hasAnyInFamily(test: Comparison): boolean {
    return this.#findRelatives(test).some((other) => this.countIn(other).runs > 0);
  }

  #findRuns(test: Comparison): RunsIn {
    return observeWins(test, this.findCells(test), this.#runsIn).runsIn;
  }

  /** The test behind a `no_worse_than` gate may be in no family of the trial's. */
  #findRelatives(test: Comparison): Comparison[] {
    if (!this.#comparisons.includes(test)) return [];
    return this.#comparisons.filter((other) => other !== test && other.family === test.family);
  }

  #findLargestP(test: Comparison): number {
    const [low, high] = [this.#draftAt("lowest", test), this.#draftAt("highest", test)];
    // If the extremes have opposite signs, a difference of zero lies between them, and its p is 1.
    if (!low || !high || Math.sign(low.difference ?? 0) !== Math.sign(high.difference ?? 0)) return 1;
    return Math.max(test.p ?? 1, low.p ?? 1, high.p ?? 1);
  }

  #draftAt(extreme: Extreme, test: Comparison): DraftComparison | null {
    const known = this.#drafts.get(test) ?? {};
    this.#drafts.set(test, known);
    if (known[extreme] === undefined) known[extreme] = this.#makeDraft(extreme, test);
    return known[extreme];
  }

  #makeDraft(extreme: Extreme, test: Comparison): DraftComparison | null {
    const { measure } = test;
    const cells = this.findCells(test);
    if (this.countIn(test).runs === 0) return test;
    const keyOf = (cell: Omit<PairedCell, "repeats">): string => JSON.stringify([cell.case, cell.arm, cell.host]);
    const repeats = new Map(cells.map((cell) => [keyOf(cell), cell.repeats]));
    const filled = new Map<string, MeasuredRun[]>();
    const runsIn = this.#findRuns(test);
    for (const cell of cells) {
      const isArm = cell.arm === test.arm;
      const runs = this.#fill(isArm ? extreme : OPPOSITE[extreme], measure, cell, runsIn);
      if (!runs) return null;
      // A ratio to an amount of zero has no bound either.
      const fewest = Math.min(cell.repeats, repeats.get(keyOf({ ...cell, arm: isArm ? test.over : test.arm })) ?? 0);
      const nothings = runs.filter((run) => readMeasure(measure, run) === NEXT_TO_NOTHING).length;
      if (measure !== "cost_per_pass" && nothings >= fewest) return null;
      filled.set(keyOf(cell), runs);
    }
    const draft = draftComparison(test, test.host, cells, (cell) => filled.get(keyOf(cell)) ?? []);
    return { ...draft, models_differ: test.models_differ };
  }

  /** A cell's planned runs, with a made-up one for each that is unmeasured. Null where an amount has no upper bound. */
  #fill(extreme: Extreme, measure: string, cell: PairedCell, runsIn: RunsIn = this.#runsIn): MeasuredRun[] | null {
    const made = this.#listPlanned(cell, runsIn);
    const filled: MeasuredRun[] = [];
    for (let index = 0; index < Math.max(cell.repeats, made.length); index++) {
      const run = made[index];
      const own = run && readMeasure(measure, run) !== null ? run : assumeRun(extreme, measure, cell.case, run);
      if (!own) return null;
      filled.push(own);
    }
    return filled;
  }

  /** A comparison that a sequential trial has stopped leaves out the later runs of an arm that went on. */
  #listPlanned(cell: PairedCell, runsIn: RunsIn = this.#runsIn): readonly RunRecord[] {
    const runs = runsIn(cell);
    return cell.most_repeats ? runs.filter(({ repeat }) => repeat <= cell.repeats) : runs;
  }

  /** A case that only a judge or a person checks has no `hard_pass`, so its runs cannot lack one. */
  #keepMeasurable(measure: string, cells: readonly PairedCell[]): readonly PairedCell[] {
    if (measure !== "hard_pass") return cells;
    const checked = this.#design.trial.cases.filter(({ checks }) => checks.flatMap(dropOpinions).length > 0);
    const ids = new Set(checked.map(({ id }) => id));
    return cells.filter((cell) => ids.has(cell.case));
  }
}

function findCause(measure: string, { status, error, stopped_early, pending, conversation_end }: RunRecord): Cause {
  if (error?.kind === "refusal" || error?.kind === "output-cap") return error.kind;
  if (status === "error") return "error";
  if (pending) return "missing";
  if (status === "timeout") return "timeout";
  if (conversation_end === "cannot-tell") return "user";
  return stopped_early && (AMOUNTS.includes(measure) || measure === "loaded") ? "stopped" : "unknown";
}

/** A run at this extreme that agrees with what is known of the real one. Null where an amount has no upper bound. */
function assumeRun(extreme: Extreme, measure: string, id: string, made: RunRecord | undefined): MeasuredRun | null {
  const isHighest = extreme === "highest";
  if (!AMOUNTS.includes(measure)) return { ...makeRun(measure, isHighest), case: id };
  // The usage of a run in error says nothing about what a whole run would have used.
  const run = made?.status === "error" ? undefined : made;
  const knowsCost = measure === "cost_per_pass" && run !== undefined && readMeasure("usd", run) !== null;
  if (isHighest && !knowsCost) return null;
  // What a run had used when it was cut short is the least that the whole of it could have used.
  const tokens = run?.usage ? run.usage.input + run.usage.output : 0;
  return {
    ...makeRun("pass", run?.pass ?? !isHighest),
    case: id,
    usage: { input: tokens || NEXT_TO_NOTHING, cached: 0, output: 0 },
    usage_complete: true,
    cost_usd: run?.cost_usd || NEXT_TO_NOTHING,
    seconds: run?.seconds || NEXT_TO_NOTHING,
  };
}

/** What to do about the errors that running the trial again leaves as they are. */
export const FINAL_ERROR_STEPS = {
  refusal:
    "A refusal is not tried again. To see what drew it, use `skilltrial show`; a changed prompt, skill or model makes new runs.",
  "output-cap":
    "A capped reply is not tried again. If you raise the server's limit on output, run with the same --out and --retry-capped.",
} as const;

const CAUSES: Record<Cause, { label: string; step: string }> = {
  missing: { label: "not run or not finished", step: "Run the trial again with the same --out." },
  error: { label: "in error", step: "Run the trial again with the same --out." },
  refusal: { label: "refused", step: FINAL_ERROR_STEPS.refusal },
  "output-cap": { label: "at the output cap", step: FINAL_ERROR_STEPS["output-cap"] },
  timeout: { label: "timed out", step: 'Raise "timeout", and run the trial again with the same --out.' },
  stopped: { label: "stopped early", step: "Use --no-early-stop, with a new --out." },
  user: { label: "where the simulated user could not answer", step: 'Add what they lacked to "user.knows".' },
  unjudged: {
    label: "in a pair that was not judged",
    step: "`skilltrial report --details` gives the pairwise judge's reasons.",
  },
  unknown: { label: "unknown", step: "To see what an unknown run lacks, use `skilltrial show`." },
};

const listCauses = ({ causes }: Unmeasured): Cause[] =>
  (Object.keys(CAUSES) as Cause[]).filter((cause) => causes[cause] > 0);

/** Such as `3 of 4 runs are unmeasured (3 timed out)`. */
export function describeUnmeasured(unmeasured: Unmeasured): string {
  const { runs, planned, causes } = unmeasured;
  const counts = listCauses(unmeasured).map((cause) => `${causes[cause]} ${CAUSES[cause].label}`);
  return `${runs} of ${plural(planned, "run")} ${runs === 1 ? "is" : "are"} unmeasured (${counts.join(", ")})`;
}

export const FAMILY_DOUBT =
  'Its p is adjusted for the other tests of its family, whose unmeasured runs could raise it above 0.05. Have those measured, or give this test a "family" of its own.';

/** How to have those runs measured, in whole sentences. */
export function adviseOnUnmeasured(unmeasured: Unmeasured): string {
  const steps = new Set(listCauses(unmeasured).map((cause) => CAUSES[cause].step));
  // The step for a timeout includes the one for an error.
  if (unmeasured.causes.timeout > 0) steps.delete(CAUSES.error.step);
  return [...steps].join(" ");
}
