import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { scanFolder } from "../../../src/snapshot/folder.ts";
import { initRepository } from "../../../src/snapshot/git.ts";
import { InputStore } from "../../../src/snapshot/inputs.ts";
import { scanRef } from "../../../src/snapshot/revision.ts";
import { buildTree, findTreeFile, makeFileEntry, writeTree } from "../../../src/snapshot/tree.ts";
import { BlockedError, InputError } from "../../../src/util/errors.ts";
import { folder } from "../../support/folders.js";

const file = (path, text = "text", executable = false) => makeFileEntry(path, Buffer.from(text), executable);
const link = (path, target) => ({ kind: "link", path, target });
const git = (cwd, ...args) =>
  execFileSync("git", args, { cwd, env: { PATH: process.env.PATH }, encoding: "utf8" }).trim();
const keepAll = () => false;

/** A tree as `folder` takes one. */
function contents({ entries }) {
  const leaves = entries.filter(({ kind }) => kind !== "folder");
  return Object.fromEntries(
    leaves.map((one) => [one.path, one.kind === "link" ? `-> ${one.target}` : `${one.read()}`]),
  );
}

describe("a tree", () => {
  test("has another hash for another name, byte, run bit, kind or target", () => {
    const variants = [
      [],
      [file("a")],
      [file("A")],
      [file("a", "texT")],
      [file("a", "text", true)],
      [file("a", "")],
      [link("a", "text")],
      [link("a", "other")],
      [{ kind: "folder", path: "a" }],
      [file("a/b")],
      [file("a"), file("b")],
    ];
    expect(new Set(variants.map((entries) => buildTree(entries).hash)).size).toBe(variants.length);
  });

  test("has the same hash in any order and place, and at any time", () => {
    const [one, other] = [folder({ a: "1", "b/c": "2" }), folder({ "b/c": "2", a: "1" })];
    utimesSync(join(other, "a"), 1, 1);
    expect(scanFolder(one).hash).toBe(scanFolder(other).hash);
    expect(scanFolder(one).hash).toBe(buildTree([file("b/c", "2"), file("a", "1")]).hash);
  });

  test("lets a later entry take the place of a file, a folder or a link", () => {
    expect(contents(buildTree([file("a", "old"), file("a", "new")]))).toEqual({ a: "new" });
    expect(contents(buildTree([file("a/b/c"), link("a", "elsewhere")]))).toEqual({ a: "-> elsewhere" });
    expect(contents(buildTree([link("a", "elsewhere"), file("a/b")]))).toEqual({ "a/b": "text" });
  });

  test("is written as it is, and never through a link", () => {
    const outside = folder();
    const name = fc.constantFrom("a", "a b", "a.b", "a-", "ü", "..x", "new\nline");
    const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
    const entry = fc.oneof(
      fc.tuple(path, fc.string(), fc.boolean()).map((parts) => file(...parts)),
      path.map((one) => link(one, outside)),
      path.map((one) => ({ kind: "folder", path: one })),
    );
    const property = fc.property(fc.array(entry, { maxLength: 12 }), (entries) => {
      const [tree, target] = [buildTree(entries), folder()];
      writeTree(tree, target);
      expect(scanFolder(target).hash).toBe(tree.hash);
      expect(readdirSync(outside)).toEqual([]);
      for (const one of tree.entries) expect(findTreeFile(tree, one.path)).toBe(one.kind === "file" ? one : undefined);
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });

  test("finds a file through links to files and folders, but not through loops or the outside", () => {
    const links = {
      near: "real/page",
      via: "real",
      far: "via/page",
      loop: "loop",
      root: "/real/page",
      up: "../real/page",
    };
    const tree = buildTree([file("real/page"), ...Object.entries(links).map((pair) => link(...pair))]);
    for (const path of ["near", "via/page", "far"]) expect(findTreeFile(tree, path)?.path).toBe("real/page");
    for (const path of ["loop", "root", "up", "via", "near/more", "none"])
      expect(findTreeFile(tree, path)).toBeUndefined();
  });
});

describe.each([
  ["in the working tree", (root) => scanFolder(join(root, "skill"), { project: root })],
  [
    "at a git ref",
    (root) => {
      initRepository(root);
      return scanRef(join(root, "skill"), "main", keepAll);
    },
  ],
])("a link %s", (_, scan) => {
  const shared = { "skill/page": "page", "shared/style": "style" };
  test.each([
    ["within the folder stays", { "skill/a/l": "-> ../page" }, { "a/l": "-> ../page" }],
    ["to a name that begins with dots stays", { "skill/..x": "x", "skill/l": "-> ..x" }, { "..x": "x", l: "-> ..x" }],
    ["that comes back by the folder's name is made direct", { "skill/l": "-> ../skill/page" }, { l: "-> page" }],
    ["to a file of the project is copied", { "skill/l": "-> ../shared/style" }, { l: "style" }],
    ["to a folder of the project is copied", { "skill/l": "-> ../shared/" }, { "l/style": "style" }],
    ["to a link is followed", { "skill/l": "-> ../hop", hop: "-> shared/style" }, { l: "style" }],
    ["to nothing stays", { "skill/l": "-> ../gone" }, { l: "-> ../gone" }],
    ["to itself stays", { "skill/l": "-> l" }, { l: "-> l" }],
    ["to a folder above stays", { "skill/l": "-> .." }, { l: "-> .." }],
  ])("%s", (_, files, expected) => {
    expect(contents(scan(folder({ ...shared, ...files })))).toEqual({ page: "page", ...expected });
  });

  test("out of the project brings nothing in", () => {
    const outside = folder({ private: "not the skill's" });
    const root = folder({ "skill/a": `-> ${outside}/private`, "skill/b": `-> ../..${outside.replace(/.*\//, "/")}` });
    expect(scan(root).entries.map(({ kind }) => kind)).toEqual(["link", "link"]);
  });

  test("that is the folder itself is followed", () => {
    expect(contents(scan(folder({ skill: "-> real", "real/page": "page" })))).toEqual({ page: "page" });
  });
});

describe("a folder", () => {
  test("has absolute links, and links back from a copied folder, made to hold anywhere", () => {
    const root = folder({ "skill/page": "page", "skill/in": "-> ../shared", "shared/back": "-> ../skill/page" });
    symlinkSync(join(root, "skill/page"), join(root, "skill/absolute"));
    const tree = scanFolder(join(root, "skill"), { project: root });
    expect(contents(tree)).toEqual({ page: "page", absolute: "-> page", "in/back": "-> ../page" });
  });

  test("is read without its pipes and what is skipped", () => {
    const root = folder({ kept: "1", "evals/answers": "2" });
    execFileSync("mkfifo", [join(root, "pipe")]);
    expect(contents(scanFolder(root, { skip: (path) => path === "evals" }))).toEqual({ kept: "1" });
  });

  test("never gives bytes other than those that were hashed", () => {
    const root = folder({ a: "old" });
    const tree = scanFolder(root);
    writeFileSync(join(root, "a"), "new");
    expect(() => writeTree(tree, folder())).toThrow(InputError);
  });
});

describe("a git ref", () => {
  const FILES = {
    "s[1]*/SKILL.md": "old\r\n",
    "s[1]*/run.sh": "#!/bin/sh\n",
    "s[1]*/a b/ü\t\n.bin": Buffer.from([0, 10, 255, 10]),
    "s[1]*/empty": "",
    "s1/other": "not this one",
  };

  test("gives the tree that the folder was, whatever has become of it", () => {
    const root = folder(FILES);
    const skill = join(root, "s[1]*");
    const { hash } = scanFolder(skill);
    initRepository(root);
    git(root, "tag", "--annotate", "v1", "--message", "One");
    rmSync(skill, { recursive: true });
    git(root, "commit", "--all", "--message", "Remove it");
    for (const ref of ["v1", "HEAD~1"]) expect(scanRef(skill, ref, keepAll).hash).toBe(hash);
    expect(() => scanRef(skill, "main", keepAll)).toThrow('does not exist at "main"');
  });

  test("may be of the repository's root, from inside another repository's hook", () => {
    const root = folder({ "SKILL.md": "text", "evals/a": "answers" });
    initRepository(root);
    onTestFinished(() => vi.unstubAllEnvs());
    vi.stubEnv("GIT_DIR", folder());
    expect(contents(scanRef(root, "main", (path) => path.startsWith("evals/")))).toEqual({ "SKILL.md": "text" });
  });

  test("that is wrong is named, and never taken for an option", () => {
    const root = folder(FILES);
    mkdirSync(join(root, ".git"));
    expect(() => scanRef(root, "main", keepAll)).toThrow("not in a git repository");
    initRepository(root);
    for (const ref of ["mian", "--all", "main:s1"]) expect(() => scanRef(root, ref, keepAll)).toThrow(`"${ref}"`);
  });

  test("a run's first commit is clean, and depends on the files alone", () => {
    const roots = [folder(FILES), folder(FILES), folder()];
    for (const root of roots) initRepository(root);
    const [one, same, empty] = roots.map((root) => git(root, "rev-parse", "HEAD"));
    expect([same === one, empty === one]).toEqual([true, false]);
    expect(git(roots[0], "status", "--porcelain")).toBe("");
  });
});

describe("stored inputs", () => {
  const tree = buildTree([file("a/b"), file("run", "#!", true), link("l", "a/b"), link("out", "../gone")]);

  test("come back whole, even after a write that was cut short", () => {
    const root = folder({ [`${tree.hash}.partial/stale`]: "half" });
    new InputStore(root).put(tree);
    expect(readdirSync(root)).toEqual([tree.hash]);
    expect(contents(new InputStore(root).get(tree.hash))).toEqual(contents(tree));
  });

  test.each([
    ["changed", (stored) => writeFileSync(join(stored, "a/b"), "other")],
    ["gone", (stored) => rmSync(stored, { recursive: true })],
  ])("are refused when %s, and mended by the next batch", (_, harm) => {
    const root = folder();
    new InputStore(root).put(tree);
    harm(join(root, tree.hash));
    expect(() => new InputStore(root).get(tree.hash)).toThrow(BlockedError);
    new InputStore(root).put(tree);
    expect(new InputStore(root).get(tree.hash).hash).toBe(tree.hash);
  });
});
