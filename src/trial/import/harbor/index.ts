// Imports Harbor tasks, as SkillsBench has them: one task, or a folder of tasks.
import { basename, dirname, join } from "node:path";
import { InputError, type Problem } from "../../../util/errors.ts";
import { isFile, shortPath } from "../../../util/paths.ts";
import { joinSome } from "../../../util/text.ts";
import type { TrialFile } from "../../schema/trial.ts";
import type { Imported, ImportOptions } from "../imported.ts";
import { listFolderPaths, locateSkill, readDeclaredName, toRelativePath } from "../locate.ts";
import { Suite } from "../suite.ts";
import { omitUndefined } from "../values.ts";
import { PROMPT_FILE, readTask, SETTINGS_FILE, type Task } from "./task.ts";

const NO_SKILL = "has no skill in environment/skills. Name the one to try with --skill PATH.";
const USE_HARBOR = "Run it with Harbor itself.";

const isTask = (folder: string): boolean =>
  isFile(join(folder, SETTINGS_FILE)) &&
  listFolderPaths(folder).some((path) => [PROMPT_FILE, "environment", "tests", "steps"].includes(basename(path)));

export function readHarbor(path: string, given: ImportOptions): Imported | null {
  const base = [SETTINGS_FILE, PROMPT_FILE].includes(basename(path)) ? dirname(path) : path;
  const folders = isTask(base) ? [base] : [path, join(path, "tasks")].flatMap(listFolderPaths).filter(isTask);
  if (folders.length === 0) return null;
  const suite = new Suite();
  const chosen = given.skill === undefined ? null : locateSkill(base, given);
  const refused: Problem[] = [];
  const tasks = folders.flatMap((folder): Task | [] => {
    const id = suite.reserveId(basename(folder));
    try {
      return withSkills(readTask(folder, id, base), folder, chosen);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      for (const { place, message } of error.problems) {
        refused.push({
          place,
          message: message.startsWith("needs a container") ? `${message} ${USE_HARBOR}` : message,
        });
        suite.lose(place, `the whole task ${id}: ${message}`);
      }
      return [];
    }
  });
  const [first, ...others] = refused;
  if (first && tasks.length === 0) throw new InputError(first, ...others);
  for (const task of tasks) addTask(task, base, suite);
  noteNetwork(tasks, shortPath(path), suite);
  if (given.workspace !== undefined) suite.lose("--workspace", "this folder: each task has its own environment.");
  return suite.finish("harbor", base, buildTaskArms(tasks, base, suite), () => shortPath(path));
}

/** The skill that the user names joins the task's own, in the place of a namesake. */
function withSkills(task: Task, folder: string, chosen: string | null): Task {
  const added = chosen ?? (task.skills.length === 0 ? locateSkill(folder, {}) : null);
  if (!added && task.skills.length === 0) throw new InputError({ place: shortPath(folder), message: NO_SKILL });
  const skills = new Map([...task.skills, ...(added ? [added] : [])].map((one) => [readDeclaredName(one), one]));
  const [only] = chosen || skills.size > 1 ? [] : skills.values();
  return { ...task, skills: [...skills.values()], subject: only };
}

function addTask(task: Task, base: string, suite: Suite): void {
  const { uncarried, withheld, read = [] } = task.suite.finish("", base, {}, () => "");
  for (const { place, what, graded } of uncarried) suite.lose(place, what, task.id, graded);
  for (const path of withheld) suite.withheld.add(path);
  for (const path of read) suite.filesRead.add(path);
  for (const { entry, place } of task.network) suite.allowNetwork(entry, place);
  suite.add({ ...task.case, skill: task.subject && toRelativePath(base, task.subject) }, task.place, [task.check]);
}

function noteNetwork(tasks: readonly Task[], place: string, suite: Suite): void {
  const next = 'To allow more, convert it with "skilltrial init --from", and add to "sandbox.network".';
  if (tasks.some(({ mode }) => mode === "public"))
    suite.lose(
      place,
      `the open internet: runs reach the package registries, and the hosts that a task lists or downloads from. ${next}`,
    );
  const all = new Set(tasks.flatMap(({ network }) => network.map(({ entry }) => entry)));
  for (const { id, mode, place: own, allowed } of tasks)
    if (mode !== "public" && [...all].some((entry) => !allowed.includes(entry)))
      suite.lose(own, "its limit on the network: one list serves the setup, the agent and the tests of all tasks.", id);
}

/** One pair of arms serves all the tasks, so that they are compared as a whole. Each task gets only its own skills. */
function buildTaskArms(tasks: readonly Task[], base: string, suite: Suite): Pick<TrialFile, "every_arm" | "arms"> {
  const paths = [...new Set(tasks.flatMap(({ skills }) => skills))];
  const skills = paths.map((folder) => {
    const cases = tasks.filter((task) => task.skills.includes(folder)).map(({ id }) => id);
    const path = toRelativePath(base, folder);
    return cases.length < tasks.length ? { path, cases } : path;
  });
  const shared = Object.entries(tasks[0]?.variables ?? {}).filter(
    ([name, value]) => !/^(HOME|TMPDIR)$/.test(name) && tasks.every(({ variables }) => variables[name] === value),
  );
  for (const { id, place, variables } of tasks) {
    const lost = Object.keys(variables).filter((name) => shared.every(([other]) => other !== name));
    if (lost.length > 0)
      suite.lose(place, `the agent's variables ${joinSome(lost)}: it gets only those that all the tasks share.`, id);
  }
  const every_arm = shared.length > 0 ? { env: Object.fromEntries(shared) } : undefined;
  return omitUndefined({ every_arm, arms: { none: {}, skill: { skills } } });
}
