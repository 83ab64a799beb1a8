import { cpSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { compareInputs, outlineOf, planTrial } from "../../src/index.ts";
import { parseRole } from "../../src/library/role-file.ts";
import { caseDefaults } from "../../src/trial/schema/case.ts";
import { trialSchema } from "../../src/trial/schema/trial.ts";
import { commandFor, treeOf } from "../support/command-tree.js";
import { blocksOf, callsIn, linksIn, PAGES, prose, read } from "../support/docs.js";
import { PATH, project, ROOT } from "../support/project.js";

const blocksIn = (...languages) =>
  PAGES.flatMap((page) =>
    blocksOf(page)
      .filter(({ language }) => languages.includes(language))
      .map(({ body }, index) => [`${page}, ${languages[0]} ${index + 1}`, body]),
  );
const isTrial = (body) => /^cases:/m.test(body);
const isOfGuide = (place) => place.startsWith("docs/guide/");
/** In the guide, an indented block goes at the end of the block before it. */
const YAML = blocksIn("yaml").map(([place, body], index, all) => [
  place,
  isOfGuide(place) && body.startsWith(" ") ? all[index - 1][1] + body : body,
]);
const TRIALS = YAML.filter(([, body]) => isTrial(body));
const FRAGMENTS = YAML.filter(([, body]) => !isTrial(body));
const EXAMPLES = readdirSync(join(ROOT, "examples"))
  .map((name) => join("examples", name, "trial.yaml"))
  .filter((path) => existsSync(join(ROOT, path)))
  .map((path) => [path, read(path)]);

const COMMANDS = treeOf().filter(([, command]) => command.commands.length === 0);
const FIRST_WORDS = new Set(treeOf().map(([path]) => path.split(" ")[0]));
const CALLS = blocksIn("sh", "console").flatMap(([place, body]) =>
  // A console block holds output too.
  callsIn(body.startsWith("$ ") ? body.match(/^\$ .*/gm).join("\n") : body).map((words) => [place, words]),
);

/** Inline code that names a command, with `skilltrial` before it or without, less the notation of a synopsis. */
function mentionsIn(page) {
  const spans = [...prose(page).matchAll(/`([^`]+)`/g)].map(([, code]) => code.replace(/\s+/g, " "));
  return spans.flatMap((code) => {
    const [first, second] = code.split(" ");
    const isOfSkill = COMMANDS.some(([path]) => path === `skill ${first}`);
    const lead = !second ? "" : FIRST_WORDS.has(first) ? "skilltrial " : isOfSkill ? "skilltrial skill " : "";
    const plain = code
      .replaceAll("\\|", "|")
      .replace(/[[\]]|\.\.\./g, "")
      .replace(/ (N|USD)\b/g, " 1");
    return callsIn(lead + plain.replace("COMMAND", "run"));
  });
}

test("the tests below have something to find", () => {
  for (const found of [TRIALS, FRAGMENTS, EXAMPLES, CALLS, PAGES.flatMap(mentionsIn)])
    expect(found.length).toBeGreaterThan(2);
});

test.each(CALLS)("%s: skilltrial %j parses", (_, words) => {
  expect(commandFor(words)).toMatch(new RegExp(`^${words[0]}`));
});

test.each(PAGES)("the commands that %s mentions exist, with their flags", (page) => {
  for (const words of mentionsIn(page))
    expect(() => commandFor(words, { partial: true }), words.join(" ")).not.toThrow();
});

/** Plans this file beside the router example. */
function planned(name, text, more = {}) {
  const { dir, home, write } = project();
  cpSync(join(ROOT, "examples/router"), dir, { recursive: true });
  write({ [name]: text, ...more });
  return planTrial(join(dir, name), { env: { PATH, HOME: home }, rehearse: true });
}

/** The skills that the guide shows whole, each where the reader is told to save it. */
const GUIDE_SKILLS = Object.fromEntries(
  blocksIn("markdown")
    .filter(([place]) => isOfGuide(place))
    .map(([, body]) => [`skills/${/^name: (.+)$/m.exec(body)[1]}/SKILL.md`, body]),
);

test.each(TRIALS)("%s can be planned", (place, trial) => {
  expect(planned("trial.yaml", trial, isOfGuide(place) ? GUIDE_SKILLS : {}).cells.length).toBeGreaterThan(0);
});

const WORKFLOWS = readdirSync(join(ROOT, "examples/workflows")).map((name) => read(`examples/workflows/${name}`));
const RUN = /^([\w-]+)\.\w+\.\w+\.\d+$/;

test.each(FRAGMENTS)("%s is a workflow, a role, labels, or a part of a trial", (place, source) => {
  const value = parse(source);
  const keys = Object.keys(value);
  // actionlint reads those files.
  if (value.jobs) return expect(WORKFLOWS).toContain(source);
  if (value.writes) return expect(parseRole(source, place).writes).toEqual(value.writes);
  // tests/hosts/getting-started.test.js gives these to `rescore`.
  if (keys.every((key) => RUN.test(key))) return expect(place).toMatch(/^docs\/reference\/judge\.md/);
  const isTopLevel = keys.every((key) => key in trialSchema.shape);
  const part = Array.isArray(value) ? { cases: value } : isTopLevel ? value : null;
  const { error } = part ? trialSchema.partial().safeParse(part) : caseDefaults.safeParse(value);
  expect(error?.issues).toBeUndefined();
});

test("the samples of other tools' files and of counts are read as the docs say", async () => {
  const sample = (page, wanted) => blocksOf(page).find(({ language }) => language === wanted).body;
  const skill = { "release-brief/SKILL.md": read("examples/release-brief/skills/release-brief/SKILL.md") };
  for (const ending of ["json", "csv"]) {
    const plan = planned(
      `release-brief/evals/set.${ending}`,
      sample("docs/reference/other-eval-formats.md", ending),
      skill,
    );
    expect(outlineOf(plan).cases.map(({ should_trigger }) => should_trigger)).toEqual([true, false]);
  }
  const { dir } = project({ "counts.csv": sample("docs/reference/statistics.md", "csv") });
  expect((await compareInputs([join(dir, "counts.csv")], {})).comparisons).toMatchObject([{ better: 1 }]);
});

test("README.md or docs/README.md links every page", () => {
  const indexes = PAGES.filter((page) => ["README.md", "docs/README.md"].includes(page));
  const linked = indexes.flatMap((index) => linksIn(index).map(({ target }) => target));
  expect(PAGES.filter((page) => page.startsWith("docs/") && !linked.includes(page))).toEqual([]);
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
  const broken = linksIn(page).filter(
    ({ target, anchor }) => !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(broken).toEqual([]);
});
