// What the rungs share: what each is decided from, and how a rate is held against the bar that it must reach.

import type { Gate } from "../../model/measure.ts";
import type { ArmSkill, Case } from "../../model/trial.ts";
import type { Manifest } from "../../results/manifest.ts";
import type { Rate } from "../../stats/rate.ts";
import { canMeasure } from "../../trial/hypotheses.ts";
import { clip } from "../../util/text.ts";
import type { Answer } from "../answer-words.ts";
import { formatPercent } from "../format.ts";
import { SLACK } from "../gates.ts";
import type { PairedCell, RunsIn } from "../pairing.ts";
import type { Preference } from "../preferences.ts";
import type { Row } from "../rows.ts";
import type { Theft } from "../skills.ts";
import { adviseOnUnmeasured, describeUnmeasured, type Unmeasured, type UnmeasuredRuns } from "../unmeasured.ts";

export type RungName = "listed" | "loaded" | "followed" | "helped";

export interface Rung {
  /** `unclear` means that the rung was measured, but the trial cannot tell whether it holds. */
  state: "holds" | "fails" | "unclear" | "unmeasured";
  /** A few words, fit for a table's cell. */
  text: string;
  advice: string | null;
}

export const UNMEASURED: Rung = { state: "unmeasured", text: "-", advice: null };

/** What the rungs of one row are decided from. */
export interface Context {
  row: Row;
  manifest: Manifest;
  cases: ReadonlyMap<string, Case>;
  runsIn: RunsIn;
  answers: readonly Answer[];
  pairwise: readonly Preference[] | undefined;
  /** The row's own cells. */
  cells: readonly PairedCell[];
  /** Set if the row is that of one skill's cases. */
  skill?: string;
  thefts?: readonly Theft[];
  /** The `at_least` and `at_most` gates on all of the row's cases. */
  gates: readonly Gate[];
  unmeasured: UnmeasuredRuns;
}

/** Says whether `without` or `placebo` has changed a skill of this arm. */
export function findAlteration({ trial }: Manifest, arm: string): ArmSkill["altered"] {
  const { skills = [], ambient = [] } = trial.arms.find(({ name }) => name === arm) ?? {};
  return [...skills, ...ambient].find(({ altered }) => altered)?.altered;
}

/** The rate at which a rung holds, unless a gate of the trial's sets another. */
const DEFAULT_THRESHOLD = 0.8;

/** One measure of a row, compared with the rate that it must reach. */
export interface Step extends Pick<Rate, "hits" | "runs" | "rate"> {
  name: string;
  /** `unclear`: the unmeasured runs could put it on either side of the bar. */
  state: Exclude<Rung["state"], "unmeasured">;
  /** True if it fails by holding more often than an `at_most` gate allows. */
  isTooOften: boolean;
  unmeasured: Unmeasured;
}

/** If `isPooled`, the rate is that of all the runs together, and not the mean of the cases' rates. */
export function evaluateStep(
  context: Context,
  name: string,
  seen: Pick<Rate, "hits" | "runs" | "rate">,
  isPooled = false,
): Step {
  const { trial } = context.manifest;
  const listBounds = (rule: Gate["rule"]): number[] =>
    context.gates.flatMap((gate) => (gate.rule === rule && gate.measure === name ? (gate.bound ?? []) : []));
  const floors = listBounds("at_least");
  const ceilings = trial.observe.some((one) => one.name === name) ? listBounds("at_most") : [];
  const least = floors.length + ceilings.length === 0 ? DEFAULT_THRESHOLD : Math.max(0, ...floors);
  const most = Math.min(1, ...ceilings);

  const cells = context.cells.filter((cell) => canMeasure(name, context.cases.get(cell.case) as Case, trial));
  const unmeasured = context.unmeasured.count(name, cells);
  const { hits } = isPooled && unmeasured.runs > 0 ? context.unmeasured.tallyPlanned(name, cells) : seen;
  const extremes =
    unmeasured.runs === 0
      ? []
      : isPooled
        ? [hits / unmeasured.planned, (hits + unmeasured.runs) / unmeasured.planned]
        : [
            context.unmeasured.computeValueAt("lowest", name, cells),
            context.unmeasured.computeValueAt("highest", name, cells),
          ];
  const rates = [seen.rate, ...extremes].filter((rate) => rate !== null);
  const isLow = (rate: number): boolean => rate < least - SLACK;
  const isHigh = (rate: number): boolean => rate > most + SLACK;
  const holds = !rates.some(isLow) && !rates.some(isHigh);
  const state = holds ? "holds" : rates.every(isLow) || rates.every(isHigh) ? "fails" : "unclear";
  return { ...seen, name, state, isTooOften: rates.every(isHigh), unmeasured };
}

/** The rung is decided by the mean of the cases' rates, so that mean is shown if it differs from the fraction. */
export function describeStep({ hits, runs, rate }: Step): string {
  const isUneven = rate !== null && formatPercent(rate) !== formatPercent(hits / runs);
  return `${hits}/${runs}${isUneven ? ` (${formatPercent(rate)} by case)` : ""}`;
}

export function leaveUnclear(text: string, { name, unmeasured }: Step): Rung {
  const advice = `For "${clip(name, 48)}", ${describeUnmeasured(unmeasured)}, which could change this rung. ${adviseOnUnmeasured(unmeasured)}`;
  return { state: "unclear", text: text ? `${text}, ${unmeasured.runs} unmeasured` : "unknown", advice };
}
