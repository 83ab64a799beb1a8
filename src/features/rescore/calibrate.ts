// `skilltrial calibrate`: measures how well the judge agrees with people's labels, and whether it refuses the controls.

import { resolve } from "node:path";
import type { AskContext } from "../../attempt/ask-model.ts";
import { Machine } from "../../attempt/machine.ts";
import { Budget } from "../../batch/budget.ts";
import { chooseJobs } from "../../batch/concurrency.ts";
import { requireAskableHost, requirePinnedJudge } from "../../batch/judge.ts";
import type { RunOptions } from "../../batch/run.ts";
import { askJudge, type JudgeSetup } from "../../checks/judge/ask.ts";
import { computeAgreement, type JudgeControl, makeControls } from "../../checks/judge/calibration.ts";
import type { Material } from "../../checks/judge/material.ts";
import { formatRunName, type Grade, type Spend } from "../../model/record.ts";
import type { HostEntry } from "../../model/trial.ts";
import { keepNewest } from "../../results/calibration.ts";
import { collectResults, findResults, type Results, requireManifest } from "../../results/read.ts";
import { shareCalibrations } from "../../results/shared-calibrations.ts";
import { ResultsWriter } from "../../results/writer.ts";
import { requireSandbox } from "../../sandbox/detect.ts";
import { LIST_PRICES, sumSpends } from "../../trace/cost.ts";
import { type Grant, listJudgeGrants } from "../../trial/grants.ts";
import { groupBy, inParallel, sum } from "../../util/lists.ts";
import { type CalibrationWork, preparePairQuestion } from "./calibrate-pairs.ts";
import type { CalibrationReport } from "./calibration-report.ts";
import { type Label, type PairLabel, readAllLabels } from "./labels.ts";
import { loadMaterial } from "./questions.ts";

export interface CalibrateOptions extends Omit<RunOptions, "onProgress" | "confirm"> {
  /** The labels file. */
  labels: string;
  /** How often the judge is asked about each run and control. Default: 3. */
  repeats?: number;
  env?: NodeJS.ProcessEnv;
  /** @internal Rejects unless the user agrees to what `file` asks for. A program that calls the API has agreed. */
  consent?(grants: Grant[], file: string): Promise<void>;
  /** Receives the number of judge requests that it will take. Return false to make none. */
  confirm?(judgements: number, rehearsal: boolean): boolean | Promise<boolean>;
}

/** One piece of work that the judge is shown, and its grade in each repeat. */
interface Sample {
  material: Material;
  /** What the stand-in says in a rehearsal. */
  scripted: boolean;
  grades: Grade[];
}

interface QuestionSamples {
  labels: [Label, ...Label[]];
  runs: (Sample & Label)[];
  controls: (Sample & JudgeControl)[];
}

/** Tests a results folder's judge against labels. Stored verdicts are not reused, since they cannot show stability. */
export async function calibrate(given: string | undefined, options: CalibrateOptions): Promise<CalibrationReport> {
  const { env = process.env, signal = new AbortController().signal } = options;
  const folder = findResults(given);
  const writer = await ResultsWriter.open(folder);
  let machine: Machine | undefined;
  try {
    const results = collectResults(folder, requireManifest(folder, writer.takeManifest()));
    const { manifest } = results;
    const { trial, rehearsal } = manifest;
    const labels = readAllLabels(options.labels, results);
    const listPrices = rehearsal ? null : LIST_PRICES;
    const entry =
      (rehearsal && (trial.judge ?? trial.hosts[0])) ||
      requirePinnedJudge(trial, options, listPrices, ", then rescore");
    if (!rehearsal) await options.consent?.(listJudgeGrants(trial), resolve(folder, manifest.file ?? "."));
    const sandbox = options.sandbox === false ? null : requireSandbox(env);
    machine = new Machine({ env, inputs: writer.inputs, sandbox, hidden: [folder], signal });
    await requireAskableHost("The judge", entry, { home: trial.home, rehearsal }, machine);
    const asking = { machine, signal, listPrices, budget: new Budget(options) };
    const report = await measureJudge(labels, results, entry, asking, options);

    const calibrations = report.questions.map(({ disagreements: _, ...calibration }) => calibration);
    if (calibrations.length === 0) return report;
    manifest.calibrations = keepNewest([...(manifest.calibrations ?? []), ...calibrations]);
    writer.saveManifest(manifest);
    shareCalibrations(manifest, manifest.file && resolve(folder, manifest.file));
    return report;
  } finally {
    machine?.close();
    writer.close();
  }
}

async function measureJudge(
  labels: readonly (Label | PairLabel)[],
  results: Results,
  entry: HostEntry,
  asking: AskContext,
  { repeats = 3, jobs = chooseJobs({ hosts: [entry] }), confirm }: CalibrateOptions,
): Promise<CalibrationReport> {
  const { trial, rehearsal } = results.manifest;
  const setup: JudgeSetup = { entry, home: trial.home, scripted: rehearsal || undefined };
  const [runs, pairs] = [labels.filter((one) => "pass" in one), labels.filter((one) => "better" in one)];
  const questionWork = [
    ...[...groupBy(runs, ({ about }) => about.question).values()].map((own) =>
      prepareRunQuestion(own, results, setup, asking, repeats),
    ),
    ...[...groupBy(pairs, ({ about }) => about.question.name).values()].map((own) =>
      preparePairQuestion(own, results, setup, asking, repeats),
    ),
  ];
  const requests = sum(questionWork.map((work) => work.requests));
  let stopped = (await confirm?.(requests, rehearsal)) === false ? "Nothing was asked." : null;
  const spends: Spend[] = [];
  // The requests are ordered by question, so that a spending cap leaves whole questions finished.
  await inParallel(
    questionWork.flatMap(({ steps }) => steps),
    jobs,
    async (step) => {
      if (stopped) return;
      const { spent, unfinished, detail } = await step();
      if (spent) spends.push(spent);
      if (unfinished) stopped ??= detail;
    },
  );
  const questions = questionWork.flatMap((work) => work.summarize() ?? []);
  const control_passed = questions.some(({ controls }) => controls.some(({ hits }) => hits > 0));
  return { rehearsal, questions, control_passed, stopped, spent: sumSpends(spends) };
}

function prepareRunQuestion(
  labels: [Label, ...Label[]],
  results: Results,
  setup: JudgeSetup,
  asking: AskContext,
  repeats: number,
): CalibrationWork {
  const [{ about }] = labels;
  const runs = labels.map((label) => {
    const material = loadMaterial(label.about, results, asking.machine.inputs);
    return { ...label, material, scripted: true, grades: [] };
  });
  const controls = makeControls(runs[0]?.material.task ?? "", about.view).map((control) => ({
    ...control,
    scripted: false,
    grades: [],
  }));
  const samples: Sample[] = [...controls, ...runs];
  const steps = samples.flatMap(({ material, scripted, grades }) =>
    Array.from({ length: repeats }, (_, repeat) => async () => {
      const grade = await askJudge(
        about.question,
        material,
        { ...setup, scripted: setup.scripted && scripted },
        asking,
      );
      if (!grade.unfinished) grades[repeat] = grade;
      return grade;
    }),
  );
  const isFinished = (): boolean => samples.every(({ grades }) => grades.filter(Boolean).length === repeats);
  const summarize: CalibrationWork["summarize"] = () =>
    isFinished() ? summarizeQuestion({ labels, runs, controls }, setup.entry, repeats) : null;
  return { requests: steps.length, steps, summarize };
}

function summarizeQuestion(
  { labels: [{ about }], runs, controls }: QuestionSamples,
  { host, model, effort }: HostEntry,
  repeats: number,
): CalibrationReport["questions"][number] {
  const listVerdicts = ({ grades }: Sample): (boolean | null)[] => grades.map(({ pass }) => pass);
  return {
    ...{ host, model, effort, question: about.question, ...about.view, at: new Date().toISOString(), repeats },
    ...computeAgreement(
      runs.map((run) => ({ case: run.about.record.case, label: run.pass, verdicts: listVerdicts(run) })),
    ),
    controls: controls.map((control) => {
      const usable = listVerdicts(control).filter((pass) => pass !== null);
      return { name: control.name, hits: usable.filter(Boolean).length, runs: usable.length };
    }),
    disagreements: runs.flatMap(({ about: { record }, pass: label, grades: [first] }) =>
      first && first.pass !== label
        ? [{ run: formatRunName(record), label, judge: first.pass, detail: first.detail }]
        : [],
    ),
  };
}
