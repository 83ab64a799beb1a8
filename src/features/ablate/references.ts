// Follows the references between the parts of a skill, so that trimming does not break what is left.
import { posix } from "node:path";
import { LISTING_FILE } from "../../skill/skill-file.ts";
import { decodeEntry, type FileEntry, listParents, listTreeFiles, type Tree } from "../../snapshot/tree.ts";
import { getSkillFile } from "../../trial/altered.ts";
import { escapeRegExp, hasName } from "../../util/text.ts";
import type { AblatedPart } from "./result.ts";
import { type AblateSession, keepParts } from "./stages.ts";

const isProse = (path: string): boolean => /\.(md|mdx|txt)$/i.test(path);

/** Whether a file names `path`, or a whole folder that holds it. Code may leave out the extension, as an import does. */
function refersTo(file: { path: string; text: string }, path: string): boolean {
  const { dir, base, name } = posix.parse(path);
  const namesFolder = (folder: string): boolean =>
    new RegExp(`(?<![\\w-])${escapeRegExp(folder)}/(?![\\w-])`).test(file.text);
  if (hasName(file.text, base) || listParents(path).some(namesFolder)) return true;
  const isOwnPackage = name === "__init__" && dir === posix.dirname(file.path);
  return !isProse(file.path) && (isOwnPackage || hasName(file.text, name));
}

/** Returns a test of whether the trimmed skill refers to a part's files. What a README lists does not count. */
function readReferences(session: AblateSession, trimmed: Tree): (part: number) => boolean {
  const listPaths = (part: number): string[] =>
    session.parts[part]?.pieces.filter((piece) => typeof piece === "string") ?? [];
  const own = new Set([getSkillFile(trimmed).path, ...session.parts.flatMap((_, part) => listPaths(part))]);
  const isRead = ({ path }: FileEntry): boolean => own.has(path) || LISTING_FILE.test(path);
  const files = listTreeFiles(trimmed)
    .filter(isRead)
    .map((file) => ({ path: file.path, text: decodeEntry(file) ?? "" }));
  return (part) => listPaths(part).some((path) => files.some((file) => refersTo(file, path)));
}

/** Also keeps each file that what is kept refers to, unless it is harmful. Returns the trimmed skill with the parts. */
export function trimSkill(session: AblateSession, parts: AblatedPart[]): { parts: AblatedPart[]; tree: Tree } {
  const tree = keepParts(
    session,
    parts.map(({ kept }) => kept),
  );
  const isNamed = readReferences(session, tree);
  const next = parts.map((part, index) =>
    !part.kept && part.verdict !== "harmful" && isNamed(index) ? { ...part, kept: true } : part,
  );
  return next.some((part, index) => part !== parts[index]) ? trimSkill(session, next) : { parts, tree };
}

/** Lists the parts that are cut although the trimmed skill still names them as a file, or links to them as a section. */
export function listDanglingParts(session: AblateSession, parts: readonly AblatedPart[], trimmed: Tree): string[] {
  const isNamed = readReferences(session, trimmed);
  const text = decodeEntry(getSkillFile(trimmed))?.toLowerCase() ?? "";
  const toAnchor = (title: string): string =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-");
  const isLinked = (index: number): boolean =>
    session.parts[index]?.pieces.some(
      (piece) => typeof piece !== "string" && text.includes(`](#${toAnchor(piece.title)})`),
    ) ?? false;
  return parts.flatMap(({ name, kept }, index) => (!kept && (isNamed(index) || isLinked(index)) ? name : []));
}
