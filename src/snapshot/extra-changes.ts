// Stores and reads what a run changed besides its edits: its repository, what it built or installed, folders and modes.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, readlinkSync, type Stats, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync, inflateSync } from "node:zlib";
import { LIMITS } from "../util/limits.ts";
import { groupBy, sum } from "../util/lists.ts";
import type { StoredDifference } from "./differ.ts";
import { findUnusualMode, isExecutable, tryLstat } from "./folder.ts";
import { matchByProducts, REPOSITORY } from "./ignored.ts";
import { HOME_IN_SNAPSHOT, isInSnapshotHome } from "./installs.ts";
import { listParents, makeFileEntry, type Tree, type TreeEntry, type TreePatch } from "./tree.ts";

/** The evidence has a list of the edits with a folder of their contents, and a list of the rest with one file of theirs. */
export const CHANGE_LIST = "change.json";
export const CHANGE_CONTENTS = "change";
export const EXTRA_LIST = "remainder.json";
export const EXTRA_CONTENTS = "remainder.bin";
/** Each path counts as this many bytes besides its content, which limits how many are kept. */
const LINE_BYTES = 512;
const LOOSE_OBJECT = /(^|\/)\.git\/objects\/[0-9a-f]{2}\/[0-9a-f]+$/;

type Item =
  | { kind: "deleted"; path: string }
  | Exclude<TreeEntry, { kind: "file" }>
  | { kind: "file"; path: string; executable: boolean; inflated: boolean };

interface Stored {
  /** This marker follows each file's bytes. Lengths cannot be used, since scrubbing secrets changes them. */
  boundary: string;
  items: Item[];
  modes: [path: string, mode: number][];
  left_out: string[];
}

export interface ExtraChanges extends TreePatch {
  modes: Stored["modes"];
  /** The by-products that did not fit, or could not be read. They read back as they were at the start. */
  left_out: string[];
}

interface ChangedItem {
  path: string;
  source: string;
  preparedIn: string | undefined;
  /** Null if the path was deleted, and undefined if it cannot be read. */
  stats: Stats | null | undefined;
}

/**
 * Stores the changes that are not edits. `all` comes from a `whole` differ. A by-product is kept whole or not at all,
 * since half a node_modules is useless.
 */
export function saveExtraChanges(
  workspace: string,
  start: Tree,
  all: readonly StoredDifference[],
  bytesLeft: number,
  to: string,
): void {
  const isByProduct = matchByProducts(start);
  const findRoot = ({ path, stats, preparedIn }: ChangedItem): string | null =>
    (isInSnapshotHome(path) ? HOME_IN_SNAPSHOT : null) ??
    listParents(path).find((parent) => isByProduct(parent, true)) ??
    (isByProduct(path, stats?.isDirectory() ?? true) ? path : (preparedIn ?? null));
  const found = all.map(({ path, change, root = workspace, source = join(root, path), preparedIn }) => ({
    path,
    preparedIn,
    source,
    stats: change === "deleted" ? null : tryLstat(source),
  }));
  const groups = [...groupBy(found, findRoot).values()]
    .map((group) => ({ root: findRoot(group[0]), group, size: sum(group.map(getSize)) }))
    .sort((a, b) => Number(b.root === REPOSITORY) - Number(a.root === REPOSITORY) || a.size - b.size);

  const stored: Stored = { boundary: randomUUID(), items: [], modes: [], left_out: [] };
  const contents: Buffer[] = [];
  const boundary = Buffer.from(stored.boundary);
  let left = bytesLeft;
  for (const { root, group, size } of groups) {
    // Outside the by-products, files and links are edits, which `saveChange` stores.
    const own = root === null ? group.filter(({ stats }) => stats === null || stats?.isDirectory()) : group;
    const read = root === null || size <= left ? readAll(own, root === null ? Infinity : left) : null;
    if (!read) {
      stored.left_out.push(root ?? ".");
      continue;
    }
    for (const { item, bytes } of read) {
      stored.items.push(item);
      if (bytes) contents.push(bytes, boundary);
      if (root !== null) left -= (bytes?.length ?? 0) + LINE_BYTES;
    }
    for (const { path, stats } of group) {
      const mode = stats && !LOOSE_OBJECT.test(path) ? findUnusualMode(stats) : null;
      if (mode !== null) stored.modes.push([path, mode]);
    }
  }
  if (contents.length > 0) writeFileSync(join(to, EXTRA_CONTENTS), Buffer.concat(contents));
  if (all.length > 0) writeFileSync(join(to, EXTRA_LIST), `${JSON.stringify(stored)}\n`);
}

const getSize = ({ stats }: ChangedItem): number => LINE_BYTES + (stats?.isFile() ? stats.size : 0);

/** Returns null if one of the paths cannot be read, or if together they are larger than `bytesLeft`. */
function readAll(found: readonly ChangedItem[], bytesLeft: number): { item: Item; bytes?: Buffer }[] | null {
  const read: { item: Item; bytes?: Buffer }[] = [];
  let left = bytesLeft;
  try {
    for (const { path, source, stats } of found) {
      if (stats === undefined) return null;
      if (stats === null) read.push({ item: { kind: "deleted", path } });
      else if (stats.isDirectory()) read.push({ item: { kind: "folder", path } });
      else if (stats.isSymbolicLink()) read.push({ item: { kind: "link", path, target: readlinkSync(source) } });
      else {
        const raw = readFileSync(source);
        // Git's objects are stored uncompressed, so that a key which the agent committed is scrubbed too.
        const inflated = LOOSE_OBJECT.test(path);
        const bytes = inflated ? inflateSync(raw, { maxOutputLength: LIMITS.changeBytes }) : raw;
        left -= bytes.length;
        if (left < 0) return null;
        read.push({ item: { kind: "file", path, executable: isExecutable(stats), inflated }, bytes });
      }
    }
  } catch {
    return null;
  }
  return read;
}

export function readExtraChanges(evidence: string): ExtraChanges {
  if (!existsSync(join(evidence, EXTRA_LIST))) return { deleted: [], written: [], modes: [], left_out: [] };
  const { boundary, items, modes, left_out }: Stored = JSON.parse(readFileSync(join(evidence, EXTRA_LIST), "utf8"));
  const contents = items.some(({ kind }) => kind === "file")
    ? readFileSync(join(evidence, EXTRA_CONTENTS))
    : Buffer.alloc(0);
  let offset = 0;
  const written = items.flatMap((item): TreeEntry[] => {
    if (item.kind !== "file") return item.kind === "deleted" ? [] : [item];
    const bytes = contents.subarray(offset, contents.indexOf(boundary, offset));
    offset += bytes.length + boundary.length;
    return [makeFileEntry(item.path, item.inflated ? deflateSync(bytes) : bytes, item.executable)];
  });
  return { deleted: items.filter(({ kind }) => kind === "deleted").map(({ path }) => path), written, modes, left_out };
}
