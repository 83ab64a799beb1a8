// A tree as one tar file, in GNU's form. Any `tar` opens it; the reader here knows only what the writer writes.
import { statSync } from "node:fs";
import { storedAt } from "./folder.ts";
import { partReader, writeParts } from "./parts.ts";
import { type Entry, fileEntry, type Tree, treeOf } from "./tree.ts";

const RECORD = 512;
/** Where a header's fields begin. */
const AT = { name: 0, mode: 100, size: 124, checksum: 148, type: 156, target: 157, magic: 257 };
const NAME_BYTES = 100;
const TYPE = { file: "0", link: "2", folder: "5", longName: "L", longTarget: "K" };
const ZEROS = Buffer.alloc(2 * RECORD);
const STAYS_INSIDE = /^(?!(.*\/)?\.{0,2}(\/|$))/s;

const paddingAfter = (size: number): number => -size & (RECORD - 1);
const octal = (value: number, digits: number): string => value.toString(8).padStart(digits, "0");

/** Gives the entries as they are read from `stored`, which is the name that the caller will give `file`. */
export function writeArchive(tree: Tree, file: string, stored: string): Entry[] {
  const read = partReader(stored);
  const entries: Entry[] = [];
  function* parts(): Generator<Buffer> {
    let offset = 0;
    for (const entry of tree.entries) {
      for (const header of headersOf(entry)) {
        offset += header.length;
        yield header;
      }
      const start = offset;
      if (entry.kind === "file") {
        offset += entry.size + paddingAfter(entry.size);
        yield entry.read();
        yield ZEROS.subarray(0, paddingAfter(entry.size));
      }
      entries.push(
        entry.kind === "file" && !entry.held ? storedAt(stored, entry, () => read(start, entry.size)) : entry,
      );
    }
    yield ZEROS;
  }
  writeParts(file, parts());
  return entries;
}

function headersOf(entry: Entry): Buffer[] {
  const target = entry.kind === "link" ? entry.target : "";
  const mode = entry.kind === "file" && !entry.executable ? 0o644 : 0o755;
  const own = header(TYPE[entry.kind], entry.path, target, mode, entry.kind === "file" ? entry.size : 0);
  return [...ifLong(TYPE.longTarget, target), ...ifLong(TYPE.longName, entry.path), own];
}

/** A name that its field cannot hold comes first, as an entry of its own. */
function ifLong(type: string, name: string): Buffer[] {
  const size = Buffer.byteLength(name) + 1;
  if (size <= NAME_BYTES) return [];
  return [header(type, "././@LongLink", "", 0, size), Buffer.from(name), ZEROS.subarray(0, 1 + paddingAfter(size))];
}

function header(type: string, name: string, target: string, mode: number, size: number): Buffer {
  const bytes = Buffer.allocUnsafe(RECORD).fill(0);
  bytes.write(name, AT.name, NAME_BYTES);
  // The owner and group are 0, the time is the start of 2025, and the checksum counts itself as spaces.
  bytes.write(`${octal(mode, 7)}\x000000000\x000000000\0${octal(size, 11)}\x0014735102600\0        ${type}`, AT.mode);
  if (target) bytes.write(target, AT.target, NAME_BYTES);
  const end = AT.magic + bytes.write("ustar  ", AT.magic);
  let sum = 0;
  for (let at = 0; at < end; at++) sum += bytes[at] ?? 0;
  bytes.write(`${octal(sum, 6)}\0`, AT.checksum);
  return bytes;
}

/** Null if it is damaged. The tree reads its files from the archive, which must therefore stay. */
export function readArchive(file: string): Tree | null {
  const [read, end] = [partReader(file), statSync(file).size];
  const entries: Entry[] = [];
  let long: Record<string, string> = {};
  for (let offset = 0; offset + RECORD <= end; ) {
    const record = read(offset, RECORD);
    if (record[AT.name] === 0) return treeOf(entries);
    const field = (at: number, bytes: number): string => textIn(record.subarray(at, at + bytes));
    const [type, size, start] = [field(AT.type, 1), Number.parseInt(field(AT.size, 12), 8), offset + RECORD];
    if (!(size >= 0 && start + size <= end)) return null;
    offset = start + size + paddingAfter(size);
    if (type === TYPE.longName || type === TYPE.longTarget) {
      long[type] = textIn(read(start, size));
      continue;
    }
    const path = long[TYPE.longName] ?? field(AT.name, NAME_BYTES);
    if (!STAYS_INSIDE.test(path)) return null;
    if (type === TYPE.folder) entries.push({ kind: "folder", path });
    else if (type === TYPE.link)
      entries.push({ kind: "link", path, target: long[TYPE.longTarget] ?? field(AT.target, NAME_BYTES) });
    else {
      const executable = (Number.parseInt(field(AT.mode, 8), 8) & 0o100) !== 0;
      entries.push(storedAt(file, fileEntry(path, read(start, size), executable), () => read(start, size)));
    }
    long = {};
  }
  return null;
}

function textIn(bytes: Buffer): string {
  const end = bytes.indexOf(0);
  return bytes.toString("utf8", 0, end < 0 ? bytes.length : end);
}
