import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { InputStore } from "../../../src/snapshot/inputs.ts";
import { buildTree, makeFileEntry, writeTree } from "../../../src/snapshot/tree.ts";
import { BlockedError } from "../../../src/util/errors.ts";
import { folder } from "../../support/folders.js";

const file = (path, text = "text\n", executable = false) => makeFileEntry(path, Buffer.from(text), executable);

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

const tree = buildTree(ODD);
const readAgain = (store) =>
  buildTree(
    store.get(tree.hash).entries.map((one) => (one.kind === "file" ? file(one.path, one.read(), one.executable) : one)),
  );

/** A store that holds the tree as one tar file. */
function archived() {
  const [root, source] = [folder(), folder()];
  writeTree(tree, source);
  execFileSync("tar", ["-cf", join(root, `${tree.hash}.tar`), "-C", source, "."]);
  return root;
}

test("a snapshot with odd names is stored as a folder, over what a killed process left", () => {
  const root = folder({ [`${tree.hash}.partial/half`]: "" });
  new InputStore(root).put(tree);
  expect(readdirSync(root)).toEqual([tree.hash]);
  expect(readAgain(new InputStore(root)).hash).toBe(tree.hash);
});

test("a snapshot that is stored as a tar file is read, and is not stored again", { tags: ["linux"] }, () => {
  const root = archived();
  new InputStore(root).put(tree);
  expect([readAgain(new InputStore(root)).hash, readdirSync(root)]).toEqual([tree.hash, [`${tree.hash}.tar`]]);
});

test.each([
  ["changed", (path) => writeFileSync(path, readFileSync(path, "latin1").replace("#!/bin/sh", "#!/bin/zz"), "latin1")],
  ["cut short", (path) => truncateSync(path, 100_000)],
  ["no archive", (path) => writeFileSync(path, "x".repeat(2000))],
])("a tar file that is %s is refused, and mended by the next batch", (_, harm) => {
  const root = archived();
  harm(join(root, `${tree.hash}.tar`));
  expect(() => new InputStore(root).get(tree.hash)).toThrow(BlockedError);
  new InputStore(root).put(tree);
  expect(readAgain(new InputStore(root)).hash).toBe(tree.hash);
});
