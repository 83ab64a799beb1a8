// What in a plan is to be tuned: one skill, in one arm, on the cases that its description decides.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { descriptionOf, parseDocument } from "../../listing/document.ts";
import type { Arm, ArmSkill, Case } from "../../model/trial.ts";
import { SKILL_FILE } from "../../skill/skill-file.ts";
import { fileAt, fileEntry, patched, type Tree } from "../../snapshot/tree.ts";
import type { Cell } from "../../trial/cells.ts";
import { invocationOf } from "../../trial/job.ts";
import type { Plan } from "../../trial/plan.ts";
import { InputError } from "../../util/errors.ts";
import { distinct } from "../../util/lists.ts";
import { isFile, realPath } from "../../util/paths.ts";
import { plural, some } from "../../util/text.ts";
import { reworded } from "./reword.ts";

export interface Subject {
  arm: Arm;
  skill: ArmSkill;
  /** Its SKILL.md. */
  bytes: Buffer;
  description: string;
  /** Null where the skill comes from a git ref or a library. */
  file: string | null;
  /** With nothing to measure but the trigger. */
  cases: Case[];
  /** The plan's cells for them. */
  cells: Cell[];
  notes: string[];
}

export function subjectOf(plan: Plan, wanted: string | undefined): Subject {
  const { trial } = plan;
  const name = nameOf(plan, wanted);
  const versions = trial.arms
    .filter((arm) => plan.cells.some((cell) => cell.arm === arm.name))
    .flatMap((arm) =>
      arm.skills.filter((one) => one.name === name && one.install !== "none").map((skill) => ({ arm, skill })),
    )
    .map(({ arm, skill }) => {
      const bytes = fileAt(plan.sources.get(skill.input), SKILL_FILE)?.read() ?? Buffer.alloc(0);
      const files = [...plan.sources.folders].map((folder) => join(folder, skill.plugin?.path ?? "", SKILL_FILE));
      const file = files.find((path) => isFile(path) && readFileSync(path).equals(bytes));
      return { arm, skill, bytes, file: file ? realPath(file) : null };
    });
  const version = versions.find(({ file }) => file) ?? versions[0];
  if (!version)
    throw new InputError({ place: "--arm", message: `no chosen arm installs "${name}". Choose one that does.` });
  const { arm, skill, bytes } = version;
  const document = parseDocument(bytes);
  if (document.encoding !== "utf-8")
    throw new InputError({
      place: name,
      message: `its ${SKILL_FILE} is not UTF-8, which hosts expect. Save it as UTF-8.`,
    });
  const description = descriptionOf(document);
  if (!description || !reworded(bytes, "Another.")) {
    const message = 'has no "description" in its frontmatter to reword. `skilltrial check` says how to mend that.';
    throw new InputError({ place: name, message });
  }

  const planned = new Set(plan.cells.filter((cell) => cell.arm === arm.name).map((cell) => cell.case));
  const isDecided = (one: Case): boolean =>
    one.expectation !== null && (one.skill?.name ?? name) === name && !invocationOf(one, arm, trial);
  const cases = trial.cases
    .filter((one) => planned.has(one.id) && isDecided(one))
    .map((one) => ({ ...one, skill: { name, input: skill.input }, checks: [] }));
  const ids = new Set(cases.map(({ id }) => id));
  const others = [...planned].filter((id) => !ids.has(id));
  const notes = [
    versions.length > 1 ? `Tuning in the arm "${arm.name}". --arm chooses another.` : null,
    others.length > 0
      ? `${plural(others.length, "case")} left out, with no "should_trigger" for ${name} or calling a skill by name: ${some(others)}.`
      : null,
  ];
  const cells = plan.cells.filter((cell) => cell.arm === arm.name && ids.has(cell.case));
  return { ...version, description, cases, cells, notes: distinct(notes) };
}

function nameOf({ cells }: Plan, wanted: string | undefined): string {
  const names = distinct(cells.map(({ job }) => (job.expectation?.should_trigger ? job.subject?.name : null)));
  const [only] = names;
  if (only === undefined) {
    const message = 'has no case with "should_trigger: true". tune needs prompts that ought to load the skill.';
    throw new InputError({ place: "the trial", message });
  }
  if (wanted === undefined ? names.length === 1 : names.includes(wanted)) return wanted ?? only;
  const message = `tune takes one skill at a time. Name one that has positive cases: ${some(names, 20)}.`;
  throw new InputError({ place: "--only", message });
}

/** A snapshot that holds the skill in `folder`, with these bytes as its SKILL.md. */
export function treeWith(tree: Tree, folder: string, bytes: Buffer): Tree {
  const file = fileAt(tree, join(folder, SKILL_FILE));
  return patched(tree, { deleted: [], written: file ? [fileEntry(file.path, bytes, file.executable)] : [] });
}

/** The subject's arm, with these bytes as the skill's SKILL.md. */
export function armWith(plan: Plan, { arm, skill }: Subject, name: string, bytes: Buffer): Arm {
  const { sources } = plan;
  const changed = (input: string, folder = "."): string => sources.keep(treeWith(sources.get(input), folder, bytes));
  return {
    ...arm,
    name,
    skills: arm.skills.map((one) => (one === skill ? { ...one, input: changed(one.input) } : one)),
    plugins: arm.plugins.map((one) =>
      one.name === skill.plugin?.name ? { ...one, input: changed(one.input, skill.plugin.path) } : one,
    ),
  };
}
