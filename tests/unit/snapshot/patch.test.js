import { spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scanFolder } from "../../../src/snapshot/folder.ts";
import { applyPatchFile, decodePatch } from "../../../src/snapshot/patch.ts";
import { folder } from "../../support/folders.js";
import { git, release } from "../../support/git.js";

const OLD = {
  "src/a.js": "one\n\ntwo\nthree\n",
  "a.js": "root\n",
  "gone.txt": "gone\n",
  "é b.txt": "x\n",
  kept: "kept\n",
};
const NEW = {
  "src/a.js": "one\n\n2\nthree\n",
  "a.js": "root\n",
  "src/new.js": "new\n",
  "é b.txt": "y\n",
  kept: "kept\n",
};
const under = (prefix, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${prefix}/${path}`, text]));
const listed = ({ entries }) =>
  entries.flatMap((one) =>
    one.kind === "folder" ? [] : [[one.path, one.target ?? one.read().toString("latin1"), one.executable]],
  );

function expectToTurn(before, after, patch) {
  const result = applyPatchFile(scanFolder(folder(before)), decodePatch(Buffer.from(patch)), join(folder(), "scratch"));
  expect(listed(result)).toEqual(listed(scanFolder(folder(after))));
}

function byGit(before, after, ...command) {
  const root = folder(before);
  release(root);
  git(root, "rm", "-qr", ".");
  cpSync(folder(after), root, { recursive: true, verbatimSymlinks: true });
  git(root, "add", "-A");
  git(root, "commit", "-qm", "Solve");
  return git(root, ...command, "v1");
}

test.each([["diff"], ["diff", "--no-prefix"], ["diff", "-U0"], ["format-patch", "--stdout"]])(
  "git %s %s",
  (...command) => expectToTurn(OLD, NEW, byGit(OLD, NEW, ...command)),
);

test.each([
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["a BOM", (text) => `\ufeff${text}`],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le")],
  ["its ends trimmed", (text) => text.replace(/ +$/gm, "").trimEnd()],
])("a patch saved with %s", (_, save) => expectToTurn(OLD, NEW, save(byGit(OLD, NEW, "diff"))));

test("binary files, CRLF files, links, renames and run bits", () => {
  const before = { "i.png": Buffer.from([0, 1, 255]), "w.bat": "a\r\nb\r\n", "old/name": "same\n" };
  const after = {
    "i.png": Buffer.from([0, 2]),
    "w.bat": "a\r\nc\r\n",
    moved: "same\n",
    link: "-> moved",
    run: "#!/bin/sh\n",
  };
  expectToTurn(before, after, byGit(before, after, "diff", "--binary"));
});

test("a patch made at the root of a larger repository", () =>
  expectToTurn(OLD, NEW, byGit(under("evals/app", OLD), under("evals/app", NEW), "diff")));

test("diff -u, of two folders and of one file", () => {
  const cwd = folder({
    ...under("old", OLD),
    ...under("new", NEW),
    "src/a.js.orig": OLD["src/a.js"],
    "src/a.js": NEW["src/a.js"],
  });
  const diff = (...args) => spawnSync("diff", args, { cwd }).stdout;
  expectToTurn(OLD, NEW, diff("-ruN", "old", "new"));
  expectToTurn(OLD, { ...OLD, "src/a.js": NEW["src/a.js"] }, diff("-u", "src/a.js.orig", "src/a.js"));
});

test("a patch cannot leave the workspace", () => {
  expect(() => expectToTurn(OLD, OLD, "--- /dev/null\n+++ b/../out\n@@ -0,0 +1 @@\n+x\n")).toThrow(/invalid path/);
});
