import { mkdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../util/limits.ts";
import { distinct } from "../util/lists.ts";
import { isWithin } from "../util/paths.ts";
import type { Difference, StoredDifference } from "./differ.ts";
import { type Remainder, readRemainder } from "./extra-changes.ts";
import { isExecutable, statOf } from "./folder.ts";
import { byProducts, REPOSITORY } from "./ignored.ts";
import { contentOf, type Entry, fileEntry, parentsOf, patched, type Tree } from "./tree.ts";

/** One line of a run's final change. A file that was too large or unreadable has neither `content` nor `link`. */
interface ChangedPath extends Difference {
  /** The name of the file, in the evidence's `change/`, that holds the new bytes. */
  content?: string;
  executable?: boolean;
  link?: string;
}

/**
 * Stores the edits in `evidence`, and gives the bytes that are left of the limit. Contents go under numbers, so that
 * no name of the agent's becomes a path.
 */
export function saveChange(workspace: string, differences: readonly StoredDifference[], evidence: string): number {
  let bytesLeft: number = LIMITS.changeBytes;
  // The smallest first, so that a dump does not crowd out the source. Nor may a host of small new files.
  const rank = ({ change }: Difference, size = 0): number =>
    change === "modified" && size <= LIMITS.documentBytes ? size - LIMITS.documentBytes : size;
  const sized = differences
    .map(({ path, change, root = workspace }) => ({
      difference: { path, change },
      source: join(root, path),
      stats: change === "deleted" ? undefined : statOf(join(root, path)),
    }))
    .sort((a, b) => rank(a.difference, a.stats?.size) - rank(b.difference, b.stats?.size));
  const paths = sized.map(({ difference, source, stats }, index): ChangedPath => {
    if (!stats) return difference;
    const content = String(index + 1);
    let bytes: Buffer;
    try {
      if (stats.isSymbolicLink()) return { ...difference, link: readlinkSync(source) };
      if (stats.size > bytesLeft) return difference;
      bytes = readFileSync(source);
    } catch {
      return difference;
    }
    // Each file takes a block at least, which also bounds how many are kept.
    bytesLeft -= Math.max(bytes.length, 4096);
    mkdirSync(join(evidence, "change"), { recursive: true });
    writeFileSync(join(evidence, "change", content), bytes);
    return { ...difference, content, executable: isExecutable(stats) };
  });
  writeFileSync(join(evidence, "change.json"), `${JSON.stringify(paths)}\n`);
  return bytesLeft;
}

/** What a run did to its workspace. */
export interface Change {
  start: Tree;
  /** With what the agent built or installed. Like `start`, it has no .git. */
  final: Tree;
  /** By-products are not among these. */
  edits: Difference[];
  /** Edited files whose new content the evidence lacks. `final` has them as they were. */
  lost: string[];
  /** What `final` cannot say. The patch is for the run's .git. */
  beyond?: Remainder;
}

/** The change of a run that began with `start` and left `final`. */
export function changeBetween(start: Tree, final: Tree): Change {
  const isByProduct = byProducts(start);
  const contents = ({ entries }: Tree): Map<string, string> => {
    const counted = entries.filter(
      ({ kind, path }) =>
        kind !== "folder" && !parentsOf(path).some((parent) => isByProduct(parent, true)) && !isByProduct(path, false),
    );
    return new Map(counted.map((entry) => [entry.path, `${entry.kind} ${contentOf(entry)}`]));
  };
  const [before, after] = [contents(start), contents(final)];
  const edits = distinct([...before.keys(), ...after.keys()])
    .filter((path) => before.get(path) !== after.get(path))
    .sort()
    .map(
      (path): Difference => ({ path, change: before.has(path) ? (after.has(path) ? "modified" : "deleted") : "added" }),
    );
  return { start, final, edits, lost: [] };
}

export function readChange(evidence: string, start: Tree): Change {
  const paths: ChangedPath[] = JSON.parse(readFileSync(join(evidence, "change.json"), "utf8"));
  const deleted = paths.filter(({ change }) => change === "deleted").map(({ path }) => path);
  const written = paths.flatMap(({ path, content, executable, link }): Entry[] => {
    if (link !== undefined) return [{ kind: "link", path, target: link }];
    return content ? [fileEntry(path, readFileSync(join(evidence, "change", content)), executable)] : [];
  });
  const rest = readRemainder(evidence);
  const isGits = (path: string): boolean => isWithin(path, REPOSITORY);
  return {
    start,
    final: patched(start, {
      deleted: [...deleted, ...rest.deleted],
      written: [...written, ...rest.written.filter(({ path }) => !isGits(path))],
    }),
    edits: paths.map(({ path, change }) => ({ path, change })).sort((a, b) => (a.path < b.path ? -1 : 1)),
    lost: paths.filter((one) => one.change !== "deleted" && !one.content && !one.link).map(({ path }) => path),
    beyond: { ...rest, deleted: rest.deleted.filter(isGits), written: rest.written.filter(({ path }) => isGits(path)) },
  };
}
