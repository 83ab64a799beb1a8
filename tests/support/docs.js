import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "./project.js";

const FENCED = /^ *```(\w*)\n(.*?)^ *```$/gms;

export const read = (path) => readFileSync(join(ROOT, path), "utf8");
const pagesIn = (folder) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));
export const PAGES = [
  ...[".", "docs", "docs/guide", "docs/reference", "bench"].flatMap(pagesIn),
  ...readdirSync(join(ROOT, "skills")).map((name) => `skills/${name}/SKILL.md`),
];

export const prose = (page) => read(page).replace(FENCED, "");
export const blocksOf = (page) => [...read(page).matchAll(FENCED)].map(([, language, body]) => ({ language, body }));

/** The relative links in a page, each with the file that it leads to. */
export function linksIn(page) {
  const links = [...prose(page).matchAll(/`[^`\n]*`|\]\((?!\w+:)([^)\s]+)\)/g)].flatMap(([, link]) => link ?? []);
  return links.map((link) => {
    const [path, anchor] = link.split("#");
    return { target: path ? join(dirname(page), path) : page, anchor };
  });
}

/** The arguments of each call of `skilltrial` in some shell code. */
export function callsIn(code) {
  const calls = code.matchAll(/(?<![\w./@-])skilltrial((?: +(?:"[^"]*"|'[^']*'|[^\s#&|>;)"'][^\s)]*))+)/g);
  return [...calls].map(([, rest]) =>
    rest.match(/"[^"]*"|'[^']*'|\S+/g).map((word) => word.replace(/^(["'])(.*)\1$/, "$2")),
  );
}
