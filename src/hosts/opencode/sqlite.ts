// Scans one table of a SQLite file, after https://sqlite.org/fileformat2.html. Node 20 has no SQLite, and the engine
// itself would write lock files beside a database that we may only read.
import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";
import type { Fields } from "../../model/json.ts";
import { LIMITS } from "../../model/limits.ts";

const [INTERIOR, LEAF] = [5, 13];
const [LOG_HEADER, FRAME_HEADER] = [32, 24];
/** The bytes that a value takes, by its serial type. From 12 on, the type gives the length. */
const SIZES = [0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0];

export const isDatabase = (head: Buffer): boolean => head.toString("latin1", 0, 16) === "SQLite format 3\0";

/** Its text and integer columns, in the order of insertion. A row past the limit for a line has none. */
export function* rowsOf(path: string, table: string, { optional = false } = {}): Iterable<Fields> {
  const pages = new Pages(path);
  try {
    const [, , , root, sql] = [...pages.records(1)].find(([type, name]) => type === "table" && name === table) ?? [];
    if (optional && root === undefined) return;
    if (typeof root !== "number") throw new Error(`it is a database with no table "${table}"`);
    const columns = [...String(sql).matchAll(/[(,]\s*[`"]?(\w+)[`"]?\s+(?:text|integer|real|blob)\b/gi)];
    for (const values of pages.records(root))
      yield Object.fromEntries(columns.map(([, name], index) => [name, values[index]]));
  } finally {
    pages.close();
  }
}

class Pages {
  readonly #file: number;
  readonly #log: number | null;
  readonly #size: number;
  readonly #usable: number;
  /** Where the write-ahead log holds a newer copy of a page. */
  readonly #logged = new Map<number, number>();

  constructor(path: string) {
    this.#file = openSync(path, "r");
    this.#log = existsSync(`${path}-wal`) ? openSync(`${path}-wal`, "r") : null;
    const header = bytesAt(this.#file, 0, 100);
    this.#size = header.readUInt16BE(16) === 1 ? 65_536 : header.readUInt16BE(16);
    this.#usable = this.#size - header.readUInt8(20);
    if (this.#log !== null) this.#index(this.#log);
  }

  close(): void {
    for (const file of [this.#file, this.#log]) if (file !== null) closeSync(file);
  }

  *records(root: number): Iterable<unknown[]> {
    const [pending, seen] = [[root], new Set<number>()];
    for (let number = pending.pop(); number !== undefined; number = pending.pop()) {
      const [page, start] = [this.#page(number), number === 1 ? 100 : 0];
      const type = page.readUInt8(start);
      if ((type !== LEAF && type !== INTERIOR) || seen.has(number)) throw new Error(`its page ${number} is damaged`);
      const pointers = start + (type === LEAF ? 8 : 12);
      const cells = Array.from({ length: page.readUInt16BE(start + 3) }, (_, at) =>
        page.readUInt16BE(pointers + 2 * at),
      );
      if (type === LEAF) for (const cell of cells) yield valuesOf(this.#payload(page, cell));
      else {
        seen.add(number);
        pending.push(page.readUInt32BE(start + 8), ...cells.reverse().map((cell) => page.readUInt32BE(cell)));
      }
    }
  }

  /** Frames count up to the last commit. One with other salts is left over from an earlier round of the log. */
  #index(log: number): void {
    const [length, frame] = [fstatSync(log).size, FRAME_HEADER + this.#size];
    const open: [number, number][] = [];
    const salts = length < LOG_HEADER ? null : bytesAt(log, 16, 8);
    for (let at = LOG_HEADER; salts && at + frame <= length; at += frame) {
      const header = bytesAt(log, at, FRAME_HEADER);
      if (!header.subarray(8, 16).equals(salts)) break;
      open.push([header.readUInt32BE(0), at + FRAME_HEADER]);
      if (header.readUInt32BE(4) > 0) for (const [page, offset] of open.splice(0)) this.#logged.set(page, offset);
    }
  }

  #page(number: number): Buffer {
    const logged = this.#logged.get(number);
    if (logged && this.#log !== null) return bytesAt(this.#log, logged, this.#size);
    return bytesAt(this.#file, (number - 1) * this.#size, this.#size);
  }

  #payload(page: Buffer, cell: number): Buffer | null {
    const [length, afterLength] = varint(page, cell);
    const [, start] = varint(page, afterLength);
    if (length > LIMITS.lineBytes) return null;
    const most = this.#usable - 35;
    if (length <= most) return page.subarray(start, start + length);
    const least = Math.floor(((this.#usable - 12) * 32) / 255) - 23;
    const fitted = least + ((length - least) % (this.#usable - 4));
    const end = start + (fitted <= most ? fitted : least);
    const pieces = [page.subarray(start, end)];
    for (let left = length - (end - start), next = page.readUInt32BE(end); left > 0; left -= this.#usable - 4) {
      const overflow = this.#page(next);
      pieces.push(overflow.subarray(4, this.#usable));
      next = overflow.readUInt32BE(0);
    }
    return Buffer.concat(pieces, length);
  }
}

function bytesAt(file: number, position: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  if (position < 0 || readSync(file, bytes, 0, length, position) < length) throw new Error("it is cut short");
  return bytes;
}

/** The number, and where the next thing begins. */
function varint(bytes: Buffer, start: number): [number, number] {
  let value = 0;
  for (let at = start; at < start + 8; at++) {
    const byte = bytes.readUInt8(at);
    value = value * 128 + (byte & 127);
    if (byte < 128) return [value, at + 1];
  }
  return [value * 256 + bytes.readUInt8(start + 8), start + 9];
}

function valuesOf(record: Buffer | null): unknown[] {
  if (!record) return [];
  const values: unknown[] = [];
  const [headerEnd, first] = varint(record, 0);
  for (let at = first, body = headerEnd; at < headerEnd; ) {
    const [type, next] = varint(record, at);
    const size = SIZES[type] ?? Math.floor((type - 12) / 2);
    if (type >= 13 && type % 2 === 1) values.push(record.toString("utf8", body, body + size));
    else if (type >= 1 && type <= 5) values.push(record.readIntBE(body, size));
    else values.push(type === 8 || type === 9 ? type - 8 : null);
    [at, body] = [next, body + size];
  }
  return values;
}
