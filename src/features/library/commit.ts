// Makes a commit without the index or the working files, so that ignore rules, attributes and staged work cannot affect
// it.

import type { LibrarySnapshot } from "../../library/library-snapshot.ts";
import { isForbidden } from "../../library/safe-paths.ts";
import { type LibrarySource, runGit } from "../../library/source.ts";
import { MODE } from "../../library/stored.ts";
import { readLfsPointer, unlessGitFails } from "../../snapshot/git.ts";
import { readBlobs } from "../../snapshot/revision.ts";
import { makeFileEntry, type TreeEntry } from "../../snapshot/tree.ts";
import { diffEntries, type PathChange } from "./files.ts";

/** Replaces some paths of the library with `entries`. All paths are relative to the library. */
export interface Edit {
  paths: string[];
  entries: TreeEntry[];
  message: string;
  /**
   * The bytes that a one-file edit started from. The edit includes them, so they may be overwritten even if they were
   * never committed.
   */
  read?: Buffer;
}

/** Lists what an edit changes in the library's commit. A link is compared as a link, and never followed. */
export function resolveEdit({ source, listing }: LibrarySnapshot, { paths, entries, read }: Edit): PathChange[] {
  const items = listing.filter(
    ({ mode, path }) =>
      mode !== MODE.folder &&
      mode !== MODE.submodule &&
      !isForbidden(path) &&
      paths.some((root) => `${path}/`.startsWith(`${root}/`)),
  );
  const blobs = readBlobs(
    source.repository ?? source.folder,
    items.map(({ id }) => id),
  );
  const before = items.map(({ mode, path }, index): TreeEntry => {
    const bytes = blobs[index] ?? Buffer.alloc(0);
    return mode === MODE.link
      ? { kind: "link", path, target: bytes.toString() }
      : makeFileEntry(path, bytes, mode === MODE.program);
  });
  return diffEntries(before, entries)
    .filter((change) => !isSameLfsFile(change))
    .map((change) => (read ? { ...change, before: change.before ?? makeFileEntry(change.path, read) } : change));
}

/** A copy of a skill has the file where the commit has its Git LFS pointer. That is no change, and the pointer stays. */
function isSameLfsFile({ before, after }: PathChange): boolean {
  if (before?.kind !== "file" || after?.kind !== "file") return false;
  return readLfsPointer(before) === after.digest && before.executable === after.executable;
}

/** Returns the new commit, which no ref names yet. */
export function makeCommit(source: LibrarySource, changes: readonly PathChange[], message: string): string {
  const parent = source.commit ? ["-p", source.commit] : [];
  const signed = tryGit(source, ["config", "--type=bool", "commit.gpgSign"]) === "true" ? ["-S"] : [];
  const env = { ...source.env };
  for (const who of ["AUTHOR", "COMMITTER"]) {
    if (tryGit(source, ["var", `GIT_${who}_IDENT`]) !== null) continue;
    env[`GIT_${who}_NAME`] ||= tryGit(source, ["config", "user.name"]) || env.USER || "skilltrial";
    env[`GIT_${who}_EMAIL`] ||= tryGit(source, ["config", "user.email"]) || "skilltrial@localhost";
  }
  const args = ["commit-tree", ...signed, ...parent, `${storeDraftCommit(source, changes)}^{tree}`];
  return runGit({ ...source, env }, args, `${message.replaceAll("\0", "").trim()}\n`).trim();
}

/** Returns what git prints, or null if it fails. */
export function tryGit(source: LibrarySource, args: string[]): string | null {
  return unlessGitFails(() => runGit(source, args).trim());
}

/** One `git fast-import` stores every file and folder. Resetting its branch at the end leaves no ref behind. */
function storeDraftCommit(source: LibrarySource, changes: readonly PathChange[]): string {
  const quoted = (path: string): string =>
    `"${(source.prefix + path).replace(/["\\\n]/g, (char) => (char === "\n" ? "\\n" : `\\${char}`))}"`;
  const parts: (string | Buffer)[] = ["commit refs/skilltrial/draft\nmark :1\ncommitter <> 0 +0000\ndata 0\n"];
  if (source.commit) parts.push(`from ${source.commit}\n`);
  for (const { path, after } of changes) if (!after) parts.push(`D ${quoted(path)}\n`);
  for (const { path, after } of changes) {
    if (!after || after.kind === "folder") continue;
    const bytes = after.kind === "link" ? Buffer.from(after.target) : after.read();
    const mode = after.kind === "link" ? MODE.link : after.executable ? MODE.program : MODE.file;
    parts.push(`M ${mode} inline ${quoted(path)}\ndata ${bytes.length}\n`, bytes, "\n");
  }
  parts.push("\nget-mark :1\nreset refs/skilltrial/draft\n\ndone\n");
  const stream = Buffer.concat(parts.map((part) => (typeof part === "string" ? Buffer.from(part) : part)));
  return runGit(source, ["fast-import", "--quiet", "--done"], stream).trim();
}
