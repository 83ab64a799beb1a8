// Pairs the runs of two arms by case and host for a comparison, and lists the caveats of that pairing.
import { AMOUNTS, type Hypothesis } from "../model/measure.ts";
import type { RunRecord } from "../model/record.ts";
import type { PlannedCell } from "../results/manifest.ts";
import type { Pair } from "../stats/effect.ts";
import { distinct, groupBy, groupByValue, sum } from "../util/lists.ts";
import { joinSome, plural } from "../util/text.ts";
import { wasBlocked } from "./blocked.ts";
import { quoteNames } from "./format.ts";
import { countRunsNeeded, keepMeasured, LOADED_IN_TIME, type MeasuredRun, wasStoppedUnloaded } from "./measures.ts";
import { hasUnmatched } from "./mocks.ts";
import { compareModels } from "./models.ts";

/** A cell of a results folder, or a row of a CSV of counts. */
export type PairedCell = Omit<PlannedCell, "key">;

/** Looks up the runs of a cell. */
export type RunsIn<T = RunRecord> = (cell: Omit<PairedCell, "repeats">) => readonly T[];

export function indexRunsByCell(records: readonly RunRecord[]): RunsIn {
  const groups = groupBy(records, (run) => [run.case, run.arm, run.host]);
  return (cell) => groups.get(JSON.stringify([cell.case, cell.arm, cell.host])) ?? [];
}

/** Makes a group for each arm on each host. */
export function groupByRow<T extends { host: string; arm: string }>(items: readonly T[]): [T, ...T[]][] {
  return [...groupByValue(items, ({ host }) => host).values()].flatMap((own) => [
    ...groupByValue(own, ({ arm }) => arm).values(),
  ]);
}

export interface Pairing {
  /** For each case, its measured runs: a pair for each host. */
  pairs: Pair<MeasuredRun[]>[][];
  /** Cases with no measured run in one of the arms. */
  left_out: string[];
  /** Measured runs of the paired cases that the test did not use. It uses them all, so this is 0. */
  dropped: number;
  /** Whether the provider answered the arms with different models, unasked. The comparison is then no finding. */
  models_differ: boolean;
  /** What a reader must know beside the result. */
  caveats: string[];
}

/** Whether both arms ask for the same model on this host entry. */
export type AsksOneModel = (host: string) => boolean;

export function pairRuns(
  hypothesis: Hypothesis,
  cells: readonly PairedCell[],
  runsIn: RunsIn<MeasuredRun>,
  asksOneModel: AsksOneModel,
): Pairing {
  const { arm, over, measure } = hypothesis;
  const needed = countRunsNeeded(measure);
  const pairs: (Pair<MeasuredRun[]> & { host: string })[][] = [];
  const left_out: string[] = [];
  const partial: string[] = [];
  const oneSided = new Set<string>();
  for (const [id, own] of groupByValue(cells, (cell) => cell.case)) {
    const hosts = distinct(own.map((cell) => cell.host)).map((host) => {
      const side = (name: string): MeasuredRun[] => keepMeasured(measure, runsIn({ case: id, arm: name, host }));
      return { host, arm: side(arm), over: side(over) };
    });
    const paired = hosts.filter((pair) => Math.min(pair.arm.length, pair.over.length) >= needed);
    if (![arm, over].every((name) => own.some((cell) => cell.arm === name))) oneSided.add(id);
    if (paired.length === 0) left_out.push(id);
    else pairs.push(paired);
    if (paired.length > 0 && paired.length < hosts.length) partial.push(id);
  }
  const byHost = groupByValue(pairs.flat(), ({ host }) => host);
  const models = [...byHost].flatMap(([host, own]) => {
    if (!asksOneModel(host)) return [];
    const [armRuns, overRuns] = [own.flatMap((pair) => pair.arm), own.flatMap((pair) => pair.over)];
    const where = byHost.size > 1 ? ` on ${host}` : "";
    return compareModels({ name: arm, runs: armRuns }, { name: over, runs: overRuns }, where) ?? [];
  });
  const unmeasured = left_out.filter((id) => !oneSided.has(id));
  const caveats = [
    ...models.map(({ caveat }) => caveat),
    ...listCaveats(hypothesis, cells, runsIn, pairs.flat()),
    ...(oneSided.size > 0
      ? [`Left out, since only one of the arms was given them: ${quoteNames([...oneSided])}.`]
      : []),
    ...(unmeasured.length > 0 ? [`Left out, with too few measured runs in an arm: ${quoteNames(unmeasured)}.`] : []),
    ...(partial.length > 0
      ? [`Left out on some hosts, with too few measured runs in an arm: ${quoteNames(partial)}.`]
      : []),
  ];
  return { pairs, left_out, dropped: 0, models_differ: models.some(({ differ }) => differ), caveats };
}

/** If the arms' shares of unmeasured runs differ by this much, that alone could produce a result. */
const LOPSIDED = 0.05;

function listCaveats(
  { arm, over, measure }: Hypothesis,
  cells: readonly PairedCell[],
  runsIn: RunsIn<MeasuredRun>,
  pairs: readonly Pair<MeasuredRun[]>[],
): string[] {
  const caveats: string[] = [];
  const summarizeArm = (name: string): { lost: number; of: number; stopped: boolean } => {
    const own = cells.filter((cell) => cell.arm === name);
    const [runs, of] = [own.flatMap(runsIn), sum(own.map(({ repeats }) => repeats))];
    return { lost: of - keepMeasured(measure, runs).length, of, stopped: runs.some((run) => run.stopped_early) };
  };
  const [a, b] = [summarizeArm(arm), summarizeArm(over)];
  const lost = AMOUNTS.includes(measure) ? `Runs that did not measure ${measure}` : "Errors, unknowns and missing runs";
  if (Math.abs(a.lost / a.of - b.lost / b.of) >= LOPSIDED)
    caveats.push(`${lost} are lopsided: ${a.lost} of ${a.of} in "${arm}", ${b.lost} of ${b.of} in "${over}".`);
  if (AMOUNTS.includes(measure) && (a.stopped || b.stopped))
    caveats.push("Runs that were stopped early are left out. Use --no-early-stop to compare whole runs.");
  if (measure === "loaded" && cells.some((cell) => runsIn(cell).some(wasStoppedUnloaded))) caveats.push(LOADED_IN_TIME);
  const sides = [pairs.flatMap((pair) => pair.arm), pairs.flatMap((pair) => pair.over)];
  const [own, other] = sides.map((runs) => runs.filter(wasBlocked).length);
  if (own || other) {
    const counts = `${own} of ${sides[0]?.length} in "${arm}", ${other} of ${sides[1]?.length} in "${over}"`;
    caveats.push(`The sandbox refused some runs an address: ${counts}.`);
  }
  const unmatched = sides.map((runs) => `${runs.filter(hasUnmatched).length} of ${runs.length}`);
  if (sides.some((runs) => runs.some(hasUnmatched)))
    caveats.push(
      `Some runs made a call that no mock answered: ${unmatched[0]} in "${arm}", ${unmatched[1]} in "${over}".`,
    );
  const warnIfDifferent = (what: string, valueIn: (run: MeasuredRun) => string | number): void => {
    const [own, other] = sides.map((runs) => distinct(runs.map(valueIn)).map(String).sort());
    if (own?.[0] && other?.[0] && own.join() !== other.join())
      caveats.push(`The arms ran ${what}: "${arm}" ${joinSome(own)}; "${over}" ${joinSome(other)}.`);
  };
  const reused = sides.map((runs) => `${runs.filter((run) => run.reused).length} of ${runs.length}`);
  if (sides.some((runs) => runs.some((run) => run.reused)))
    caveats.push(`Some runs were reused, and so not interleaved: ${reused[0]} in "${arm}", ${reused[1]} in "${over}".`);
  // Two folders that each made a run share its id too, but not its duration.
  const byId = new Map(sides[0]?.map((run) => [run.id, run]));
  const copies = sides[1]?.filter((run) => {
    const twin = byId.get(run.id);
    return twin && (run.reused || twin.reused) && run.seconds === twin.seconds;
  }).length;
  if (copies)
    caveats.push(
      `${plural(copies, "run")} ${copies === 1 ? "is" : "are"} in both arms, which makes the arms look alike.`,
    );
  warnIfDifferent("in different batches", (run) => run.batch);
  warnIfDifferent("on different host versions", (run) => run.host_version);
  return caveats;
}
