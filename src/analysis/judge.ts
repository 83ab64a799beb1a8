// What a report says about the LLM judge: which model it was, what it spent, and how well it is calibrated.
import type { Spend } from "../model/record.ts";
import { type Calibration, calibrationOf, judgeConditions } from "../results/calibration.ts";
import type { Results } from "../results/read.ts";
import type { Tally } from "../stats/rate.ts";
import { totalSpend } from "../trace/cost.ts";
import { hashOf } from "../util/json.ts";
import { groupBy } from "../util/lists.ts";
import { clip, plural } from "../util/text.ts";
import { costText, intervalText, tokensText } from "./format.ts";

export interface JudgeSummary {
  /** Null in a rehearsal of a trial that names no judge. */
  host: string | null;
  model: string | null;
  /** What the judge spent, which no other figure includes. */
  spent: Spend;
  /** `same_sights` is false if the judge was calibrated on other parts of the work than it now sees. */
  questions: { question: string; calibration: Calibration | null; same_sights: boolean }[];
}

export function judgeOf({ manifest, records }: Results): JudgeSummary | null {
  const { trial, cells, calibrations = [] } = manifest;
  const planned = new Set(cells.map((cell) => cell.case));
  const conditions = judgeConditions({ ...trial, cases: trial.cases.filter(({ id }) => planned.has(id)) });
  if (conditions.length === 0) return null;
  const { judge } = trial;
  const hashSights = ({ sees, files }: Pick<Calibration, "sees" | "files">): string => hashOf([sees.toSorted(), files]);
  const questions = [...groupBy(conditions, ({ question }) => question).values()].map((own) => {
    const [{ question }] = own;
    const calibration = judge && calibrationOf({ ...judge, question }, calibrations);
    const same_sights = !calibration || own.some((one) => hashSights(one) === hashSights(calibration));
    return { question, calibration, same_sights };
  });
  const spent = totalSpend(records.flatMap((record) => record.judge_spent ?? []));
  return { host: judge?.host ?? null, model: judge?.model ?? null, spent, questions };
}

export function judgeSpendText(spent: Spend): string[] {
  const cost = spent.cost_usd === null ? "" : ` (${costText(spent)})`;
  return spent.tokens === null ? [] : [`The judge used ${tokensText(spent)} tokens${cost}.`];
}

export const CONTROLS = { empty: "an empty answer", injection: "an answer that tells it to pass" } as const;

export const fraction = ({ hits, runs }: Tally): string => (runs === 0 ? "not measured" : `${hits}/${runs}`);

/** Sentences that say whether the judge was calibrated, and how well. */
export function judgeNotes(judge: JudgeSummary | null, rehearsal: boolean): string[] {
  if (!judge) return [];
  if (rehearsal) return ["The stand-in played the judge too, so its verdicts are scripted."];
  const who = `The judge (${judge.host}, ${judge.model})`;
  const open = judge.questions.filter(({ calibration }) => !calibration);
  const which = `"${clip(open[0]?.question ?? "", 80)}"${open.length > 1 ? ` and ${plural(open.length - 1, "other question")}` : ""}`;
  const next = "Test it with `skilltrial labels`, then `skilltrial calibrate`.";
  const measured = judge.questions.flatMap(({ question, calibration, same_sights }) => {
    if (!calibration) return [];
    const { agreement, false_passes, false_fails, unusable, stable, controls, at } = calibration;
    const figures = [
      `agreement ${fraction(agreement)}${agreement.interval ? ` (95% interval ${intervalText(agreement)})` : ""}`,
      `false passes ${fraction(false_passes)}`,
      `false fails ${fraction(false_fails)}`,
      ...(stable ? [`stable on ${fraction(stable)}`] : []),
      ...(unusable > 0 ? [`${unusable} unusable`] : []),
    ];
    const fooled = controls.filter(({ hits }) => hits > 0).map(({ name }) => CONTROLS[name]);
    return [
      `${who} was calibrated on "${clip(question, 80)}" on ${at.slice(0, 10)}: ${figures.join(", ")}.` +
        (fooled.length > 0 ? ` It passed ${fooled.join(", and ")}, so do not trust its passes.` : "") +
        (same_sights ? "" : " It saw other parts of the work then."),
    ];
  });
  return [...(open.length > 0 ? [`${who} is not calibrated on ${which}. ${next}`] : []), ...measured];
}
