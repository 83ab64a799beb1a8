import { lstatSync, mkdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../model/limits.ts";
import { type Entry, fileEntry, type Tree, treeOf } from "./tree.ts";
import { type Difference, isExecutable } from "./witness.ts";

/** One line of a run's final change. A file that was too large or unreadable has neither `content` nor `link`. */
interface ChangedPath extends Difference {
  /** The name of the file, in the evidence's `change/`, that holds the new bytes. */
  content?: string;
  executable?: boolean;
  link?: string;
}

/** Stores the final change in `evidence`. Contents go under numbers, so that no name of the agent's becomes a path. */
export function saveChange(workspace: string, differences: readonly Difference[], evidence: string): void {
  let room: number = LIMITS.changeBytes;
  const paths = differences.map((difference, index): ChangedPath => {
    const source = join(workspace, difference.path);
    const content = String(index + 1);
    let bytes: Buffer;
    let executable: boolean;
    try {
      if (difference.change === "deleted") return difference;
      const stats = lstatSync(source);
      if (stats.isSymbolicLink()) return { ...difference, link: readlinkSync(source) };
      if (stats.size > room) return difference;
      bytes = readFileSync(source);
      executable = isExecutable(stats);
    } catch {
      return difference;
    }
    // Each file takes a block at least, which also bounds how many are kept.
    room -= Math.max(bytes.length, 4096);
    mkdirSync(join(evidence, "change"), { recursive: true });
    writeFileSync(join(evidence, "change", content), bytes);
    return { ...difference, content, executable };
  });
  writeFileSync(join(evidence, "change.json"), `${JSON.stringify(paths)}\n`);
}

/** What a run did to its workspace. */
export interface Change {
  start: Tree;
  final: Tree;
  /** By-products are not among these. */
  edits: Difference[];
  /** Edited files whose new content the evidence lacks. `final` has them as they were. */
  lost: string[];
}

export function readChange(evidence: string, start: Tree): Change {
  const paths: ChangedPath[] = JSON.parse(readFileSync(join(evidence, "change.json"), "utf8"));
  const deleted = new Set(paths.filter(({ change }) => change === "deleted").map(({ path }) => path));
  const written = paths.flatMap(({ path, content, executable, link }): Entry[] => {
    if (link !== undefined) return [{ kind: "link", path, target: link }];
    return content ? [fileEntry(path, readFileSync(join(evidence, "change", content)), executable)] : [];
  });
  return {
    start,
    final: treeOf([...start.entries.filter(({ path }) => !deleted.has(path)), ...written]),
    edits: paths.map(({ path, change }) => ({ path, change })).sort((a, b) => (a.path < b.path ? -1 : 1)),
    lost: paths.filter((one) => one.change !== "deleted" && !one.content && !one.link).map(({ path }) => path),
  };
}
