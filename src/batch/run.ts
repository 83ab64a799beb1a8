// The entry point of a batch: opens the results folder, finds the runs that it lacks, and preflights and makes them.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { countRounds } from "../analysis/looks.ts";
import { listListingNotes } from "../analysis/notes.ts";
import { describeUncarried } from "../analysis/unsupported.ts";
import { Machine } from "../attempt/machine.ts";
import { checkWorkspacePaths } from "../attempt/workspace-path.ts";
import { needsSandbox } from "../checks/table.ts";
import type { HostEntry, HostRates } from "../model/trial.ts";
import { listJudgeConditions } from "../results/calibration.ts";
import { makeResultsFolder } from "../results/default-folder.ts";
import type { BatchEntry, Manifest } from "../results/manifest.ts";
import { SPEND } from "../results/spend-log.ts";
import { ResultsWriter } from "../results/writer.ts";
import { requireSandbox } from "../sandbox/detect.ts";
import { removeFolder } from "../snapshot/tree.ts";
import type { Cell } from "../trial/cells.ts";
import type { Plan } from "../trial/plan.ts";
import { refuseUnamended } from "../trial/registration/index.ts";
import { BlockedError } from "../util/errors.ts";
import { distinct, keepLastBy } from "../util/lists.ts";
import { plural } from "../util/text.ts";
import { BlockGate } from "./block-gate.ts";
import { type Budget, type Caps, refuseUnpricedCap } from "./budget.ts";
import { chooseJobs } from "./concurrency.ts";
import { executeRuns } from "./execute.ts";
import { type BatchResult, finishBatch } from "./finish.ts";
import { findEarlierRuns } from "./forecast/earlier.ts";
import { describeDuration, estimateSpend } from "./forecast/estimate.ts";
import { listRunWarnings } from "./forecast/index.ts";
import { describeQuote, type Quote, Quoter } from "./forecast/quote.ts";
import { Guard } from "./guard.ts";
import { listHiddenFolders } from "./hidden-folders.ts";
import { JudgeConfirmation, requireAskableHost, requireImageJudge, resolveJudge } from "./judge.ts";
import { type MergedPlan, mergePlan } from "./merge.ts";
import type { PlannedRun } from "./order.ts";
import { PairJudge } from "./pairs.ts";
import type { Progress, Stop } from "./progress.ts";
import { noteNewVersions, noteOutdatedRuns, refuseKeysInInputs } from "./readiness.ts";
import { findWorkLeft, type WorkLeft } from "./resume.ts";
import { Reuse } from "./reuse/index.ts";
import { listRounds } from "./rounds.ts";
import { createLocalRunner, type Runner, type RunnerContext } from "./runner.ts";
import { createScorer, findGradingStops, type Scorer } from "./scorer.ts";
import { listSetups, prepareSetups } from "./setup.ts";
import { requireSimulatedUsers } from "./simulated-user.ts";
import { INTERRUPTED, isDiskFull, toDiskFullStop, wasInterrupted } from "./stop-controller.ts";
import { prepareToolLists } from "./tool-lists.ts";

export interface RunOptions extends Caps {
  /** How many runs to make at once. The default depends on the machine's cores and free memory, and is at most 8. */
  jobs?: number;
  /** @internal What has been spent so far, for batches that share their caps. */
  budget?: Budget;
  /** Also makes again the runs that ended at the provider's cap on output, for when that cap has been raised. */
  retryCapped?: boolean;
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
export type Spending = { runs: number; quote: Quote } | { judge: HostEntry };

/** Makes the runs of a plan that its results folder lacks. Throws only if the batch cannot begin. */
export async function runTrial(plan: Plan, options: RunOptions = {}): Promise<BatchResult> {
  let folder: string | undefined;
  let results: ResultsWriter | undefined;
  let machine: Machine | undefined;
  try {
    refuseUnamended(plan.written);
    const sandbox = options.sandbox === false ? null : requireSandbox(plan.user.env);
    refuseKeysInInputs(plan);
    folder = plan.out ?? makeResultsFolder();
    results = await ResultsWriter.open(folder);
    machine = new Machine({
      env: plan.user.env,
      inputs: results.inputs,
      sandbox,
      hidden: [folder, ...listHiddenFolders(plan)],
      signal: options.signal,
      note: (message) => options.onProgress?.({ type: "note", message }),
    });
    return await runBatch(await mergeIntoFolder(plan, options, results, machine), options, results, machine);
  } catch (error) {
    throw isDiskFull(error) ? new BlockedError(toDiskFullStop(error).message) : error;
  } finally {
    machine?.close();
    results?.close();
    if (folder && !plan.out && !hasAttempts(folder)) removeFolder(folder);
  }
}

const hasAttempts = (folder: string): boolean => ["runs", SPEND].some((name) => existsSync(join(folder, name)));

/** Adds the plan to what the folder holds. It is a separate function so that a large earlier manifest can be freed. */
async function mergeIntoFolder(
  given: Plan,
  options: RunOptions,
  results: ResultsWriter,
  machine: Machine,
): Promise<[Plan, MergedPlan]> {
  const earlier = results.takeManifest();
  const plan = await resolveJudge(given, earlier, machine, options);
  const merged = mergePlan(plan, earlier, results.folder);
  if (!earlier) {
    results.saveManifest(merged.manifest);
    results.saveRecords([]);
  }
  return [plan, merged];
}

async function runBatch(
  [plan, merged]: [Plan, MergedPlan],
  options: RunOptions,
  results: ResultsWriter,
  machine: Machine,
): Promise<BatchResult> {
  const { manifest, cells, setAside } = merged;
  const jobs = options.jobs ?? chooseJobs(plan.trial);
  for (const tree of plan.sources.trees.values()) results.inputs.put(tree);
  const note = (message: string): void => options.onProgress?.({ type: "note", message });
  for (const message of [...plan.sources.notes, ...describeUncarried(plan.trial.imported?.uncarried)]) note(message);
  // With a queue, only the checks' commands run on this machine.
  const local = plan.cells.map(({ job }) => job).filter((job) => !options.runner || needsSandbox(job.checks));
  checkWorkspacePaths(local, machine, note);
  const setupContext = { plan, machine, signal: options.signal, note };
  await prepareSetups(listSetups(plan, cells), results.inputs, jobs, setupContext);
  await prepareToolLists(plan.cells, results.inputs, setupContext);
  const scorer = await createScorer(plan, options, results, machine);
  const confirmation = new JudgeConfirmation(options.confirm);
  const judgePairs = (): Promise<boolean> => new PairJudge(manifest, { ...scorer, confirmation }).judgeStored(jobs);
  const work = await findWorkLeft(plan, merged, { ...scorer, confirmation }, { ...options, jobs, judgePairs });
  if (confirmation.stop) return finishBatch(plan, manifest, scorer, [confirmation.stop]);
  if (setAside > 0) {
    const cause = "their prompt, workspace, skill or host entry has changed";
    note(`${plural(setAside, "earlier run")} set aside: ${cause}. They stay on disk, and reports leave them out.`);
  }
  if (work.withOtherNetwork > 0)
    note(`sandbox.network has changed, so ${plural(work.withOtherNetwork, "finished run")} must be made again.`);
  // With a queue, the hosts that matter are installed on the workers, not on this machine.
  if (!options.runner) for (const message of await noteOutdatedRuns(plan, work, machine)) note(message);
  if (work.pending.length === 0)
    return finishBatch(plan, manifest, scorer, findGradingStops(manifest, scorer), work.unchanged);
  const batchesBefore = manifest.batches.length;
  try {
    return await finishBatch(plan, manifest, scorer, await makeRuns(plan, options, manifest, work, scorer));
  } catch (error) {
    if (await wasInterrupted(options.signal)) return finishBatch(plan, manifest, scorer, [INTERRUPTED]);
    // Whatever went wrong, the runs that were made must reach records.jsonl.
    if (manifest.batches.length > batchesBefore) await finishBatch(plan, manifest, scorer, []);
    throw error;
  }
}

/** Runs the preflight, asks for confirmation, adds a batch to `manifest`, and makes the pending runs. */
async function makeRuns(
  plan: Plan,
  options: RunOptions,
  manifest: Manifest,
  work: WorkLeft,
  scorer: Scorer,
): Promise<Stop[]> {
  const { signal = new AbortController().signal, onProgress: tell = () => {} } = options;
  const { machine, results, budget, indexes } = scorer;
  const note = (message: string): void => tell({ type: "note", message });
  const { pending, done } = work;
  const { sequential } = plan.trial;
  const pendingCells = distinct(pending.map(({ cell }) => cell));
  const runner = (options.runner ?? createLocalRunner)({ plan, machine, indexes, jobs: options.jobs, signal, tell });
  const versions = await runner.versions(pendingCells);
  for (const message of noteNewVersions(plan, work, versions)) note(message);
  const { judge, home } = plan.trial;
  if (judge && listJudgeConditions(plan.trial).length > 0)
    await requireAskableHost("The judge", judge, { home, rehearsal: plan.rehearsal }, machine);
  requireImageJudge(plan.trial);
  await requireSimulatedUsers(pendingCells, plan, options, machine);
  const preflighted = await runner.preflight(pendingCells);
  const { getFacts } = preflighted;
  const { jobs, sandbox } = runner;
  if (signal.aborted) return [INTERRUPTED];
  const earlier = plan.rehearsal ? null : findEarlierRuns(plan, pendingCells);
  const quoter = plan.rehearsal ? null : new Quoter(earlier, getFacts);
  if (quoter && options.maxCost !== undefined)
    refuseUnpricedCap(
      pendingCells.filter((cell) => !quoter.canKeepCostCap(cell)),
      (cell) => getFacts(cell).model,
    );
  for (const message of listListingNotes(preflighted.listings)) note(message);
  for (const message of listRunWarnings(plan, manifest)) note(message);
  const reuse = Reuse.find(pending, { plan, options, manifest, scorer, versions, sandbox, jobs, getFacts });
  const mayPayFor = async (paid: readonly PlannedRun[]): Promise<boolean> => {
    if (!quoter || paid.length === 0) return true;
    const runs = paid.map(({ cell }) => ({ ...cell, repeats: 1 }));
    const quote = { ...quoter.quote(runs), ...(sequential && { sequential }) };
    const estimate = estimateSpend(runs, earlier, jobs);
    note(describeQuote(quote, [budget.describeCaps(), ...(estimate ? [describeDuration(estimate)] : [])]).join("\n"));
    return (await options.confirm?.({ runs: paid.length, quote })) !== false;
  };
  if (!(await mayPayFor(reuse?.expected ?? pending)))
    return [{ kind: "declined", message: "No run was made, and nothing was spent." }];

  const listings = keepLastBy([...manifest.listings, ...preflighted.listings], ({ host, arm }) =>
    JSON.stringify([host, arm]),
  );
  const batch: BatchEntry = {
    number: manifest.batches.length + 1,
    started: new Date().toISOString(),
    ended: null,
    sandbox,
    early_stop: plan.earlyStop,
    host_versions: versions,
    stopped: null,
    ...(sequential && { rounds: countRounds(manifest.cells) }),
  };
  Object.assign(manifest, { listings, batches: [...manifest.batches, batch] });
  results.saveManifest(manifest);
  const guard = Guard.create(plan, sandbox !== null, [results.folder, machine.scratch.folder]);
  const getRates = (cell: Cell): HostRates | null => getFacts(cell).rates;
  const pairs = new PairJudge(manifest, scorer);
  const make = (runs: readonly PlannedRun[], doneSince = 0): Promise<Stop[]> => {
    tell({
      type: "start",
      runs: runs.length,
      done: done + doneSince,
      jobs,
      folder: results.folder,
      ...(sequential && { sequential }),
    });
    const gate = budget.isCapped ? new BlockGate(runs, budget, (cell) => quoter?.quoteRun(cell) ?? null) : null;
    const rounds = sequential ? listRounds(runs, results.folder, manifest) : [runs];
    return executeRuns(rounds, { batch, runner, scorer, pairs, guard, gate, getRates, signal, tell });
  };
  const stops = await (reuse ? reuse.complete(batch, make, mayPayFor) : make(pending));
  // The manifest keeps one reason. The guard's comes first, because the report must warn of it.
  const stop = stops.find(({ kind }) => kind === "guard") ?? stops[0];
  Object.assign(batch, { ended: new Date().toISOString(), stopped: stop?.kind ?? null });
  return stops;
}
