import { existsSync } from "node:fs";
import { posix } from "node:path";
import { type FilesInput, itemsOf, type TextInput } from "../model/schema-values.ts";
import { type Entry, fileEntry, type Tree, treeOf } from "../snapshot/tree.ts";
import type { Report } from "./conform.ts";
import type { Sources } from "./sources.ts";
import type { Path } from "./yaml.ts";

/** Snapshots the `files` of a case or an arm, and gives the hash. */
export function overlayOf(files: FilesInput, at: Path, sources: Sources, report: Report): string {
  return sources.keep(overlayTree(files, at, sources, report));
}

export function overlayTree(files: FilesInput, at: Path, sources: Sources, report: Report): Tree {
  const entries =
    typeof files === "string" || Array.isArray(files)
      ? itemsOf(files, at).flatMap(([given, place]) => (given ? sources.entries(given, null, place) : []))
      : Object.entries(files).flatMap(([path, content]) => placed(path, content, [...at, path], sources, report));
  return treeOf(entries);
}

function placed(given: string, content: TextInput, at: Path, sources: Sources, report: Report): readonly Entry[] {
  const path = posix.normalize(given).replace(/\/$/, "");
  if (posix.isAbsolute(path) || path === "." || path.split("/").some((part) => part === ".." || part === ".git")) {
    report(at, `"${given}" must be a path inside the workspace, and outside its .git.`);
    return [];
  }
  if (typeof content !== "string") return content.file ? sources.entries(content.file, path, at) : [];
  if (given === "file" && content !== "" && existsSync(sources.resolve(content)))
    report(at, `this would make a file called "file". To copy ${content} in, write "files: ${content}".`);
  return [fileEntry(path, Buffer.from(content))];
}
