// Reads a folder of a repository at one commit, from git's objects and with no checkout.
import { existsSync } from "node:fs";
import { basename, dirname, join, posix, relative } from "node:path";
import { findCheckout, isWithin, realPath } from "../util/paths.ts";
import { GitError, git, resolveCommit } from "./git.ts";
import { buildTree, climbsOut, makeFileEntry, type Tree, type TreeEntry } from "./tree.ts";

export interface GitRevision {
  /** Where the objects are: a checkout, or a bare repository. */
  repository: string;
  commit: string;
  /** Relative to the repository's root, which is the empty path. */
  folder: string;
}

/** Resolves `ref` in the repository around `folder`. The folder need not exist in the working tree. */
export function resolveRevision(folder: string, ref: string): GitRevision {
  const real = realPath(folder);
  const repository = findCheckout(existsSync(real) ? real : dirname(real));
  if (!repository) throw new GitError("it is not in a git repository");
  return { repository, commit: resolveCommit(repository, ref), folder: relative(repository, real) };
}

export function scanRef(folder: string, ref: string, skip: (path: string) => boolean): Tree {
  const entries = readGitEntries(resolveRevision(folder, ref)).filter((entry) => !skip(entry.path));
  if (entries.length === 0) throw new GitError(`the folder does not exist at "${ref}"`);
  return buildTree(entries);
}

/** Lists the folder's submodules, whose files a commit does not hold. */
export function listSubmodules(revision: GitRevision): string[] {
  const modules = [...runLsTree(revision).matchAll(/(?:^|\0)160000 commit \w+\t([^\0]+)/g)];
  return modules.map(([, path]) => posix.relative(`/${revision.folder}`, `/${path}`));
}

function runLsTree({ repository, commit, folder }: GitRevision): string {
  return git(repository, ["--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", folder || "."]).toString();
}

/** Reads many objects with one call of git. */
export function readBlobs(repository: string, ids: readonly string[]): Buffer[] {
  const contents = git(repository, ["cat-file", "--batch"], { input: ids.map((id) => `${id}\n`).join("") });
  let offset = 0;
  return ids.map((id) => {
    const start = contents.indexOf("\n", offset) + 1;
    const end = start + Number(contents.toString("latin1", offset, start).split(" ")[2]);
    if (Number.isNaN(end)) throw new GitError(`its repository lacks the object ${id}`);
    offset = end + 1;
    return contents.subarray(start, end);
  });
}

/**
 * Reads the folder's entries, with paths relative to it. If it is itself a file or a link, that has the empty path.
 * `skip` is given paths in the repository, so that a link cannot bring in what it keeps out.
 */
export function readGitEntries(
  revision: GitRevision,
  skip: (source: string) => boolean = () => false,
  hops = 8,
): TreeEntry[] {
  const { repository, folder: root } = revision;
  // Git itself refuses to check out a path with `.git`, `.` or `..` in it.
  const isSafe = (source: string): boolean => !/(^|\/)(\.git|\.\.?)(\/|$)/i.test(source);
  const blobs = [...runLsTree(revision).matchAll(/(?:^|\0)(\d+) blob (\w+)\t([^\0]+)/g)].filter(
    ([, , , source = ""]) => isSafe(source) && !skip(source),
  );
  const ids = blobs.map(([, , id = ""]) => id);
  const contents = readBlobs(repository, ids);
  return blobs.flatMap(([, mode, , source = ""], index): TreeEntry[] => {
    const bytes = contents[index] ?? Buffer.alloc(0);
    const path = posix.relative(`/${root}`, `/${source}`);
    if (mode !== "120000") return [makeFileEntry(path, bytes, mode === "100755")];

    // As in the working tree, a link that leaves the folder but not the repository is copied.
    const target = bytes.toString();
    const linked = posix.join(source, "..", target);
    const asLink = (to: string): TreeEntry[] => [{ kind: "link", path, target: to }];
    if (posix.isAbsolute(target) || climbsOut(linked)) return asLink(target);
    if (path !== "" && isWithin(posix.resolve("/", linked), `/${root}`)) {
      const direct = posix.relative(`/${posix.dirname(source)}`, `/${linked}`) || ".";
      return asLink(climbsOut(posix.join(path, "..", target)) ? direct : target);
    }
    if (hops === 0 || isWithin(`/${root}`, posix.resolve("/", linked))) return asLink(target);
    const copied = readGitEntries({ ...revision, folder: linked.replace(/\/$/, "") }, skip, hops - 1);
    if (copied.length === 0 && path !== "") return asLink(target);
    return copied.map((entry) => ({ ...entry, path: [path, entry.path].filter(Boolean).join("/") }));
  });
}

/**
 * Finds where a folder of the working tree was at `ref`, or null if it is new. Only files called `name` are followed,
 * since a licence that two folders share proves nothing. `marker` is a path that the folder holds, then and now.
 */
export function findFormerFolder(now: string, ref: string, name: string, marker = name): string | null {
  const { repository, commit, folder } = resolveRevision(now, ref);
  const read = (...args: string[]): string => git(repository, args).toString();
  const heldMarker = (one: string): boolean =>
    read("--literal-pathspecs", "ls-tree", commit, "--", posix.join(one, marker)) !== "";
  if (heldMarker(folder)) return join(repository, folder);

  const diff = (filter: string): string =>
    read("diff", "--name-status", "-z", "--find-renames", `--diff-filter=${filter}`, commit, "--", `:(glob)**/${name}`);
  const prefix = folder ? `${folder}/` : "";
  const renamed = [...diff("R").matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g)].flatMap(([, from = "", to = ""]) => {
    const inside = `/${to.slice(prefix.length)}`;
    return to.startsWith(prefix) && `/${from}`.endsWith(inside) ? [`/${from}`.slice(1, -inside.length)] : [];
  });
  // Git sees no rename where the files were rewritten too, or are not yet added.
  const sameNamed = [...diff("D").matchAll(/D\0([^\0]+)\0/g)]
    .map(([, path = ""]) => posix.dirname(path))
    .filter((one) => basename(one) === basename(folder));
  const former = [...renamed, ...sameNamed].find(
    (one) => !existsSync(join(repository, one, marker)) && heldMarker(one),
  );
  return former === undefined ? null : join(repository, former);
}
