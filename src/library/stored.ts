// Reads a library's skills from a commit or from its working folder. A skill's files are read only when they are asked
// for.
import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { SKILL_FILE } from "../skill/skill-file.ts";
import { scanFolder } from "../snapshot/folder.ts";
import { readBlobs, readGitEntries } from "../snapshot/revision.ts";
import { findTreeFile, makeFileEntry, type Tree, type TreeEntry } from "../snapshot/tree.ts";
import { hashJson } from "../util/json.ts";
import { makeLastCommitFinder } from "./last-commit.ts";
import { replaceLfsPointers } from "./lfs.ts";
import { isForbidden, keepSafeEntries } from "./safe-paths.ts";
import { addNote, type LibrarySource, runGit } from "./source.ts";

export interface StoredSkill {
  name: string;
  /** An id that is cheap to get, and changes when any of the skill's files does. */
  id: string;
  /** The last commit that touched it. Null if it was never committed. */
  version(): string | null;
  /** The skill's files, which are safe to write anywhere. What had to be left out is added to the library's notes. */
  tree(): Tree;
  /** As `tree`, but a file that is kept in Git LFS is still its pointer, so nothing is downloaded. */
  storedTree(): Tree;
}

export interface GitEntry {
  mode: string;
  id: string;
  /** Relative to the library. */
  path: string;
}

export const MODE = {
  file: "100644",
  program: "100755",
  link: "120000",
  folder: "040000",
  submodule: "160000",
} as const;

export const VERSION_DIGITS = 12;

export function listGitEntries(source: LibrarySource, commit: string, paths: readonly string[]): GitEntry[] {
  const { prefix } = source;
  const listing = runGit(source, ["ls-tree", "-r", "-t", "-z", commit, "--", ...paths.map((path) => prefix + path)]);
  return [...listing.matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g)].map(([, mode = "", id = "", path = ""]) => ({
    mode,
    id,
    path: path.slice(prefix.length),
  }));
}

export function readCommittedSkills(
  source: LibrarySource,
  commit: string,
  listing: readonly GitEntry[],
): StoredSkill[] {
  const repository = source.repository ?? source.folder;
  const groups = new Map<string, { root: GitEntry; inside: GitEntry[] }>();
  for (const item of listing) {
    const [, name, path] = /^skills\/([^/]+)(?:\/(.+))?$/s.exec(item.path) ?? [];
    if (name && path) groups.get(name)?.inside.push({ ...item, path });
    else if (name) groups.set(name, { root: item, inside: [] });
  }
  const isFile = ({ mode }: GitEntry): boolean => mode.startsWith("100");
  const blobs = new Map<string, Buffer | undefined>();
  const load = (wanted: readonly GitEntry[]): void => {
    if (wanted.every(({ id }) => blobs.has(id))) return;
    // Whoever asks for a second skill is likely to ask for all.
    const ids = (blobs.size > 0 ? listing.filter(isFile) : wanted).map(({ id }) => id).filter((id) => !blobs.has(id));
    for (const [index, bytes] of readBlobs(repository, ids).entries()) blobs.set(ids[index] ?? "", bytes);
  };

  const findLastCommit = makeLastCommitFinder(source, commit, [...groups.keys()]);

  return [...groups].flatMap(([name, { root, inside }]): StoredSkill[] => {
    const folder = `${source.prefix}skills/${name}`;
    for (const { mode, path } of [{ ...root, path: "" }, ...inside])
      if (mode === MODE.submodule) noteLeftOut(source, name, path, "is a submodule");
    if (root.mode !== MODE.link && !inside.some(({ path }) => path === SKILL_FILE)) return [];
    const hasLinks = [root, ...inside].some(({ mode }) => mode === MODE.link);
    const read = (): TreeEntry[] => {
      if (hasLinks) return readGitEntries({ repository, commit, folder });
      const files = inside.filter(isFile);
      load(files);
      return files.map(({ mode, id, path }) =>
        makeFileEntry(path, blobs.get(id) ?? Buffer.alloc(0), mode === MODE.program),
      );
    };
    const version = once(() => findLastCommit(name).slice(0, VERSION_DIGITS) || null);
    return makeSkill(source, name, hasLinks ? null : root.id, read, version);
  });
}

export function readWorkingSkill(source: LibrarySource, name: string): StoredSkill[] {
  const folder = join(source.folder, "skills", name);
  const skip = (path: string, real: string): boolean => isForbidden(path) || real.includes("/.git/");
  const read = (): readonly TreeEntry[] => scanFolder(folder, { skip, project: source.folder }).entries;
  const stamps: string[] = [];
  const stamp = (path: string): boolean => {
    const stats = lstatSync(path);
    stamps.push(`${path} ${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`);
    if (!stats.isDirectory()) return !stats.isSymbolicLink();
    return readdirSync(path).every((child) => child === ".git" || stamp(`${path}/${child}`));
  };
  return makeSkill(source, name, stamp(folder) ? hashJson(stamps) : null, read, () => null);
}

/**
 * Pass a null `id` for a skill that has links. A link may bring in files from elsewhere in the library, so only the
 * content can identify such a skill.
 */
function makeSkill(
  source: LibrarySource,
  name: string,
  id: string | null,
  read: () => readonly TreeEntry[],
  version: () => string | null,
): StoredSkill[] {
  const storedTree = once(() => keepSafeEntries(read(), (path, why) => noteLeftOut(source, name, path, why)));
  if (id === null && !findTreeFile(storedTree(), SKILL_FILE)) {
    noteLeftOut(source, name, "", `has no ${SKILL_FILE} inside the library`);
    return [];
  }
  const tree = once(() => replaceLfsPointers(source, name, storedTree()));
  return [{ name, id: id ?? storedTree().hash, version, tree, storedTree }];
}

export function noteLeftOut(source: LibrarySource, name: string, path: string, why: string): void {
  addNote(source, `skills/${name}${path && `/${path}`} ${why}, and is left out.`);
}

function once<T>(make: () => T): () => T {
  let made: [T] | undefined;
  return () => {
    made ??= [make()];
    return made[0];
  };
}
