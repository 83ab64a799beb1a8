import type { Entry } from "./tree.ts";

/** Git LFS takes no larger file for a pointer. */
const MOST_BYTES = 1024;
const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n(?:.*\r?\n)*?oid sha256:([0-9a-f]{64})\s/;

/** If an entry is a Git LFS pointer, the digest of the file that it stands for. */
export function readLfsPointer(entry: Entry | undefined): string | null {
  if (entry?.kind !== "file" || entry.size >= MOST_BYTES) return null;
  return POINTER.exec(entry.read().toString("latin1"))?.[1] ?? null;
}
