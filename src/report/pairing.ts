import { distinct, groupBy, sum } from "../model/lists.ts";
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
  const cases = [...groupBy(cells, (cell) => cell.case).values()].map((own) => {
    const hosts = distinct(own.map(({ host }) => host)).map((host) => {
      const side = (name: string): Run[] => measuredIn(measure, runsIn({ case: own[0].case, arm: name, host }));
      // A key outlasts a name, so a scrubbed bundle draws the same runs.
      const draw = own.find((cell) => cell.host === host && cell.arm === arm)?.key ?? `${own[0].case} ${host}`;
      return { host, draw, arm: side(arm), over: side(over) };
    });
    return {
      id: own[0].case,
      hosts: hosts.filter((pair) => Math.min(pair.arm.length, pair.over.length) >= runsNeeded(measure)),
    };
  });
  const paired = cases.filter(({ hosts }) => hosts.length > 0);
  // Fisher's test of a lone case takes its runs as they are.
  const isLone = paired.length === 1 && paired[0]?.hosts.length === 1;
  const pairs = paired.map(({ hosts }) => {
    const evened = (side: keyof Pair<unknown>): Run[] =>
      hosts.flatMap((pair) => {
        const kept = Math.min(pair.arm.length, pair.over.length);
        return isLone || pair[side].length === kept
          ? pair[side]
          : shuffled(pair[side], seeded("even", seed, pair.draw)).slice(0, kept);
      });
    return { arm: evened("arm"), over: evened("over") };
  });
  const size = (all: readonly Pair<Run[]>[]): number => sum(all.map((pair) => pair.arm.length + pair.over.length));
  const dropped = size(paired.flatMap(({ hosts }) => hosts)) - size(pairs);
  const left_out = cases.filter(({ hosts }) => hosts.length === 0).map(({ id }) => id);
  const caveats = [
    ...caveatsOn(hypothesis, cells, runsIn, pairs),
    ...(left_out.length > 0 ? [`Left out, with too few measured runs in an arm: ${some(left_out)}.`] : []),
    ...(dropped > 0 ? [`${plural(dropped, "run")} dropped by a seeded draw, to even the arms' repeats.`] : []),
  ];
  return { pairs, left_out, dropped, caveats };
}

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
  const differing = (what: string, valueIn: (run: Run) => string | number): void => {
    const [own, other] = (["arm", "over"] as const).map((side) =>
      distinct(pairs.flatMap((pair) => pair[side].map(valueIn)))
        .map(String)
        .sort(),
    );
    if (own?.[0] && other?.[0] && own.join() !== other.join())
      caveats.push(`The arms ran ${what}: ${arm} ${some(own)}; ${over} ${some(other)}.`);
  };
  differing("in different batches", (run) => run.batch);
  differing("on different host versions", (run) => run.host_version);
  return caveats;
}
