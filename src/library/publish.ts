// `skill add`, `update` and `restore`.
import { join, resolve } from "node:path";
import type { User } from "../hosts/user.ts";
import { InputError, RefusedError } from "../model/errors.ts";
import { folded, realPath, shortPath } from "../model/paths.ts";
import { some } from "../model/text.ts";
import { isPlainName } from "../skill/skill-file.ts";
import { type Tree, under } from "../snapshot/tree.ts";
import type { Difference } from "../snapshot/witness.ts";
import { commandFor, type LibraryOptions, mustWrite, userIn } from "./access.ts";
import { baseOf, mustBeFresh, rememberBase, syncedBase } from "./base.ts";
import type { Edit } from "./commit.ts";
import { contentHash, differencesOf } from "./files.ts";
import { signedAs } from "./history.ts";
import { admit, nameIn, type Offer, offerAt, offersIn, type SkillSelection } from "./intake.ts";
import { Shelf } from "./shelf.ts";
import { locate } from "./source.ts";
import type { StoredSkill } from "./stored.ts";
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
  const user = userIn(options);
  const offers = offersIn(from, options, library, user);
  const unfit = offers.find(({ name }) => !isPlainName(name));
  if (unfit)
    throw new RefusedError(
      `${unfit.origin} has no name that a folder can take. Give it a \`name\` of letters, digits and hyphens.`,
    );
  const warnings = await admit(offers, user);
  if (!role) startLibrary(library, user);
  const sources = offers.filter(({ folder }) => !folder).map(({ origin }) => `\nFrom ${origin}`);
  const note = options.message ?? `Add ${some(offers.map(({ name }) => name))}\n${sources.join("")}`;
  return publish(offers, note, warnings, options, user, (shelf, { name, tree, folder }) => {
    const taken = [...shelf.skills.values()].find((skill) => folded(skill.name) === folded(name));
    if (!taken || (taken.name === name && isVersionOf(taken, tree))) return;
    const next = `To publish a new version: ${commandFor(options, "update", taken.name, "--dir", folder ? shortPath(folder) : "DIR")}`;
    throw new RefusedError(`The library already has a different ${taken.name}, so nothing was added. ${next}`);
  });
}

/** Publishes the whole of `dir` as the next version. `base` states which version it builds on. */
export async function updateSkill(
  name: string,
  dir: string,
  options: PublishOptions & { base?: string },
): Promise<Published> {
  const user = userIn(options);
  const before = shelfToChange(name, options, user);
  const { name: declared, ...found } = offerAt(dir, options.library, user);
  const offer = { ...found, name };
  if (![name, nameIn(before.skill(name).tree(), name)].includes(nameIn(offer.tree, name)))
    throw new RefusedError(`${dir} holds the skill ${declared}, not ${name}. Check --dir, or add it as a new skill.`);
  const stated = options.base === undefined ? null : before.skill(name, options.base, "--base");
  const base = stated
    ? { version: stated.version(), latest: contentHash(stated.tree()) }
    : (baseOf(dir, name, user) ?? syncedBase(dir, name, before));
  const warnings = await admit([offer], user);
  return publish([offer], options.message ?? `Update ${name}`, warnings, options, user, (shelf) => {
    const current = shelf.skill(name);
    if (!isInPlace(shelf, offer) && !isVersionOf(current, offer.tree))
      mustBeFresh(shelf, current, { folder: resolve(dir), tree: offer.tree, base }, options);
  });
}

/** Publishes an earlier version again, even of a skill that has since been deleted. The history keeps all. */
export async function restoreSkill(name: string, version: string, options: PublishOptions): Promise<Published> {
  const user = userIn(options);
  const before = shelfToChange(name, options, user);
  const old = before.skill(name, version);
  const offer = { name, tree: old.storedTree(), origin: `${name}@${version}`, folder: null };
  const warnings = await admit([offer], user);
  return publish(
    [offer],
    options.message ?? `Restore ${name} to ${old.version()}`,
    warnings,
    options,
    user,
    (shelf) => {
      if (shelf.skills.get(name)?.version() !== before.skills.get(name)?.version())
        throw new RefusedError(
          `${name} has just been changed by someone else. See \`skilltrial skill log ${name}\`, and run this again.`,
        );
    },
  );
}

function shelfToChange(name: string, { library, role }: LibraryOptions, user: User): Shelf {
  if (!isPlainName(name))
    throw new InputError({ place: name, message: "is not a skill's name. See: skilltrial skill list" });
  const shelf = new Shelf(locate(library, user));
  mustWrite(shelf, role, name);
  return shelf;
}

const isVersionOf = (skill: StoredSkill, tree: Tree): boolean =>
  contentHash(skill.storedTree()) === contentHash(tree) || contentHash(skill.tree()) === contentHash(tree);

const isInPlace = ({ source }: Shelf, { name, folder }: Offer): boolean =>
  folder === realPath(join(source.folder, "skills", name));

function editOf(skills: readonly Pick<Offer, "name" | "tree">[], message: string): Edit | null {
  const entries = skills.flatMap(({ name, tree }) => under(`skills/${name}`, tree));
  return skills.length > 0 ? { paths: skills.map(({ name }) => `skills/${name}`), entries, message } : null;
}

async function publish(
  offers: readonly Offer[],
  note: string,
  warnings: string[],
  { library, role }: LibraryOptions,
  user: User,
  guard: (shelf: Shelf, offer: Offer) => void,
): Promise<Published> {
  const stored = (shelf: Shelf, name: string): StoredSkill | undefined =>
    shelf.isCommitted(`skills/${name}`) ? shelf.skills.get(name) : undefined;
  let fresh: Offer[] = [];
  let unsaved: Pick<Offer, "name" | "tree">[] = [];
  const decide = (shelf: Shelf): Edit | null => {
    for (const offer of offers) {
      mustWrite(shelf, role, offer.name);
      guard(shelf, offer);
    }
    fresh = offers.filter(({ name, tree }) => {
      const current = stored(shelf, name);
      return !current || !isVersionOf(current, tree);
    });
    // A skill that lies only in the working folder becomes a version of its own before it is replaced.
    unsaved = fresh.flatMap(({ name, tree }) => {
      const loose = stored(shelf, name) ? undefined : shelf.skills.get(name);
      return loose && !isVersionOf(loose, tree) ? [{ name, tree: loose.tree() }] : [];
    });
    return (
      editOf(unsaved, `Keep ${some(unsaved.map(({ name }) => name))} as it was`) ?? editOf(fresh, signedAs(role, note))
    );
  };
  let { shelf, version } = await transact(library, user, decide);
  if (unsaved.length > 0) ({ shelf, version } = await transact(library, user, decide));

  const skills = offers.map((offer): Published["skills"][number] => {
    const { name, tree, folder } = offer;
    const previous = stored(shelf, name);
    const isNew = fresh.includes(offer);
    const now = isNew ? version : (previous?.version() ?? null);
    const hash = contentHash(tree);
    if (folder && !isInPlace(shelf, offer))
      rememberBase(folder, { skill: name, version: now, latest: hash, copied: hash }, user);
    return {
      name,
      status: isNew ? (previous ? "updated" : "added") : "unchanged",
      version: now,
      files: differencesOf(previous?.tree(), tree),
    };
  });
  return { library: shelf.source.location, skills, warnings };
}
