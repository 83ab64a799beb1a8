// `skilltrial rescore`: applies the current checks and rules to the evidence that a results folder holds.

import { resolve } from "node:path";
import { type Summary, summarize } from "../../analysis/summary.ts";
import { Machine } from "../../attempt/machine.ts";
import { createUser } from "../../attempt/user.ts";
import { chooseJobs } from "../../batch/concurrency.ts";
import { listHiddenFolders, listHiddenUserFolders } from "../../batch/hidden-folders.ts";
import { JudgeConfirmation, pinJudgeModel } from "../../batch/judge.ts";
import { interleave } from "../../batch/order.ts";
import { findPairStops, PairJudge } from "../../batch/pairs.ts";
import type { Stop } from "../../batch/progress.ts";
import { renewRecord } from "../../batch/resume.ts";
import type { RunOptions } from "../../batch/run.ts";
import { createScorer, findGradingStops } from "../../batch/scorer.ts";
import { saveLabel } from "../../checks/kinds/review.ts";
import { needsSandbox } from "../../checks/table.ts";
import { formatRunName, type RunRecord } from "../../model/record.ts";
import { type Reported, saveReport } from "../../report/html/write.ts";
import { collectResults, findResults, requireManifest } from "../../results/read.ts";
import { readCalibrations } from "../../results/shared-calibrations.ts";
import { ResultsWriter } from "../../results/writer.ts";
import { requireSandbox } from "../../sandbox/detect.ts";
import { listUnasked } from "../../trial/cells.ts";
import { type Grant, listGradingGrants } from "../../trial/grants.ts";
import { buildRegistration } from "../../trial/registration/index.ts";
import { inParallel } from "../../util/lists.ts";
import { VERSION } from "../../util/package.ts";
import { readLabels } from "./labels.ts";
import { reviseTrial } from "./revision.ts";

export interface RescoreOptions extends RunOptions {
  /** Default: the file that the results were made from. */
  trial?: string;
  /** `HOST` or `HOST:MODEL`. Default: the trial's judge, or the one that the results have. */
  judge?: string;
  /** A file of answers to `review` checks. They are kept in the results folder. */
  labels?: string;
  /** Where hosts and the judge's login are looked for. Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
  /** @internal Rejects unless the user agrees to what `file` asks for. A program that calls the API has agreed. */
  consent?(grants: Grant[], file: string): Promise<void>;
}

/** A verdict of one run that has changed. `what` is a record's field, a check's or observation's name, or `MEASURE over ARM` for a pair. */
export interface ChangedVerdict {
  run: string;
  what: string;
  from: string | boolean | null;
  to: string | boolean | null;
  detail: string | null;
}

export interface Rescored extends Reported {
  folder: string;
  summary: Summary;
  runs: number;
  changed: ChangedVerdict[];
  /** How many runs were stopped early, and so lack what the current checks need. `run` makes them again. */
  stopped_too_soon: number;
  /** True unless a grader broke, or was skipped because the budget ran out. */
  complete: boolean;
  /** Why the judge was not asked about every run. */
  stops: Stop[];
}

/** Scores the stored runs again. No agent is run. */
export async function rescore(given?: string, options: RescoreOptions = {}): Promise<Rescored> {
  const folder = findResults(given);
  const user = createUser(options.env ?? process.env);
  const results = await ResultsWriter.open(folder);
  let machine: Machine | undefined;
  try {
    const stored = collectResults(folder, requireManifest(folder, results.takeManifest()));
    const { trial, cells, loaded, file } = reviseTrial(stored, results, user, options);
    const grants = listGradingGrants(trial, stored.manifest.rehearsal, loaded, user);
    await options.consent?.(grants, loaded?.file ?? folder);
    const manifest = {
      ...stored.manifest,
      skilltrial: VERSION,
      file,
      given: { ...stored.manifest.given, judge: options.judge ?? stored.manifest.given?.judge },
      trial,
      cells: cells.map(({ job, ...cell }) => cell),
      unasked: listUnasked(trial, cells),
      calibrations: readCalibrations(stored.manifest, file && resolve(folder, file)),
      registration: loaded
        ? buildRegistration(loaded, { trial, cells }, stored.manifest)
        : stored.manifest.registration,
    };
    const runsSomething =
      trial.cases.some(({ pairwise }) => pairwise) ||
      needsSandbox([...trial.observe, ...trial.cases.flatMap(({ checks }) => checks)]);
    const sandbox = runsSomething && options.sandbox !== false ? requireSandbox(user.env) : null;
    for (const tree of loaded?.sources.trees.values() ?? []) results.inputs.put(tree);
    for (const message of loaded?.sources.notes ?? []) options.onProgress?.({ type: "note", message });
    machine = new Machine({
      env: user.env,
      inputs: results.inputs,
      sandbox,
      hidden: [folder, ...(loaded ? listHiddenFolders({ ...loaded, user }) : listHiddenUserFolders(user))],
      signal: options.signal,
    });
    if (!manifest.rehearsal && (trial.imported || options.judge !== undefined))
      manifest.trial = await pinJudgeModel(trial, stored.manifest.trial, machine, options);
    const confirmation = new JudgeConfirmation(options.confirm);
    const scorer = { ...(await createScorer(manifest, options, results, machine)), confirmation };

    const before = new Map(stored.records.map((record) => [record.id, record]));
    const runs = interleave(cells, trial.seed).filter(({ id }) => results.listAttempts(id).length > 0);
    if (options.labels !== undefined) {
      // Labels are matched by the current names, since a case or an arm may have been renamed.
      const records = runs.flatMap(({ id, cell }) => {
        const record = before.get(id);
        return record ? [{ ...record, case: cell.case, arm: cell.arm }] : [];
      });
      for (const { about, pass, note } of readLabels(options.labels, { ...stored, manifest, records }))
        saveLabel(about, pass, note, results.grades);
    }
    // The manifest is saved first, so that if rescore is killed, resume can see that the records are out of date.
    results.saveManifest(manifest);
    const jobs = options.jobs ?? chooseJobs(trial);
    await inParallel(runs, jobs, async (run) => void (await renewRecord(run, scorer)));
    await new PairJudge(manifest, scorer).judgeStored(jobs);
    const now = collectResults(folder, manifest);
    results.saveRecords(now.records);
    const changed = listChangedVerdicts(before, now.records);
    const byRun = new Intl.Collator("en", { numeric: true });
    const summary = summarize(now);
    const unjudged = findPairStops(summary.pairwise, scorer);
    const stops = confirmation.stop ? [confirmation.stop] : findGradingStops(manifest, scorer);
    return {
      folder,
      ...(await saveReport(results, now, summary, options.signal?.aborted === true)),
      summary,
      runs: now.records.length,
      changed: changed.sort((a, b) => byRun.compare(a.run, b.run)),
      stopped_too_soon: now.records.filter(({ pending }) => pending === "run").length,
      complete: unjudged.length === 0 && now.records.every(({ pending }) => pending !== "grading"),
      stops: stops.length > 0 ? stops : unjudged,
    };
  } finally {
    machine?.close();
    results.close();
  }
}

type Verdicts = Map<string, Pick<ChangedVerdict, "to" | "detail">>;

/** `arms` gives the arm of each run, by its id. */
function listVerdicts(record: RunRecord, arms: ReadonlyMap<string, string>): Verdicts {
  const { status, error, trigger, reason, pass, checks, observed, observed_details: details, pairs = [] } = record;
  return new Map([
    ["status", { to: status, detail: error?.message ?? null }],
    ["trigger", { to: trigger, detail: reason }],
    ["pass", { to: pass, detail: null }],
    ...checks.map(({ name, pass, detail }) => [name, { to: pass, detail }] as const),
    ...Object.entries(observed).map(([name, to]) => [name, { to, detail: details[name] ?? null }] as const),
    ...pairs.map(({ name, against, outcome, orders, detail }) => [
      `${name} over ${arms.get(against.id)}`,
      { to: outcome, detail: orders[0]?.reason || detail },
    ]),
  ] as [string, Pick<ChangedVerdict, "to" | "detail">][]);
}

function listChangedVerdicts(before: ReadonlyMap<string, RunRecord>, records: readonly RunRecord[]): ChangedVerdict[] {
  const arms = new Map(records.map(({ id, arm }) => [id, arm]));
  return records.flatMap((record) => {
    const old = before.get(record.id);
    if (!old) return [];
    const earlier = listVerdicts(old, arms);
    return [...listVerdicts(record, arms)].flatMap(([what, { to, detail }]) => {
      const from = earlier.get(what)?.to ?? null;
      return from === to ? [] : [{ run: formatRunName(record), what, from, to, detail }];
    });
  });
}
