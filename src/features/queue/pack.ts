// Packs a tree into one file, which travels through Redis in chunks. The file holds the length of the list of entries,
// that list as JSON, and then each file's bytes.
import { appendFileSync, closeSync, openSync, readSync, statSync, writeFileSync } from "node:fs";
import { z } from "zod";
import { parseOrThrow, pathSchema } from "../../attempt/evidence-schema.ts";
import { buildTree, hashBytes, listTreeFiles, type Tree, type TreeEntry } from "../../snapshot/tree.ts";
import { BlockedError } from "../../util/errors.ts";
import { parseJson } from "../../util/json.ts";
import { formatMegabytes, LIMITS } from "../../util/limits.ts";

export const CHUNK_BYTES = 512 * 1024;
const LENGTH_BYTES = 4;
const MOST_LIST_BYTES = 256 * 1024 * 1024;

const listSchema = z
  .array(
    z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("folder"), path: pathSchema }),
      z.object({ kind: z.literal("link"), path: pathSchema, target: z.string() }),
      z.object({ kind: z.literal("file"), path: pathSchema, executable: z.boolean(), size: z.int().nonnegative() }),
    ]),
  )
  .max(LIMITS.snapshotFiles);

export function pack(tree: Tree, file: string): void {
  const list = Buffer.from(JSON.stringify(tree.entries, ["kind", "path", "target", "executable", "size"]));
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32BE(list.length);
  const descriptor = openSync(file, "w");
  try {
    writeFileSync(descriptor, Buffer.concat([length, list]));
    for (const entry of listTreeFiles(tree)) writeFileSync(descriptor, entry.read());
  } finally {
    closeSync(descriptor);
  }
}

/** The returned tree reads its files from `file`, which must therefore not be removed. */
export function unpack(file: string, hash: string): Tree {
  const damaged = (): Error => new BlockedError(`What arrived as ${hash} does not have that hash.`);
  const { size } = statSync(file);
  const length = size < LENGTH_BYTES ? Infinity : readBytes(file, 0, LENGTH_BYTES).readUInt32BE();
  if (length > Math.min(size, MOST_LIST_BYTES)) throw damaged();
  let offset = LENGTH_BYTES + length;
  const list = parseOrThrow(listSchema, parseJson(readBytes(file, LENGTH_BYTES, length).toString()), "A list of files");
  const entries = list.map((entry): TreeEntry => {
    if (entry.kind !== "file") return entry;
    const start = offset;
    offset += entry.size;
    if (offset > size) throw damaged();
    const read = (): Buffer => readBytes(file, start, entry.size);
    return { ...entry, digest: hashBytes(read()), read };
  });
  const tree = buildTree(entries);
  if (tree.hash !== hash) throw damaged();
  return tree;
}

/** The receiver knows the last chunk by its being short, so that chunk may be empty. */
export const countChunks = (file: string): number => Math.floor(statSync(file).size / CHUNK_BYTES) + 1;
export const readChunk = (file: string, index: number): Buffer => readBytes(file, index * CHUNK_BYTES, CHUNK_BYTES);

/** Writes the chunks that `next` returns into `file`. Returns false if one is missing. */
export async function downloadChunks(
  file: string,
  limit: number,
  next: (index: number) => Promise<Buffer | null>,
): Promise<boolean> {
  for (let index = 0, size = 0; ; index++) {
    const chunk = await next(index);
    if (!chunk) return false;
    size += chunk.length;
    if (size > limit) throw new BlockedError(`It is larger than ${formatMegabytes(limit)}, the limit for a queue.`);
    appendFileSync(file, chunk, { flag: index === 0 ? "w" : "a" });
    if (chunk.length < CHUNK_BYTES) return true;
  }
}

/** Reads at most `most` bytes of a file, from `start` on. */
function readBytes(file: string, start: number, most: number): Buffer {
  const descriptor = openSync(file, "r");
  try {
    const bytes = Buffer.allocUnsafe(most);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, most, start));
  } finally {
    closeSync(descriptor);
  }
}
