import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Each file's text, by its path. */
export const filesIn = (folder) =>
  Object.fromEntries(
    readdirSync(folder, { recursive: true })
      .filter((path) => statSync(join(folder, path)).isFile())
      .sort()
      .map((path) => [path, readFileSync(join(folder, path), "utf8")]),
  );

/** Lists the hashes again, as someone would who had changed a file on purpose. */
export function rehash(folder) {
  const lines = Object.entries(filesIn(folder))
    .filter(([path]) => path !== "SHA256SUMS")
    .map(([path, text]) => `${createHash("sha256").update(text).digest("hex")}  ${path}\n`);
  writeFileSync(join(folder, "SHA256SUMS"), lines.join(""));
}
