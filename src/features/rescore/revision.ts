// Matches a results folder's stored runs to the cells of the current trial file.
import { existsSync } from "node:fs";
import { basename, relative, resolve } from "node:path";
import type { User } from "../../hosts/host.ts";
import { hasSameNetwork } from "../../model/job.ts";
import { runId } from "../../model/record.ts";
import type { Trial } from "../../model/trial.ts";
import type { PlannedCell } from "../../results/manifest.ts";
import type { Results } from "../../results/read.ts";
import type { ResultsWriter } from "../../results/writer.ts";
import { withStoredBase } from "../../trial/against.ts";
import { buildCells, type Cell, pickAgentInputs, withSkipped } from "../../trial/cells.ts";
import { TRIAL_FILES } from "../../trial/import/locate.ts";
import { withJudge } from "../../trial/judge.ts";
import { type Loaded, loadTrial } from "../../trial/load.ts";
import { findTrialFile } from "../../trial/open.ts";
import { InputError } from "../../util/errors.ts";
import { hashJson } from "../../util/json.ts";
import { distinct, groupBy } from "../../util/lists.ts";
import { shortPath } from "../../util/paths.ts";
import { joinSome } from "../../util/text.ts";

export interface RevisedTrial {
  trial: Trial;
  /** Each has the current job, and the key of its stored runs. */
  cells: Cell[];
  /** Null for results that had no trial file. Their stored trial is scored by the current rules. */
  loaded: Loaded | null;
  file: string | null;
}

const formatCellName = (cell: PlannedCell): string => JSON.stringify([cell.case, cell.arm, cell.host]);

/** Throws if the agent would now be given something else, because the old evidence says nothing about that. */
export function reviseTrial(
  { folder, manifest, records }: Results,
  results: ResultsWriter,
  user: User,
  { trial: given, judge: wanted }: { trial?: string; judge?: string },
): RevisedTrial {
  const path = given ?? (manifest.file && locateTrialFile(resolve(folder, manifest.file)));
  const [skill, workspace] = [manifest.given?.skill, manifest.given?.workspace].map((one) =>
    one === undefined || TRIAL_FILES.includes(basename(path || "")) ? undefined : resolve(folder, one),
  );
  const loaded = path ? loadTrial(path, user, folder, { skill, workspace }) : null;
  const { hosts, home, sequential } = manifest.trial;
  // Flags may have chosen the hosts, their models, the home and sequential stopping, so those stay as they were run.
  const priced = hosts.map((entry) => ({
    ...entry,
    price: (loaded?.trial.hosts.find(({ name }) => name === entry.name) ?? entry).price,
  }));
  const written = loaded ? withStoredBase(loaded.trial, manifest.trial) : manifest.trial;
  // A judge that came from a flag or from an import's default stays too.
  const isKept = manifest.given?.judge !== undefined || (written.imported && !written.judge);
  const judge = isKept ? manifest.trial.judge : written.judge;
  const trial = withSkipped(withJudge({ ...written, hosts: priced, home, judge, sequential }, wanted));

  // A rehearsal's script follows from its checks, so cells are matched without it.
  const then = new Map(buildCells(manifest.trial, false, results.inputs).map((cell) => [formatCellName(cell), cell]));
  const today = buildCells(trial, false, results.inputs);
  const byKey = new Map(today.map((cell) => [cell.key, cell]));
  const byName = new Map(today.map((cell) => [formatCellName(cell), cell]));
  const hasOtherNetwork = !hasSameNetwork(manifest.trial, trial) && records.some(({ evidence }) => evidence);
  const cells: Cell[] = [];
  const refused: { what: string; cell: PlannedCell }[] = [];
  for (const stored of manifest.cells) {
    const old = then.get(formatCellName(stored));
    const [same, namesake] = [old && byKey.get(old.key), byName.get(formatCellName(stored))];
    if (same && hasOtherNetwork) refused.push({ what: "network", cell: stored });
    else if (same) {
      const job = { ...same.job, script: manifest.rehearsal ? [] : null };
      const { key, repeats, most_repeats } = stored;
      cells.push({ ...same, key, repeats, ...(most_repeats && { most_repeats }), job });
    } else if (old && namesake && results.listAttempts(runId(stored.key, 1)).length > 0) {
      const [was, is] = [pickAgentInputs(old.job), pickAgentInputs(namesake.job)];
      const parts = Object.keys(was).filter((part) => hashJson([was[part]]) !== hashJson([is[part]]));
      refused.push({ what: parts.join(" and ") || "order of identical cases or arms", cell: stored });
    }
  }
  const place = shortPath(resolve(path || folder));
  if (refused.length > 0) throw changedError(refused, place, shortPath(folder));
  if (cells.length === 0)
    throw new InputError({
      place,
      message: `has none of the cases and arms in ${shortPath(folder)}. Name their trial file with --trial.`,
    });
  return { trial, cells, loaded, file: path ? relative(folder, resolve(path)) : null };
}

function locateTrialFile(path: string): string {
  // The results may have been moved, or fetched from CI.
  const found = existsSync(path) ? path : findTrialFile(".");
  if (found) return found;
  throw new InputError({ place: shortPath(path), message: "made these results, and is gone. Name it with --trial." });
}

function changedError(refused: readonly { what: string; cell: PlannedCell }[], place: string, out: string): InputError {
  return new InputError(
    ...[...groupBy(refused, ({ what }) => what).values()].map((own) => {
      const [cases, arms] = [distinct(own.map(({ cell }) => cell.case)), distinct(own.map(({ cell }) => cell.arm))];
      const cause = `the ${own[0].what} changed since the runs were made (cases: ${joinSome(cases)}; arms: ${joinSome(arms)})`;
      const leftOut = /workspace|skill/.test(own[0].what)
        ? " If you changed nothing, these runs were given a copy of the skill or an ignored secret, which is now left out."
        : "";
      return {
        place,
        message: `${cause}, so they cannot be rescored. Undo that, or make them again with \`skilltrial run --out ${out}\`.${leftOut}`,
      };
    }),
  );
}
