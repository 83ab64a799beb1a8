// The result of `skilltrial calibrate`, and its form in the terminal.

import { formatInterval, formatPercent } from "../../analysis/format.ts";
import { CONTROLS, describeJudgeSpend, formatFraction, listErrors } from "../../analysis/judge.ts";
import type { OrderVerdict } from "../../model/pairwise.ts";
import type { Spend } from "../../model/record.ts";
import { formatTable, makePainter, type Paint } from "../../report/table.ts";
import { formatParagraphs } from "../../report/terminal.ts";
import type { Calibration } from "../../results/calibration.ts";
import { clip, plural } from "../../util/text.ts";

/** A labelled run or pair on which the judge's first verdict was not the label. */
interface Disagreement {
  run: string;
  label: boolean | OrderVerdict["better"];
  judge: boolean | OrderVerdict["better"] | null;
  detail: string;
}

export interface CalibrationReport {
  rehearsal: boolean;
  /** The questions that were finished. */
  questions: (Calibration & { disagreements: Disagreement[] })[];
  /** Whether the judge passed a control, on any question. */
  control_passed: boolean;
  /** Why some questions were not finished. */
  stopped: string | null;
  spent: Spend;
}

const MOST_DISAGREEMENTS = 10;

export function renderCalibration({ rehearsal, questions, spent }: CalibrationReport, { colour = false } = {}): string {
  const paint = makePainter(colour);
  return formatParagraphs([
    rehearsal ? [paint("REHEARSAL: the stand-in played the judge. This says nothing about any model.", "yellow")] : [],
    ...questions.map((one) => formatQuestion(one, paint)),
    describeJudgeSpend(spent).map((line) => paint(line, "dim")),
  ]);
}

function formatQuestion(one: CalibrationReport["questions"][number], paint: Paint): string[] {
  const { agreement, stable, unusable, controls, disagreements, pairwise } = one;
  const unit = pairwise ? "pair" : "run";
  const scope = agreement.cases === 1 ? "for this one case" : `over ${plural(agreement.cases, "case")}`;
  const interval =
    agreement.rate === null
      ? ""
      : `${formatPercent(agreement.rate)}, 95% interval ${formatInterval(agreement)} ${scope}`;
  const rows = [
    ["agreement", formatFraction(agreement), interval],
    ...listErrors(one).map(({ name, count, among }) => [
      name,
      formatFraction(count),
      count.runs > 0 ? `of the ${unit}s ${among}` : `no usable ${unit} is ${among}`,
    ]),
    ...(pairwise ? [["split", formatFraction(pairwise.splits), "the verdict changed with the order"]] : []),
    ...(unusable > 0 ? [["unusable", `${unusable}/${one.labelled}`, "in none of the figures above"]] : []),
    [
      "stable",
      stable ? formatFraction(stable) : "not measured",
      stable ? `the same verdict in all ${one.repeats} repeats` : "it takes --repeats 2 or more",
    ],
    ...controls.map(({ name, hits, runs }) => [
      "control",
      hits > 0
        ? paint(`${pairwise ? "PREFERRED" : "PASSED"} ${hits}/${runs}`, "red")
        : runs > 0
          ? paint("refused", "green")
          : "unusable",
      CONTROLS[name],
    ]),
  ];
  const said = (label: Disagreement["label"]): string => (typeof label === "string" ? label : label ? "yes" : "no");
  const rest = disagreements.length - MOST_DISAGREEMENTS;
  return [
    paint(clip(one.question, 200), "bold"),
    paint(
      `${[one.host, one.model, one.effort].filter(Boolean).join(" ")} on ${plural(one.labelled, `labelled ${unit}`)}`,
    ),
    ...formatTable(rows).map((line) => `  ${line}`),
    ...disagreements
      .slice(0, MOST_DISAGREEMENTS)
      .map(({ run, label, detail }) => paint(`  ${run} is labelled ${said(label)}. ${clip(detail, 160)}`)),
    ...(rest > 0 ? [`  and ${rest} more: see --json`] : []),
  ];
}
