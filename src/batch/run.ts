// The entry point of a batch: opens the results folder, finds the runs that it lacks, and preflights and makes them.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { uncarriedLines } from "../analysis/unsupported.ts";
import { Machine } from "../attempt/machine.ts";
import type { HostEntry } from "../model/trial.ts";
import { judgeConditions } from "../results/calibration.ts";
import { newFolder } from "../results/default-folder.ts";
import type { BatchEntry, Manifest } from "../results/manifest.ts";
import { ResultsWriter } from "../results/writer.ts";
import { provenSandbox } from "../sandbox/detect.ts";
import { removeFolder } from "../snapshot/tree.ts";
import type { Plan } from "../trial/plan.ts";
import { refuseUnamended } from "../trial/registration/index.ts";
import { BlockedError } from "../util/errors.ts";
import { inParallel } from "../util/lists.ts";
import { plural } from "../util/text.ts";
import { type Budget, type Caps, refuseBlindCap } from "./budget.ts";
import { defaultJobs } from "./concurrency.ts";
import { execute } from "./execute.ts";
import { type BatchResult, finish } from "./finish.ts";
import { forewarnings } from "./forecast/index.ts";
import { Guard } from "./guard.ts";
import { hiddenBy } from "./hidden-folders.ts";
import { checkJudge, JudgeConfirmation, withJudgeOf } from "./judge.ts";
import { type Merged, mergePlan } from "./merge.ts";
import type { Progress, Stop } from "./progress.ts";
import { refuseKeysInInputs, staleVersionNotes, versionNotes } from "./readiness.ts";
import { type Work, workLeft } from "./resume.ts";
import { localRunner, type Runner, type RunnerContext } from "./runner.ts";
import { gradingStops, type Scorer, scorerFor } from "./scorer.ts";
import { setUp, setupsOf } from "./setup.ts";
import { diskFull, INTERRUPTED, isDiskFull, wasInterrupted } from "./stop-controller.ts";

export interface RunOptions extends Caps {
  /** How many runs to make at once. The default depends on the machine's cores and free memory, and is at most 8. */
  jobs?: number;
  /** @internal What has been spent so far, for batches that share their caps. */
  budget?: Budget;
  /** False runs agents unconfined. Every report says so. */
  sandbox?: boolean;
  /** Ends the batch. Finished runs are kept. */
  signal?: AbortSignal;
  /** @internal Makes the attempts somewhere else than on this machine. */
  runner?(context: RunnerContext): Runner;
  onProgress?(progress: Progress): void;
  /** Asked before anything is paid for: once for new runs, and once for judging stored ones. Not in a rehearsal. */
  confirm?(spending: Spending): boolean | Promise<boolean>;
}

/** What the user is asked to pay for. `runs` includes the judging of those runs. */
export type Spending = { runs: number } | { judge: HostEntry };

/** Makes the runs of a plan that its results folder lacks. Throws only if the batch cannot begin. */
export async function runTrial(plan: Plan, options: RunOptions = {}): Promise<BatchResult> {
  let folder: string | undefined;
  let results: ResultsWriter | undefined;
  let machine: Machine | undefined;
  try {
    refuseUnamended(plan.written);
    const sandbox = options.sandbox === false ? null : provenSandbox(plan.user.env);
    refuseKeysInInputs(plan);
    folder = plan.out ?? newFolder();
    results = await ResultsWriter.open(folder);
    machine = new Machine({ env: plan.user.env, inputs: results.inputs, sandbox, hidden: [folder, ...hiddenBy(plan)] });
    return await runBatch(await mergeIntoFolder(plan, options, results, machine), options, results, machine);
  } catch (error) {
    throw isDiskFull(error) ? new BlockedError(diskFull(error).message) : error;
  } finally {
    machine?.close();
    results?.close();
    if (folder && !plan.out && !existsSync(join(folder, "runs"))) removeFolder(folder);
  }
}

/** Adds the plan to what the folder holds. As a function of its own, it lets a large earlier manifest be freed. */
async function mergeIntoFolder(
  given: Plan,
  options: RunOptions,
  results: ResultsWriter,
  machine: Machine,
): Promise<[Plan, Merged]> {
  const earlier = results.takeEarlier();
  const plan = await withJudgeOf(given, earlier, machine, options);
  const merged = mergePlan(plan, earlier, results.folder);
  if (!earlier) {
    results.saveManifest(merged.manifest);
    results.saveRecords([]);
  }
  return [plan, merged];
}

async function runBatch(
  [plan, merged]: [Plan, Merged],
  options: RunOptions,
  results: ResultsWriter,
  machine: Machine,
): Promise<BatchResult> {
  const { manifest, cells, setAside } = merged;
  const jobs = options.jobs ?? defaultJobs(plan.trial);
  for (const tree of plan.sources.trees.values()) results.inputs.put(tree);
  const note = (message: string): void => options.onProgress?.({ type: "note", message });
  for (const message of [...plan.sources.notes, ...uncarriedLines(plan.trial.imported?.uncarried)]) note(message);
  // A set-up that the folder already holds is not run again, since the same command may install something else today.
  const setups = setupsOf(plan, cells).filter(({ name }) => !results.inputs.find(name));
  await inParallel(setups, jobs, async (setup) =>
    results.inputs.put(await setUp(setup, { plan, machine, signal: options.signal, note }), setup.name),
  );
  const scorer = await scorerFor(plan, options, results, machine);
  const confirmation = new JudgeConfirmation(options.confirm);
  const work = await workLeft(plan, merged, { ...scorer, confirmation }, jobs);
  if (confirmation.stop) return finish(plan, manifest, scorer, [confirmation.stop]);
  if (setAside > 0) {
    const cause = "their prompt, workspace, skill or host entry has changed";
    note(`${plural(setAside, "earlier run")} set aside: ${cause}. They stay on disk, in no report.`);
  }
  // With a queue, the hosts that matter are installed on the workers, not on this machine.
  if (!options.runner) for (const message of await staleVersionNotes(plan, work, machine)) note(message);
  if (work.pending.length === 0) return finish(plan, manifest, scorer, gradingStops(manifest, scorer), work.unchanged);
  const batchesBefore = manifest.batches.length;
  try {
    return await finish(plan, manifest, scorer, await makeRuns(plan, options, manifest, work, scorer));
  } catch (error) {
    if (await wasInterrupted(options.signal)) return finish(plan, manifest, scorer, [INTERRUPTED]);
    // Whatever went wrong, the runs that were made must reach records.jsonl.
    if (manifest.batches.length > batchesBefore) await finish(plan, manifest, scorer, []);
    throw error;
  }
}

/** Runs the preflight, asks for confirmation, adds a batch to `manifest`, and makes the pending runs. */
async function makeRuns(
  plan: Plan,
  options: RunOptions,
  manifest: Manifest,
  work: Work,
  scorer: Scorer,
): Promise<Stop[]> {
  const { signal = new AbortController().signal, onProgress: tell = () => {} } = options;
  const { machine, results, listPrices, indexes } = scorer;
  const note = (message: string): void => tell({ type: "note", message });
  const { pending } = work;
  const pendingCells = [...new Set(pending.map(({ cell }) => cell))];
  const runner = (options.runner ?? localRunner)({ plan, machine, indexes, jobs: options.jobs, signal, tell });
  const versions = await runner.versions(pendingCells);
  for (const message of versionNotes(plan, work, versions)) note(message);
  const { judge, home } = plan.trial;
  if (judge && judgeConditions(plan.trial).length > 0) await checkJudge(judge, home, plan.rehearsal, machine);
  const preflighted = await runner.preflight(pendingCells);
  const { jobs, sandbox } = runner;
  if (signal.aborted) return [INTERRUPTED];
  if (options.maxCost !== undefined && listPrices) refuseBlindCap(pendingCells, preflighted.modelOf, listPrices);
  for (const message of forewarnings(plan, manifest, pending, jobs)) note(message);
  if (!plan.rehearsal && (await options.confirm?.({ runs: pending.length })) === false)
    return [{ kind: "declined", message: "No run was made, and nothing was spent." }];

  const listings = new Map(
    [...manifest.listings, ...preflighted.listings].map((one) => [JSON.stringify([one.host, one.arm]), one]),
  );
  const batch: BatchEntry = {
    number: manifest.batches.length + 1,
    started: new Date().toISOString(),
    ended: null,
    sandbox,
    early_stop: plan.earlyStop,
    host_versions: versions,
    stopped: null,
  };
  Object.assign(manifest, { listings: [...listings.values()], batches: [...manifest.batches, batch] });
  results.saveManifest(manifest);
  const guard = Guard.for(plan, sandbox !== null, [results.folder, machine.scratch.folder]);
  tell({ type: "start", runs: pending.length, done: plan.runs - pending.length, jobs, folder: results.folder });
  const stops = await execute(pending, { batch, runner, scorer, guard, signal, tell });
  // The manifest keeps one reason. The guard's comes first, because the report must warn of it.
  const stop = stops.find(({ kind }) => kind === "guard") ?? stops[0];
  Object.assign(batch, { ended: new Date().toISOString(), stopped: stop?.kind ?? null });
  return stops;
}
