// Alters a skill's snapshot for an arm: `without` takes sections and files out, and `placebo` leaves only neutral text.
import { posix } from "node:path";
import { parseDocument, readIntended } from "../listing/document.ts";
import type { ArmSkill, Skill } from "../model/trial.ts";
import { LISTING_FILE, SKILL_FILE } from "../skill/skill-file.ts";
import { buildTree, type FileEntry, findTreeFile, makeFileEntry, patchTree, type Tree } from "../snapshot/tree.ts";
import { isWithin } from "../util/paths.ts";
import { toItemsWithPaths } from "../util/schema-values.ts";
import { suggestName } from "../util/suggest.ts";
import { joinSome } from "../util/text.ts";
import { buildPlacebo } from "./placebo.ts";
import { addSigns, cutSections, findSections, qualifyTitle, type Section } from "./sections.ts";
import type { Sources } from "./sources.ts";
import type { Path } from "./yaml.ts";

/** A section of SKILL.md, or the path of another file or folder of the skill. */
export type Piece = Section | string;

export interface Alteration {
  without?: string | string[] | undefined;
  placebo?: boolean | undefined;
}

/** Every snapshot of a skill has this file. If SKILL.md is a link, it is the file that the link leads to. */
export const getSkillFile = (tree: Tree): FileEntry => findTreeFile(tree, SKILL_FILE) as FileEntry;

export function removeFromSkill(tree: Tree, pieces: readonly Piece[]): Tree {
  const file = getSkillFile(tree);
  const sections = pieces.filter((piece) => typeof piece !== "string");
  return patchTree(tree, {
    deleted: pieces.filter((piece) => typeof piece === "string"),
    written: [makeFileEntry(file.path, cutSections(file.read(), sections), file.executable)],
  });
}

/** Returns the skill as it is if nothing is asked, or if a mistake has been reported. */
export function alterSkill(
  skill: Skill,
  { without, placebo }: Alteration,
  at: Path,
  sources: Sources,
): Skill & Pick<ArmSkill, "altered"> {
  if (without === undefined && !placebo) return skill;
  const tree = sources.get(skill.input);
  if (without !== undefined && placebo)
    return sources.fail(at, 'a placebo has no part of the skill, so "without" cannot go with it. Keep one.') ?? skill;
  const bytes = getSkillFile(tree).read();
  if (placebo) {
    if (!readIntended(parseDocument(bytes), "description")) {
      const cause = `a placebo keeps the skill's description, and ${skill.name} has none in its frontmatter`;
      return sources.fail([...at, "placebo"], `${cause}. Add one.`) ?? skill;
    }
    // Even the names of the other files could tell the agent what the skill says.
    const listing = tree.entries.filter(({ path }) => LISTING_FILE.test(path));
    const neutral = buildTree([...listing, makeFileEntry(SKILL_FILE, buildPlacebo(bytes, skill.name))]);
    return { name: skill.name, input: sources.keep(neutral), altered: "placebo" };
  }
  const sections = findSections(bytes);
  const pieces = toItemsWithPaths(without, [...at, "without"]).flatMap(([given, place]) => {
    const found = given ? findPiece(given.trim(), sections, tree) : [];
    if (!("mistake" in found)) return found;
    sources.report(place, `${skill.name} ${found.mistake}`);
    return [];
  });
  return { name: skill.name, input: sources.keep(removeFromSkill(tree, pieces)), altered: "without" };
}

/** A heading as a reader would type it: in any letter case, and with no emoji, marks, comments or link targets. */
const simplifyTitle = (title: string): string =>
  title
    .replace(/<!--.*?-->|\]\([^)]*\)|[`*_\\[\]<>]|\p{Extended_Pictographic}|\ufe0f|\u200d/gu, "")
    .replace(/\s+/g, " ")
    .trim()
    .toLowerCase();

/** A heading may be given with its `#` signs. It is matched loosely only if no section or file has just that name. */
function findPiece(given: string, sections: readonly Section[], tree: Tree): Piece[] | { mistake: string } {
  const [, signs, words = given] = /^(#{1,6})\s+(.*)$/.exec(given) ?? [];
  const findHeaded = (simplify: (title: string) => string): Section[] =>
    sections
      .filter(({ level }) => !signs || signs.length === level)
      .filter((one) => [one.name, one.title, qualifyTitle(one)].map(simplify).includes(simplify(words)));
  const path = posix.normalize(given).replace(/\/$/, "");
  const paths = tree.entries.map((entry) => entry.path);
  if (path === SKILL_FILE || isWithin(getSkillFile(tree).path, path))
    return { mistake: `is no skill without ${given}. Name its sections, or use an arm that lacks the skill.` };
  const exact = [...findHeaded((title) => title), ...paths.filter((one) => one === path)];
  const found: Piece[] = exact.length > 0 || !simplifyTitle(words) ? exact : findHeaded(simplifyTitle);
  if (found.length === 1) return found;
  if (found.length > 1) {
    const names = found.map((one) =>
      typeof one === "string" ? `./${one}` : one.name === given ? addSigns(one) : one.name,
    );
    const choices = joinSome(names.map((name) => `"${name}"`));
    return { mistake: `has "${given}" more than once. Write one of: ${choices}.` };
  }
  const valid = [
    ...sections.map((one) => (signs ? addSigns(one) : one.name)),
    ...paths.filter((one) => one !== SKILL_FILE),
  ];
  return { mistake: `has no section or file "${given}". ${suggestName(given, valid, "sections and files")}` };
}
