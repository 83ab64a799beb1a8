// Finds the skills of a collection: every skill under a folder, or every one that a glob matches.
import { statSync } from "node:fs";
import { basename, join, posix, relative } from "node:path";
import picomatch from "picomatch";
import { SKILL_FILE } from "../skill/skill-file.ts";
import { listTreeFiles } from "../snapshot/tree.ts";
import { errorCode } from "../util/errors.ts";
import { compileGlobs } from "../util/globs.ts";
import { formatMegabytes, LIMITS } from "../util/limits.ts";
import { isFolder, isWithin, listEntries, realPath, shortPath } from "../util/paths.ts";
import { joinSome } from "../util/text.ts";
import { isSkill, readDeclaredName } from "./import/locate.ts";
import type { Sources } from "./sources.ts";
import type { Path } from "./yaml.ts";

const MOST_LEVELS = 7;
const MOST_FOLDERS = 20_000;
/** These hold no skills, or only copies that tests use. A skill may still have such a name itself. */
const NO_SKILLS = /^(\.git|\.skilltrial|node_modules|evals?|tests?|fixtures?|testdata)$/;

export interface Collection {
  skills: { name: string; folder: string }[];
  /** A sentence for each thing that was left out. */
  notes: string[];
}

const isHidden = (path: string): boolean => /(^|\/)\./.test(path);

/** Beside other skills, those in folders such as `.claude/skills` are the repository's own tools, or copies. */
function dropHidden(paths: readonly string[]): string[] {
  return paths.every(isHidden) ? [...paths] : paths.filter((path) => !isHidden(path));
}

const isFixture = (path: string): boolean =>
  path
    .split("/")
    .slice(0, -1)
    .some((part) => NO_SKILLS.test(part));

/** Of the paths of the skills under a folder, finds those that are no members of its collection, and says why. */
export function findNonMembers(paths: readonly string[]): Map<string, "fixture" | "hidden"> {
  const members = new Set(dropHidden(paths.filter((path) => !isFixture(path))));
  const others = members.size > 0 ? paths.filter((path) => !members.has(path)) : [];
  return new Map(others.map((path) => [path, isFixture(path) ? "fixture" : "hidden"]));
}

/** `matches` is given a skill's path from `root`. Of two skills with one name, the one nearer the root is kept. */
export function findCollection(root: string, matches: (path: string) => boolean = () => true): Collection {
  const notes: string[] = [];
  const found: string[] = [];
  const queue = [{ folder: root, level: 1 }];
  for (const { folder, level } of queue) {
    for (const entry of listEntries(folder).sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = join(folder, entry.name);
      if (entry.isFile() && folder !== root && /^skill\.md$/i.test(entry.name) && matches(relative(root, folder)))
        notes.push(`${shortPath(folder)} is left out, since its ${entry.name} is not called ${SKILL_FILE}. Rename it.`);
      else if (!entry.isFile() && isSkill(path)) found.push(relative(root, path));
      else if (entry.isDirectory() && !NO_SKILLS.test(entry.name) && level < MOST_LEVELS && queue.length < MOST_FOLDERS)
        queue.push({ folder: path, level: level + 1 });
    }
  }
  if (queue.length >= MOST_FOLDERS)
    notes.push(`${shortPath(root)} has too many folders to search them all for skills. Name a narrower one.`);

  const matched = found.filter(matches);
  const shown = new Set(dropHidden(matched));
  const byName = new Map<string, string>();
  for (const folder of [...shown].map((path) => join(root, path))) {
    const { name, fault } = readName(folder);
    const other = byName.get(name);
    if (!fault && !other) byName.set(name, folder);
    else if (!other || realPath(other) !== realPath(folder)) {
      const cause = fault ?? `${shortPath(other ?? "")} is called "${name}" too. Rename one`;
      notes.push(`${shortPath(folder)} is left out, since ${cause}.`);
    }
  }
  const hidden = matched.filter((path) => !shown.has(path) && !byName.has(basename(path)));
  if (hidden.length > 0)
    notes.push(`Skills in hidden folders are left out: ${joinSome(hidden)}. To have them, name their folder.`);
  return { skills: [...byName].map(([name, folder]) => ({ name, folder })), notes };
}

function readName(folder: string): { name: string; fault?: string } {
  try {
    if (statSync(join(folder, SKILL_FILE)).size <= LIMITS.documentBytes) return { name: readDeclaredName(folder) };
    return {
      name: "",
      fault: `its ${SKILL_FILE} is larger than the limit of ${formatMegabytes(LIMITS.documentBytes)}`,
    };
  } catch (error) {
    if (!errorCode(error)) throw error;
    return { name: "", fault: `its ${SKILL_FILE} cannot be read (${errorCode(error)})` };
  }
}

/** Returns the paths of the skills that an item of `skills` stands for, or null if it names just one skill. */
export function expandCollection(given: string, ref: string | undefined, at: Path, sources: Sources): string[] | null {
  const isPlain = isFolder(sources.resolve(given));
  const { base, glob } = isPlain ? { base: given, glob: "" } : picomatch.scan(given);
  // A bare name is looked for in the library first.
  if ((!isPlain && !glob) || (isPlain && sources.library && !/^\.|\//.test(given))) return null;
  const root = sources.resolve(base || ".");
  if (isPlain && isSkill(root)) return null;
  const matches = glob ? compileGlobs([glob.replace(/\/SKILL\.md$/, "")]) : () => true;
  let paths: string[];
  if (ref === undefined) {
    const { skills, notes } = findCollection(root, matches);
    for (const note of notes) sources.note(note);
    paths = skills.map(({ folder }) => relative(root, folder));
  } else {
    const tree = sources.scanInstallable(base || ".", ref, at);
    if (!tree) return [];
    const files = listTreeFiles(tree).filter(({ path }) => posix.basename(path) === SKILL_FILE);
    const all = files.map(({ path }) => posix.dirname(path));
    if (all.includes(".") && isPlain) return null;
    const isSample = (path: string): boolean =>
      all.some((other) => other !== path && isWithin(path, other)) || isFixture(path);
    paths = dropHidden(all.filter((path) => !isSample(path) && matches(path)));
  }
  if (paths.length > 0) return paths.map((path) => `${base || "."}/${path}`);
  if (isPlain) return null;
  sources.report(at, `${given} matches no folder with a ${SKILL_FILE} (looked under ${root}). Check the glob.`);
  return [];
}
