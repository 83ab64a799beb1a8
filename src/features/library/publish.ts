// The commands that publish a version of a skill: `skill add`, `skill update` and `skill restore`.
import { join, resolve } from "node:path";
import type { User } from "../../hosts/user.ts";
import { type LibrarySnapshot, openSnapshot } from "../../library/library-snapshot.ts";
import type { StoredSkill } from "../../library/stored.ts";
import { isPlainName } from "../../skill/skill-file.ts";
import type { Difference } from "../../snapshot/differ.ts";
import { moveUnder, type Tree } from "../../snapshot/tree.ts";
import { InputError, RefusedError } from "../../util/errors.ts";
import { foldName, realPath, shortPath } from "../../util/paths.ts";
import { joinSome } from "../../util/text.ts";
import { assertMayWrite, formatLibraryCommand, type LibraryOptions, resolveUser } from "./access.ts";
import { assertUpToDate, findSyncedBase, readBase, rememberBase } from "./base.ts";
import {
  type CandidateSkill,
  findCandidates,
  readCandidate,
  readSkillName,
  type SkillSelection,
  validateCandidates,
} from "./candidates.ts";
import type { Edit } from "./commit.ts";
import { hashContent, listDifferences } from "./files.ts";
import { addRoleTrailer } from "./history.ts";
import { startLibrary, transact } from "./transaction.ts";

export interface PublishOptions extends LibraryOptions {
  /** The version's note. */
  message?: string;
}

export interface Published {
  library: string;
  skills: { name: string; status: "added" | "updated" | "unchanged"; version: string | null; files: Difference[] }[];
  /** The check's warnings. */
  warnings: string[];
}

/** Adds every skill in a folder or at a git URL, or none. A new or empty folder becomes a library. */
export async function addSkills(from: string, options: PublishOptions & SkillSelection): Promise<Published> {
  const { library, role } = options;
  const user = resolveUser(options);
  const candidates = findCandidates(from, options, library, user);
  const unfit = candidates.find(({ name }) => !isPlainName(name));
  if (unfit)
    throw new RefusedError(
      `${unfit.origin} has no name that a folder can take. Give it a \`name\` of letters, digits and hyphens.`,
    );
  const warnings = await validateCandidates(candidates, user);
  if (!role) startLibrary(library, user);
  const sources = candidates.filter(({ folder }) => !folder).map(({ origin }) => `\nFrom ${origin}`);
  const note = options.message ?? `Add ${joinSome(candidates.map(({ name }) => name))}\n${sources.join("")}`;
  return publish(candidates, note, warnings, options, user, (snapshot, { name, tree, folder }) => {
    const taken = [...snapshot.skills.values()].find((skill) => foldName(skill.name) === foldName(name));
    if (!taken || (taken.name === name && isVersionOf(taken, tree))) return;
    const next = `To publish a new version: ${formatLibraryCommand(options, "update", taken.name, "--dir", folder ? shortPath(folder) : "DIR")}`;
    throw new RefusedError(`The library already has a different ${taken.name}, so nothing was added. ${next}`);
  });
}

/** Publishes the whole of `dir` as the next version. `base` states which version it builds on. */
export async function updateSkill(
  name: string,
  dir: string,
  options: PublishOptions & { base?: string },
): Promise<Published> {
  const user = resolveUser(options);
  const before = openForChange(name, options, user);
  const { name: declared, ...found } = readCandidate(dir, options.library, user);
  const candidate = { ...found, name };
  if (![name, readSkillName(before.skill(name).tree(), name)].includes(readSkillName(candidate.tree, name)))
    throw new RefusedError(`${dir} holds the skill ${declared}, not ${name}. Check --dir, or add it as a new skill.`);
  const stated = options.base === undefined ? null : before.skill(name, options.base, "--base");
  const base = stated
    ? { version: stated.version(), latest: hashContent(stated.tree()) }
    : (readBase(dir, name, user) ?? findSyncedBase(dir, name, before));
  const warnings = await validateCandidates([candidate], user);
  return publish([candidate], options.message ?? `Update ${name}`, warnings, options, user, (snapshot) => {
    const current = snapshot.skill(name);
    if (!isInPlace(snapshot, candidate) && !isVersionOf(current, candidate.tree))
      assertUpToDate(snapshot, current, { folder: resolve(dir), tree: candidate.tree, base }, options);
  });
}

/**
 * Publishes an earlier version again, even of a skill that has since been deleted. The later versions stay in the
 * history.
 */
export async function restoreSkill(name: string, version: string, options: PublishOptions): Promise<Published> {
  const user = resolveUser(options);
  const before = openForChange(name, options, user);
  const old = before.skill(name, version);
  const candidate = { name, tree: old.storedTree(), origin: `${name}@${version}`, folder: null };
  const warnings = await validateCandidates([candidate], user);
  return publish(
    [candidate],
    options.message ?? `Restore ${name} to ${old.version()}`,
    warnings,
    options,
    user,
    (snapshot) => {
      if (snapshot.skills.get(name)?.version() !== before.skills.get(name)?.version())
        throw new RefusedError(
          `${name} has just been changed by someone else. See \`skilltrial skill log ${name}\`, and run this again.`,
        );
    },
  );
}

function openForChange(name: string, { library, role }: LibraryOptions, user: User): LibrarySnapshot {
  if (!isPlainName(name))
    throw new InputError({ place: name, message: "is not a skill's name. See: skilltrial skill list" });
  const snapshot = openSnapshot(library, user);
  assertMayWrite(snapshot, role, name);
  return snapshot;
}

const isVersionOf = (skill: StoredSkill, tree: Tree): boolean =>
  hashContent(skill.storedTree()) === hashContent(tree) || hashContent(skill.tree()) === hashContent(tree);

const isInPlace = ({ source }: LibrarySnapshot, { name, folder }: CandidateSkill): boolean =>
  folder === realPath(join(source.folder, "skills", name));

function makeEdit(skills: readonly Pick<CandidateSkill, "name" | "tree">[], message: string): Edit | null {
  const entries = skills.flatMap(({ name, tree }) => moveUnder(`skills/${name}`, tree));
  return skills.length > 0 ? { paths: skills.map(({ name }) => `skills/${name}`), entries, message } : null;
}

async function publish(
  candidates: readonly CandidateSkill[],
  note: string,
  warnings: string[],
  { library, role }: LibraryOptions,
  user: User,
  guard: (snapshot: LibrarySnapshot, candidate: CandidateSkill) => void,
): Promise<Published> {
  const stored = (snapshot: LibrarySnapshot, name: string): StoredSkill | undefined =>
    snapshot.isCommitted(`skills/${name}`) ? snapshot.skills.get(name) : undefined;
  let fresh: CandidateSkill[] = [];
  let unsaved: Pick<CandidateSkill, "name" | "tree">[] = [];
  const decide = (snapshot: LibrarySnapshot): Edit | null => {
    for (const candidate of candidates) {
      assertMayWrite(snapshot, role, candidate.name);
      guard(snapshot, candidate);
    }
    fresh = candidates.filter(({ name, tree }) => {
      const current = stored(snapshot, name);
      return !current || !isVersionOf(current, tree);
    });
    // A skill that lies only in the working folder becomes a version of its own before it is replaced.
    unsaved = fresh.flatMap(({ name, tree }) => {
      const loose = stored(snapshot, name) ? undefined : snapshot.skills.get(name);
      return loose && !isVersionOf(loose, tree) ? [{ name, tree: loose.tree() }] : [];
    });
    return (
      makeEdit(unsaved, `Keep ${joinSome(unsaved.map(({ name }) => name))} as it was`) ??
      makeEdit(fresh, addRoleTrailer(role, note))
    );
  };
  let { snapshot, version } = await transact(library, user, decide);
  if (unsaved.length > 0) ({ snapshot, version } = await transact(library, user, decide));

  const skills = candidates.map((candidate): Published["skills"][number] => {
    const { name, tree, folder } = candidate;
    const previous = stored(snapshot, name);
    const isNew = fresh.includes(candidate);
    const now = isNew ? version : (previous?.version() ?? null);
    const hash = hashContent(tree);
    if (folder && !isInPlace(snapshot, candidate))
      rememberBase(folder, { skill: name, version: now, latest: hash, copied: hash }, user);
    return {
      name,
      status: isNew ? (previous ? "updated" : "added") : "unchanged",
      version: now,
      files: listDifferences(previous?.tree(), tree),
    };
  });
  return { library: snapshot.source.location, skills, warnings };
}
