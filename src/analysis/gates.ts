// Decides whether each of a trial's gates passes on each host, allowing for the runs that were not measured.
import { AMOUNTS, type Gate, isLowerBetter } from "../model/measure.ts";
import { isRetriedError } from "../model/record.ts";
import type { PlannedCell } from "../results/manifest.ts";
import { type Design, isGateHypothesis, selectCaseIds, selectCells, toHypothesis } from "../trial/hypotheses.ts";
import { distinct, sum } from "../util/lists.ts";
import { plural } from "../util/text.ts";
import { type Comparison, compareRuns } from "./comparisons.ts";
import { formatEffect, formatP, formatRange, formatValue, hasUsefulRange, quoteNames } from "./format.ts";
import {
  averageOverCases,
  countRunsNeeded,
  keepMeasured,
  LOADED_IN_TIME,
  type MeasuredRun,
  wasStoppedUnloaded,
} from "./measures.ts";
import type { RunsIn } from "./pairing.ts";
import { doubtTies, summarizePreferences } from "./preferences.ts";
import { isGateUnaffected } from "./since.ts";
import { adviseOnUnmeasured, describeUnmeasured, FAMILY_DOUBT, OPPOSITE, type UnmeasuredRuns } from "./unmeasured.ts";

/** From the worst to the best. */
const STATES = ["incomplete", "failed", "inconclusive", "passed"] as const;
export type GateState = (typeof STATES)[number];

/** One gate on one host. */
export type GateResult = Gate & {
  host: string | null;
  title: string;
  state: GateState;
  value: number | null;
  detail: string;
  /** The number of the gate's cases that no batch has asked for. The gate is decided on the others. */
  unasked: number;
};

type Ruling = Pick<GateResult, "state" | "value" | "detail">;

const NOT_RUN: Ruling = { state: "incomplete", value: null, detail: "none of its runs is in these results" };

/** The tolerance at a bound, so that 4 of 5 is at least 0.8 despite floating-point error. */
export const SLACK = 1e-9;

/** Without `awaitsRetries`, a run in error does not make a gate incomplete, and counts like any other unmeasured run. */
export function evaluateGates(
  design: Design,
  comparisons: readonly Comparison[],
  runsIn: RunsIn,
  unmeasured: UnmeasuredRuns,
  { awaitsRetries = true } = {},
): GateResult[] {
  return design.trial.gates.flatMap((gate): GateResult[] => {
    if (isGateUnaffected(gate, design)) return [];
    const [title, groups] = [formatGateTitle(gate), selectCells(gate, design)];
    const own = comparisons.filter((one) => isGateHypothesis(one, gate));
    const tests = gate.over === null || own.length > 0 ? own : compareRuns([toHypothesis(gate)], design, runsIn);
    const evaluated = groups.map(({ host, cells }): GateResult => {
      const runs = cells.flatMap(runsIn);
      const test = tests.find((one) => one.host === host);
      const ruling = allowForUnmeasured(evaluateMeasuredRuns(gate, runs, test), { gate, cells, test }, unmeasured);
      const doubt = ruling.state === "passed" && doubtPairwiseGate(gate, { ...design, cells }, runsIn);
      if (doubt) Object.assign(ruling, { state: "inconclusive", detail: appendSentence(ruling.detail, doubt) });
      // No table shows the comparison behind this rule, so its caveats go here. So do those that decide a gate.
      if ((gate.rule === "no_worse_than" || test?.models_differ) && test?.caveats.length)
        ruling.detail = appendSentence(ruling.detail, test.caveats.join(" "));
      const unasked = listUnaskedCases(gate, cells, design);
      const leftOut = `It does not judge ${plural(unasked.length, "case")} that the run left out: ${quoteNames(unasked, 3)}`;
      if (unasked.length > 0) ruling.detail = appendSentence(ruling.detail, leftOut);
      const made = runs.filter((run) => !(awaitsRetries && isRetriedError(run)) && run.pending === null).length;
      const lacking = sum(cells.map(({ repeats }) => repeats)) - made;
      const detail = `${plural(lacking, "run")} missing or in error. So far: ${ruling.detail}`;
      const result = { ...gate, host, title, ...ruling, unasked: unasked.length };
      return lacking > 0 ? { ...result, state: "incomplete", detail } : result;
    });
    const notRun = listAbsentHosts(gate, groups, design).map((host) => {
      return { ...gate, host, title, ...NOT_RUN, unasked: selectCaseIds(gate, design.trial).size };
    });
    return [...evaluated, ...notRun];
  });
}

const appendSentence = (text: string, sentence: string): string => `${text.replace(/\.$/, "")}. ${sentence}`;

/** Puts the new wording of a restated comparison into the gate that quotes it. The gate's state stays as it is. */
export function restateGate(
  gate: GateResult,
  tests: readonly Comparison[],
  restated: readonly Comparison[],
): GateResult {
  const index = tests.findIndex((test) => isGateHypothesis(test, gate) && test.host === gate.host);
  const [before, after] = [tests[index]?.sentence, restated[index]?.sentence];
  return before && after ? { ...gate, detail: gate.detail.replace(before, () => after) } : gate;
}

/** Ties cannot pass a `better` gate, but they can pass a `no_worse_than`. */
function doubtPairwiseGate(gate: Gate, design: Design, runsIn: RunsIn): string | null {
  if (!gate.pairwise || gate.rule !== "no_worse_than") return null;
  const own = summarizePreferences(design, runsIn)?.filter(
    ({ measure, arm, over }) => measure === gate.measure && arm === gate.arm && over === gate.over,
  );
  return doubtTies(own?.flatMap(({ pairs }) => pairs) ?? [], gate.bound);
}

export function evaluateMeasuredRuns(gate: Gate, runs: readonly MeasuredRun[], test: Comparison | undefined): Ruling {
  return gate.over === null ? evaluateValue(gate, runs) : evaluateComparison(gate, test);
}

/** One gate on one host, with the comparison that it rests on if it has one. */
interface GateOnHost {
  gate: Gate;
  cells: readonly PlannedCell[];
  test: Comparison | undefined;
}

/** A pass stands only if it holds with every unmeasured run against it; a failure, only with all in its favour. */
function allowForUnmeasured(ruling: Ruling, subject: GateOnHost, unmeasured: UnmeasuredRuns): Ruling {
  const { gate, cells, test } = subject;
  const own = test ? unmeasured.countIn(test) : unmeasured.count(gate.measure, cells);
  if (own.runs === 0 && !(test && gate.rule === "better" && unmeasured.hasAnyInFamily(test))) return ruling;
  const doubt = (why: string): Ruling => ({
    ...ruling,
    state: "inconclusive",
    detail: appendSentence(ruling.detail, why),
  });
  const [counts, step] = [describeUnmeasured(own), adviseOnUnmeasured(own)];
  if (ruling.state === "inconclusive") return own.runs > 0 ? doubt(`${counts}. ${step}`) : ruling;
  const hasPassed = ruling.state === "passed";
  const { state, outcome } = evaluateAtExtreme(subject, hasPassed, unmeasured);
  if (state === ruling.state) return ruling;
  if (own.runs === 0) return doubt(FAMILY_DOUBT);
  const side = hasPassed ? "against the gate" : "in the gate's favour";
  return doubt(`But ${counts}. Had ${own.runs === 1 ? "it" : "they"} gone ${side}, ${outcome}. ${step}`);
}

/** The gate's state with every unmeasured run against it, or in its favour, and that outcome in words. */
function evaluateAtExtreme(
  { gate, cells, test }: GateOnHost,
  isAgainst: boolean,
  unmeasured: UnmeasuredRuns,
): { state: GateState; outcome: string } {
  const wantsLow = gate.over === null ? gate.rule === "at_most" : isLowerBetter(gate.measure);
  const against = wantsLow ? "highest" : "lowest";
  const extreme = isAgainst ? against : OPPOSITE[against];
  if (gate.over === null) {
    const value = unmeasured.computeValueAt(extreme, gate.measure, cells) ?? Number.POSITIVE_INFINITY;
    const outcome = Number.isFinite(value)
      ? `would be ${formatValue(gate.measure, value)}`
      : "could be above any bound";
    return { state: isWithin(gate, value) ? "passed" : "failed", outcome: `the value ${outcome}` };
  }
  const other = test && unmeasured.compareAt(extreme, test);
  if (!other) return { state: "inconclusive", outcome: "the difference could be of any size" };
  const { state } = evaluateComparison(gate, other);
  if (other.difference === null) return { state, outcome: "an arm would have no pass" };
  const evidence = gate.rule === "better" ? `p ${formatP(other.p_adjusted ?? 1)}` : formatRange(other) || "no interval";
  return { state, outcome: `the difference would be ${formatEffect(other.difference, other.scale)} (${evidence})` };
}

export const isWithin = ({ rule, bound }: Gate & { over: null }, value: number): boolean =>
  rule === "at_least" ? value >= bound - SLACK : value <= bound + SLACK;

/** The gate's cases that one of its arms was never asked to run on the hosts of these cells. */
function listUnaskedCases(gate: Gate, cells: readonly PlannedCell[], { trial, unasked = [] }: Design): string[] {
  const hosts = new Set(cells.map(({ host }) => host));
  const own = unasked.filter(({ arm, host }) => (arm === gate.arm || arm === gate.over) && hosts.has(host));
  if (own.length === 0) return [];
  const wanted = selectCaseIds(gate, trial);
  return distinct(own.flatMap(({ cases }) => cases)).filter((id) => wanted.has(id));
}

/** The hosts that a gate names and has no run on. Gives `[null]` if it names no host and has no run at all. */
export function listAbsentHosts(
  gate: Gate,
  groups: ReturnType<typeof selectCells>,
  { trial }: Design,
): (string | null)[] {
  const ran = new Set(groups.flatMap(({ cells }) => cells.map(({ host }) => host)));
  const entries = trial.hosts.filter(({ name }) => ran.has(name));
  return (
    gate.hosts?.filter((wanted) => !entries.some(({ name, host }) => name === wanted || host === wanted)) ??
    (groups.length === 0 ? [null] : [])
  );
}

export function findWorstState(gates: readonly GateResult[]): GateState | null {
  return STATES.find((state) => gates.some((gate) => gate.state === state)) ?? null;
}

/** Programs identify a gate by this title, in the JSON and in JUnit. `quoteGateTitle` is for people. */
export function formatGateTitle(gate: Gate): string {
  const { arm, over, measure, cases, tags } = gate;
  const scope = [...(cases ?? []), ...(tags ?? []).map((tag) => `tag ${tag}`)].join(", ");
  const scale = AMOUNTS.includes(measure) ? "ratio" : "points";
  const rule =
    gate.rule === "better"
      ? `better than ${over}`
      : gate.rule === "no_worse_than"
        ? `no worse than ${over} by ${formatEffect(gate.bound, scale).replace(/^\+/, "")}`
        : `${gate.rule.replace("_", " ")} ${formatValue(measure, gate.bound)}`;
  return `${arm}: ${measure} ${rule}${scope && ` (${scope})`}`;
}

/** The title with its arms quoted, so that a name such as `none` does not read as a word. */
export function quoteGateTitle(gate: Gate): string {
  const arm = `"${gate.arm}"`;
  return formatGateTitle(gate.over === null ? { ...gate, arm } : { ...gate, arm, over: `"${gate.over}"` });
}

function evaluateValue(gate: Gate & { over: null }, runs: readonly MeasuredRun[]): Ruling {
  const { rule, measure } = gate;
  const [value, needed] = [averageOverCases(measure, runs), countRunsNeeded(measure)];
  const measured = keepMeasured(measure, runs).length;
  if (value === null) {
    // If no run passed, the cost per pass is above any bound.
    if (measure === "cost_per_pass" && measured > 0) {
      const detail = measured < runs.length ? "no run that measured it passed" : "no run passed";
      return { state: rule === "at_most" ? "failed" : "inconclusive", value, detail };
    }
    const cause = needed > 1 ? `no case has ${needed} measured runs` : `${measure} was measured in no run`;
    return { state: "inconclusive", value, detail: cause };
  }
  const basis = measured < runs.length ? `, in the ${measured} of ${plural(runs.length, "run")} that measured it` : "";
  const timing = measure === "loaded" && runs.some(wasStoppedUnloaded) ? `. ${LOADED_IN_TIME}` : "";
  const detail = `it is ${formatValue(measure, value)}${basis}${timing}`;
  return { state: isWithin(gate, value) ? "passed" : "failed", value, detail };
}

function evaluateComparison(gate: Gate & { over: string }, test: Comparison | undefined): Ruling {
  const value = test?.difference ?? null;
  if (!test || test.p === null) return { state: "inconclusive", value, detail: "no case was measured in both arms" };
  if (test.models_differ) return { state: "inconclusive", value, detail: test.sentence };
  // From here on, higher is better.
  const [low, high] = !test.interval
    ? []
    : isLowerBetter(gate.measure)
      ? [-test.interval[1], -test.interval[0]]
      : test.interval;
  if (gate.rule === "better") {
    const isWorse =
      test.verdict === "worse" || (test.alternative !== "two-sided" && test.excludes_zero && (high ?? 1) <= 0);
    const state = test.verdict === "better" ? "passed" : isWorse ? "failed" : "inconclusive";
    return { state, value, detail: test.sentence };
  }
  if (low === undefined || high === undefined || value === null)
    return { state: "inconclusive", value, detail: "there is too little data for an interval" };
  const basis = test.test === "fisher" ? ", for this prompt only" : "";
  const range = hasUsefulRange(test) ? formatRange(test) : "the cases are too few to bound it";
  const seen = `the difference is ${formatEffect(value, test.scale)} (${range})${basis}`;
  const isOpen = test.excludes_zero && gate.bound === 0;
  if (low > -gate.bound + SLACK || (isOpen && low >= 0)) return { state: "passed", value, detail: seen };
  if (high < -gate.bound - SLACK || (isOpen && high <= 0)) return { state: "failed", value, detail: seen };
  const detail = hasUsefulRange(test)
    ? `${seen}, and the margin lies inside that. More cases would narrow it`
    : `${seen}. Add cases`;
  return { state: "inconclusive", value, detail };
}
