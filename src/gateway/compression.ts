// Decompresses a body piece by piece, so that its reader can stop at a limit.
import { pipeline, Readable, type Transform } from "node:stream";
import { setImmediate as yieldTurn } from "node:timers/promises";
import { createBrotliDecompress, createGunzip, createInflate, createInflateRaw } from "node:zlib";
import { LIMITS } from "../util/limits.ts";

export type Chunks = AsyncIterable<Buffer>;

/** The body is, or says that it is, larger than `LIMITS.bodyBytes`. */
export class TooLargeError extends Error {
  override name = "TooLargeError";
}

const MOST_CODINGS = 3;
const ZSTD_MAGIC = 0xfd2fb528;
/** A frame to skip has this number, with any value in its last four bits. */
const ZSTD_SKIPPED_MAGIC = 0x184d2a50;
const ZSTD_BLOCK_BYTES = 128 * 1024;

/** The codings of a Content-Encoding header, in the order in which they are undone. */
export function listCodings(header: string | undefined): string[] {
  const codings = (header ?? "").split(",").map((coding) => coding.trim().toLowerCase());
  return codings.filter((coding) => coding !== "" && coding !== "identity").reverse();
}

/** Throws a `TooLargeError` once the result, or any step on the way to it, passes the limit. */
export function decompress(source: Chunks, codings: readonly string[]): Chunks {
  if (codings.length > MOST_CODINGS) throw new Error(`it is compressed ${codings.length} times`);
  return codings.reduce((chunks, coding) => limit(undo(chunks, coding)), limit(source));
}

async function* limit(source: Chunks): Chunks {
  let bytes = 0;
  for await (const chunk of source) {
    bytes += chunk.length;
    if (bytes > LIMITS.bodyBytes) throw new TooLargeError();
    yield chunk;
  }
}

async function* undo(source: Chunks, coding: string): Chunks {
  const reader = new ByteReader(source);
  const first = await reader.peek();
  if (first === undefined) return;
  if (coding === "zstd") yield* undoZstd(reader);
  else yield* pipeline(Readable.from(reader.readRest(), { objectMode: false }), createDecoder(coding, first), () => {});
}

function createDecoder(coding: string, firstByte: number): Transform {
  if (coding === "gzip" || coding === "x-gzip") return createGunzip();
  if (coding === "br") return createBrotliDecompress();
  // Some programs send `deflate` without its zlib header.
  if (coding === "deflate") return (firstByte & 0x0f) === 8 ? createInflate() : createInflateRaw();
  throw new Error("its Content-Encoding is none of gzip, deflate, br and zstd");
}

/**
 * The library allocates any window that a frame asks for, and decodes all that it is given at once. So each frame's
 * header is checked here (RFC 8878), and it is given one block at a time.
 */
async function* undoZstd(reader: ByteReader): Chunks {
  const { Decompress } = await import("fzstd");
  while ((await reader.peek()) !== undefined) {
    const start = await reader.read(4);
    const magic = start.readUInt32LE();
    if (magic >>> 4 === ZSTD_SKIPPED_MAGIC >>> 4) {
      await reader.read((await reader.read(4)).readUInt32LE());
      continue;
    }
    if (magic !== ZSTD_MAGIC) throw new Error("it is not in the zstd format");
    const { header, windowBytes, checksumBytes } = await readFrameHeader(reader);
    if (windowBytes > LIMITS.bodyBytes) throw new TooLargeError();
    const decoded: Buffer[] = [];
    const decoder = new Decompress((block) => decoded.push(Buffer.from(block)));
    let before = [start, header];
    for (let isLast = false; !isLast; before = []) {
      const blockHeader = await reader.read(3);
      const bits = blockHeader.readUIntLE(0, 3);
      if (bits >> 3 > ZSTD_BLOCK_BYTES) throw new Error("a zstd block is too long");
      isLast = (bits & 1) === 1;
      const isRepeatedByte = ((bits >> 1) & 3) === 1;
      const block = await reader.read((isRepeatedByte ? 1 : bits >> 3) + (isLast ? checksumBytes : 0));
      decoder.push(Buffer.concat([...before, blockHeader, block]), isLast);
      yield* decoded.splice(0).filter((chunk) => chunk.length > 0);
      await yieldTurn();
    }
  }
}

async function readFrameHeader(
  reader: ByteReader,
): Promise<{ header: Buffer; windowBytes: number; checksumBytes: number }> {
  const flags = (await reader.read(1)).readUInt8();
  const isOneSegment = (flags & 0x20) !== 0;
  const sizeBytes = flags >> 6 === 0 ? Number(isOneSegment) : 1 << (flags >> 6);
  const dictionaryBytes = (1 << (flags & 3)) >> 1;
  const rest = await reader.read(Number(!isOneSegment) + dictionaryBytes + sizeBytes);
  const windowBytes = isOneSegment
    ? rest.subarray(dictionaryBytes).reduceRight((size, byte) => size * 256 + byte, 0)
    : 2 ** (10 + (rest.readUInt8() >> 3)) * (1 + (rest.readUInt8() & 7) / 8);
  return { header: Buffer.concat([Buffer.of(flags), rest]), windowBytes, checksumBytes: flags & 4 };
}

class ByteReader {
  readonly #source: AsyncIterator<Buffer>;
  #unread: Buffer = Buffer.alloc(0);

  constructor(source: Chunks) {
    this.#source = source[Symbol.asyncIterator]();
  }

  /** The next byte, or undefined at the end. */
  async peek(): Promise<number | undefined> {
    while (this.#unread.length === 0) {
      const next = await this.#source.next();
      if (next.done) return undefined;
      this.#unread = next.value;
    }
    return this.#unread[0];
  }

  async read(bytes: number): Promise<Buffer> {
    const parts: Buffer[] = [];
    for (let missing = bytes; missing > 0; ) {
      if ((await this.peek()) === undefined) throw new Error("it ends too early");
      const part = this.#take(missing);
      parts.push(part);
      missing -= part.length;
    }
    return Buffer.concat(parts);
  }

  async *readRest(): Chunks {
    while ((await this.peek()) !== undefined) yield this.#take(this.#unread.length);
  }

  #take(most: number): Buffer {
    const part = this.#unread.subarray(0, most);
    this.#unread = this.#unread.subarray(part.length);
    return part;
  }
}
