// Imports other tools' eval files as trials, with no change to the files.
import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { SKILL_FILE } from "../../skill/skill-file.ts";
import { InputError, type Problem } from "../../util/errors.ts";
import { distinct } from "../../util/lists.ts";
import { isFolder, isWithin, shortPath } from "../../util/paths.ts";
import { toList } from "../../util/schema-values.ts";
import { findCollection } from "../collection.ts";
import { catchInputError } from "../mistakes.ts";
import type { CaseInput } from "../schema/case.ts";
import { withToldArm } from "./arms.ts";
import { importCollection } from "./collection.ts";
import { discoverEvals, hasEvals, isEvalFolder } from "./discover.ts";
import { readEvalYaml } from "./eval-yaml/index.ts";
import { listSkillsWithin, listTestFolders } from "./eval-yaml/layout.ts";
import { readEvalsJson } from "./evals-json/index.ts";
import { listForeignEvals } from "./foreign-layouts.ts";
import { readHarbor } from "./harbor/index.ts";
import {
  buildReviewQuestion,
  type FormatReader,
  type Imported,
  type ImportOptions,
  type Uncarried,
} from "./imported.ts";
import { isSkill, listProjectSkills, locateSkill, toRelativePath } from "./locate.ts";
import { mergeImportedFiles } from "./merge.ts";
import { readPluginEval } from "./plugin-eval/index.ts";
import { readPromptfoo } from "./promptfoo/index.ts";
import { readPromptsCsv } from "./prompts-csv.ts";

export type { Imported, ImportOptions, Uncarried };

/** One reader for each format. The first that recognises a path reads it. */
const READERS: FormatReader[] = [
  readHarbor,
  readEvalsJson,
  readPromptsCsv,
  readPluginEval,
  readPromptfoo,
  readEvalYaml,
];

/** Returns null for a trial file, and for a path that holds no evals. */
export function importTrial(source: string, given: ImportOptions = {}): Imported | null {
  const path = resolve(basename(source) === SKILL_FILE ? dirname(source) : source);
  const found = isFolder(path) ? readFolder(path, given) : existsSync(path) ? readPath(path, given) : null;
  if (!found) return null;
  const workspace = given.workspace === undefined ? {} : { workspace: toRelativePath(found.base, given.workspace) };
  const finish = (one: Imported): Imported => ({
    ...withToldArm({ ...one, file: { ...one.file, ...workspace } }),
    omit(problems) {
      const rest = one.omit?.(problems);
      return rest ? finish(rest) : null;
    },
  });
  return finish(found);
}

/** For a folder in which `importTrial` found no evals: the files that look like evals, and why each was not read. */
export function listUnreadFiles(folder: string): Problem[] {
  const unread = isFolder(folder) ? readEvalsOfFolder(resolve(folder), {}).unread : [];
  const problems = unread.slice(0, 10).map(({ place, what }) => ({ place, message: what }));
  return problems.length > 0 || !isFolder(folder) ? problems : listForeignEvals(resolve(folder));
}

function readFolder(folder: string, given: ImportOptions): Imported | null {
  const whole = readCollection(folder, given);
  if (whole) return whole;
  const own = readEvalsOfFolder(folder, given);
  const about = own.parts.map(({ imported: { base, file } }) => (file.skill ? resolve(base, file.skill) : null));
  const isProject = !isSkill(folder) && !isEvalFolder(folder);
  const kept = isProject && own.parts.length === 0 ? listSkillsWithEvals(folder) : [];
  const skills = distinct([...about, ...kept]).filter(isSkill);
  if (skills.length > 1) {
    const commands = skills.slice(0, 10).map((skill) => `\n  skilltrial run ${shortPath(skill)}`);
    const message = `has evals for ${skills.length} skills. Name one:${commands.join("")}`;
    throw new InputError({ place: shortPath(folder), message });
  }
  const found = [own, ...(isProject ? skills.map((skill) => readEvalsOfFolder(skill, given)) : [])];
  const [first, ...others] = new Map(found.flatMap(({ parts }) => parts.map((part) => [part.path, part]))).values();
  if (!first) return null;
  const merged = mergeImportedFiles([first, ...others]);
  const unread = new Map(found.flatMap((one) => one.unread.map((loss) => [loss.place, loss])));
  return { ...merged, uncarried: [...merged.uncarried, ...unread.values()] };
}

/** Returns null unless the folder has several skills, and also if its own evals are about a whole plugin or one skill. */
function readCollection(folder: string, given: ImportOptions): Imported | null {
  if (given.skill !== undefined || isSkill(folder) || isEvalFolder(folder)) return null;
  const collection = findCollection(folder);
  if (collection.skills.length < 2) return null;
  const own = catchInputError(() => readEvalsOfFolder(folder, given))?.parts ?? [];
  const about = distinct(own.map(({ imported: { base, file } }) => file.skill && resolve(base, file.skill)));
  const hasOthers = (): boolean =>
    collection.skills.some(({ folder: skill }) => !about.includes(skill) && hasEvals(skill));
  if (own.length > 0 && about.length < 2 && (about.length === 0 || !hasOthers())) return null;
  return importCollection(folder, collection, (path, owner) => readPathOf(owner, path, given));
}

/** A large repository keeps its skills deeper down, so those are searched for if it has a folder of tests or evals. */
function listSkillsWithEvals(project: string): string[] {
  const near = listProjectSkills(project).filter(hasEvals);
  return near.length > 0 || listTestFolders(project).length === 0 ? near : listSkillsWithin(project).filter(hasEvals);
}

function readEvalsOfFolder(folder: string, given: ImportOptions): ReturnType<typeof discoverEvals> {
  return discoverEvals(folder, (path) => readPathOf(folder, path, given));
}

function readPathOf(folder: string, path: string, given: ImportOptions): Imported | null {
  const isOutside = isSkill(folder) && !isWithin(path, folder);
  return readPath(path, isOutside ? { ...given, skill: given.skill ?? folder } : given);
}

function readPath(path: string, given: ImportOptions): Imported | null {
  for (const reader of READERS) {
    const imported = reader(path, given);
    if (imported) return withReviews(withSkill(imported, path, given));
  }
  return null;
}

function withSkill(imported: Imported, path: string, given: ImportOptions): Imported {
  const { file, base } = imported;
  if (given.skill === undefined && (file.skill || file.arms || file.every_arm)) return imported;
  const skill = locateSkill(path, given);
  if (skill) return { ...imported, file: { ...file, skill: toRelativePath(base, skill) } };
  const message = "is in no skill's folder, and no skill nearby has its name. Name the skill with --skill PATH.";
  throw new InputError({ place: shortPath(path), message });
}

/** Adds a review for each lost assertion, so that a case cannot pass on the rest alone until a person answers. */
function withReviews(imported: Imported): Imported {
  const { file, uncarried } = imported;
  const addReviews = (one: CaseInput): CaseInput => {
    // A reader may have put the review in the lost assertion's own place, such as in a weighted mean.
    const written = JSON.stringify(one.checks ?? []);
    const lost = uncarried
      .filter((loss) => loss.graded && (loss.case === null || loss.case === one.id))
      .filter(({ what }) => !written.includes(JSON.stringify(buildReviewQuestion(what))));
    const reviews = lost.map(({ what }, index) => ({
      name: index === 0 ? "uncarried" : `uncarried-${index + 1}`,
      review: buildReviewQuestion(what),
    }));
    return lost.length > 0 ? { ...one, checks: [...toList(one.checks), ...reviews] } : one;
  };
  return Array.isArray(file.cases) ? { ...imported, file: { ...file, cases: file.cases.map(addReviews) } } : imported;
}
