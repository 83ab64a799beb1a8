import { relative } from "node:path";
import { InputError } from "../model/errors.ts";
import { inParallel } from "../model/lists.ts";
import { shortPath } from "../model/paths.ts";
import { FORMAT, type RunRecord } from "../model/record.ts";
import { VERSION } from "../model/version.ts";
import { runsByCell } from "../report/pairing.ts";
import type { Manifest } from "../results/manifest.ts";
import { readRecord } from "../results/read.ts";
import { knownCalibrations } from "../results/shared-calibrations.ts";
import type { ResultsWriter } from "../results/writer.ts";
import { type Cell, cellsOf, unaskedIn, withSkipped } from "../trial/cells.ts";
import type { Plan } from "../trial/plan.ts";
import { registrationFor } from "../trial/registration/index.ts";
import { interleave, type Run } from "./order.ts";
import { scoreRun } from "./record.ts";
import { type Scorer, scoringOf } from "./scorer.ts";

/** What a results folder will be the results of, once this plan is added to what earlier batches asked for. */
export interface Merged {
  manifest: Manifest;
  cells: Cell[];
  /** Runs that earlier batches asked for, whose prompt, workspace, arm or host entry has since changed or gone. */
  setAside: number;
}

export function mergePlan(plan: Plan, { earlier, folder }: ResultsWriter): Merged {
  if (earlier && earlier.batches.length > 0 && earlier.rehearsal !== plan.rehearsal) {
    const [holds, wanted] = earlier.rehearsal ? ["a rehearsal", "real runs"] : ["real runs", "a rehearsal"];
    throw new InputError({
      place: shortPath(folder),
      message: `holds ${holds}, which must not mix with ${wanted}. Use another --out.`,
    });
  }
  // `--host codex` today does not undo `--host claude` yesterday.
  const before = earlier?.batches.length ? earlier.trial.hosts : [];
  const hosts = new Map([...before, ...plan.trial.hosts].map((entry) => [entry.name, entry]));
  const trial = withSkipped({ ...plan.trial, hosts: [...hosts.values()] });
  const { skill, workspace, judge } = plan.given;
  const asked = new Map<string, number>();
  const earlierCells = earlier?.batches.length ? earlier.cells : [];
  for (const { key, repeats } of [...earlierCells, ...plan.cells])
    asked.set(key, Math.max(repeats, asked.get(key) ?? 0));
  // Most often the plan has every cell that was ever asked for, and they need not be made twice.
  const all =
    asked.size === plan.cells.length
      ? trial.hosts.flatMap(({ name }) => plan.cells.filter(({ host }) => host === name))
      : cellsOf(trial, plan.rehearsal, plan.sources);
  const cells = all.flatMap((cell) => {
    const repeats = asked.get(cell.key) ?? 0;
    return repeats === 0 ? [] : repeats === cell.repeats ? cell : { ...cell, repeats };
  });
  const kept = new Set(cells.map(({ key }) => key));
  const manifest: Manifest = {
    format: FORMAT,
    skilltrial: VERSION,
    rehearsal: plan.rehearsal,
    file: plan.file && relative(folder, plan.file),
    given: {
      skill: skill && (relative(folder, skill) || "."),
      workspace: workspace && (relative(folder, workspace) || "."),
      judge,
    },
    trial,
    cells: cells.map(({ job, ...planned }) => planned),
    unasked: unaskedIn(trial, cells),
    listings: (earlier?.listings ?? []).filter(({ arm }) => trial.arms.some(({ name }) => name === arm)),
    batches: earlier?.batches ?? [],
    calibrations: knownCalibrations({ ...earlier, rehearsal: plan.rehearsal }, plan.file),
    registration: registrationFor(plan.written, { trial, cells }, earlier),
  };
  const setAside = earlierCells.reduce((total, { key, repeats }) => total + (kept.has(key) ? 0 : repeats), 0);
  return { manifest, cells, setAside };
}

export interface Work {
  /** The plan's runs that are still to be made, in order. */
  pending: Run[];
  /** The host versions of those that are done, by host entry. */
  versions: Map<string, Set<string>>;
}

/** Brings every stored record up to date with its evidence and the present trial, and says what is left to run. */
export async function workLeft(plan: Plan, cells: readonly Cell[], scorer: Scorer, jobs: number): Promise<Work> {
  const done = new Set<string>();
  const versions = new Map<string, Set<string>>();
  const stored = scorer.results.earlier ? interleave(cells, plan.trial.seed) : [];
  await inParallel(stored, jobs, async (run) => {
    const record = await currentRecord(run, scorer);
    if (!record || mustRunAgain(record, run)) return;
    done.add(run.id);
    versions.set(record.host, (versions.get(record.host) ?? new Set<string>()).add(record.host_version));
  });
  if (done.size > 0 && done.size === stored.length) return { pending: [], versions };
  return { pending: interleave(plan.cells, plan.trial.seed).filter(({ id }) => !done.has(id)), versions };
}

/** Every run of the plan has a finished record that is no error. */
export function isAllMade({ cells }: Plan, records: readonly RunRecord[]): boolean {
  const runsIn = runsByCell(records);
  const isMade = ({ status, pending }: RunRecord): boolean => status !== "error" && pending === null;
  return cells.every(
    (cell) => runsIn(cell).filter((run) => isMade(run) && run.repeat <= cell.repeats).length === cell.repeats,
  );
}

export function mustRunAgain({ status, pending, seconds }: RunRecord, { cell }: Pick<Run, "cell">): boolean {
  // A timeout says nothing about a run that has since been given longer.
  if (pending === "run" || (status === "timeout" && seconds + 1 < cell.job.timeout)) return true;
  // Another run of the agent would not mend a grader.
  return status === "error" && pending !== "grading";
}

async function currentRecord(run: Run, scorer: Scorer): Promise<RunRecord | null> {
  const { results } = scorer;
  const stored = readRecord(results.folder, run.id);
  const isCurrent = stored?.scoring === scoringOf(run, scorer) && stored.attempts === results.attempts(run.id).length;
  return isCurrent && stored.pending !== "grading" ? stored : renewRecord(run, scorer);
}

/** Scores a run's evidence, and stores what comes of it. */
export async function renewRecord(run: Run, scorer: Scorer): Promise<RunRecord | null> {
  const record = (await scoreRun(run, scorer))?.record ?? null;
  if (record) scorer.results.saveRecord(record);
  else scorer.results.dropRecord(run.id);
  return record;
}
