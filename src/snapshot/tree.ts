// The Tree, which is a snapshot of a folder that is known by a hash of its content, and the functions that work on one.
import { spawnSync } from "node:child_process";
import { createHash, hash as hashOnce } from "node:crypto";
import { chmodSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { isAbsolute, join, normalize } from "node:path";
import { decodeText, findBinaryKind } from "../util/encoding.ts";
import { LIMITS } from "../util/limits.ts";

export type TreeEntry = { kind: "folder"; path: string } | { kind: "link"; path: string; target: string } | FileEntry;

export interface FileEntry {
  kind: "file";
  path: string;
  executable: boolean;
  size: number;
  digest: string;
  /** Its bytes are in memory, so no change on disk can reach it. */
  held?: true;
  read(): Buffer;
}

/** Names, bytes, links and executable bits count towards the hash. Times and owners do not. */
export interface Tree {
  hash: string;
  /** Sorted by path, so a folder comes before what it holds. */
  entries: readonly TreeEntry[];
}

export function hashBytes(bytes: Uint8Array): string {
  return hashOnce("sha256", bytes);
}

export function makeFileEntry(path: string, bytes: Buffer, executable = false): FileEntry {
  return {
    kind: "file",
    path,
    executable,
    size: bytes.length,
    digest: hashBytes(bytes),
    held: true,
    read: () => bytes,
  };
}

/** Adds the folders that the entries imply. Of two entries for one path the later wins, as in an overlay. */
export function buildTree(given: Iterable<TreeEntry>): Tree {
  const byPath = new Map<string, TreeEntry>();
  let hasKindClash = false;
  const place = (entry: TreeEntry): void => {
    const before = byPath.get(entry.path);
    hasKindClash ||= before !== undefined && (before.kind === "folder") !== (entry.kind === "folder");
    byPath.set(entry.path, entry);
  };
  for (const entry of given) {
    const parent = entry.path.slice(0, Math.max(0, entry.path.lastIndexOf("/")));
    if (hasKindClash || byPath.get(parent)?.kind !== "folder")
      for (const path of listParents(entry.path)) place({ kind: "folder", path });
    place(entry);
  }
  const entries = [...byPath.values()]
    // Nothing may be written through a link or a file that took a folder's place.
    .filter((entry) => !hasKindClash || listParents(entry.path).every((path) => byPath.get(path)?.kind === "folder"))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  let hash: string | undefined;
  return {
    // The hash is computed at its first use, since most trees are only written out or searched.
    get hash() {
      hash ??= hashEntries(entries);
      return hash;
    },
    entries,
  };
}

function hashEntries(entries: readonly TreeEntry[]): string {
  const hash = createHash("sha256");
  for (const entry of entries) hash.update(`${entry.kind}\0${entry.path}\0${getContentKey(entry)}\0`);
  return hash.digest("hex").slice(0, 16);
}

export interface TreePatch {
  /** Deleting a folder deletes all that it holds. */
  deleted: readonly string[];
  written: readonly TreeEntry[];
}

export function patchTree({ entries }: Tree, { deleted, written }: TreePatch): Tree {
  const gone = new Set(deleted);
  const isKept = ({ path }: TreeEntry): boolean =>
    !gone.has(path) && !listParents(path).some((parent) => gone.has(parent));
  const kept = gone.size === 0 ? entries : entries.filter(isKept);
  return buildTree([...kept, ...written]);
}

export function getContentKey(entry: TreeEntry): string {
  if (entry.kind === "file") return `${entry.digest}${entry.executable ? "x" : ""}`;
  return entry.kind === "link" ? entry.target : "";
}

export function listParents(path: string): string[] {
  const parents: string[] = [];
  for (let end = path.indexOf("/"); end > 0; end = path.indexOf("/", end + 1)) parents.push(path.slice(0, end));
  return parents;
}

export function moveUnder(folder: string, tree: Tree): TreeEntry[] {
  return tree.entries.map((entry) => ({ ...entry, path: `${folder}/${entry.path}` }));
}

export function listTreeFiles(tree: Tree): FileEntry[] {
  return tree.entries.filter((entry) => entry.kind === "file");
}

/** Finds the file at `path`, following links that stay in the tree. */
export function findTreeFile(tree: Tree, path: string, hops = 8): FileEntry | undefined {
  for (const part of [...listParents(path), path]) {
    const entry = findTreeEntry(tree, part);
    if (entry?.kind === "folder") continue;
    if (entry?.kind !== "link") return part === path ? entry : undefined;
    if (hops === 0 || isAbsolute(entry.target)) return undefined;
    return findTreeFile(tree, join(part, "..", entry.target, path.slice(part.length)), hops - 1);
  }
  return undefined;
}

export function findTreeEntry({ entries }: Tree, path: string): TreeEntry | undefined {
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((entries[middle]?.path ?? "") < path) low = middle + 1;
    else high = middle;
  }
  return entries[low]?.path === path ? entries[low] : undefined;
}

/** Whether a relative path steps above the folder that it starts in, even if it comes back by that folder's name. */
export function climbsOut(path: string): boolean {
  return `${normalize(path)}/`.startsWith("../");
}

/** Returns null if the file is binary, or larger than a document may be. */
export function decodeEntry(file: FileEntry): string | null {
  if (file.size > LIMITS.documentBytes) return null;
  const bytes = file.read();
  return findBinaryKind(bytes) ? null : decodeText(bytes);
}

export function readTreeText(tree: Tree, path: string): string | null {
  const file = findTreeFile(tree, path);
  return file ? decodeText(file.read()) : null;
}

export function getSubtree(tree: Tree, folder: string): Tree {
  if (folder === ".") return tree;
  const inside = tree.entries.filter(({ path }) => path.startsWith(`${folder}/`));
  return buildTree(inside.map((entry) => ({ ...entry, path: entry.path.slice(folder.length + 1) })));
}

export function writeTree(tree: Tree, folder: string): void {
  mkdirSync(folder, { recursive: true });
  for (const entry of tree.entries) writeEntry(entry, folder);
}

/** The folder that holds the entry must exist already. */
export function writeEntry(entry: TreeEntry, root: string): void {
  const path = `${root}/${entry.path}`;
  if (entry.kind === "folder") mkdirSync(path, { recursive: true });
  else if (entry.kind === "link") symlinkSync(entry.target, path);
  else {
    writeFileSync(path, entry.read());
    if (entry.executable) chmodSync(path, 0o755);
  }
}

/** Removes a folder of ours, if it is there. */
export function removeFolder(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  } catch {
    // Some tools, Go among them, leave folders that their owner cannot write.
    spawnSync("chmod", ["-R", "u+rwx", folder]);
    rmSync(folder, { recursive: true, force: true });
  }
}
