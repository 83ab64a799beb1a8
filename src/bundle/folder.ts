// Putting a bundle in place: whole or not at all, and over nothing but an earlier one.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { InputError } from "../model/errors.ts";
import { shortPath } from "../model/paths.ts";
import { some } from "../model/text.ts";
import { isBundle, SUMS } from "../results/bundle.ts";
import { removeFolder } from "../snapshot/tree.ts";
import { entriesIn, readSums, sumsOf } from "./sums.ts";

export type File = [path: string, text: string];

export function refuseTaken(folder: string): void {
  const refuse = (cause: string): InputError =>
    new InputError({ place: shortPath(folder), message: `${cause} Name a new folder with --out.` });
  if (!existsSync(folder)) return;
  if (!statSync(folder).isDirectory()) throw refuse("is a file.");
  if (readdirSync(folder).length === 0) return;
  if (!isBundle(folder)) throw refuse("is not empty, and is not an earlier bundle.");
  const { sums } = readSums(folder);
  const others = entriesIn(folder).flatMap(([path]) => (path === SUMS || sums.has(path) ? [] : path));
  if (others.length > 0)
    throw refuse(`holds files that are not the earlier bundle's, and would be lost: ${some(others, 3)}.`);
}

export async function writeBundle(folder: string, files: AsyncIterable<File>): Promise<void> {
  mkdirSync(dirname(folder), { recursive: true });
  const staging = mkdtempSync(join(dirname(folder), `.${basename(folder)}-partial-`));
  const [fresh, earlier] = [join(staging, "new"), join(staging, "earlier")];
  try {
    for await (const [path, text] of files) {
      mkdirSync(dirname(join(fresh, path)), { recursive: true });
      writeFileSync(join(fresh, path), text);
    }
    writeFileSync(join(fresh, SUMS), sumsOf(fresh));
    if (existsSync(folder)) renameSync(folder, earlier);
    renameSync(fresh, folder);
  } finally {
    if (existsSync(earlier) && !existsSync(folder)) renameSync(earlier, folder);
    removeFolder(staging);
  }
}
