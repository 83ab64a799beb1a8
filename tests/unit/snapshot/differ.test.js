import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { saveChange } from "../../../src/snapshot/change.ts";
import { WorkspaceDiffer } from "../../../src/snapshot/differ.ts";
import { scanFolder } from "../../../src/snapshot/folder.ts";
import { initRepository } from "../../../src/snapshot/git.ts";
import { LIMITS } from "../../../src/util/limits.ts";
import { folder } from "../../support/folders.js";

const START = { "a.txt": "aaa", "one/f": "111", "two/f": "222", link: "-> a.txt", "run.sh": "#!/bin/sh\n" };
const MAKE = 'make() { for path; do mkdir -p "$(dirname "$path")"; echo new > "$path"; done; }';

/** A workspace, and its witness, after `command` has run in it. */
async function after(command, files = START, hostFiles = []) {
  const root = folder(files);
  const start = scanFolder(root);
  initRepository(root);
  const witness = new WorkspaceDiffer(root, start, join(folder({ stamp: "" }), "stamp"), hostFiles);
  const all = scanFolder(root);
  const whole = new WorkspaceDiffer(root, all, join(folder({ stamp: "" }), "stamp"), hostFiles, true);
  // File times move in ticks of up to 10 ms. A host takes far longer than that to start.
  await sleep(25);
  execFileSync("/bin/sh", ["-ec", `${MAKE}\n${command}`], { cwd: root, env: { PATH: process.env.PATH } });
  const named = (differences) => differences.map(({ change, path }) => `${change} ${path}`).sort();
  const seen = named(witness.compare());
  // The last look of a run finds its edits this way.
  expect(named(witness.pickFrom(whole.compare()))).toEqual(seen);
  return { root, witness, seen };
}

describe("an edit", () => {
  test.each([
    ["printf bbb > a.txt", ["modified a.txt"]],
    ["cp -p a.txt .t; printf bbb > a.txt; touch -r .t a.txt; rm .t", ["modified a.txt"]],
    ["printf bbb > a.txt; git commit -qam x", ["modified a.txt"]],
    ["git update-index --assume-unchanged a.txt; printf bbb > a.txt", ["modified a.txt"]],
    ["mkdir -p .git/info; echo '*' > .git/info/exclude; make dist/x", ["added dist/x"]],
    ["echo dist > .gitignore; make dist/x", ["added .gitignore", "added dist/x"]],
    ["chmod +x a.txt; chmod -x run.sh", ["modified a.txt", "modified run.sh"]],
    ["ln -sf one/f link", ["modified link"]],
    ["rm link; cp a.txt link", ["modified link"]],
    ["rm a.txt; mkfifo a.txt", ["deleted a.txt"]],
    ["rm a.txt; make a.txt/b", ["added a.txt/b", "deleted a.txt"]],
    ["mv one three", ["added three/f", "deleted one/f"]],
    ["mv one t; mv two one; mv t two", ["modified one/f", "modified two/f"]],
    ["rm -r one; mv two one", ["deleted two/f", "modified one/f"]],
    ["rm -r one; ln -s two one", ["added one", "deleted one/f"]],
    ["rm -r one; make one", ["added one", "deleted one/f"]],
    ["rm a.txt; mkdir a.txt", ["deleted a.txt"]],
    ["ln one/f .git/other; printf 333 > .git/other", ["modified one/f"]],
    ["ln -s . here; : > empty", ["added empty", "added here"]],
  ])("is seen after: %s", async (command, expected) => {
    expect((await after(command)).seen).toEqual(expected);
  });

  test.each([
    "touch a.txt one/f; chmod g+w a.txt",
    "printf bbb > a.txt; printf aaa > a.txt",
    "cp -R one t; rm -r one; mv t one",
    "mkdir -p empty/inside; mkfifo pipe",
    "git checkout -qb other; git commit -q --allow-empty -m x",
    "rm -rf .git",
    "make node_modules/a/b one/__pycache__/c one/d.pyc .pytest_cache/e",
  ])("is not seen after: %s", async (command) => {
    expect((await after(command)).seen).toEqual([]);
  });

  test("is seen below folders that were swapped, though no ctime there has changed", async () => {
    const files = { "a/in/deep/f": "111", "a/in/only": "1", "b/in/deep/f": "222" };
    const { seen } = await after("mv a t; mv b a; mv t b", files);
    expect(seen).toEqual(["added b/in/only", "deleted a/in/only", "modified a/in/deep/f", "modified b/in/deep/f"]);
  });

  test("is all files deleted if the workspace is gone, and a look may stop at the first few", async () => {
    const { witness, seen } = await after('rm -rf "$PWD"');
    expect(seen).toHaveLength(Object.keys(START).length);
    expect(witness.compare(2)).toHaveLength(2);
  });

  test("is not what the host writes unasked, but is what lies beside it", async () => {
    const files = { ".host/state/old": "1" };
    const { seen } = await after("rm -r .host; make .host/state/new .host/states", files, [".host/state"]);
    expect(seen).toEqual(["added .host/states"]);
  });
});

describe("build output", () => {
  test.each([
    ["", [], ["dist/a", "a.log"]],
    ["dist\r\n*.log\r\n", ["dist/a", "pkg/dist/a", "pkg/a.log"], ["distant/a"]],
    ["/build", ["build/a"], ["src/build/a"]],
    ["out/", ["out/a", "pkg/out/a"], ["src/out"]],
    ["packages/*/dist/**", ["packages/p/dist/a/b"], ["dist/a"]],
    ["**/target/", ["target/a", "pkg/target/a"], []],
    ["bin/*\n!bin/setup", ["bin/tool"], ["bin/setup"]],
    ["build\n!src/build/", ["build/a"], ["src/build/a"]],
    [".env\nsecrets/\n*\n# dist", [], [".env", "secrets/a", "dist/a"]],
  ])("with the .gitignore %j", async (ignored, byProducts, edits) => {
    const { seen } = await after(`make ${[...byProducts, ...edits].join(" ")}`, { ".gitignore": ignored });
    expect(seen).toEqual(edits.map((path) => `added ${path}`).sort());
  });

  test("is told by a folder's own .gitignore too", async () => {
    const { seen } = await after("make web/dist/a dist/a", { "web/.gitignore": "dist" });
    expect(seen).toEqual(["added dist/a"]);
  });

  test("that was there at the start may go", async () => {
    expect((await after("rm -r dist", { ".gitignore": "dist/", "dist/a/b": "old" })).seen).toEqual([]);
  });
});

describe("the final change", () => {
  function saved({ root, witness }) {
    const evidence = folder();
    saveChange(root, witness.compare(), evidence);
    const list = JSON.parse(readFileSync(join(evidence, "change.json"), "utf8"));
    return { evidence, byPath: Object.fromEntries(list.map(({ path, ...rest }) => [path, rest])) };
  }

  test("keeps bytes, modes and deletions, and a link without what it points at", async () => {
    const outside = join(folder({ private: "not the run's" }), "private");
    const { evidence, byPath } = saved(
      await after(`printf '\\000\\377' > b; chmod +x b; rm a.txt; ln -s '${outside}' l`),
    );
    expect(byPath).toEqual({
      "a.txt": { change: "deleted" },
      b: { change: "added", content: expect.any(String), executable: true },
      l: { change: "added", link: outside },
    });
    expect(readdirSync(join(evidence, "change"))).toEqual([byPath.b.content]);
    expect([...readFileSync(join(evidence, "change", byPath.b.content))]).toEqual([0, 255]);
  });

  test("names a file that is past the limit, and still keeps the others", async () => {
    const workspace = await after("make huge small");
    truncateSync(join(workspace.root, "huge"), LIMITS.changeBytes + 1);
    const { byPath } = saved(workspace);
    expect(byPath.huge).toEqual({ change: "added" });
    expect(byPath.small).toHaveProperty("content");
  });
});
