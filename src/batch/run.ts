import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { loginFor } from "../attempt/login.ts";
import { Site } from "../attempt/site.ts";
import { hostNamed } from "../hosts/registry.ts";
import { BlockedError } from "../model/errors.ts";
import { checkoutOf, realPath } from "../model/paths.ts";
import { plural } from "../model/text.ts";
import { type Summary, summarize } from "../report/summary.ts";
import type { BatchEntry, Manifest } from "../results/manifest.ts";
import { DEFAULT_FOLDER, resultsOf } from "../results/read.ts";
import { ResultsWriter } from "../results/writer.ts";
import { provenSandbox } from "../sandbox/detect.ts";
import { loadListPrices } from "../score/cost.ts";
import { removeFolder } from "../snapshot/tree.ts";
import type { Plan } from "../trial/plan.ts";
import { Budget, type Caps, refuseBlindCap } from "./budget.ts";
import { diskFull, execute, isDiskFull } from "./execute.ts";
import { Guard } from "./guard.ts";
import { preflight } from "./preflight/index.ts";
import type { Progress, Stop } from "./progress.ts";
import { mergePlan, type Work, workLeft } from "./resume.ts";

export interface RunOptions extends Caps {
  /** Runs at once. Default: 4. */
  jobs?: number;
  /** False runs agents unconfined. Every report says so. */
  sandbox?: boolean;
  /** Ends the batch. Finished runs are kept. */
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
  /** Asked once before a trial that is no rehearsal spends anything. */
  confirm?(runs: number): boolean | Promise<boolean>;
}

export interface BatchResult {
  folder: string;
  summary: Summary;
  /** Why runs were left, if the batch did not try them all. */
  stops: Stop[];
  /** Every run of the plan has been made, none of them is an error, and nothing stopped the batch. */
  complete: boolean;
}

const DEFAULT_JOBS = 4;

/** Makes the runs of a plan that its results folder lacks. Throws only if the batch cannot begin. */
export async function runTrial(plan: Plan, options: RunOptions = {}): Promise<BatchResult> {
  const sandbox = options.sandbox === false ? null : provenSandbox(plan.user.env);
  const folder = plan.out ?? newFolder();
  let results: ResultsWriter | undefined;
  let site: Site | undefined;
  try {
    results = await ResultsWriter.open(folder);
    const sources = [...(plan.folder ? [plan.folder] : []), ...plan.sources.folders].map(realPath);
    // A checkout's history holds every version of the skill.
    const hidden = [folder, ...sources, ...sources.flatMap((path) => checkoutOf(path) ?? [])];
    site = new Site({ env: plan.user.env, inputs: results.inputs, sandbox, hidden });
    return await runBatch(plan, options, results, site);
  } catch (error) {
    throw isDiskFull(error) ? new BlockedError(diskFull(error).message) : error;
  } finally {
    site?.close();
    results?.close();
    if (!plan.out && !existsSync(join(folder, "runs"))) removeFolder(folder);
  }
}

async function runBatch(plan: Plan, options: RunOptions, results: ResultsWriter, site: Site): Promise<BatchResult> {
  const { jobs = DEFAULT_JOBS, signal = new AbortController().signal, onProgress: tell = () => {} } = options;
  const { manifest, cells, setAside } = mergePlan(plan, results);
  if (!results.earlier) {
    results.saveManifest(manifest);
    results.saveRecords([]);
  }
  for (const tree of plan.sources.trees.values()) results.inputs.put(tree);
  const scorer = { site, results, listPrices: plan.rehearsal ? null : await loadListPrices() };
  const work = workLeft(plan, cells, scorer);
  const { pending } = work;
  if (setAside > 0) {
    const cause = "their prompt, workspace, skill or host entry has changed";
    tell({
      type: "note",
      message: `${plural(setAside, "earlier run")} set aside: ${cause}. They stay on disk, in no report.`,
    });
  }

  const stops: Stop[] = [];
  if (pending.length > 0) {
    const left = [...new Set(pending.map(({ cell }) => cell))];
    const versions = await checkHosts(plan, work, site, tell);
    const proved = await preflight(left, site, {
      jobs,
      signal,
      onStart: (plays) => tell({ type: "preflight", plays }),
    });
    if (options.maxCost !== undefined && scorer.listPrices && !signal.aborted)
      refuseBlindCap(left, proved.modelOf, scorer.listPrices);
    if (!signal.aborted && !plan.rehearsal && (await options.confirm?.(pending.length)) === false) {
      stops.push({ kind: "declined", message: "Nothing was run." });
    } else {
      const listings = new Map(
        [...manifest.listings, ...proved.listings].map((one) => [JSON.stringify([one.host, one.arm]), one]),
      );
      const batch: BatchEntry = {
        number: manifest.batches.length + 1,
        started: new Date().toISOString(),
        ended: null,
        sandbox: site.sandbox?.name ?? null,
        early_stop: plan.earlyStop,
        host_versions: versions,
        stopped: null,
      };
      Object.assign(manifest, { listings: [...listings.values()], batches: [...manifest.batches, batch] });
      results.saveManifest(manifest);
      const guard = Guard.for(plan, site.sandbox !== null, [results.folder, site.scratch]);
      tell({ type: "start", runs: pending.length, done: plan.runs - pending.length, jobs, folder: results.folder });
      try {
        stops.push(
          ...(await execute(pending, {
            batch: batch.number,
            jobs,
            scorer,
            budget: new Budget(options),
            guard,
            signal,
            tell,
          })),
        );
      } catch (error) {
        if (!(error instanceof BlockedError)) throw error;
        stops.push({ kind: "auth", message: error.message });
      }
      Object.assign(batch, { ended: new Date().toISOString(), stopped: stops[0]?.kind ?? null });
    }
  }
  return finish(plan, manifest, results, stops);
}

/** Each host that has runs left must be installed and logged in. Returns their versions. */
async function checkHosts(
  plan: Plan,
  { pending, versions }: Work,
  site: Site,
  tell: (progress: Progress) => void,
): Promise<Record<string, string>> {
  const entries = new Map(pending.map(({ cell }) => [cell.host, cell.job.host]));
  const note = (message: string): void => tell({ type: "note", message });
  const checks = [...entries.values()].map(async (entry): Promise<[string, string]> => {
    const host = hostNamed(entry.host);
    const { version } = await site.installation(host);
    if (!plan.rehearsal) loginFor(entry, host, site.user, plan.trial.home);
    const earlier = [...(versions.get(entry.name) ?? [])].filter((one) => one !== version);
    if (earlier.length > 0) {
      note(
        `${host.title} is now version ${version}, and earlier runs here used ${earlier.join(", ")}. The report will say so; a new --out keeps them apart.`,
      );
    }
    const address = host.login.addressVariable;
    if (address && site.user.env[address] && !entry.base_url && !plan.rehearsal) {
      note(
        `${address} is set, but runs do not inherit it. To use that address, give ${entry.name} a "base_url" in the trial file.`,
      );
    }
    return [entry.name, version];
  });
  const settled = await Promise.allSettled(checks);
  const errors = settled.flatMap((one) => (one.status === "rejected" ? [one.reason] : []));
  if (errors.length > 0)
    throw (
      errors.find((error) => !(error instanceof BlockedError)) ??
      new BlockedError(errors.map(({ message }) => message).join("\n"))
    );
  return Object.fromEntries(await Promise.all(checks));
}

function finish(plan: Plan, manifest: Manifest, results: ResultsWriter, stops: Stop[]): BatchResult {
  const stored = resultsOf(results.folder, manifest);
  try {
    if (stops[0]?.kind !== "declined") {
      results.saveManifest(manifest);
      results.saveRecords(stored.records);
    }
  } catch (error) {
    if (!isDiskFull(error)) throw error;
    if (!stops.some(({ kind }) => kind === "disk")) stops.push(diskFull(error));
  }
  const asked = new Map(plan.cells.map((cell) => [JSON.stringify([cell.case, cell.arm, cell.host]), cell.repeats]));
  const made = stored.records.filter(
    (record) =>
      record.status !== "error" &&
      record.repeat <= (asked.get(JSON.stringify([record.case, record.arm, record.host])) ?? 0),
  );
  return {
    folder: results.folder,
    summary: summarize(stored),
    stops,
    complete: stops.length === 0 && made.length === plan.runs,
  };
}

function newFolder(): string {
  mkdirSync(DEFAULT_FOLDER, { recursive: true });
  writeFileSync(join(DEFAULT_FOLDER, ".gitignore"), "*\n");
  const time = new Date().toISOString().slice(0, 19).replaceAll(":", "-");
  for (let n = 1; ; n++) {
    const folder = resolve(DEFAULT_FOLDER, n === 1 ? time : `${time}.${n}`);
    if (mkdirSync(folder, { recursive: true })) return folder;
  }
}
