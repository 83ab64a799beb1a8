import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Makes a folder that git passes over, with all that is in it. A .gitignore that is there already is its owner's. */
export function makeIgnoredFolder(folder: string): void {
  const rules = join(folder, ".gitignore");
  mkdirSync(folder, { recursive: true });
  if (!existsSync(rules)) writeFileSync(rules, "*\n");
}
