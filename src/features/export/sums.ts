// SHA256SUMS, as `sha256sum` writes and reads it.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { bundleText, SUMS } from "../../results/bundle.ts";
import type { Problem } from "../../util/errors.ts";
import { PACKAGE, shipped } from "../../util/package.ts";
import { isFile } from "../../util/paths.ts";

const sha256 = (file: string): string => createHash("sha256").update(readFileSync(file)).digest("hex");

/** All that is not a folder, in order, and whether it is a plain file. No link is followed. */
export function entriesIn(folder: string, under = ""): [path: string, isFile: boolean][] {
  return readdirSync(join(folder, under), { withFileTypes: true })
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) =>
      entry.isDirectory() ? entriesIn(folder, `${under}${entry.name}/`) : [[under + entry.name, entry.isFile()]],
    );
}

export function sumsOf(folder: string): string {
  return entriesIn(folder)
    .map(([path]) => `${sha256(join(folder, path))}  ${path}\n`)
    .join("");
}

/** Hashes by path. */
export function readSums(folder: string): { sums: Map<string, string>; faults: Problem[] } {
  const [source, sums] = [bundleText(folder, SUMS), new Map<string, string>()];
  const faults: Problem[] = source === null ? [{ place: SUMS, message: "is missing." }] : [];
  (source ?? "").split("\n").forEach((line, at) => {
    if (line.trim() === "") return;
    const [, hash, path = ""] = /^([0-9a-f]{64}) [ *](?:\.\/)?(.+)$/i.exec(line) ?? [];
    const fault = (message: string): void => void faults.push({ place: `${SUMS}:${at + 1}`, message });
    if (!hash) fault("is not a hash and a path.");
    else if (/^([\\/]|[A-Za-z]:)|(^|[\\/])\.\.([\\/]|$)/.test(path)) fault(`${path} leads outside the bundle.`);
    else if (sums.has(path)) fault(`${path} is listed twice.`);
    else sums.set(path, hash.toLowerCase());
  });
  return { sums, faults };
}

/** Only files that were found in the folder are opened, never a path that the list gives. */
export function checkSums(folder: string): { paths: string[]; faults: Problem[] } {
  const { sums, faults } = readSums(folder);
  // A bundle may be the root of a repository.
  const found = new Map(entriesIn(folder).filter(([path]) => path !== SUMS && !/^\.git(\/|$)/.test(path)));
  for (const [place, isFile] of found) {
    const fault = (message: string): void => void faults.push({ place, message });
    if (!isFile) fault("is a link or a device, and was not read.");
    else if (!sums.has(place)) sums.size > 0 && fault(`is extra: ${SUMS} does not list it.`);
    else if (sums.get(place) !== sha256(join(folder, place))) fault("has changed: its hash is not the listed one.");
  }
  for (const place of sums.keys()) if (!found.has(place)) faults.push({ place, message: "is missing." });
  if (sums.size === 0 && faults.length === 0) faults.push({ place: SUMS, message: "lists no file." });
  return { paths: [...sums.keys()], faults };
}

/**
 * A hash of all that can change a table's text: our code and assets, the installed versions of our dependencies, and
 * Node's number and date formats. Unlike a version number, nobody has to remember to change it.
 */
export function buildFingerprint(): string {
  const files = [shipped("dist"), shipped("assets")].flatMap((folder) =>
    entriesIn(folder).flatMap(([path]) => (/\.(js|css)$/.test(path) ? join(folder, path) : [])),
  );
  const hash = createHash("sha256").update(`${process.versions.icu}\0`);
  for (const name of Object.keys(PACKAGE.dependencies)) hash.update(`${name}@${findInstalledVersion(name)}\0`);
  for (const file of files) hash.update(readFileSync(file)).update("\0");
  return hash.digest("hex").slice(0, 16);
}

/** Not every package lets its package.json be imported, so it is looked for where Node would look for the package. */
function findInstalledVersion(name: string): string {
  const folders = createRequire(import.meta.url).resolve.paths(name) ?? [];
  const manifest = folders.map((folder) => join(folder, name, "package.json")).find(isFile);
  return manifest ? JSON.parse(readFileSync(manifest, "utf8")).version : "";
}
