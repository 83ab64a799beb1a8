// Adds a plan to what earlier batches asked of the same results folder, which gives the folder's new manifest.

import { relative } from "node:path";
import { FORMAT } from "../model/record.ts";
import type { Manifest } from "../results/manifest.ts";
import { readCalibrations } from "../results/shared-calibrations.ts";
import { buildCells, type Cell, listUnasked, withSkipped } from "../trial/cells.ts";
import type { Plan } from "../trial/plan.ts";
import { buildRegistration } from "../trial/registration/index.ts";
import { InputError } from "../util/errors.ts";
import { keepLastBy } from "../util/lists.ts";
import { VERSION } from "../util/package.ts";
import { shortPath } from "../util/paths.ts";

export interface MergedPlan {
  manifest: Manifest;
  cells: Cell[];
  /** The number of earlier runs whose prompt, workspace, arm or host entry has since changed or gone. */
  setAside: number;
}

export function mergePlan(plan: Plan, earlier: Manifest | null, folder: string): MergedPlan {
  if (earlier && earlier.batches.length > 0 && earlier.rehearsal !== plan.rehearsal) {
    const [holds, wanted] = earlier.rehearsal ? ["a rehearsal", "real runs"] : ["real runs", "a rehearsal"];
    throw new InputError({
      place: shortPath(folder),
      message: `holds ${holds}, which must not mix with ${wanted}. Use another --out.`,
    });
  }
  // Earlier host entries are kept, so that `--host codex` today does not undo `--host claude` yesterday.
  const earlierHosts = earlier?.batches.length ? earlier.trial.hosts : [];
  const hosts = keepLastBy([...earlierHosts, ...plan.trial.hosts], ({ name }) => name);
  const trial = withSkipped({ ...plan.trial, hosts });
  const { skill, workspace, judge } = plan.given;
  const repeatsByKey = new Map<string, number>();
  const earlierCells = earlier?.batches.length ? earlier.cells : [];
  for (const { key, repeats } of [...earlierCells, ...plan.cells])
    repeatsByKey.set(key, Math.max(repeats, repeatsByKey.get(key) ?? 0));
  // Usually the plan has every cell that was ever asked for, so the cells need not be built again.
  const all =
    repeatsByKey.size === plan.cells.length
      ? trial.hosts.flatMap(({ name }) => plan.cells.filter(({ host }) => host === name))
      : buildCells(trial, plan.rehearsal, plan.sources);
  const cells = all.flatMap((cell) => {
    const repeats = repeatsByKey.get(cell.key) ?? 0;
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
    unasked: listUnasked(trial, cells),
    listings: (earlier?.listings ?? []).filter(({ arm }) => trial.arms.some(({ name }) => name === arm)),
    batches: earlier?.batches ?? [],
    calibrations: readCalibrations({ ...earlier, rehearsal: plan.rehearsal }, plan.file),
    registration: buildRegistration(plan.written, { trial, cells }, earlier),
  };
  const setAside = earlierCells.reduce((total, { key, repeats }) => total + (kept.has(key) ? 0 : repeats), 0);
  return { manifest, cells, setAside };
}
