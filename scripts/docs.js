// `npm run docs`: rewrites the parts of the reference that are generated from the code.
import { readFileSync, writeFileSync } from "node:fs";
import { isAbsolute } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "rolldown";

const BUNDLE = "build/docs/pages.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
// The generators import TypeScript from src/, which Node 20 cannot load by itself.
await build({
  input: "./scripts/docs/pages.js",
  platform: "node",
  external: (name) => !name.startsWith(".") && !isAbsolute(name),
  output: { dir: "build/docs", cleanDir: true },
});
const { GENERATED_PAGES, updatePage } = await import(pathToFileURL(BUNDLE).href);

for (const page of GENERATED_PAGES) {
  const before = readFileSync(page, "utf8");
  const after = updatePage(page, before);
  if (after !== before) writeFileSync(page, after);
  console.log(`${page} ${after === before ? "is up to date" : "was rewritten"}.`);
}
