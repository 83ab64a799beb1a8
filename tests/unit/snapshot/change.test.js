import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { buildWorkspace, writeWorkspace } from "../../../src/checks/command/workspace.ts";
import { createScrubber } from "../../../src/results/scrub.ts";
import { readChange } from "../../../src/snapshot/change.ts";
import { LIMITS } from "../../../src/util/limits.ts";
import { bench } from "../../support/change.js";
import { folder } from "../../support/folders.js";
import { git } from "../../support/git.js";

const START = {
  ".gitignore": "dist/\n.env\n",
  a: "a",
  "b/a": "#!/bin/sh\n",
  "b/b/a": "",
  "dist/a": "old",
  "node_modules/a/b": "m",
};

async function rebuilt({ machine, job, condition }, change) {
  const root = join(folder(), "rebuilt");
  writeWorkspace(buildWorkspace(condition({}), change, job, machine), root);
  return root;
}

/** Read with no code of ours. */
function listing(root, at = "") {
  return fs.readdirSync(join(root, at)).flatMap((name) => {
    const path = join(at, name);
    const stats = fs.lstatSync(join(root, path));
    if (stats.isSymbolicLink()) return [[path, "link", fs.readlinkSync(join(root, path))]];
    if (stats.isFile()) return [[path, stats.mode & 0o777, fs.readFileSync(join(root, path), "hex")]];
    return path === ".git" ? [] : [[path, stats.mode & 0o777], ...listing(root, path)];
  });
}

test("any change, saved and rebuilt, gives the same workspace", async () => {
  const name = fc.constantFrom("a", "b", "b", "dist", "node_modules", ".env", "-x y", 'é"\n\\*', "__proto__");
  const step = fc.record({
    path: fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/")),
    make: fc.constantFrom("file", "file", "link", "folder", "nothing", "mode"),
    bytes: fc.uint8Array({ maxLength: 8 }),
    mode: fc.constantFrom(0o644, 0o755, 0o600, 0o700),
    target: fc.constantFrom("a", "../b", "/nowhere", "."),
  });
  const take = (root, { path, make, bytes, mode, target }) => {
    const at = join(root, path);
    for (let parent = root, rest = dirname(path).split("/"); rest.length > 0; ) {
      parent = join(parent, rest.shift());
      if (!fs.lstatSync(parent, { throwIfNoEntry: false })?.isDirectory()) fs.rmSync(parent, { force: true });
      fs.mkdirSync(parent, { recursive: true });
    }
    if (make === "mode") return fs.lstatSync(at, { throwIfNoEntry: false })?.isFile() && fs.chmodSync(at, mode);
    if (fs.lstatSync(at, { throwIfNoEntry: false })?.isSymbolicLink()) fs.unlinkSync(at);
    fs.rmSync(at, { recursive: true, force: true });
    if (make === "file") fs.writeFileSync(at, bytes, { mode });
    if (make === "link") fs.symlinkSync(target, at);
    if (make === "folder") fs.mkdirSync(at, { mode: mode === 0o755 ? mode : 0o700 });
  };
  const made = bench(START);
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 10 }), async (steps) => {
      const { root, change } = await made.after((at) => steps.map((one) => take(at, one)));
      expect(listing(await rebuilt(made, change))).toEqual(listing(root));
      expect(change.edits.filter(({ path }) => /^(dist|node_modules)\//.test(path))).toEqual([]);
    }),
    { seed: 6, numRuns: 40 },
  );
}, 60_000);

test.each(["true", "git gc -q"])("commits, branches and the index are kept, after %s", async (last) => {
  const made = bench(START);
  const { root, change } = await made.after(
    `git checkout -qb fix/a; echo b > a; git commit -qam 'Fix a'; git tag v1; echo c > c; git add c; ${last}`,
  );
  const again = await rebuilt(made, change);
  for (const args of [["log", "--all", "--decorate"], ["status", "--short"], ["fsck"]])
    expect(git(again, ...args)).toBe(git(root, ...args));
  expect(change.final.entries.filter(({ path }) => path.startsWith(".git/"))).toEqual([]);
});

test("a key that the agent committed can be scrubbed, and the files after it stay whole", async () => {
  const { evidence, change } = await bench(START).after(
    "echo made-up-secret > a; git commit -qam a; echo new > dist/b",
  );
  const file = join(evidence, "remainder.bin");
  expect(fs.readFileSync(file).includes("made-up-secret")).toBe(true);
  fs.writeFileSync(file, createScrubber(["made-up-secret"])(fs.readFileSync(file)));
  const { final, extra } = readChange(evidence, change.start);
  expect(String(final.entries.find(({ path }) => path === "dist/b").read())).toBe("new\n");
  expect(String(extra.written.find(({ path }) => path === ".git/COMMIT_EDITMSG").read())).toBe("a\n");
});

test("caches are never kept, and a by-product past the limit is left out whole", async () => {
  const { change } = await bench(START).after((root) => {
    execFileSync("sh", ["-c", "mkdir __pycache__; touch __pycache__/a dist/b node_modules/small node_modules/big"], {
      cwd: root,
    });
    fs.truncateSync(join(root, "node_modules/big"), LIMITS.changeBytes + 1);
  });
  const added = change.final.entries.filter(({ path }) => !change.start.entries.some((one) => one.path === path));
  expect(added.map(({ path }) => path)).toEqual(["dist/b"]);
  expect(change).toMatchObject({ edits: [], lost: [], extra: { left_out: ["node_modules"] } });
});
