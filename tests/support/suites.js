import { join } from "node:path";
import { planTrial } from "../../src/trial/plan.ts";
import { PATH, project } from "./project.js";

/** Plans another tool's files. `lost` is what was not carried over, each as "file:line what". */
export function planned(files, target, options = {}) {
  const made = project(files);
  const plan = planTrial(join(made.dir, target), { env: { PATH, HOME: made.home }, ...options });
  const { trial, sources } = plan;
  const lost = trial.imported.uncarried.map(({ place, what }) => `${place.replace(`${made.dir}/`, "")} ${what}`);
  const cases = Object.fromEntries(trial.cases.map((one) => [one.id, one]));
  const snapshotted = [...sources.trees.values()].flatMap(({ entries }) => entries.map(({ path }) => path));
  return { ...plan, cases, lost: lost.join("\n"), snapshotted };
}
