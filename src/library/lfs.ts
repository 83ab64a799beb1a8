// A commit holds only a pointer to a file that is kept in Git LFS. This finds the file itself.
import { mkdirSync, mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { isFile } from "../model/paths.ts";
import { writeWhole } from "../model/write-whole.ts";
import { git, unlessGitFails } from "../snapshot/git.ts";
import { readLfsPointer } from "../snapshot/lfs-pointer.ts";
import { digestOf, type Entry, fileEntry, removeFolder, type Tree, treeOf } from "../snapshot/tree.ts";
import { gitIn, type Source } from "./source.ts";

const DOWNLOAD_SECONDS = 600;

/** The skill `name` with each pointer replaced by its file. One whose file cannot be had stays, and a note names it. */
export function replaceLfsPointers(source: Source, name: string, tree: Tree): Tree {
  if (!tree.entries.some(readLfsPointer)) return tree;
  const store = findStore(source);
  const replace = (entry: Entry): Entry => {
    const digest = readLfsPointer(entry);
    if (!digest || entry.kind !== "file") return entry;
    const path = `skills/${name}/${entry.path}`;
    const stored = store && join(store, "objects", digest.slice(0, 2), digest.slice(2, 4), digest);
    const bytes =
      readIfItIs(digest, stored) ??
      readIfItIs(digest, source.hasFiles ? join(source.folder, path) : null) ??
      (stored && download(source, entry.read(), digest, stored));
    if (bytes) return fileEntry(entry.path, bytes, entry.executable);
    const next = source.remote
      ? "Install git-lfs, and check that the server has the file."
      : "Install git-lfs, and run `git lfs pull` in the library.";
    const note = `${path} is a Git LFS pointer, and stays one: its file could not be had. ${next}`;
    if (!source.notes.includes(note)) source.notes.push(note);
    return entry;
  };
  return treeOf(tree.entries.map(replace));
}

/** The folder in which git-lfs keeps this repository's files. Null for a library that is a plain folder. */
function findStore(source: Source): string | null {
  if (!source.repository) return null;
  const gitFolder = gitIn(source, ["rev-parse", "--git-common-dir"]).trim();
  return resolve(source.repository, gitFolder, readSetting(source, "lfs.storage") ?? "lfs");
}

function readSetting(source: Source, key: string): string | null {
  return unlessGitFails(() => gitIn(source, ["config", "--get", key]).trim());
}

function readIfItIs(digest: string, path: string | null): Buffer | null {
  const bytes = path && isFile(path) ? readFileSync(path) : null;
  return bytes && digestOf(bytes) === digest ? bytes : null;
}

/** Asks the library's own server, and keeps the file at `stored`. Null if git-lfs is not installed, or gets no such file. */
function download(source: Source, pointer: Buffer, digest: string, stored: string): Buffer | null {
  const url = source.remote?.url ?? readSetting(source, "remote.origin.url");
  if (!url || source.remote?.down) return null;
  // git-lfs installs hooks where it runs, and its logs may hold the address with its login. So it gets a throwaway repository.
  const scratch = mkdtempSync(join(tmpdir(), "skilltrial-lfs-"));
  try {
    const options = { env: source.env, seconds: DOWNLOAD_SECONDS };
    const settings = ["-c", `remote.origin.url=${url}`, "-c", "lfs.transfer.maxretries=1"];
    git(scratch, ["init", "--quiet", "--template="], options);
    const bytes = unlessGitFails(() => git(scratch, [...settings, "lfs", "smudge"], { ...options, input: pointer }));
    if (!bytes || digestOf(bytes) !== digest) return null;
    keep(stored, bytes);
    return bytes;
  } finally {
    removeFolder(scratch);
  }
}

function keep(path: string, bytes: Buffer): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeWhole(path, bytes);
  } catch {
    // A library that is read-only still serves, and the file is downloaded again the next time.
  }
}
