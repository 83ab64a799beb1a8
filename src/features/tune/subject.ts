// Selects what to tune in a plan (one skill, in one arm, on the cases that its description decides), and builds
// variants of that skill and arm with other descriptions.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { findEntry, parseDocument, readDescription } from "../../listing/document.ts";
import { type FrontmatterEntry, inferText } from "../../listing/frontmatter.ts";
import { getLineEnding, quoteYaml } from "../../listing/repair.ts";
import type { Arm, ArmSkill, Case } from "../../model/trial.ts";
import { parseYamlMap, SKILL_FILE } from "../../skill/skill-file.ts";
import { findTreeFile, makeFileEntry, patchTree, type Tree } from "../../snapshot/tree.ts";
import type { Cell } from "../../trial/cells.ts";
import { findInvocation } from "../../trial/job.ts";
import type { Plan } from "../../trial/plan.ts";
import { InputError } from "../../util/errors.ts";
import { distinct } from "../../util/lists.ts";
import { isFile, realPath } from "../../util/paths.ts";
import { suggestName } from "../../util/suggest.ts";
import { joinSome, plural } from "../../util/text.ts";

export interface TuneSubject {
  arm: Arm;
  skill: ArmSkill;
  /** The skill's SKILL.md. */
  bytes: Buffer;
  description: string;
  /** Null where the skill comes from a git ref or a library. */
  file: string | null;
  /** The cases to run, with their checks removed, since only the trigger is measured. */
  cases: Case[];
  /** The plan's cells for those cases. */
  cells: Cell[];
  /** The cases that ought to load another skill of the arm. Each is run as a negative case of the subject. */
  siblings: { cases: (Case & { owner: string })[]; cells: Cell[] };
  notes: string[];
}

export function selectSubject(plan: Plan, wanted: string | undefined): TuneSubject {
  const { trial } = plan;
  const name = chooseSkillName(plan, wanted);
  const versions = trial.arms
    .filter((arm) => plan.cells.some((cell) => cell.arm === arm.name))
    .flatMap((arm) =>
      arm.skills
        .filter((one) => one.name === name && one.install !== "none" && one.altered !== "placebo")
        .map((skill) => ({ arm, skill })),
    )
    .map(({ arm, skill }) => {
      const bytes = findTreeFile(plan.sources.get(skill.input), SKILL_FILE)?.read() ?? Buffer.alloc(0);
      const files = [...plan.sources.folders].map((folder) => join(folder, skill.plugin?.path ?? "", SKILL_FILE));
      const file = files.find((path) => isFile(path) && readFileSync(path).equals(bytes));
      return { arm, skill, bytes, file: file ? realPath(file) : null };
    });
  const version = versions.find(({ file }) => file) ?? versions[0];
  if (!version)
    throw new InputError({
      place: "the trial",
      message: `no arm that would run installs "${name}". tune needs one that does.`,
    });
  const { arm, skill, bytes } = version;
  const document = parseDocument(bytes);
  if (document.encoding !== "utf-8")
    throw new InputError({
      place: name,
      message: `its ${SKILL_FILE} is not UTF-8, which hosts expect. Save it as UTF-8.`,
    });
  const description = readDescription(document);
  if (!description || !replaceDescription(bytes, "Another.")) {
    const message = 'has no "description" in its frontmatter to reword. `skilltrial check` says how to mend that.';
    throw new InputError({ place: name, message });
  }

  const planned = new Set(plan.cells.filter((cell) => cell.arm === arm.name).map((cell) => cell.case));
  const isDecided = (one: Case): boolean =>
    one.expectation !== null && (one.skill?.name ?? name) === name && !findInvocation(one, arm, trial);
  const cases = trial.cases
    .filter((one) => planned.has(one.id) && isDecided(one))
    .map((one) => ({ ...one, skill: { name, input: skill.input }, checks: [], pairwise: undefined }));
  const ids = new Set(cases.map(({ id }) => id));
  // A prompt that ought to load both skills is not taken from either.
  const shared = new Set(cases.flatMap(({ prompt, expectation }) => (expectation?.should_trigger ? prompt : [])));
  const siblingCases = listSiblingCases(plan, arm, skill).filter(
    ({ id, prompt }) => planned.has(id) && !shared.has(prompt),
  );
  const siblingIds = new Set(siblingCases.map(({ id }) => id));
  const others = [...planned].filter((id) => !ids.has(id) && !siblingIds.has(id));
  const notes = [
    versions.length > 1 ? `Tuning in the arm "${arm.name}". --arm chooses another.` : null,
    others.length > 0
      ? `${plural(others.length, "case")} left out (${joinSome(others)}). tune uses only cases that have a "should_trigger" for "${name}" and do not call a skill by name.`
      : null,
  ];
  const cells = plan.cells.filter((cell) => cell.arm === arm.name && ids.has(cell.case));
  const siblings = {
    cases: siblingCases,
    cells: plan.cells.filter((cell) => cell.arm === arm.name && siblingIds.has(cell.case)),
  };
  return { ...version, description, cases, cells, siblings, notes: distinct(notes) };
}

/**
 * Lists the other skills' positive cases. A router is meant to load with other skills, so it takes no case from
 * them, nor they from it.
 */
function listSiblingCases(
  { trial }: Plan,
  arm: Arm,
  { name, input, cases }: ArmSkill,
): TuneSubject["siblings"]["cases"] {
  return trial.cases.flatMap((one) => {
    const { skill, expectation } = one;
    if (!skill || skill.name === name || !expectation?.should_trigger || findInvocation(one, arm, trial)) return [];
    if (trial.routers?.some((router) => router === name || router === skill.name) || cases?.includes(one.id) === false)
      return [];
    const negative = { ...expectation, should_trigger: false, then_reads: [] };
    return {
      ...one,
      owner: skill.name,
      skill: { name, input },
      expectation: negative,
      checks: [],
      pairwise: undefined,
    };
  });
}

function chooseSkillName({ cells }: Plan, wanted: string | undefined): string {
  const names = distinct(cells.map(({ job }) => (job.expectation?.should_trigger ? job.subject?.name : null)));
  const [only] = names;
  if (only === undefined) {
    const message = 'has no case with "should_trigger: true". tune needs prompts that ought to load the skill.';
    throw new InputError({ place: "the trial", message });
  }
  if (wanted === undefined ? names.length === 1 : names.includes(wanted)) return wanted ?? only;
  if (wanted === undefined) {
    const message = `tests ${names.length} skills, and tune takes one at a time. Add --only NAME, with one of: ${joinSome(names, 10)}.`;
    throw new InputError({ place: "the trial", message });
  }
  const message = `no case with "should_trigger: true" is about "${wanted}". ${suggestName(wanted, names, "skills with such a case")}`;
  throw new InputError({ place: "--only", message });
}

/** Returns the snapshot with these bytes as the SKILL.md in `folder`. */
export function replaceSkillFile(tree: Tree, folder: string, bytes: Buffer): Tree {
  const file = findTreeFile(tree, join(folder, SKILL_FILE));
  return patchTree(tree, { deleted: [], written: file ? [makeFileEntry(file.path, bytes, file.executable)] : [] });
}

/** Returns the subject's arm under a new name, with these bytes as the skill's SKILL.md. */
export function buildVariantArm(plan: Plan, { arm, skill }: TuneSubject, name: string, bytes: Buffer): Arm {
  const { sources } = plan;
  const changed = (input: string, folder = "."): string =>
    sources.keep(replaceSkillFile(sources.get(input), folder, bytes));
  return {
    ...arm,
    name,
    skills: arm.skills.map((one) => (one === skill ? { ...one, input: changed(one.input) } : one)),
    plugins: arm.plugins.map((one) =>
      one.name === skill.plugin?.name ? { ...one, input: changed(one.input, skill.plugin.path) } : one,
    ),
  };
}

/** Changes only the description's bytes. Null if the file is not UTF-8, or has no description on lines of its own. */
export function replaceDescription(bytes: Buffer, description: string): Buffer | null {
  const document = parseDocument(bytes);
  const entry = findEntry(document, "description");
  if (!entry || entry.lineCount === 0 || document.fences !== "both" || document.encoding !== "utf-8") return null;
  const lines = bytes.toString().split(/(?<=\n|\r(?!\n))/);
  const [first, last] = [entry.line - 1, entry.line + entry.lineCount - 2];
  const comment = findTrailingComment(entry);
  const value = ` ${!comment && canStayPlain(entry, description) ? description : quoteYaml(description)}${comment}`;
  const line = `${/^[^:]*:/.exec(lines[first] ?? "")?.[0]}${value}${getLineEnding(lines[last])}`;
  lines.splice(first, entry.lineCount, line);
  const result = Buffer.from(lines.join(""));
  return readDescription(parseDocument(result)) === description ? result : null;
}

function canStayPlain({ raw }: FrontmatterEntry, description: string): boolean {
  const isPlain = /^\p{L}[^\p{Cc}]*$/u.test(description) && !/^(y|n|yes|no|on|off)$/i.test(description);
  return isPlain && !/^\s*["']/.test(raw) && parseYamlMap(`key: ${description}\n`)?.key === description;
}

/** Returns the YAML comment that follows the value, or "" if there is none. */
function findTrailingComment(entry: FrontmatterEntry): string {
  const { raw, value } = entry;
  if (typeof value !== "string" || inferText(entry) !== value.trim()) return "";
  const comment = [...raw.matchAll(/[ \t]+#(?=.*$)/g)].find(
    ({ index }) => parseYamlMap(`key:${raw.slice(0, index)}\n`)?.key === value,
  );
  return comment ? raw.slice(comment.index) : "";
}
