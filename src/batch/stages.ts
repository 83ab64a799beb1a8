// What `tune` and `ablate` share. Each runs several trials, its stages, in subfolders of one folder with a state file.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { compareModels } from "../analysis/models.ts";
import {
  FORMAT,
  formatRunName,
  isRetriedError,
  listJudgeSpends,
  type RunRecord,
  runId,
  type Spend,
} from "../model/record.ts";
import type { Trial } from "../model/trial.ts";
import { readManifest } from "../results/manifest.ts";
import { collectResults, readRecord } from "../results/read.ts";
import { sumSpends } from "../trace/cost.ts";
import type { Cell } from "../trial/cells.ts";
import type { Plan } from "../trial/plan.ts";
import { InputError } from "../util/errors.ts";
import { type Fields, fields, parseJson } from "../util/json.ts";
import { groupByValue, sum } from "../util/lists.ts";
import { shortPath } from "../util/paths.ts";
import { clip, joinSome, plural } from "../util/text.ts";
import type { Stop } from "./progress.ts";

/** A stage's runs are not the trial file's design: no registration binds them, and `rescore` must not apply that file. */
export function planStage(plan: Plan, trial: Trial, cells: Cell[], out: string): Plan {
  for (const { job } of cells) job.early_stop &&= plan.earlyStop;
  const unfiled = { file: null, written: { ...plan.written, file: null } };
  return { ...plan, ...unfiled, reuse: [], trial, cells, runs: sum(cells.map(({ repeats }) => repeats)), out };
}

export function readPlanRecords({ cells }: Plan, folder: string): RunRecord[] {
  return cells.flatMap(({ key, repeats }) =>
    Array.from({ length: repeats }, (_, index) => readRecord(folder, runId(key, index + 1)) ?? []).flat(),
  );
}

/** Whether an earlier command has made all of a stage's runs, so that the stage is not announced again. */
export function isStageFinished(plan: Plan): boolean {
  const records = plan.out ? readPlanRecords(plan, plan.out) : [];
  return records.length === plan.runs && !records.some(isRetriedError);
}

/** Says why a stage with errors decides nothing. `outcome` is what an error must not be taken for. */
export function describeErrors(records: readonly RunRecord[], outcome: "miss" | "failure"): Stop {
  const failed = records.filter(isRetriedError);
  const cause = `${joinSome(failed.map(formatRunName), 3)}: ${clip(failed[0]?.error?.message ?? "", 300)}`;
  const next = `An error does not count as a ${outcome}, so nothing is decided until these runs are made.`;
  return { kind: "down", message: `${plural(failed.length, "run")} ended in an error (${cause}).\n${next}` };
}

/** If other models answered one of two arms than the other, says so, since a test would credit the arm with that. */
export function explainMixedModels(records: readonly RunRecord[]): string | null {
  const measured = records.filter(({ error }) => !error);
  for (const [host, own] of groupByValue(measured, (run) => run.host)) {
    const [over, arm] = [...groupByValue(own, (run) => run.arm)].map(([name, runs]) => ({ name, runs }));
    const found = arm && over && compareModels(arm, over, ` on ${host}`);
    if (found?.differ) return found.caveat;
  }
  return null;
}

/** Every stage would give the same notes about the trial, so only the first of each is passed on. */
export function dropRepeatedNotes<T extends { type: string; message?: string }>(
  tell: (progress: T) => void,
): (progress: T) => void {
  const shown = new Set<string | undefined>();
  return (progress) => {
    if (progress.type === "note" && shown.has(progress.message)) return;
    if (progress.type === "note") shown.add(progress.message);
    tell(progress);
  };
}

/** Adds up the stages' folders: their runs, those of them that need no other attempt, and all that was spent. */
export function sumStages(folders: readonly string[]): { runs: number; finished: number; spent: Spend } {
  const stages = folders.flatMap((folder) => {
    const manifest = readManifest(folder);
    return manifest ? collectResults(folder, manifest) : [];
  });
  const records = stages.flatMap((stage) => stage.records);
  const spends = [
    ...records.flatMap((run) => [run.spent, listJudgeSpends(run), run.user_spent ?? []].flat()),
    ...stages.flatMap(({ unrecorded = {} }) => Object.values(unrecorded)),
  ];
  return {
    runs: records.length,
    finished: records.filter((run) => !isRetriedError(run)).length,
    spent: sumSpends(spends),
  };
}

/** Returns null if the folder is missing or empty, and refuses one that holds anything else than this command's work. */
export function readStateFile<T>(
  folder: string,
  file: string,
  { command, noun }: { command: string; noun: string },
  isSound: (state: Fields) => boolean,
): T | null {
  const refuse = (message: string): InputError => new InputError({ place: shortPath(folder), message });
  if (!existsSync(folder)) return null;
  if (!statSync(folder).isDirectory()) throw refuse("is a file. --out takes a folder.");
  if (!existsSync(join(folder, file))) {
    const other = readdirSync(folder).find((name) => !name.startsWith(".") && !name.startsWith(file));
    if (other) throw refuse(`holds ${other}, and no ${noun}. Give ${command} an --out of its own.`);
    return null;
  }
  const state = fields(parseJson(readFileSync(join(folder, file), "utf8")));
  if (state.format !== FORMAT || !isSound(state))
    throw refuse(`its ${file} is damaged, or from a newer skilltrial. Use another --out.`);
  return state as T;
}
