// One file that is written or read in many small parts, with few calls to the system.
import { closeSync, openSync, readSync, writeFileSync } from "node:fs";

const BLOCK_BYTES = 256 * 1024;

export function writeParts(file: string, parts: Iterable<Buffer | string>): void {
  const descriptor = openSync(file, "w");
  const block = Buffer.allocUnsafe(BLOCK_BYTES);
  let filled = 0;
  try {
    for (const part of parts) {
      const size = Buffer.byteLength(part);
      if (filled + size > BLOCK_BYTES) {
        writeFileSync(descriptor, block.subarray(0, filled));
        filled = 0;
      }
      if (size > BLOCK_BYTES) writeFileSync(descriptor, part);
      else filled += typeof part === "string" ? block.write(part, filled) : part.copy(block, filled);
    }
    writeFileSync(descriptor, block.subarray(0, filled));
  } finally {
    closeSync(descriptor);
  }
}

/** Quick where parts are asked for in order. A part that passes the file's end comes back short. */
export function partReader(file: string): (start: number, size: number) => Buffer {
  let [block, blockStart] = [Buffer.alloc(0) as Buffer, 0];
  return (start, size) => {
    if (size > BLOCK_BYTES) return bytesAt(file, start, size);
    if (start < blockStart || start + size > blockStart + block.length)
      [block, blockStart] = [bytesAt(file, start, BLOCK_BYTES), start];
    // A copy, so that whoever keeps a part does not keep its block.
    return Buffer.from(block.subarray(start - blockStart, start - blockStart + size));
  };
}

export function bytesAt(file: string, start: number, most: number): Buffer {
  const descriptor = openSync(file, "r");
  try {
    const bytes = Buffer.allocUnsafe(most);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, most, start));
  } finally {
    closeSync(descriptor);
  }
}
