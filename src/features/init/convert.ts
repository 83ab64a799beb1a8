// Converts another tool's evals to a trial file that makes the same runs.
import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { Uncarried } from "../../model/trial.ts";
import { type Imported, type ImportOptions, importTrial, listUnreadFiles } from "../../trial/import/index.ts";
import { toRelativePath } from "../../trial/import/locate.ts";
import type { Plan } from "../../trial/plan.ts";
import { rebasePaths } from "../../trial/rebase.ts";
import type { TrialFile } from "../../trial/schema/trial.ts";
import { InputError } from "../../util/errors.ts";
import { mapValues } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import { toList } from "../../util/schema-values.ts";
import { shellQuote } from "../../util/text.ts";
import type { TrialOutline } from "./text.ts";

const LEFT_OUT = "Some cases call the skill by name. The hosts that cannot do that are left out.";

export function importOrThrow(source: string, given: ImportOptions): Imported {
  const imported = importTrial(source, given);
  if (imported) return imported;
  const message = existsSync(source)
    ? `holds no evals of another tool that skilltrial reads. \`skilltrial plan ${shellQuote(source)}\` says what it is taken for.`
    : "does not exist. Name a file of evals, or a skill that has some.";
  throw new InputError({ place: source, message }, ...listUnreadFiles(source));
}

/** `plan` is the plan of `source` itself. Paths are written relative to `folder`. */
export function convertEvals(
  source: string,
  imported: Imported,
  plan: Plan,
  folder: string,
  chosen: Partial<TrialFile>,
): TrialOutline {
  const file = rebasePaths({ ...imported.file, ...chosen }, imported.base, folder);
  const { skill, workspace, hosts, cases, judge, ...rest } = keepCapableHosts(file, plan);
  const lost = ({ place, what, graded }: Uncarried): string => {
    const [, path = place, line = ""] = /^(.*?)(:\d.*)$/.exec(place) ?? [];
    const where = existsSync(path) ? `${relative(folder, resolve(path))}${line}` : place;
    return `Not carried over (${where}): ${what}${graded ? " A review check stands in for it." : ""}`;
  };
  const inputs = Array.isArray(cases) ? cases : [];
  const ids = new Set(inputs.map(({ id }) => id));
  const general = imported.uncarried.filter((loss) => loss.case === null || !ids.has(loss.case));
  return {
    settings: [
      {
        comments: [`Made from ${toRelativePath(folder, source)} (${imported.format}).`, ...distinct(general.map(lost))],
      },
      { value: { skill, workspace } },
      { comments: hosts === file.hosts ? [] : [LEFT_OUT], value: { hosts } },
      { value: { ...rest, judge } },
      {
        comments: ["These hold what is expected of the agent, so no run may read them."],
        value: { withhold: distinct(imported.withheld.map((path) => toRelativePath(folder, path))) },
      },
    ],
    // Each id is written out, so that a case whose id came from its prompt keeps it when the prompt is edited.
    cases: inputs.map((one, index) => ({
      comments: imported.uncarried.filter((loss) => loss.case !== null && loss.case === one.id).map(lost),
      value: { ...one, id: plan.trial.cases[index]?.id },
    })),
  };
}

/** Leaves out hosts that cannot call a skill by name. An import skips their cases, but a trial file must say so. */
function keepCapableHosts(file: TrialFile, { trial, cells }: Plan): TrialFile {
  const countCells = (arm: string, host: string): number =>
    cells.filter((cell) => cell.arm === arm && cell.host === host).length;
  const names = trial.hosts.map(({ name }) => name);
  const skips = (host: string, arm: string): boolean =>
    names.some((other) => countCells(arm, other) > countCells(arm, host));
  const kept = names.filter((host) =>
    trial.arms.every(({ name }) => !skips(host, name) || (file.arms && countCells(name, host) === 0)),
  );
  const arms =
    file.arms &&
    mapValues(file.arms, (arm, name) => {
      const hosts = kept.filter((host) => !skips(host, name));
      return hosts.length < kept.length ? { ...arm, only: { ...arm.only, hosts } } : arm;
    });
  const isKept = (host: string | { host: string; name?: string }): boolean =>
    kept.includes(typeof host === "string" ? host : (host.name ?? host.host));
  return { ...file, arms, hosts: kept.length < names.length ? toList(file.hosts ?? names).filter(isKept) : file.hosts };
}
