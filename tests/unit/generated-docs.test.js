import { expect, test } from "vitest";
import { GENERATED_PAGES, updatePage } from "../../scripts/docs/pages.js";
import { trialJsonSchema } from "../../src/index.ts";
import { treeOf } from "../support/command-tree.js";
import { read } from "../support/docs.js";

test.each(GENERATED_PAGES)("%s is what the code generates", (page) => {
  expect(read(page), `${page} is out of date. Run \`npm run docs\``).toBe(updatePage(page, read(page)));
});

test("the page of keys names every key of the schema", () => {
  const keys = new Set();
  JSON.stringify(trialJsonSchema(), (name, value) => {
    if (name === "properties") for (const key of Object.keys(value)) keys.add(key);
    return value;
  });
  const page = "docs/reference/trial-keys.md";
  const types = updatePage(page, read(page)).match(/^\| `.*? \| .*? \|/gm);
  const named = new Set(types.join().match(/[\w$]+/g));
  expect(keys.size).toBeGreaterThan(100);
  expect([...keys].filter((key) => !named.has(key))).toEqual([]);
});

test("each command's section names all of its flags", () => {
  const page = "docs/reference/commands.md";
  const sections = updatePage(page, read(page)).split(/^#+ /m);
  for (const [path, command] of treeOf().filter(([, { commands }]) => commands.length === 0)) {
    const named = sections.find((section) => section.startsWith(`${path}\n`)).match(/--[a-z-]+/g);
    const flags = command.options.filter(({ hidden }) => !hidden).map(({ long }) => long);
    expect(named, path).toEqual(expect.arrayContaining(flags));
  }
});
