import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { shipped } from "../model/shipped.ts";
import { entriesIn } from "./sums.ts";

/**
 * A hash of all that can change a table's text: our code with the libraries in it, our assets, and Node's number and
 * date formats. Unlike a version number, nobody has to remember to change it.
 */
export function buildFingerprint(): string {
  const files = [shipped("dist"), shipped("assets")].flatMap((folder) =>
    entriesIn(folder).flatMap(([path]) => (/\.(c?js|css)$/.test(path) ? join(folder, path) : [])),
  );
  const hash = createHash("sha256").update(`${process.versions.icu}\0`);
  for (const file of files) hash.update(readFileSync(file)).update("\0");
  return hash.digest("hex").slice(0, 16);
}
