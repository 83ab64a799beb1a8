// Reads and validates candidates: the skills that `add`, `update` or `restore` is about to publish.
import { mkdtempSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, relative, resolve } from "node:path";
import type { User } from "../../hosts/user.ts";
import { isForbidden, keepSafeEntries } from "../../library/safe-paths.ts";
import { findSkillName, parseSkillFile, SKILL_FILE } from "../../skill/skill-file.ts";
import { scanFolder } from "../../snapshot/folder.ts";
import { listSubmodules, readGitEntries, resolveRevision } from "../../snapshot/revision.ts";
import { buildTree, readTreeText, removeFolder, type Tree, type TreeEntry, writeTree } from "../../snapshot/tree.ts";
import { InputError, RefusedError } from "../../util/errors.ts";
import { distinct, groupBy } from "../../util/lists.ts";
import { findCheckout, foldName, isWithin, realPath, shortPath } from "../../util/paths.ts";
import { joinSome } from "../../util/text.ts";
import { redactLogin } from "../../util/url-logins.ts";
import { discoverSkills } from "../lint/discover.ts";
import { checkSkills } from "../lint/index.ts";
import { isFetched, Targets } from "../lint/targets.ts";
import { isByProduct } from "./files.ts";

export interface CandidateSkill {
  name: string;
  tree: Tree;
  /** Where the skill came from, with no login in it, for messages. */
  origin: string;
  /** Null if it is not from a folder on this machine. */
  folder: string | null;
}

export interface SkillSelection {
  /** A branch, tag or commit of the source. */
  ref?: string;
  /** A folder inside the source. */
  path?: string;
  /** Only the skills of these names. */
  skills?: readonly string[];
}

export const readSkillName = (tree: Tree, folder: string): string =>
  findSkillName(parseSkillFile(readTreeText(tree, SKILL_FILE) ?? ""), folder);

/**
 * Reads the skill in a folder. A link to another file of its repository is replaced by that file, and a library that
 * lies inside the folder is left out.
 */
export function readCandidate(given: string, library: string, user: User): CandidateSkill {
  const folder = realPath(given);
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new InputError({ place: given, message: `is not a folder. Name the folder that holds ${SKILL_FILE}.` });
  const checkout = findCheckout(folder);
  const project = checkout && checkout !== realPath(user.home) ? checkout : undefined;
  const own = realPath(library);
  const skip = (path: string, real: string): boolean =>
    isForbidden(path) || isByProduct(path) || real === own || real.includes("/.git/");
  const tree = scanFolder(folder, { skip, project });
  return { name: readSkillName(tree, basename(folder)), tree, origin: shortPath(resolve(given)), folder };
}

/** Finds the skills in a folder or at a git URL. */
export function findCandidates(
  from: string,
  { ref, path = "", skills }: SkillSelection,
  library: string,
  user: User,
): CandidateSkill[] {
  const targets = new Targets();
  const clean = (text: string): string => redactLogin(from, text);
  try {
    const opened = targets.open(from, ref);
    const root = join(opened, path);
    const isCopy = isFetched(from, ref);
    if (isCopy && !isWithin(realPath(root), findCheckout(opened) ?? opened))
      throw new InputError({ place: "--path", message: "leaves the repository. Name a folder inside it." });
    const own = realPath(library);
    const folders = distinct(
      discoverSkills(root)
        .flatMap((found) => found.skills)
        .filter(({ file }) => !file.endsWith(".json"))
        .map((skill) => skill.path),
    ).filter((folder) => isWithin(realPath(root), own) || !isWithin(realPath(folder), own));
    const candidates = folders.map((folder) =>
      isCopy
        ? readCommittedCandidate(folder, opened, clean(targets.show(folder)))
        : readCandidate(folder, library, user),
    );
    return selectCandidates(candidates, skills, clean(from));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(
      ...error.problems.map(({ place, message }) => ({ place: clean(place), message: clean(message) })),
    );
  } finally {
    targets.close();
  }
}

/** Reads a fetched skill from its commit, since a checkout converts files as the repository's attributes say. */
function readCommittedCandidate(folder: string, clone: string, origin: string): CandidateSkill {
  if (
    !isWithin(realPath(folder), findCheckout(clone) ?? clone) ||
    !statSync(folder, { throwIfNoEntry: false })?.isDirectory()
  )
    throw new InputError({ place: origin, message: "is not a folder of that repository. Choose others with --path." });
  const revision = resolveRevision(folder, "HEAD");
  const [submodule] = listSubmodules(revision);
  if (submodule)
    throw new RefusedError(
      `${origin} holds the submodule ${submodule}. Clone it with --recurse-submodules, and add the folder.`,
    );
  const tree = buildTree(readGitEntries(revision).filter(({ path }) => !isForbidden(path) && !isByProduct(path)));
  return { name: readSkillName(tree, basename(folder)), tree, origin, folder: null };
}

function selectCandidates(
  candidates: CandidateSkill[],
  names: readonly string[] | undefined,
  place: string,
): CandidateSkill[] {
  if (candidates.length === 0)
    throw new InputError({ place, message: `holds no ${SKILL_FILE}. Name a skill, or a folder of skills.` });
  const missing = names?.find((name) => !candidates.some((candidate) => candidate.name === name));
  if (missing)
    throw new InputError({
      place,
      message: `has no skill "${missing}". It has ${joinSome(
        candidates.map(({ name }) => name),
        20,
      )}.`,
    });
  const wanted = candidates.filter(({ name }) => names?.includes(name) ?? true);
  return [...groupBy(wanted, ({ name }) => foldName(name)).values()].map(([first, ...others]) => {
    const rival = others.find(({ tree }) => tree.hash !== first.tree.hash);
    if (!rival) return first;
    throw new InputError({
      place,
      message: `has two skills named ${first.name}: ${first.origin} and ${rival.origin}. Choose one with --path.`,
    });
  });
}

/**
 * Lints each skill as it will be stored: alone, and under its name. Refuses all of them if one has an error, and
 * otherwise returns the warnings.
 */
export async function validateCandidates(candidates: readonly CandidateSkill[], user: User): Promise<string[]> {
  const errors: string[] = [];
  const warnings: string[] = [];
  const scratch = realPath(mkdtempSync(join(tmpdir(), "skilltrial-intake-")));
  try {
    for (const { name, tree, origin } of candidates) {
      if (!tree.entries.some(({ path }) => /^skill\.md$/i.test(path)))
        throw new RefusedError(`${origin} has no ${SKILL_FILE}, so it is not a skill. Name the folder that holds one.`);
      const safe = keepSafeEntries(tree.entries, (path, why) =>
        errors.push(`${origin}/${path} ${why}. Put the file itself there.`),
      );
      errors.push(
        ...findCaseClashes(tree.entries).map((paths) => `${origin}: ${paths} are one name on macOS. Rename one.`),
      );
      const folder = join(scratch, name);
      writeTree(safe, folder);
      const report = await checkSkills([folder], { static: true, env: user.env });
      for (const { rule, severity, file, line, message, fix } of report.skills.flatMap(({ findings }) => findings)) {
        const text = `${origin}/${relative(folder, resolve(file))}:${line}: ${message} ${fix} [${rule}]`;
        if (severity !== "info") (severity === "error" ? errors : warnings).push(text);
      }
      for (const { path } of tree.entries.filter((entry) => basename(entry.path) === ".env"))
        warnings.push(`${origin}/${path} is published with the skill. If it holds a secret, replace that secret.`);
    }
  } finally {
    removeFolder(scratch);
  }
  if (errors.length === 0) return distinct(warnings);
  const next =
    candidates.length > 1 ? "Mend that, or choose the others with --skill." : "Mend that, and run this again.";
  throw new RefusedError(
    ["The check failed, so nothing was changed:", ...distinct(errors).map((line) => `  ${line}`), next].join("\n"),
  );
}

function findCaseClashes(entries: readonly TreeEntry[]): string[] {
  const groups = [...groupBy(entries, ({ path }) => foldName(path)).values()];
  return groups.filter(({ length }) => length > 1).map((group) => group.map(({ path }) => path).join(" and "));
}
