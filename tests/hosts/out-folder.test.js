import { expect, test } from "vitest";
import { git, release } from "../support/git.js";
import { machineWith, trial } from "../support/trial.js";

test("git ignores a results folder, and nothing else in a folder that has other files", async () => {
  const p = trial({ hosts: ["claude"] });
  release(p.dir);
  p.write({ "mixed/mine.txt": "" });
  await p.run(0, ["--rehearse"]);
  await p.run(0, ["--rehearse", "--out", "mixed"]);
  expect(git(p.dir, "status", "--short", "--untracked-files=all")).toBe("?? mixed/.gitignore\n?? mixed/mine.txt\n");
});

test("in a read-only project the message says to name another folder, and that works", async () => {
  const p = trial({ hosts: ["claude"] });
  const inside = machineWith("--ro-bind", p.dir, p.dir, "--chdir", p.dir);
  expect((await p.run(3, ["--rehearse"], { inside })).stderr).toMatch(/cannot be written to .*read-only.*--out DIR/);
  await p.run(0, ["--rehearse", "--out", `${p.root}/elsewhere`], { inside });
});
