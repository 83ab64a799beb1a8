// Finds the files that a library keeps in Git LFS, for which its commits hold only pointers.
import { mkdirSync, mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { git, readLfsPointer, unlessGitFails } from "../snapshot/git.ts";
import { buildTree, hashBytes, makeFileEntry, removeFolder, type Tree, type TreeEntry } from "../snapshot/tree.ts";
import { writeAtomically } from "../util/atomic-write.ts";
import { isFile } from "../util/paths.ts";
import { addNote, type LibrarySource, runGit } from "./source.ts";

const DOWNLOAD_SECONDS = 600;

/**
 * Replaces each pointer in a skill by its file. If the file is not available, the pointer stays and a note names it.
 */
export function replaceLfsPointers(source: LibrarySource, name: string, tree: Tree): Tree {
  if (!tree.entries.some(readLfsPointer)) return tree;
  const store = findStore(source);
  const replace = (entry: TreeEntry): TreeEntry => {
    const digest = readLfsPointer(entry);
    if (!digest || entry.kind !== "file") return entry;
    const path = `skills/${name}/${entry.path}`;
    const stored = store && join(store, "objects", digest.slice(0, 2), digest.slice(2, 4), digest);
    const bytes =
      readIfDigestMatches(digest, stored) ??
      readIfDigestMatches(digest, source.hasFiles ? join(source.folder, path) : null) ??
      (stored && download(source, entry.read(), digest, stored));
    if (bytes) return makeFileEntry(entry.path, bytes, entry.executable);
    const next = source.remote
      ? "Install git-lfs, and check that the server has the file."
      : "Install git-lfs, and run `git lfs pull` in the library.";
    const note = `${path} is a Git LFS pointer, and stays one: its file could not be had. ${next}`;
    addNote(source, note);
    return entry;
  };
  return buildTree(tree.entries.map(replace));
}

/** Finds the folder in which git-lfs keeps this repository's files. Null for a library that is a plain folder. */
function findStore(source: LibrarySource): string | null {
  if (!source.repository) return null;
  const gitFolder = runGit(source, ["rev-parse", "--git-common-dir"]).trim();
  return resolve(source.repository, gitFolder, readSetting(source, "lfs.storage") ?? "lfs");
}

function readSetting(source: LibrarySource, key: string): string | null {
  return unlessGitFails(() => runGit(source, ["config", "--get", key]).trim());
}

function readIfDigestMatches(digest: string, path: string | null): Buffer | null {
  const bytes = path && isFile(path) ? readFileSync(path) : null;
  return bytes && hashBytes(bytes) === digest ? bytes : null;
}

/**
 * Asks the library's own server, and keeps the file at `stored`. Null if git-lfs is not installed, or gets no such
 * file.
 */
function download(source: LibrarySource, pointer: Buffer, digest: string, stored: string): Buffer | null {
  const url = source.remote?.url ?? readSetting(source, "remote.origin.url");
  if (!url || source.remote?.down) return null;
  // git-lfs installs hooks where it runs, and its logs may hold the address with its login. So it gets a throwaway
  // repository.
  const scratch = mkdtempSync(join(tmpdir(), "skilltrial-lfs-"));
  try {
    const options = { env: source.env, seconds: DOWNLOAD_SECONDS };
    const settings = ["-c", `remote.origin.url=${url}`, "-c", "lfs.transfer.maxretries=1"];
    git(scratch, ["init", "--quiet", "--template="], options);
    const bytes = unlessGitFails(() => git(scratch, [...settings, "lfs", "smudge"], { ...options, input: pointer }));
    if (!bytes || hashBytes(bytes) !== digest) return null;
    storeDownload(stored, bytes);
    return bytes;
  } finally {
    removeFolder(scratch);
  }
}

function storeDownload(path: string, bytes: Buffer): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeAtomically(path, bytes);
  } catch {
    // A library that is read-only can still be used. The file is downloaded again the next time.
  }
}
