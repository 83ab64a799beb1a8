import { distinct, groupByValue, sum } from "../model/lists.ts";
import { AMOUNTS, type Hypothesis } from "../model/measure.ts";
import type { RunRecord } from "../model/record.ts";
import { plural, some } from "../model/text.ts";
import type { PlannedCell } from "../results/manifest.ts";
import type { Pair } from "../stats/effect.ts";
import { seeded, shuffled } from "../stats/random.ts";
import { measuredIn, type Run, runsNeeded } from "./measures.ts";

/** One from a CSV has no key. */
export type PairedCell = Omit<PlannedCell, "key"> & { key?: string };

/** The records of a cell. */
export type RunsIn<T = RunRecord> = (cell: Omit<PairedCell, "repeats">) => readonly T[];

export function runsByCell(records: readonly RunRecord[]): RunsIn {
  // Maps within maps: a key of all three would be made several times for each cell.
  const hosts = new Map<string, Map<string, Map<string, RunRecord[]>>>();
  const within = <T>(outer: Map<string, Map<string, T>>, key: string): Map<string, T> =>
    outer.get(key) ?? (outer.set(key, new Map()).get(key) as Map<string, T>);
  for (const run of records) {
    const cases = within(within(hosts, run.host), run.arm);
    if (!cases.get(run.case)?.push(run)) cases.set(run.case, [run]);
  }
  return (cell) => hosts.get(cell.host)?.get(cell.arm)?.get(cell.case) ?? [];
}

/** A group for each arm on each host. */
export function byRow<T extends { host: string; arm: string }>(items: readonly T[]): [T, ...T[]][] {
  return [...groupByValue(items, ({ host }) => host).values()].flatMap((own) => [
    ...groupByValue(own, ({ arm }) => arm).values(),
  ]);
}

export interface Pairing {
  /** Measured runs, a pair a case. */
  pairs: Pair<Run[]>[];
  /** Cases with no measured run in one of the arms. */
  left_out: string[];
  /** Runs that were dropped to give a case as many in one arm as in the other. */
  dropped: number;
  /** What a reader must know beside the result. */
  caveats: string[];
}

/** With uneven repeats the test would not be exact, so a seeded draw evens them. */
export function pairRuns(
  hypothesis: Hypothesis,
  cells: readonly PairedCell[],
  runsIn: RunsIn<Run>,
  seed: number | string,
): Pairing {
  const { arm, over, measure } = hypothesis;
  const needed = runsNeeded(measure);
  const pairs: Pair<Run[]>[] = [];
  const left_out: string[] = [];
  let dropped = 0;
  let lone: Pair<Run[]> | null = null;
  for (const [id, own] of groupByValue(cells, (cell) => cell.case)) {
    let pair: Pair<Run[]> | null = null;
    for (const host of new Set(own.map((cell) => cell.host))) {
      const side = (name: string): Run[] => measuredIn(measure, runsIn({ case: id, arm: name, host }));
      const whole = { arm: side(arm), over: side(over) };
      const kept = Math.min(whole.arm.length, whole.over.length);
      if (kept < needed) continue;
      // A key outlasts a name, so a scrubbed bundle draws the same runs.
      const draw = own.find((cell) => cell.host === host && cell.arm === arm)?.key ?? `${id} ${host}`;
      const evened = (runs: Run[]): Run[] =>
        runs.length === kept ? runs : shuffled(runs, seeded("even", seed, draw)).slice(0, kept);
      lone = pair || pairs.length > 0 ? null : whole;
      dropped += whole.arm.length + whole.over.length - 2 * kept;
      pair = joined(pair, { arm: evened(whole.arm), over: evened(whole.over) });
    }
    if (pair) pairs.push(pair);
    else left_out.push(id);
  }
  // Fisher's test of a lone case takes its runs as they are.
  if (lone) [pairs[0], dropped] = [lone, 0];
  const caveats = [
    ...caveatsOn(hypothesis, cells, runsIn, pairs),
    ...(left_out.length > 0 ? [`Left out, with too few measured runs in an arm: ${some(left_out)}.`] : []),
    ...(dropped > 0 ? [`${plural(dropped, "run")} dropped by a seeded draw, to even the arms' repeats.`] : []),
  ];
  return { pairs, left_out, dropped, caveats };
}

const joined = (first: Pair<Run[]> | null, next: Pair<Run[]>): Pair<Run[]> =>
  first ? { arm: [...first.arm, ...next.arm], over: [...first.over, ...next.over] } : next;

/** A gap of this many points between the arms' shares of unmeasured runs could carry a result. */
const LOPSIDED = 0.05;

function caveatsOn(
  { arm, over, measure }: Hypothesis,
  cells: readonly PairedCell[],
  runsIn: RunsIn<Run>,
  pairs: readonly Pair<Run[]>[],
): string[] {
  const caveats: string[] = [];
  const sideOf = (name: string): { lost: number; of: number; stopped: boolean } => {
    const own = cells.filter((cell) => cell.arm === name);
    const [runs, of] = [own.flatMap(runsIn), sum(own.map(({ repeats }) => repeats))];
    return { lost: of - measuredIn(measure, runs).length, of, stopped: runs.some((run) => run.stopped_early) };
  };
  const [a, b] = [sideOf(arm), sideOf(over)];
  if (Math.abs(a.lost / a.of - b.lost / b.of) >= LOPSIDED)
    caveats.push(
      `Errors, unknowns and missing runs are lopsided: ${a.lost} of ${a.of} in ${arm}, ${b.lost} of ${b.of} in ${over}.`,
    );
  if (AMOUNTS.includes(measure) && (a.stopped || b.stopped))
    caveats.push("Runs that were stopped early are left out. Use --no-early-stop to compare whole runs.");
  const sides = [pairs.flatMap((pair) => pair.arm), pairs.flatMap((pair) => pair.over)];
  const differing = (what: string, valueIn: (run: Run) => string | number): void => {
    const [own, other] = sides.map((runs) => distinct(runs.map(valueIn)).map(String).sort());
    if (own?.[0] && other?.[0] && own.join() !== other.join())
      caveats.push(`The arms ran ${what}: ${arm} ${some(own)}; ${over} ${some(other)}.`);
  };
  differing("in different batches", (run) => run.batch);
  differing("on different host versions", (run) => run.host_version);
  return caveats;
}
