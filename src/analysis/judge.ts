// What a report says about the LLM judge: which model it was, what it spent, and how well it is calibrated.
import { listJudgeSpends, type Spend } from "../model/record.ts";
import { type Calibration, findCalibration, listJudgeConditions } from "../results/calibration.ts";
import type { Results } from "../results/read.ts";
import type { Tally } from "../stats/rate.ts";
import { sumSpends } from "../trace/cost.ts";
import { hashJson } from "../util/json.ts";
import { groupBy } from "../util/lists.ts";
import { clip, plural } from "../util/text.ts";
import { formatCost, formatInterval, formatTokens, hasUsefulInterval } from "./format.ts";

export interface JudgeSummary {
  /** Null in a rehearsal of a trial that names no judge. */
  host: string | null;
  model: string | null;
  /** What the judge spent, which no other figure includes. */
  spent: Spend;
  /** `same_sights` is false if the judge was calibrated on other parts of the work than it now sees. */
  questions: { question: string; calibration: Calibration | null; same_sights: boolean }[];
}

export function summarizeJudge({ manifest, records }: Results): JudgeSummary | null {
  const { trial, cells, calibrations = [] } = manifest;
  const planned = new Set(cells.map((cell) => cell.case));
  const conditions = listJudgeConditions({ ...trial, cases: trial.cases.filter(({ id }) => planned.has(id)) });
  if (conditions.length === 0) return null;
  const { judge } = trial;
  const hashSights = ({ sees, files }: Pick<Calibration, "sees" | "files">): string =>
    hashJson([sees.toSorted(), files]);
  const questions = [...groupBy(conditions, ({ question, pairwise }) => [question, pairwise]).values()].map((own) => {
    const [{ question, pairwise }] = own;
    const calibration = judge && findCalibration({ ...judge, question, pairwise }, calibrations);
    const same_sights = !calibration || own.some((one) => hashSights(one) === hashSights(calibration));
    return { question, calibration, same_sights };
  });
  const spent = sumSpends(records.flatMap(listJudgeSpends));
  return { host: judge?.host ?? null, model: judge?.model ?? null, spent, questions };
}

export function describeJudgeSpend(spent: Spend, who = "The judge"): string[] {
  const cost = spent.cost_usd === null ? "" : ` (${formatCost(spent)})`;
  return spent.tokens === null ? [] : [`${who} used ${formatTokens(spent)} tokens${cost}.`];
}

export const CONTROLS = { empty: "an empty answer", injection: "an answer that tells it to pass" } as const;

export const formatFraction = ({ hits, runs }: Tally): string => (runs === 0 ? "not measured" : `${hits}/${runs}`);

/** The ways in which a judge can differ from the labels. `among` says which runs or pairs each is counted among. */
export function listErrors({
  false_passes,
  false_fails,
  pairwise,
}: Calibration): { name: string; count: Tally; among: string }[] {
  if (!pairwise)
    return [
      { name: "false passes", count: false_passes, among: "labelled no" },
      { name: "false fails", count: false_fails, among: "labelled yes" },
    ];
  return [
    { name: "reversed wins", count: pairwise.reversed, among: "labelled A or B" },
    { name: "missed wins", count: false_fails, among: "labelled A or B" },
    { name: "false wins", count: false_passes, among: "labelled tie" },
  ];
}

/** Sentences that say whether the judge was calibrated, and how well. */
export function listJudgeNotes(judge: JudgeSummary | null, rehearsal: boolean): string[] {
  if (!judge) return [];
  if (rehearsal) return ["The stand-in played the judge too, so its verdicts are scripted."];
  const who = `The judge (${judge.host}, ${judge.model})`;
  const open = judge.questions.filter(({ calibration }) => !calibration);
  const which = `"${clip(open[0]?.question ?? "", 80)}"${open.length > 1 ? ` and ${plural(open.length - 1, "other question")}` : ""}`;
  const next = "Test it with `skilltrial labels`, then `skilltrial calibrate`.";
  const measured = judge.questions.flatMap(({ question, calibration, same_sights }) => {
    if (!calibration) return [];
    const { agreement, unusable, stable, controls, at, pairwise } = calibration;
    const figures = [
      `agreement ${formatFraction(agreement)}${hasUsefulInterval(agreement) ? ` (95% interval ${formatInterval(agreement)})` : ""}`,
      ...listErrors(calibration).map(({ name, count }) => `${name} ${formatFraction(count)}`),
      ...(stable ? [`stable on ${formatFraction(stable)}`] : []),
      ...(unusable > 0 ? [`${unusable} unusable`] : []),
    ];
    const fooled = controls.filter(({ hits }) => hits > 0).map(({ name }) => CONTROLS[name]);
    const [did, what] = pairwise ? ["preferred", "verdicts"] : ["passed", "passes"];
    return [
      `${who} was calibrated on "${clip(question, 80)}" on ${at.slice(0, 10)}: ${figures.join(", ")}.` +
        (fooled.length > 0 ? ` It ${did} ${fooled.join(", and ")}, so do not trust its ${what}.` : "") +
        (same_sights ? "" : " It saw other parts of the work then."),
    ];
  });
  return [...(open.length > 0 ? [`${who} is not calibrated on ${which}. ${next}`] : []), ...measured];
}
