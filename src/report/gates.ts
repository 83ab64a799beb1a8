import { sum } from "../model/lists.ts";
import { AMOUNTS, type Gate, isLowerBetter } from "../model/measure.ts";
import { plural } from "../model/text.ts";
import { type Comparison, compareRuns } from "./comparisons.ts";
import { effectText, rangeText, valueText } from "./figures.ts";
import { cellsFor, type Design, hypothesisOf, isAbout } from "./hypotheses.ts";
import { valueOver } from "./measures.ts";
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
};

type Ruling = Pick<GateResult, "state" | "value" | "detail">;

/** So that 4 of 5 is at least 0.8, whatever floating point says. */
const SLACK = 1e-9;

export function judgeGates(design: Design, comparisons: readonly Comparison[], runsIn: RunsIn): GateResult[] {
  return design.trial.gates.flatMap((gate): GateResult[] => {
    const [title, groups] = [titleOf(gate), cellsFor(gate, design)];
    if (groups.length === 0)
      return [
        {
          ...gate,
          host: null,
          title,
          state: "incomplete",
          value: null,
          detail: "none of its runs is in these results",
        },
      ];
    const own = comparisons.filter((one) => isAbout(one, gate));
    const tests = gate.over === null || own.length > 0 ? own : compareRuns([hypothesisOf(gate)], design, runsIn);
    return groups.map(({ host, cells }) => {
      const runs = cells.flatMap(runsIn);
      const test = tests.find((one) => one.host === host);
      const ruling = gate.over === null ? onValue(gate, valueOver(gate.measure, runs)) : onTest(gate, test);
      const made = runs.filter(({ status, pending }) => status !== "error" && pending === null).length;
      const lacking = sum(cells.map(({ repeats }) => repeats)) - made;
      if (lacking === 0) return { ...gate, host, title, ...ruling };
      return {
        ...gate,
        host,
        title,
        ...ruling,
        state: "incomplete",
        detail: `${plural(lacking, "run")} missing or in error; so far, ${ruling.detail}`,
      };
    });
  });
}

/** Null with no gate. */
export function worstOf(gates: readonly GateResult[]): GateState | null {
  return STATES.find((state) => gates.some((gate) => gate.state === state)) ?? null;
}

function titleOf(gate: Gate): string {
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

function onValue({ rule, bound, measure }: Gate & { over: null }, value: number | null): Ruling {
  if (value === null) return { state: "inconclusive", value, detail: `${measure} was measured in no run` };
  const holds = rule === "at_least" ? value >= bound - SLACK : value <= bound + SLACK;
  return { state: holds ? "passed" : "failed", value, detail: `it is ${valueText(measure, value)}` };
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
  const seen = `the difference is ${effectText(value, test.scale)} (${rangeText(test)})`;
  const isOpen = test.excludes_zero && gate.bound === 0;
  if (low > -gate.bound + SLACK || (isOpen && low >= 0)) return { state: "passed", value, detail: seen };
  if (high < -gate.bound - SLACK || (isOpen && high <= 0)) return { state: "failed", value, detail: seen };
  return {
    state: "inconclusive",
    value,
    detail: `${seen}, and the margin lies inside that. More cases would narrow it`,
  };
}
