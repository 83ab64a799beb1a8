// Takes single files out of a stored change, and leaves a mark in their place by which `readChange` knows them.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CHANGE_CONTENTS, CHANGE_LIST, EXTRA_CONTENTS, EXTRA_LIST, readExtraChanges } from "./extra-changes.ts";
import { type FileEntry, hashBytes, makeFileEntry, type TreeEntry } from "./tree.ts";

const MARK = Buffer.from("\0skilltrial did not keep this file, since it holds a secret.\n");
const MARK_DIGEST = hashBytes(MARK);

export const isWithheld = (entry: TreeEntry): boolean => entry.kind === "file" && entry.digest === MARK_DIGEST;

/** `storedIn` is the file of the evidence that holds its bytes, alone or among others. */
type StoredFile = FileEntry & { storedIn: string };
type Named = { path: string; content?: string };

/** Lists the files of a stored change that `isWanted` accepts, edits and by-products alike, without reading the others. */
export function listStoredFiles(evidence: string, isWanted: (file: Named) => boolean): StoredFile[] {
  const readJson = <T>(name: string): T => JSON.parse(readFileSync(join(evidence, name), "utf8"));
  const edits = readJson<Named[]>(CHANGE_LIST).flatMap(({ path, content }) => {
    const storedIn = content && isWanted({ path }) && join(evidence, CHANGE_CONTENTS, content);
    return storedIn ? { ...makeFileEntry(path, readFileSync(storedIn)), storedIn } : [];
  });
  if (!existsSync(join(evidence, EXTRA_LIST)) || !readJson<{ items: Named[] }>(EXTRA_LIST).items.some(isWanted))
    return edits;
  const storedIn = join(evidence, EXTRA_CONTENTS);
  const { written } = readExtraChanges(evidence);
  return [...edits, ...written.flatMap((one) => (one.kind === "file" && isWanted(one) ? { ...one, storedIn } : []))];
}

export function withholdFiles(files: readonly StoredFile[]): void {
  for (const { storedIn, read } of files) {
    const [stored, bytes] = [readFileSync(storedIn), read()];
    const at = stored.indexOf(bytes);
    if (at >= 0)
      writeFileSync(storedIn, Buffer.concat([stored.subarray(0, at), MARK, stored.subarray(at + bytes.length)]));
  }
}
