// What each measure is in a run, in a case and over cases.
import { groupBy, sum } from "../model/lists.ts";
import { AMOUNTS, PASS_K } from "../model/measure.ts";
import type { RunRecord, Verdict } from "../model/record.ts";
import { mean } from "../stats/distributions.ts";
import {
  compareAmounts,
  compareCostPerPass,
  compareRates,
  type Effect,
  type Pair,
  type Yield,
} from "../stats/effect.ts";
import { allOfK, anyOfK } from "../stats/pass-k.ts";
import { type Rate, rateOverCases, type Tally } from "../stats/rate.ts";
import type { Alternative } from "../stats/sign-flip.ts";

const POSITIVE: Verdict[] = ["fired", "partial", "late", "missed", "loaded-no-moment", "missed-no-moment"];

type Reading = (record: RunRecord) => boolean | number | null;

const among =
  (hits: Verdict[], measured: Verdict[]): Reading =>
  ({ trigger }) =>
    trigger && measured.includes(trigger) ? hits.includes(trigger) : null;

const loadedInTime = among(["fired", "partial"], POSITIVE);
const isWhole = ({ status, stopped_early }: RunRecord): boolean => status !== "error" && !stopped_early;
const usd: Reading = (run) => (isWhole(run) && run.usage_complete && run.cost_usd) || null;

const READINGS = new Map<string, Reading>([
  ["trigger", among(["fired"], POSITIVE)],
  ["loaded", (run) => (run.should_trigger === null ? run.loaded : loadedInTime(run))],
  ["clean", among(["clean"], ["clean", "misfired"])],
  ["pass", ({ pass }) => pass],
  ["hard_pass", ({ hard_pass }) => hard_pass],
  ["false_claim", ({ false_claim }) => false_claim],
  ["tokens", (run) => (isWhole(run) && run.usage_complete && run.usage ? run.usage.input + run.usage.output : null)],
  ["seconds", (run) => (isWhole(run) && run.seconds) || null],
  ["usd", usd],
  ["cost_per_pass", (run) => (run.pass === null ? null : usd(run))],
]);

/** A run's value of a measure, a check or an observation. Null where it was not measured: errors and unknowns are in no rate. */
export function readingOf(measure: string, run: RunRecord): boolean | number | null {
  const builtIn = READINGS.get(PASS_K.test(measure) ? "pass" : measure);
  if (builtIn) return builtIn(run);
  if (Object.hasOwn(run.observed, measure)) return run.observed[measure] ?? null;
  return run.checks.find(({ name }) => name === measure)?.pass ?? null;
}

export function measuredIn(measure: string, runs: readonly RunRecord[]): RunRecord[] {
  return runs.filter((run) => readingOf(measure, run) !== null);
}

export function tallyOf(measure: string, runs: readonly RunRecord[]): Tally {
  const readings = runs.map((run) => readingOf(measure, run)).filter((reading) => reading !== null);
  return { hits: readings.filter(Boolean).length, runs: readings.length };
}

/** The measured runs that a case needs to have a value. */
export const runsNeeded = (measure: string): number => Number(PASS_K.exec(measure)?.[2] ?? 1);

function statisticOf(measure: string): ((tally: Tally) => number) | undefined {
  const mark = PASS_K.exec(measure)?.[1];
  return mark ? (tally) => (mark === "@" ? anyOfK : allOfK)(tally, runsNeeded(measure)) : undefined;
}

const byCase = (runs: readonly RunRecord[]): RunRecord[][] => [...groupBy(runs, (run) => run.case).values()];

export function rateOf(measure: string, runs: readonly RunRecord[]): Rate {
  const tallies = byCase(runs).map((own) => tallyOf(measure, own));
  return rateOverCases(
    tallies.filter((tally) => tally.runs >= runsNeeded(measure)),
    statisticOf(measure),
  );
}

const amountIn = (measure: string, runs: readonly RunRecord[]): number =>
  mean(runs.map((run) => Number(readingOf(measure, run))));
const yieldIn = (runs: readonly RunRecord[]): Yield => ({
  cost: amountIn("usd", runs),
  passes: amountIn("pass", runs),
});

/** The mean over cases, which count alike however many runs they have. Null with no measured run. */
export function valueOver(measure: string, runs: readonly RunRecord[]): number | null {
  if (!AMOUNTS.includes(measure)) return rateOf(measure, runs).rate;
  const cases = byCase(measuredIn(measure, runs));
  if (cases.length === 0) return null;
  if (measure !== "cost_per_pass") return mean(cases.map((own) => amountIn(measure, own)));
  const passes = sum(cases.map((own) => yieldIn(own).passes));
  return passes > 0 ? sum(cases.map((own) => yieldIn(own).cost)) / passes : null;
}

/** Of measured runs, a pair a case. */
export function effectOn(measure: string, pairs: readonly Pair<RunRecord[]>[], alternative: Alternative): Effect {
  const as = <T>(valueIn: (runs: RunRecord[]) => T): Pair<T>[] =>
    pairs.map(({ arm, over }) => ({ arm: valueIn(arm), over: valueIn(over) }));
  if (measure === "cost_per_pass") return compareCostPerPass(as(yieldIn), alternative);
  if (AMOUNTS.includes(measure))
    return compareAmounts(
      as((runs) => amountIn(measure, runs)),
      alternative,
    );
  return compareRates(
    as((runs) => tallyOf(measure, runs)),
    alternative,
    statisticOf(measure),
  );
}
