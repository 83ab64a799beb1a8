// Reads a `files` key into an overlay, which is a tree of files to lay over a workspace.
import { existsSync } from "node:fs";
import { posix } from "node:path";
import { buildTree, makeFileEntry, type Tree, type TreeEntry } from "../snapshot/tree.ts";
import { type FilesInput, type TextInput, toItemsWithPaths } from "../util/schema-values.ts";
import type { Sources } from "./sources.ts";
import type { Path } from "./yaml.ts";

/** Snapshots the `files` of a case or an arm, and returns the hash. */
export function snapshotOverlay(files: FilesInput, at: Path, sources: Sources): string {
  return sources.keep(readOverlay(files, at, sources));
}

export function readOverlay(files: FilesInput, at: Path, sources: Sources): Tree {
  const entries =
    typeof files === "string" || Array.isArray(files)
      ? toItemsWithPaths(files, at).flatMap(([given, place]) => (given ? sources.scanEntries(given, null, place) : []))
      : Object.entries(files).flatMap(([path, content]) => placeFile(path, content, [...at, path], sources));
  return buildTree(entries);
}

function placeFile(given: string, content: TextInput, at: Path, sources: Sources): readonly TreeEntry[] {
  const path = posix.normalize(given).replace(/\/$/, "");
  if (posix.isAbsolute(path) || path === "." || path.split("/").some((part) => part === ".." || part === ".git")) {
    sources.report(at, `"${given}" must be a path inside the workspace, and outside its .git.`);
    return [];
  }
  if (typeof content !== "string") return content.file ? sources.scanEntries(content.file, path, at) : [];
  if (given === "file" && content !== "" && existsSync(sources.resolve(content)))
    sources.report(at, `this would make a file called "file". To copy ${content} in, write "files: ${content}".`);
  return [makeFileEntry(path, Buffer.from(content))];
}
