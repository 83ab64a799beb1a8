import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { project, ROOT } from "../support/project.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const pagesIn = (folder) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));
const FENCED = /^```(\w*)\n(.*?)^```$/gms;
const prose = (page) => read(page).replace(FENCED, "");

const PAGES = [...pagesIn("."), ...pagesIn("docs")];
const TRIALS = PAGES.flatMap((page) =>
  [...read(page).matchAll(FENCED)]
    .filter(([, language, body]) => language === "yaml" && /^cases:/m.test(body))
    .map(([, , body], index) => [`${page}, trial ${index + 1}`, body]),
);
const EXAMPLES = readdirSync(join(ROOT, "examples"))
  .map((name) => join("examples", name, "trial.yaml"))
  .filter((path) => existsSync(join(ROOT, path)))
  .map((path) => [path, read(path)]);

test("the docs and the examples hold trial files", () => {
  expect(Math.min(TRIALS.length, EXAMPLES.length)).toBeGreaterThan(2);
});

test.each(TRIALS)("%s can be planned", async (_, trial) => {
  const { dir, write, run } = project();
  cpSync(join(ROOT, "examples/router"), dir, { recursive: true });
  write({ "trial.yaml": trial });
  const { code, stderr } = await run(["plan"]);
  expect([code, stderr]).toEqual([0, ""]);
});

const shipped = z.fromJSONSchema(JSON.parse(read("trial.schema.json")));

test.each([...TRIALS, ...EXAMPLES])("an editor with the JSON Schema accepts %s, and no unknown key", (_, source) => {
  const trial = parse(source, { merge: true });
  expect(shipped.safeParse(trial).error?.issues).toBeUndefined();
  expect(shipped.safeParse({ ...trial, repeat: 2 }).success).toBe(false);
});

/** As GitHub makes them. */
const anchorsOf = (page) =>
  [...prose(page).matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

test.each(PAGES)("every relative link in %s leads somewhere", (page) => {
  const links = [...prose(page).matchAll(/`[^`\n]*`|\]\((?!\w+:)([^)\s]+)\)/g)].flatMap(([, link]) => link ?? []);
  const broken = links.filter((link) => {
    const [path, anchor] = link.split("#");
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});
