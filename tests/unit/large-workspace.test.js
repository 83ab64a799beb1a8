import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Scratch } from "../../src/attempt/scratch.ts";
import { Template } from "../../src/attempt/template.ts";
import { BlockedError } from "../../src/model/errors.ts";
import { readArchive, writeArchive } from "../../src/snapshot/archive.ts";
import { scanFolder } from "../../src/snapshot/folder.ts";
import { InputStore } from "../../src/snapshot/inputs.ts";
import { bulkOf, initRepository } from "../../src/snapshot/repository.ts";
import { fileEntry, treeOf, writeTree } from "../../src/snapshot/tree.ts";
import { folder } from "../support/folders.js";

const file = (path, text = "text\n", executable = false) => fileEntry(path, Buffer.from(text), executable);
const git = (cwd, ...args) => execFileSync("git", args, { cwd, env: { PATH: process.env.PATH }, encoding: "utf8" });

const MANY = Array.from({ length: 2001 }, (_, n) => file(`many/${n % 7}/${n}`, `${n}\n`));
const ODD = [
  file("run", "#!/bin/sh\n", true),
  file("empty", ""),
  file("big", "x".repeat(300_000)),
  file("many.txt", Buffer.from([0, 255, 10])),
  ...["a b", " a", '"q', ":c", "back\\slash", "[g]*", "ü\n\t", "..x", "n".repeat(99), "n".repeat(100)].map((name) =>
    file(name),
  ),
  file(`${"é".repeat(120)}/${"d".repeat(200)}/deep`),
  { kind: "link", path: "link", target: "many/1" },
  { kind: "link", path: "l".repeat(150), target: `../${"t".repeat(150)}` },
  { kind: "folder", path: "nothing/here" },
];

describe("a large snapshot", () => {
  const tree = treeOf([...MANY, ...ODD]);
  const archiveIn = (root) => join(root, `${tree.hash}.tar`);

  test("is stored as one file, which tar opens", () => {
    const [root, opened] = [folder({ [`${tree.hash}.partial`]: "half" }), folder()];
    new InputStore(root).put(tree);
    expect(readdirSync(root)).toEqual([`${tree.hash}.tar`]);
    execFileSync("tar", ["-xf", archiveIn(root), "-C", opened]);
    const scanned = scanFolder(opened);
    expect(scanned.hash).toBe(tree.hash);

    // Each file is checked against its digest as it is read.
    const fromDisk = new InputStore(folder());
    fromDisk.put(scanned);
    for (const store of [new InputStore(root), fromDisk]) {
      const files = store.get(tree.hash).entries.filter(({ kind }) => kind === "file");
      expect(treeOf(files.map((one) => file(one.path, one.read(), one.executable))).hash).toBe(
        treeOf(tree.entries.filter(({ kind }) => kind === "file")).hash,
      );
    }
  });

  test.each([
    ["changed", (path) => writeFileSync(path, readFileSync(path, "latin1").replace("1999\n", "9991\n"), "latin1")],
    ["cut short", (path) => truncateSync(path, 100_000)],
    ["no archive", (path) => writeFileSync(path, "x".repeat(2000))],
  ])("is refused when %s, and mended by the next batch", (_, harm) => {
    const root = folder();
    new InputStore(root).put(tree);
    harm(archiveIn(root));
    expect(() => new InputStore(root).get(tree.hash)).toThrow(BlockedError);
    new InputStore(root).put(tree);
    expect(new InputStore(root).get(tree.hash).hash).toBe(tree.hash);
  });

  test.each(["../a", "/a", "a/../../b", "a\n/..", "a//b", "./a"])("is refused if it names %j", (path) => {
    const archive = join(folder(), "a.tar");
    writeArchive({ entries: [file(path)] }, archive, archive);
    expect(readArchive(archive)).toBeNull();
  });
});

describe("a large workspace", () => {
  const RULES = [
    file(".gitignore", "*.log\n!kept.log\nbuild/\n/many/3\n"),
    file("self/.gitignore", "*\n"),
    file(".gitattributes", "*.bat text eol=crlf\n* text=auto\n"),
    ...["a.log", "kept.log", "src/build/a", "many/build", "self/a"].map((path) => file(path)),
    file("run.bat", "one\r\ntwo\r\n"),
  ];

  test.each([
    ["odd files", ODD],
    ["ignore files and attributes", [...ODD, ...RULES]],
  ])("with %s has the files and the commit that git itself would give it", async (_, entries) => {
    const [tree, plain, workspace] = [treeOf([...MANY, ...entries]), folder(), join(folder(), "workspace")];
    expect(bulkOf(tree).length).toBeGreaterThan(MANY.length);
    writeTree(tree, plain);
    initRepository(plain);
    const scratch = new Scratch();
    onTestFinished(() => scratch.close());
    const template = new Template(tree, scratch);
    await template.copyTo(workspace);
    expect(scanFolder(workspace).hash).toBe((await template.whole()).hash);
    expect(git(workspace, "rev-parse", "HEAD")).toBe(git(plain, "rev-parse", "HEAD"));
    expect(git(workspace, "status", "--porcelain") + git(workspace, "fsck", "--no-progress")).toBe("");
  });

  test("is removed after the closing, but the run's home before it", async () => {
    const scratch = new Scratch();
    const room = scratch.newFolder();
    for (const name of ["home", "workspace"]) mkdirSync(join(room, name));
    scratch.markLarge(join(room, "workspace"));
    scratch.close();
    expect(existsSync(join(room, "home"))).toBe(false);
    await vi.waitFor(() => expect(existsSync(scratch.folder)).toBe(false), 20_000);
  });
});
