// Writes and checks a bundle's SHA256SUMS, in the format of `sha256sum`.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { BUNDLE_SUMS, readBundleText } from "../../results/bundle.ts";
import { hashBytes } from "../../snapshot/tree.ts";
import type { Problem } from "../../util/errors.ts";

const hashFile = (file: string): string => hashBytes(readFileSync(file));

/** Lists everything under a folder except folders, in order, with whether it is a plain file. No link is followed. */
export function listFilesBelow(folder: string, under = ""): [path: string, isFile: boolean][] {
  return readdirSync(join(folder, under), { withFileTypes: true })
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) =>
      entry.isDirectory() ? listFilesBelow(folder, `${under}${entry.name}/`) : [[under + entry.name, entry.isFile()]],
    );
}

export function formatSums(folder: string): string {
  return listFilesBelow(folder)
    .map(([path]) => `${hashFile(join(folder, path))}  ${path}\n`)
    .join("");
}

/** Returns the listed hashes by path, and the faults in the list. */
export function readSums(folder: string): { sums: Map<string, string>; faults: Problem[] } {
  const [source, sums] = [readBundleText(folder, BUNDLE_SUMS), new Map<string, string>()];
  const faults: Problem[] = source === null ? [{ place: BUNDLE_SUMS, message: "is missing." }] : [];
  (source ?? "").split("\n").forEach((line, at) => {
    if (line.trim() === "") return;
    const [, hash, path = ""] = /^([0-9a-f]{64}) [ *](?:\.\/)?(.+)$/i.exec(line) ?? [];
    const fault = (message: string): void => void faults.push({ place: `${BUNDLE_SUMS}:${at + 1}`, message });
    if (!hash) fault("is not a hash and a path.");
    else if (/^([\\/]|[A-Za-z]:)|(^|[\\/])\.\.([\\/]|$)/.test(path)) fault(`${path} leads outside the bundle.`);
    else if (sums.has(path)) fault(`${path} is listed twice.`);
    else sums.set(path, hash.toLowerCase());
  });
  return { sums, faults };
}

/** Compares the files with the list. Only files that were found in the folder are opened, never a listed path. */
export function checkSums(folder: string): { paths: string[]; faults: Problem[] } {
  const { sums, faults } = readSums(folder);
  // A bundle may be the root of a repository.
  const found = new Map(listFilesBelow(folder).filter(([path]) => path !== BUNDLE_SUMS && !/^\.git(\/|$)/.test(path)));
  for (const [place, isFile] of found) {
    const fault = (message: string): void => void faults.push({ place, message });
    if (!isFile) fault("is a link or a device, and was not read.");
    else if (!sums.has(place)) sums.size > 0 && fault(`is extra: ${BUNDLE_SUMS} does not list it.`);
    else if (sums.get(place) !== hashFile(join(folder, place))) fault("has changed: its hash is not the listed one.");
  }
  for (const place of sums.keys()) if (!found.has(place)) faults.push({ place, message: "is missing." });
  if (sums.size === 0 && faults.length === 0) faults.push({ place: BUNDLE_SUMS, message: "lists no file." });
  return { paths: [...sums.keys()], faults };
}
