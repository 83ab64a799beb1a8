import { distinct, sum } from "../model/lists.ts";
import { AMOUNTS, type Gate, isLowerBetter } from "../model/measure.ts";
import { plural, some } from "../model/text.ts";
import type { PlannedCell } from "../results/manifest.ts";
import { type Comparison, compareRuns } from "./comparisons.ts";
import { effectText, rangeText, valueText } from "./figures.ts";
import { casesFor, cellsFor, type Design, hypothesisOf, isAbout } from "./hypotheses.ts";
import { measuredIn, type Run, runsNeeded, valueOver } from "./measures.ts";
import type { RunsIn } from "./pairing.ts";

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
  /** Cases that the gate is about and no batch has asked for. It judges the others. */
  unasked: number;
};

type Ruling = Pick<GateResult, "state" | "value" | "detail">;

/** So that 4 of 5 is at least 0.8, whatever floating point says. */
export const SLACK = 1e-9;

export function judgeGates(design: Design, comparisons: readonly Comparison[], runsIn: RunsIn): GateResult[] {
  return design.trial.gates.flatMap((gate): GateResult[] => {
    const [title, groups] = [titleOf(gate), cellsFor(gate, design)];
    const own = comparisons.filter((one) => isAbout(one, gate));
    const tests = gate.over === null || own.length > 0 ? own : compareRuns([hypothesisOf(gate)], design, runsIn);
    const judged = groups.map(({ host, cells }): GateResult => {
      const runs = cells.flatMap(runsIn);
      const test = tests.find((one) => one.host === host);
      const ruling = gate.over === null ? onValue(gate, runs) : onTest(gate, test);
      // No table shows the comparison behind this rule, so its caveats go here.
      if (gate.rule === "no_worse_than" && test?.caveats.length) ruling.detail += `. ${test.caveats.join(" ")}`;
      const unasked = unaskedOf(gate, cells, design);
      if (unasked.length > 0)
        ruling.detail = `${ruling.detail.replace(/\.$/, "")}. It does not judge ${plural(unasked.length, "case")} that the run left out: ${some(unasked, 3)}`;
      const made = runs.filter(({ status, pending }) => status !== "error" && pending === null).length;
      const lacking = sum(cells.map(({ repeats }) => repeats)) - made;
      const detail = `${plural(lacking, "run")} missing or in error. So far: ${ruling.detail}`;
      const result = { ...gate, host, title, ...ruling, unasked: unasked.length };
      return lacking > 0 ? { ...result, state: "incomplete", detail } : result;
    });
    const absent = hostsLacking(gate, groups, design);
    const notRun = (host: string | null): GateResult => ({
      ...{ ...gate, host, title, ...NOT_RUN },
      unasked: casesFor(gate, design.trial).size,
    });
    return [...judged, ...absent.map(notRun)];
  });
}

/** On the hosts of these cells, the gate's cases that one of its arms was never asked to run. */
function unaskedOf(gate: Gate, cells: readonly PlannedCell[], { trial, unasked = [] }: Design): string[] {
  const hosts = new Set(cells.map(({ host }) => host));
  const own = unasked.filter(({ arm, host }) => (arm === gate.arm || arm === gate.over) && hosts.has(host));
  if (own.length === 0) return [];
  const wanted = casesFor(gate, trial);
  return distinct(own.flatMap(({ cases }) => cases)).filter((id) => wanted.has(id));
}

/** The hosts that a gate names and has no run on. Null stands for all, if it names none. */
export function hostsLacking(gate: Gate, groups: ReturnType<typeof cellsFor>, { trial }: Design): (string | null)[] {
  const ran = new Set(groups.flatMap(({ cells }) => cells.map(({ host }) => host)));
  const entries = trial.hosts.filter(({ name }) => ran.has(name));
  return (
    gate.hosts?.filter((wanted) => !entries.some(({ name, host }) => name === wanted || host === wanted)) ??
    (groups.length === 0 ? [null] : [])
  );
}

const NOT_RUN: Ruling = { state: "incomplete", value: null, detail: "none of its runs is in these results" };

/** Null with no gate. */
export function worstOf(gates: readonly GateResult[]): GateState | null {
  return STATES.find((state) => gates.some((gate) => gate.state === state)) ?? null;
}

export function titleOf(gate: Gate): string {
  const { arm, over, measure, cases, tags } = gate;
  const scope = [...(cases ?? []), ...(tags ?? []).map((tag) => `tag ${tag}`)].join(", ");
  const scale = AMOUNTS.includes(measure) ? "ratio" : "points";
  const rule =
    gate.rule === "better"
      ? `better than ${over}`
      : gate.rule === "no_worse_than"
        ? `no worse than ${over} by ${effectText(gate.bound, scale).replace(/^\+/, "")}`
        : `${gate.rule.replace("_", " ")} ${valueText(measure, gate.bound)}`;
  return `${arm}: ${measure} ${rule}${scope && ` (${scope})`}`;
}

function onValue({ rule, bound, measure }: Gate & { over: null }, runs: readonly Run[]): Ruling {
  const [value, needed] = [valueOver(measure, runs), runsNeeded(measure)];
  const measured = measuredIn(measure, runs).length;
  if (value === null) {
    // With no pass, the cost of one is above any bound.
    if (measure === "cost_per_pass" && measured > 0 && rule === "at_most")
      return { state: "failed", value, detail: "no run passed" };
    const cause = needed > 1 ? `no case has ${needed} measured runs` : `${measure} was measured in no run`;
    return { state: "inconclusive", value, detail: cause };
  }
  const holds = rule === "at_least" ? value >= bound - SLACK : value <= bound + SLACK;
  const basis = measured < runs.length ? `, in the ${measured} of ${plural(runs.length, "run")} that measured it` : "";
  return { state: holds ? "passed" : "failed", value, detail: `it is ${valueText(measure, value)}${basis}` };
}

function onTest(gate: Gate & { over: string }, test: Comparison | undefined): Ruling {
  const value = test?.difference ?? null;
  if (!test || test.p === null) return { state: "inconclusive", value, detail: "no case was measured in both arms" };
  // From here on, higher is better.
  const [low, high] = !test.interval
    ? []
    : isLowerBetter(gate.measure)
      ? [-test.interval[1], -test.interval[0]]
      : test.interval;
  if (gate.rule === "better") {
    const isWorse =
      test.verdict === "worse" || (test.alternative !== "two-sided" && test.excludes_zero && (high ?? 1) <= 0);
    return {
      state: test.verdict === "better" ? "passed" : isWorse ? "failed" : "inconclusive",
      value,
      detail: test.sentence,
    };
  }
  if (low === undefined || high === undefined || value === null)
    return { state: "inconclusive", value, detail: "there is too little data for an interval" };
  const basis = test.test === "fisher" ? ", for this prompt only" : "";
  const seen = `the difference is ${effectText(value, test.scale)} (${rangeText(test)})${basis}`;
  const isOpen = test.excludes_zero && gate.bound === 0;
  if (low > -gate.bound + SLACK || (isOpen && low >= 0)) return { state: "passed", value, detail: seen };
  if (high < -gate.bound - SLACK || (isOpen && high <= 0)) return { state: "failed", value, detail: seen };
  return {
    state: "inconclusive",
    value,
    detail: `${seen}, and the margin lies inside that. More cases would narrow it`,
  };
}
