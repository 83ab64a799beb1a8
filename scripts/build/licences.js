import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE = /^.*node_modules\/(@[^/]+\/)?[^/]+/;

/** The licence of each package that these modules come from. */
export function licencesOf(modules) {
  const folders = new Set(modules.flatMap((path) => PACKAGE.exec(path)?.[0] ?? []));
  const notices = [...folders].map((folder) => {
    const read = (file) => readFileSync(join(folder, file), "utf8").trim();
    const { name, version, license, author } = JSON.parse(read("package.json"));
    const file = readdirSync(folder).find((one) => /^licen[cs]e/i.test(one));
    if (!file && !license) throw new Error(`${name} names no licence, so it cannot be shipped in dist/.`);
    return `${name} ${version}\n\n${file ? read(file) : `${license}, by ${author?.name ?? author}`}\n`;
  });
  return ["dist/ includes code from these packages.\n", ...notices.sort()].join(`\n${"-".repeat(80)}\n\n`);
}
