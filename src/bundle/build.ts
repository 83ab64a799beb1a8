import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { entriesIn } from "./sums.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/**
 * A hash of all that can change a table's text: our code and assets, the installed libraries, and Node's number and
 * date formats. Unlike a version number, nobody has to remember to change it.
 */
export function buildFingerprint(): string {
  const require = createRequire(join(ROOT, "package.json"));
  const own = ["dist", "assets"].flatMap((folder) =>
    entriesIn(join(ROOT, folder)).flatMap(([path]) => (/\.(js|css)$/.test(path) ? join(ROOT, folder, path) : [])),
  );
  const libraries = Object.keys(require("./package.json").dependencies).flatMap(
    (name) =>
      (require.resolve.paths(name) ?? []).map((folder) => join(folder, name, "package.json")).find(existsSync) ?? [],
  );
  const hash = createHash("sha256").update(`${process.versions.icu}\0`);
  for (const file of [...own, ...libraries]) hash.update(readFileSync(file)).update("\0");
  return hash.digest("hex").slice(0, 16);
}
