import {
  appendFileSync,
  chmodSync,
  cpSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { allHosts } from "../../src/hosts/registry.ts";
import { SKILL_FOLDERS } from "../../src/hosts/skill-folders.ts";
import { git, release } from "../support/git.js";
import { contents, namesIn, team } from "../support/homes.js";
import { skillFile } from "../support/project.js";

const AMBIENT = "metadata:\n  mode: ambient\n";
const remove = (path) => rmSync(path, { recursive: true });

test("the folders that sync serves are the hosts' own", () => {
  expect(SKILL_FOLDERS).toEqual(new Set(allHosts().map(({ skills }) => skills.folder)));
});

test("a skill is written whole and linked, and an unchanged sync writes nothing", async () => {
  const t = team(["a"]);
  t.write({
    "lib/skills/a/run.sh": "#!/bin/sh\n",
    "lib/skills/a/evals/evals.json": "{}",
    "lib/skills/a/i.png": Buffer.of(0, 255),
  });
  symlinkSync("pages/1.md", join(t.stored("a"), "latest.md"));
  release(t.library);
  const { code, stdout } = await t.cli();
  expect([code, stdout]).toEqual([0, `Synced ${t.copy()}\n  written    a\n`]);
  expect(contents(t.copy("a"))).toEqual(contents(t.stored("a")));
  expect(contents(t.link("a"))).toBe("-> ../../.agents/skills/a");
  const before = contents(t.home, true);
  expect(await t.sync()).toMatchObject({
    code: 0,
    written: [],
    unchanged: ["a"],
    removed: [],
    skipped: [],
    stderr: "",
  });
  expect(contents(t.home, true)).toEqual(before);
});

test("a role's pins hold, and a skill that leaves the role or turns ambient is removed", async () => {
  const t = team(["a", "b", "c"]);
  release(t.library);
  await t.call();
  t.publish("a", 2);
  t.publish("b", 2, AMBIENT);
  t.write({ "lib/roles/dev.yaml": "skills: [a@v1, b]\n" });
  git(t.library, "add", "-A");
  git(t.library, "commit", "-qm", "Second");
  expect(await t.sync("--role", "dev")).toMatchObject({ unchanged: ["a"], removed: ["b", "c"] });
  expect([namesIn(t.copy()), namesIn(t.link())]).toEqual([["a"], ["a"]]);
  expect(await t.call()).toMatchObject({ written: ["a", "c"] });
});

test.for([
  ["the same size", (path) => writeFileSync(join(path, "pages/1.md"), "Page X\n")],
  ["a new file", (path) => writeFileSync(join(path, "pages/mine.md"), "Mine")],
  ["a lost file", (path) => remove(join(path, "SKILL.md"))],
  ["a run bit", (path) => chmodSync(join(path, "SKILL.md"), 0o755)],
])("an edit is overwritten, reported and kept: %s", async ([, edit]) => {
  const t = team(["a"]);
  await t.call();
  edit(t.copy("a"));
  const edited = contents(t.copy("a"));
  const result = await t.call();
  expect(result).toMatchObject({ written: ["a"], overwritten: ["a"] });
  expect(contents(t.copy("a"))).toEqual(contents(t.stored("a")));
  expect(contents(/kept at (\S+)\./.exec(result.notes[0])[1])).toEqual(edited);
});

test("a cache that a script leaves is no edit, nor is a home that was copied", async () => {
  const t = team(["a", "b"]);
  await t.call();
  t.write({ "~/.agents/skills/a/__pycache__/x.pyc": "" });
  expect(await t.call()).toMatchObject({ unchanged: ["a", "b"], notes: [] });
  const home = join(t.root, "copy");
  cpSync(t.home, home, { recursive: true, verbatimSymlinks: true });
  t.drop("b");
  expect(await t.call({ home })).toMatchObject({ unchanged: ["a"], removed: ["b"], skipped: [] });
});

test.for([
  ["another folder", "copy", (t, path) => cpSync(join(t.dir, "mine"), path, { recursive: true })],
  ["an equal folder", "copy", (t, path) => cpSync(t.stored("a"), path, { recursive: true })],
  ["a link", "copy", (t, path) => symlinkSync(join(t.dir, "mine"), path)],
  ["a folder in place of the link", "link", (t, path) => cpSync(join(t.dir, "mine"), path, { recursive: true })],
  ["a dangling link in place of the link", "link", (_, path) => symlinkSync("nowhere", path)],
])("what someone puts in place of ours wins: %s", async ([, where, put]) => {
  const t = team(["a"], { "mine/SKILL.md": "Mine" });
  await t.call();
  const path = t[where]("a");
  remove(path);
  put(t, path);
  const before = contents(path, true);
  t.publish("a", 2);
  expect(await t.call()).toMatchObject({ skipped: ["a"], written: [], notes: [expect.stringContaining(path)] });
  if (where === "link") expect(namesIn(t.copy())).toEqual([]);
  t.drop("a");
  expect(await t.call()).toMatchObject({ removed: [] });
  expect(contents(path, true)).toEqual(before);
});

test.for([
  [".claude/skills", "dotfiles/skills"],
  [".claude", "dotfiles/claude"],
  [".agents/skills", "dotfiles/skills"],
  [".claude/skills", ".agents/skills"],
  [".agents/skills", ".claude/skills"],
  [".agents", ".claude"],
])("~/%s may be a link to ~/%s, even before that exists", async ([from, to]) => {
  const t = team(["a", "b"]);
  mkdirSync(dirname(join(t.home, from)), { recursive: true });
  symlinkSync(join(t.home, to), join(t.home, from));
  expect(await t.call()).toMatchObject({ written: ["a", "b"] });
  t.drop("b");
  expect(await t.call()).toMatchObject({ unchanged: ["a"], removed: ["b"] });
  for (const folder of [t.copy(), t.link()]) {
    expect(namesIn(folder)).toEqual(["a"]);
    expect(contents(`${folder}/a/`)).toEqual(contents(t.stored("a")));
  }
  expect(contents(join(t.home, from))).toBe(`-> ${join(t.home, to)}`);
});

test("a damaged, false or newer manifest costs nobody a file", async () => {
  const t = team(["a"], { "~/.agents/skills/mine/SKILL.md": "Mine", "~/notes/x": "Notes" });
  await t.call();
  const path = t.copy(".skilltrial.json");
  const manifest = JSON.parse(readFileSync(path, "utf8"));
  const foreign = () => [contents(t.copy("mine"), true), contents(join(t.home, "notes"), true)];
  const before = foreign();

  writeFileSync(path, '{"format": 1, "ski');
  expect(await t.call()).toMatchObject({ unchanged: ["a"], notes: [expect.stringContaining("spare copy")] });
  const { a } = manifest.skills;
  const skills = { a, mine: { ...a, links: { notes: "x" } }, "../../notes": a, "": a, ".": a, b: null };
  for (const identity of [manifest.identity, "other"]) {
    writeFileSync(path, JSON.stringify({ ...manifest, identity, skills, pending: skills }));
    expect(await t.call({ prune: true })).toMatchObject({ unchanged: ["a"], removed: [] });
  }
  writeFileSync(path, JSON.stringify({ format: 2 }));
  expect(await t.sync()).toMatchObject({ code: 3, stderr: expect.stringContaining("Update skilltrial") });
  expect(foreign()).toEqual(before);
});

test("a link in a library, or one put in our copy, leads no write outside", async () => {
  const t = team(["a"], { "outside/1.md": "Outside" });
  const outside = join(t.dir, "outside");
  const before = contents(outside, true);
  symlinkSync(outside, join(t.stored("a"), "out"));
  expect((await t.call()).notes).toEqual([expect.stringContaining("leaves the skill")]);
  remove(join(t.copy("a"), "pages"));
  symlinkSync(outside, join(t.copy("a"), "pages"));
  expect(await t.call()).toMatchObject({ overwritten: ["a"] });
  expect(contents(outside, true)).toEqual(before);
});

test("a remote that is down gives the last good copy, and a dry run leaves even the cache alone", async () => {
  const t = team(["a"]);
  release(t.library);
  const remote = ["--library", `file://${t.library}`];
  expect(await t.sync(...remote, "--dry-run")).toMatchObject({ dry_run: true, written: ["a"] });
  expect(contents(t.home)).toEqual({});
  await t.sync(...remote);
  renameSync(t.library, `${t.library}-away`);
  appendFileSync(join(t.copy("a"), "SKILL.md"), "Edit");
  const before = contents(t.home, true);
  const expected = { code: 0, overwritten: ["a"], stderr: expect.stringContaining("last good copy") };
  expect(await t.sync(...remote, "--dry-run")).toMatchObject(expected);
  expect(contents(t.home, true)).toEqual(before);
  expect(await t.sync(...remote)).toMatchObject(expected);
});

test("another library's skills stay until they are pruned", async () => {
  const t = team(["a", "b"], { "other/skills/b/SKILL.md": skillFile("b") });
  await t.call();
  const result = await t.sync("--library", "other");
  expect(result).toMatchObject({ written: ["b"], kept: ["a"], removed: [] });
  expect(result.stderr).toMatch(/b came from the library.*\nKept from the library.*--prune/);
  expect(await t.sync("--library", "other", "--prune")).toMatchObject({ unchanged: ["b"], removed: ["a"] });
});

test("a skill that cannot be written keeps its old copy, and the rest are synced", async () => {
  const t = team(["a", "b"]);
  release(t.library);
  await t.call();
  const old = contents(t.copy("a"));
  t.publish("b", 2);
  git(t.library, "add", "-A");
  const blob = git(t.library, "rev-parse", "HEAD:skills/a/SKILL.md").trim();
  git(t.library, "update-index", "--add", "--cacheinfo", `100644,${blob},skills/a/${"x".repeat(300)}`);
  git(t.library, "commit", "-qm", "A name that no disk takes");
  git(t.dir, "clone", "-q", "--bare", "lib", "bare");
  expect(await t.sync("--library", "bare")).toMatchObject({ code: 3, failed: ["a"], written: ["b"] });
  expect(contents(t.copy("a"))).toEqual(old);
});

test("a sync notices each kind of change to the library or the home", async () => {
  const t = team(["a", "b"], { "lib/roles/dev.yaml": "skills: [a@v1, b]\n", "mine/SKILL.md": "Mine" });
  release(t.library);
  const after = async (change) => {
    await t.call({ role: "dev" });
    change();
    return t.call({ role: "dev" });
  };
  const edit = () => appendFileSync(join(t.stored("a"), "pages/1.md"), "More");
  expect((await after(edit)).notes).toEqual([expect.stringContaining("Uncommitted edits")]);
  expect(await after(() => git(t.library, "commit", "-qam", "More"))).toMatchObject({ written: [], notes: [] });
  expect(await after(() => git(t.library, "tag", "-f", "v1"))).toMatchObject({ written: ["a"] });
  expect(await after(() => remove(t.link("b")))).toMatchObject({ written: ["b"] });
  expect(await after(() => remove(t.copy("b")))).toMatchObject({ written: ["b"] });
});
