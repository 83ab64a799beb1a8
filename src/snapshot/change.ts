// Stores the edits that a run made to its workspace as evidence, and reads them back as the trees before and after.
import { mkdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../util/limits.ts";
import { distinct } from "../util/lists.ts";
import { isWithin } from "../util/paths.ts";
import type { Difference, StoredDifference } from "./differ.ts";
import { CHANGE_CONTENTS, CHANGE_LIST, type ExtraChanges, readExtraChanges } from "./extra-changes.ts";
import { isExecutable, tryLstat } from "./folder.ts";
import { matchByProducts, REPOSITORY } from "./ignored.ts";
import { isInSnapshotHome } from "./installs.ts";
import { getContentKey, listParents, makeFileEntry, patchTree, type Tree, type TreeEntry } from "./tree.ts";
import { isWithheld } from "./withheld.ts";

/** One item of change.json. A file that was too large or unreadable has neither `content` nor `link`. */
interface ChangedPath extends Difference {
  /** The name of the file, in the evidence's `change/`, that holds the new bytes. */
  content?: string;
  executable?: boolean;
  link?: string;
}

/**
 * Stores the edits in `evidence`, and returns how many bytes of the limit are left. Contents are stored under numbers,
 * so that no name that the agent chose becomes a path.
 */
export function saveChange(
  workspace: string,
  differences: readonly StoredDifference[],
  evidence: string,
  mostBytes: number = LIMITS.changeBytes,
): number {
  let bytesLeft = mostBytes;
  // Modified source files come first, then the rest by size, so that no dump or flood of new files crowds them out.
  const rank = ({ change }: Difference, size = 0): number =>
    change === "modified" && size <= LIMITS.documentBytes ? size - LIMITS.documentBytes : size;
  const sized = differences
    .map(({ path, change, root = workspace }) => ({
      difference: { path, change },
      source: join(root, path),
      stats: change === "deleted" ? undefined : tryLstat(join(root, path)),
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
    // Each file counts as one disk block at least, which also limits how many are kept.
    bytesLeft -= Math.max(bytes.length, 4096);
    mkdirSync(join(evidence, CHANGE_CONTENTS), { recursive: true });
    writeFileSync(join(evidence, CHANGE_CONTENTS, content), bytes);
    return { ...difference, content, executable: isExecutable(stats) };
  });
  writeFileSync(join(evidence, CHANGE_LIST), `${JSON.stringify(paths)}\n`);
  return bytesLeft;
}

/** What a run did to its workspace. */
export interface Change {
  start: Tree;
  /** The workspace at the end, with what the agent built or installed. Like `start`, it has no .git. */
  final: Tree;
  /** By-products, such as caches and build output, are not edits. */
  edits: Difference[];
  /** Edited files whose new content the evidence lacks. `final` has them as they were. */
  lost: string[];
  /** Those of `lost` that were not kept because they hold a secret. They may be by-products. */
  withheld?: string[];
  /** What `final` cannot hold: the patch to the run's .git and its home, unusual modes, and what was left out. */
  extra?: ExtraChanges;
}

/** By-products are left out, except those that `isWanted` accepts. */
export function compareTrees(start: Tree, final: Tree, isWanted: (byProduct: string) => boolean = () => false): Change {
  const matches = matchByProducts(start);
  const isByProduct = (path: string, isFolder: boolean): boolean => matches(path, isFolder) && !isWanted(path);
  const contents = ({ entries }: Tree): Map<string, string> => {
    const counted = entries.filter(
      ({ kind, path }) =>
        kind !== "folder" &&
        !listParents(path).some((parent) => isByProduct(parent, true)) &&
        !isByProduct(path, false),
    );
    return new Map(counted.map((entry) => [entry.path, `${entry.kind} ${getContentKey(entry)}`]));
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
  const paths: ChangedPath[] = JSON.parse(readFileSync(join(evidence, CHANGE_LIST), "utf8"));
  const deleted = paths.filter(({ change }) => change === "deleted").map(({ path }) => path);
  const written = paths.flatMap(({ path, content, executable, link }): TreeEntry[] => {
    if (link !== undefined) return [{ kind: "link", path, target: link }];
    return content ? [makeFileEntry(path, readFileSync(join(evidence, CHANGE_CONTENTS, content)), executable)] : [];
  });
  const extra = readExtraChanges(evidence);
  const isOutsideWorkspace = (path: string): boolean => isWithin(path, REPOSITORY) || isInSnapshotHome(path);
  const stored = [...written, ...extra.written.filter(({ path }) => !isOutsideWorkspace(path))];
  const withheld = stored.filter(isWithheld).map(({ path }) => path);
  const unkept = paths.filter((one) => one.change !== "deleted" && !one.content && !one.link);
  return {
    start,
    final: patchTree(start, {
      deleted: [...deleted, ...extra.deleted],
      written: stored.filter((entry) => !isWithheld(entry)),
    }),
    edits: paths.map(({ path, change }) => ({ path, change })).sort((a, b) => (a.path < b.path ? -1 : 1)),
    lost: [...unkept.map(({ path }) => path), ...withheld],
    ...(withheld.length > 0 && { withheld }),
    extra: {
      ...extra,
      deleted: extra.deleted.filter(isOutsideWorkspace),
      written: extra.written.filter(({ path }) => isOutsideWorkspace(path)),
    },
  };
}
