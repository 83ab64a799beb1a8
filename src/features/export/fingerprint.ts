// Identifies this build of skilltrial, so that `verify` knows whether it can expect a bundle's tables byte for byte.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { getPackagePath, PACKAGE } from "../../util/package.ts";
import { isFile } from "../../util/paths.ts";
import { listFilesBelow } from "./sums.ts";

/**
 * A hash of all that can change a table's text: our code and assets, the installed versions of our dependencies, and
 * Node's number and date formats. Unlike a version number, nobody has to remember to change it.
 */
export function buildFingerprint(): string {
  const files = [getPackagePath("dist"), getPackagePath("assets")].flatMap((folder) =>
    listFilesBelow(folder).flatMap(([path]) => (/\.(js|css)$/.test(path) ? join(folder, path) : [])),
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
