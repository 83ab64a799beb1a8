// Works out after which round each arm of a sequential trial stops on each host. That follows from the records alone,
// so a batch, a resume and every report agree on it. docs/reference/statistics.md gives the rule.
import type { Gate } from "../model/measure.ts";
import type { RunRecord } from "../model/record.ts";
import type { Manifest, PlannedCell } from "../results/manifest.ts";
import type { Results } from "../results/read.ts";
import { decide } from "../stats/sequential.ts";
import { ALPHA } from "../stats/sign-flip.ts";
import { type Design, listHypotheses, selectCells } from "../trial/hypotheses.ts";
import { countBy, distinct, groupBy, sum } from "../util/lists.ts";
import { joinSome, plural, withCommas } from "../util/text.ts";
import { type Comparison, compareRuns } from "./comparisons.ts";
import { evaluateGates, type GateResult, isWithin } from "./gates.ts";
import { canStopEarly, countRounds, countSides, cutCells, cutRuns } from "./looks.ts";
import { countRunsNeeded } from "./measures.ts";
import { groupByRow, indexRunsByCell, type RunsIn } from "./pairing.ts";
import { UnmeasuredRuns } from "./unmeasured.ts";

/** An arm that got no more runs on a host after `round` of its `rounds`. */
export interface ArmStop {
  arm: string;
  host: string;
  round: number;
  rounds: number;
  saved: number;
  /** What had been decided, as clauses. */
  reasons: string[];
}

export interface Stopping {
  /** The runs of the whole trial, and how many of them the stops left out. */
  most_runs: number;
  saved: number;
  stops: ArmStop[];
}

export type StoppedResults = Results & { stopping?: Stopping };

/** A comparison or a gate on one host, at one look. */
interface Question {
  cells: readonly PlannedCell[];
  /** Why it needs no more runs. Null if it is not decided. */
  reason: string | null;
}

/** A test is not given up while more than this share of its runs is unmeasured, since more rounds may fill the gaps. */
const MOST_UNMEASURED = 0.1;

const nameRow = ({ arm, host }: { arm: string; host: string }): string => `${host}\0${arm}`;

/**
 * The results with the cells of stopped arms cut to the rounds that they needed, so that no other run counts as
 * missing. Tests allow for the looks in any folder that a sequential batch has run in.
 */
export function applyStops(results: Results): StoppedResults {
  const { manifest, records } = results;
  if (!manifest.trial.sequential && !manifest.batches.some(({ rounds }) => rounds)) return results;
  const stops = findStops(manifest, records);
  const getRepeats = limitRepeats(stops);
  const cells = manifest.cells.map((cell) => ({ ...cell, repeats: getRepeats(cell), most_repeats: cell.repeats }));
  const most_runs = sum(manifest.cells.map(({ repeats }) => repeats));
  const stopping = { most_runs, saved: sum(stops.map(({ saved }) => saved)), stops };
  return { ...results, manifest: { ...manifest, cells }, stopping };
}

/** Returns a function that says how many of a cell's repeats these stops leave. */
export function limitRepeats(stops: readonly ArmStop[]): (cell: PlannedCell) => number {
  const rounds = new Map(stops.map((stop) => [nameRow(stop), stop.round]));
  return (cell) => Math.min(cell.repeats, rounds.get(nameRow(cell)) ?? Infinity);
}

/** An arm can stop only at the last round in which it has a record, so no run that was paid for is left out. */
export function findStops(design: Design, records: readonly RunRecord[]): ArmStop[] {
  if (!design.trial.sequential) return [];
  const runsIn = indexRunsByCell(records);
  const rows = groupByRow(design.cells).flatMap((cells) => {
    const round = cells.flatMap(runsIn).reduce((last, { repeat }) => Math.max(last, repeat), 0);
    const [{ arm, host }, rounds] = [cells[0], countRounds(cells)];
    const saved = sum(cells.map(({ repeats }) => Math.max(0, repeats - round)));
    return round > 0 && saved > 0 ? { arm, host, round, rounds, saved } : [];
  });
  const stops: ArmStop[] = [];
  for (const round of distinct(rows.map((row) => row.round)).sort((a, b) => a - b)) {
    const getRepeats = limitRepeats(stops);
    const cells = design.cells.map((cell) => ({ ...cell, repeats: getRepeats(cell), most_repeats: cell.repeats }));
    const questions = listQuestions({ ...design, cells: cutCells(cells, round) }, cutRuns(runsIn, round))
      .filter((question) => countRounds(question.cells) > round)
      .map(({ cells: own, reason }) => ({ rows: new Set(own.map(nameRow)), reason }));
    for (const row of rows.filter((one) => one.round === round)) {
      const reasons = questions.filter((question) => question.rows.has(nameRow(row))).map(({ reason }) => reason);
      if (reasons.length > 0 && !reasons.includes(null)) stops.push({ ...row, reasons: distinct(reasons) });
    }
  }
  return stops;
}

function listQuestions(design: Design, runsIn: RunsIn): Question[] {
  const comparisons = compareRuns(listHypotheses(design), design, runsIn);
  const unmeasured = new UnmeasuredRuns(design, runsIn, comparisons);
  const families = countBy(comparisons.map(({ family }) => family));
  const ask = (one: Comparison | GateResult, explain: (cells: PlannedCell[]) => string | null): Question => {
    const cells = selectCells(one, design).find(({ host }) => host === one.host)?.cells ?? [];
    const isMade = cells.every((cell) => runsIn(cell).filter(({ pending }) => !pending).length >= cell.repeats);
    return { cells, reason: isMade ? explain(cells) : null };
  };
  return [
    ...comparisons.map((test) =>
      ask(test, (cells) =>
        canStopEarly(test.measure, cells) ? explainComparison(test, families[test.family] ?? 1, unmeasured) : null,
      ),
    ),
    ...evaluateGates(design, comparisons, runsIn, unmeasured, { awaitsRetries: false }).map((gate) =>
      ask(gate, (cells) => explainGate(gate, cells, unmeasured)),
    ),
  ];
}

/** A finding must stand with every unmeasured run against it, or the ladder and the gates could not use it. */
function explainComparison(test: Comparison, tests: number, unmeasured: UnmeasuredRuns): string | null {
  const { arm, over, measure, look, verdict } = test;
  if (!look || test.models_differ) return null;
  const where = measure === "pass" ? "by the pass rate" : `by the measure "${measure}"`;
  const { runs, planned } = unmeasured.countIn(test);
  const decision = decide(look.p_nominal, look, countSides(test), tests);
  if (decision === "futile" && runs <= MOST_UNMEASURED * planned)
    return `more rounds were unlikely to tell "${arm}" from "${over}" ${where}`;
  if (decision !== "found") return null;
  const stands = (["lowest", "highest"] as const).every((extreme) => {
    const other = runs === 0 ? test : unmeasured.compareAt(extreme, test);
    return other?.verdict === verdict && (other.p ?? 1) * tests <= ALPHA;
  });
  return stands ? `"${arm}" was shown ${verdict} than "${over}" ${where}` : null;
}

function explainGate(gate: GateResult, cells: readonly PlannedCell[], unmeasured: UnmeasuredRuns): string | null {
  if (gate.state !== "passed" && gate.state !== "failed") return null;
  const isSettled = gate.over === null ? isBoundSettled(gate, cells, unmeasured) : canStopEarly(gate.measure, cells);
  return isSettled ? `the gate "${gate.title}" had ${gate.state}` : null;
}

/** A bound makes no allowance for chance, so it is settled only once the rounds that are left cannot change its state. */
function isBoundSettled(
  gate: Gate & { over: null },
  cells: readonly PlannedCell[],
  unmeasured: UnmeasuredRuns,
): boolean {
  if (countRunsNeeded(gate.measure) > 1) return false;
  const whole = cells.map((cell) => ({ ...cell, repeats: cell.most_repeats ?? cell.repeats }));
  const [lowest, highest] = (["lowest", "highest"] as const).map((extreme) =>
    isWithin(gate, unmeasured.computeValueAt(extreme, gate.measure, whole) ?? Infinity),
  );
  return lowest === highest;
}

/** Says after which round the arms stopped, why, and how many runs that saved. */
export function describeStopping({ manifest, stopping }: StoppedResults): string[] {
  if (!stopping) return [];
  const { most_runs, saved, stops } = stopping;
  const rounds = countRounds(manifest.cells);
  const rows = groupByRow(manifest.cells).length;
  const groups = [...groupBy(stops, (stop) => [stop.round, stop.rounds]).values()];
  const sentences = groups.map((own) => {
    const names = own.map(({ arm, host }) => `"${arm}" on ${host}`);
    const reasons = joinReasons(distinct(own.flatMap((stop) => stop.reasons)));
    const who = own.length === rows ? "The trial" : `The runs of ${joinSome(names)}`;
    return `${who} stopped after round ${own[0].round} of ${own[0].rounds}, since ${reasons}.`;
  });
  const outcome =
    saved > 0 ? `That saved ${withCommas(saved)} of ${plural(most_runs, "run")}.` : describeNoStop(manifest);
  const hasLooks = rounds > 1 && (listHypotheses(manifest).length > 0 || manifest.trial.gates.some(({ over }) => over));
  const allowance = hasLooks ? ["Each comparison's p and interval allow for a test after every round."] : [];
  const first = manifest.batches.find((batch) => batch.rounds)?.rounds ?? rounds;
  const raised = `The repeats were raised from ${first} to ${rounds} after results had been seen. No p allows for that choice.`;
  return [[...sentences, outcome, ...allowance].join(" "), ...(hasLooks && first < rounds ? [raised] : [])];
}

function joinReasons(reasons: readonly string[]): string {
  const rest = reasons.length > 4 ? [`${reasons.length - 3} more comparisons or gates were decided`] : reasons.slice(3);
  return [...reasons.slice(0, 3), ...rest].join(", and ");
}

const describeNoStop = ({ trial }: Manifest): string =>
  trial.sequential
    ? "No arm has stopped early."
    : "These results were begun with sequential stopping, which has since been turned off.";

/** Warns of a sequential trial in which no arm could stop early. */
export function warnOfIdleStopping(design: Design): string[] {
  if (!design.trial.sequential || design.cells.length === 0) return [];
  const lead = "Sequential stopping can save nothing here";
  if (countRounds(design.cells) < 2) return [`${lead}: it tests between rounds of repeats. Raise "repeats" above 1.`];
  const questions = [...listHypotheses(design), ...design.trial.gates].flatMap((one) =>
    selectCells(one, design).map(({ cells }) =>
      one.over === null ? countRunsNeeded(one.measure) === 1 : canStopEarly(one.measure, cells),
    ),
  );
  if (questions.includes(true)) return [];
  return questions.length === 0
    ? [`${lead}: there is no comparison or gate to decide. Add an arm or a gate.`]
    : [`${lead}: a test of one case, or of pass@k or pass^k, needs all its repeats.`];
}
